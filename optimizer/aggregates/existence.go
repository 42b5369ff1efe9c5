package aggregates

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// decidingExtremes has, for a comparison of a left value with right ones, the extremes of those that pass it if any does.
var decidingExtremes = map[string][]string{
	expr.Less: {"max"}, expr.LessEq: {"max"}, expr.Greater: {"min"}, expr.GreaterEq: {"min"}, expr.NotEq: {"min", "max"},
}

// CompareExtremes answers an EXISTS with one inequality from the least or the greatest value of each key, and not from all its rows.
func CompareExtremes(e *estimate.Estimator, root *plan.Node) {
	rel.Each(*root, func(j *plan.Join) {
		if j.Kind.GivesRight() || j.Test != nil || j.Condition.IsVolatile() {
			return
		}
		left, right := rel.Output(j.Left), rel.Output(j.Right)
		keys, rest := rel.JoinKeys(j)
		terms, others := rel.Partition(rest, left.Covers)
		if len(others) != 1 || others[0].Op != expr.OpCall || decidingExtremes[others[0].Name] == nil {
			return
		}
		name, x, y := others[0].Name, others[0].Args[0], others[0].Args[1]
		if right.Covers(x) {
			name, x, y = expr.Mirrored(name), y, x
		}
		if !left.Covers(x) || !right.Covers(y) || y.MayFail() || y.Type.IsNested() || !e.PairsMany(j) {
			return
		}
		extremes := &plan.Aggregate{Unary: plan.Over(j.Right)}
		for _, key := range keys {
			binding, equal := e.Bind(key.Right), expr.Eq
			if key.Nulls == plan.NullsEqual {
				equal = expr.NullSafeEq
			}
			extremes.Keys, terms = append(extremes.Keys, binding), append(terms, rel.Test(equal, key.Left, binding.Column.Ref()))
		}
		if len(keys) == 0 && j.Condition.MayFail() {
			// With a key, no rows give no group, and so the condition is not computed.
			extremes.Keys = []plan.Binding{e.Bind(expr.Bool(true))}
		}
		tests := rel.Map(decidingExtremes[name], func(extreme string) *expr.Expr {
			call := plan.AggregateCall{Column: e.NewColumn(extreme, y.Type), Call: e.Call(extreme, y)}
			extremes.Calls = append(extremes.Calls, call)
			return rel.Test(name, x, call.Column.Ref())
		})
		j.Right, j.Condition = extremes, expr.Conjunction(append(terms, rel.Disjunction(tests...))...)
		e.Reset()
	})
}
