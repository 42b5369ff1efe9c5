package estimate

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
)

// The shares of rows that pass a term about which nothing is known.
const (
	unknownShare = 0.33
	likeShare    = 0.1
)

// filtering applies the terms of a condition one after another.
type filtering struct {
	input *Estimate
	// narrowed holds the columns that the terms so far speak of directly.
	narrowed map[expr.ColumnID]Column
}

// Share returns the share of x's rows that pass condition, which may be nil.
func (x *Estimate) Share(condition *expr.Expr) float64 {
	if condition == nil {
		return 1
	}
	return filtering{x, map[expr.ColumnID]Column{}}.all(condition)
}

func (x *Estimate) filter(condition *expr.Expr) Estimate {
	f := filtering{x, map[expr.ColumnID]Column{}}
	return f.result(f.all(condition))
}

// result describes the share of rows that is left.
func (f filtering) result(share float64) Estimate {
	rows := f.input.Rows * share
	return Estimate{rows, f.input.Cost + f.input.Rows, func(id expr.ColumnID) (Column, bool) {
		c, ok := f.narrowed[id]
		if !ok {
			c, ok = f.input.lookUp(id)
			c.Distinct = surviving(max(c.Distinct, 1), f.input.Rows, share)
		}
		c.originRows = min(c.originRows, rows)
		return c, ok
	}}
}

func (f filtering) all(condition *expr.Expr) float64 {
	share := 1.0
	for _, term := range condition.Conjuncts() {
		share *= min(max(f.term(term), 0), 1)
	}
	return share
}

func (f filtering) column(e *expr.Expr) Column {
	if c, ok := f.narrowed[e.Column]; ok && e.Op == expr.OpColumn {
		return c
	}
	return f.input.Column(e)
}

func (f filtering) narrow(e *expr.Expr, c Column) {
	if e.Op == expr.OpColumn {
		f.narrowed[e.Column] = c
	}
}

func (f filtering) term(e *expr.Expr) float64 {
	if e.Op != expr.OpCall {
		return 0.5
	}
	switch e.Name {
	case expr.Or:
		none := 1.0
		for _, alternative := range e.Args {
			none *= 1 - f.input.Share(alternative)
		}
		return 1 - none
	case expr.Not:
		return max(1-f.input.Share(e.Args[0]), likeShare)
	case expr.IsNull:
		return max(f.column(e.Args[0]).Nulls, 0.01)
	case expr.IsNotNull:
		return 1 - f.column(e.Args[0]).Nulls
	case expr.NotEq:
		return 1 - 1/max(f.column(e.Args[0]).Distinct, 2)
	case expr.Eq, expr.NullSafeEq, expr.In:
		return f.equality(e.Args[0], e.Args[1:])
	case expr.Less, expr.LessEq, expr.Greater, expr.GreaterEq:
		return f.inequality(e)
	case expr.Like:
		return likeShare
	}
	return unknownShare
}

func (f filtering) equality(e *expr.Expr, candidates []*expr.Expr) float64 {
	c, count := f.column(e), float64(len(candidates))
	if slices.ContainsFunc(candidates, func(e *expr.Expr) bool { return e.Op != expr.OpLiteral }) {
		return count / max(c.Distinct, f.column(candidates[0]).Distinct)
	}
	share := (1 - c.Nulls) * count / c.Distinct
	c.Distinct = min(c.Distinct, count)
	c.Domain, c.Nulls, c.Ranged = c.Distinct, 0, false
	f.narrow(e, c)
	return share
}

func (f filtering) inequality(e *expr.Expr) float64 {
	if e.Args[1].Op != expr.OpLiteral {
		return unknownShare
	}
	c := f.column(e.Args[0])
	bound, ok := number(e.Args[1].Type, e.Args[1].Value)
	if !ok || !c.Ranged {
		return unknownShare
	}
	lo, hi := bound, math.Inf(1)
	if e.Name == expr.Less || e.Name == expr.LessEq {
		lo, hi = math.Inf(-1), bound
	}
	clipped, share := c.clipped(lo, hi)
	f.narrow(e.Args[0], clipped)
	return (1 - c.Nulls) * share
}
