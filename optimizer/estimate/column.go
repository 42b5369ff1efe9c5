package estimate

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Column describes the values of a column or an expression.
type Column struct {
	// Distinct is how many different values there are, and Domain how many there
	// would be, from Min to Max, without the filters on other columns.
	Distinct, Domain float64
	// Nulls is the share of rows that are NULL.
	Nulls float64
	// Min and Max hold if Ranged is true.
	Min, Max float64
	Ranged   bool
	// Source is the size of the table, or the number of groups, that the column comes from.
	Source float64

	// origin numbers the scan that makes the column, which gives originRows; or it is 0.
	origin     int
	originRows float64
	// unplaced says that the values are few, and that nothing tells where in the range they lie.
	unplaced bool
}

// Column describes the values of e over x's rows.
func (x *Estimate) Column(e *expr.Expr) Column {
	c := x.values(e)
	c.Distinct = max(1, min(c.Distinct, x.Rows))
	c.Domain = max(c.Domain, c.Distinct)
	return c
}

const daysPerYear = 365

// usualExponents is how many powers of two a column of doubles is taken to span.
const usualExponents = 16

// valuesOfField bounds the results of the functions that pick a field of a date or a time.
var valuesOfField = map[string]float64{"quarter": 4, "month": 12, "day": 31, "dayofweek": 7, "weekday": 7, "hour": 24, "minute": 60}

func (x *Estimate) values(e *expr.Expr) Column {
	unknown := Column{Distinct: x.Rows, Source: x.Rows}
	if e.Type.Kind == types.KindBoolean {
		unknown.Distinct = 2
	}
	switch e.Op {
	case expr.OpLiteral:
		at, ok := number(e.Type, e.Value)
		return Column{Distinct: 1, Min: at, Max: at, Ranged: ok}
	case expr.OpColumn:
		if c, ok := x.lookUp(e.Column); ok {
			return c
		}
		return unknown
	}
	_, varying := rel.Partition(e.Args, func(arg *expr.Expr) bool { return arg.Op == expr.OpLiteral })
	if len(varying) != 1 {
		varying = expr.Refs(expr.FreeColumns(e))
	}
	if len(varying) != 1 || e.Op != expr.OpCall || e.Function().Volatile {
		return unknown
	}
	// A function of one value has at most as many results as that has values.
	arg := varying[0]
	c := x.Column(arg)
	most := valuesOfField[e.Name]
	switch {
	case e.Type.Kind == types.KindBoolean:
		most = unknown.Distinct
	case e.Is("year") && c.Ranged && arg.Type.Kind == types.KindDate:
		most = (c.Max-c.Min)/daysPerYear + 1
	case (e.Is("%") || e.Is("pmod")) && e.Type.IsIntegral() && e.Args[1].Op == expr.OpLiteral:
		most = float64(e.Args[1].Value.Int)
	case e.Is(aggregate.PercentileBand):
		most = float64(int64(usualExponents) << e.Args[1].Value.Int)
	}
	if most > 0 {
		c.Distinct, c.Domain = min(c.Distinct, most), min(c.Domain, most)
	}
	c.Ranged = c.Ranged && e.Is(expr.Cast) && e.Type.IsNumeric() && arg.Type.IsNumeric()
	return c
}

func (x *Estimate) lookUp(id expr.ColumnID) (Column, bool) {
	if x.describe == nil {
		return Column{}, false
	}
	return x.describe(id)
}

// number places a value on a line, if its type allows.
func number(t types.Type, v vector.Value) (float64, bool) {
	switch {
	case v.Null || v.High != 0:
		return 0, false
	case t.IsFloating():
		return v.Float, !math.IsNaN(v.Float) && math.Abs(v.Float) < maxRows
	}
	return float64(v.Int) / math.Pow10(int(t.Scale)), t.Kind != types.KindCalendarInterval && t.Physical() <= types.Int128
}

// within returns the share of c's values from lo to hi.
func (c *Column) within(lo, hi float64) float64 {
	lo, hi = max(lo, c.Min), min(hi, c.Max)
	if lo > hi {
		return 0
	}
	if c.Min == c.Max {
		return 1
	}
	// Each value takes up a stretch of the line, so that one alone has a share too.
	step := (c.Max - c.Min) / max(c.Domain-1, 1)
	return (hi - lo + step) / (c.Max - c.Min + step)
}

// clipped returns c without its NULLs and its values outside lo to hi, and the share of its other values that is left.
func (c Column) clipped(lo, hi float64) (Column, float64) {
	share := c.within(lo, hi)
	c.Distinct, c.Domain, c.Nulls = max(1, c.Distinct*share), max(1, c.Domain*share), 0
	if share > 0 {
		c.Min, c.Max = max(lo, c.Min), min(hi, c.Max)
	}
	return c, share
}

// either describes the rows of all of parts together. Parts with a range are taken to share their values.
func either(parts []Column) Column {
	all := parts[0]
	ranged := !slices.ContainsFunc(parts, func(c Column) bool { return !c.Ranged })
	for _, c := range parts[1:] {
		if ranged && c.Min <= all.Max && c.Max >= all.Min {
			all.Distinct, all.Domain = max(all.Distinct, c.Distinct), max(all.Domain, c.Domain)
		} else {
			all.Distinct, all.Domain = all.Distinct+c.Distinct, all.Domain+c.Domain
		}
		all.Min, all.Max, all.Source, all.origin = min(all.Min, c.Min), max(all.Max, c.Max), all.Source+c.Source, 0
	}
	all.Ranged = ranged
	return all
}
