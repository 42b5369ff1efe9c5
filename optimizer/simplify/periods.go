package simplify

import (
	"sort"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// The years from 1 to 9999, in days from 1970.
const firstDay, endDay, microsPerDay = -719_162, 2_932_897, 86_400_000_000

// asPeriod rewrites the comparison of a literal with a column's year, date or the like
// into a range of the column itself, by which scans can prune and the planner can estimate.
func (s simplifier) asPeriod(e *expr.Expr) *expr.Expr {
	if e.Is(expr.NullSafeEq) || e.Args[0].Op != expr.OpCall || e.Args[1].Op != expr.OpLiteral {
		return e
	}
	column := s.risingWith(e.Args[0])
	if column == nil {
		return e
	}
	start, end := s.firstPassing(column, rel.Test(expr.GreaterEq, e.Args...)), s.firstPassing(column, rel.Test(expr.Greater, e.Args...))
	if start == nil || end == nil {
		return e
	}
	from := func(bound *expr.Expr) *expr.Expr { return rel.Test(expr.GreaterEq, column, bound) }
	before := func(bound *expr.Expr) *expr.Expr { return rel.Test(expr.Less, column, bound) }
	switch {
	case (e.Is(expr.Eq) || e.Is(expr.NotEq)) && end.Value.Int == start.Value.Int+1:
		return rel.Test(e.Name, column, start)
	case e.Is(expr.Eq):
		return rel.Test(expr.And, from(start), before(end))
	case e.Is(expr.NotEq):
		return rel.Test(expr.Or, before(start), from(end))
	case e.Is(expr.Less):
		return before(start)
	case e.Is(expr.LessEq):
		return before(end)
	case e.Is(expr.Greater):
		return from(end)
	}
	return from(start)
}

// risingWith returns the column of dates or timestamps of which e is a function that never falls, or nil.
func (s simplifier) risingWith(e *expr.Expr) *expr.Expr {
	// Where clocks are put back, local times fall.
	zoned := e.Type.Kind == types.KindTimestamp && s.Env.Settings.TimeZone == "UTC"
	isTime := zoned || e.Type.Kind == types.KindDate || e.Type.Kind == types.KindTimestampNTZ
	switch {
	case e.Zone != "":
	case e.Is("year"):
		return s.risingWith(e.Args[0])
	case !isTime:
	case e.Op == expr.OpColumn:
		return e
	case e.Is(expr.Cast) && !e.Args[0].Is("year"), e.Is("trunc") && e.Args[1].Op == expr.OpLiteral:
		return s.risingWith(e.Args[0])
	case e.Is("date_trunc") && e.Args[0].Op == expr.OpLiteral:
		return s.risingWith(e.Args[1])
	}
	return nil
}

// firstPassing returns the value of column from which test holds, or nil if that is not within the years 1 to 9999.
func (s simplifier) firstPassing(column, test *expr.Expr) *expr.Expr {
	lo, hi, first := int64(firstDay), int64(endDay), int64(0)
	if column.Type.Kind != types.KindDate {
		lo, hi = lo*microsPerDay, hi*microsPerDay
	}
	err := s.Scratch(func(env *expr.Env, a *vector.Arena) error {
		predicate, err := expr.CompilePredicate(env, []expr.Column{column.AsColumn()}, test)
		first = lo + int64(sort.Search(int(hi-lo), func(i int) bool {
			var passed []uint32
			if err == nil {
				value := vector.NewConstant(a, column.Type, vector.Value{Int: lo + int64(i)}, 1)
				passed, err = predicate.Select(a, &vector.Batch{Columns: []*vector.Vector{value}, Len: 1})
			}
			return len(passed) > 0
		}))
		return err
	})
	if err != nil || first == lo || first == hi {
		return nil
	}
	return expr.Integer(column.Type, first)
}
