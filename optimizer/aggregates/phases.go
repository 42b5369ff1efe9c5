package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// split makes aggregate the final phase, and returns the partial one, which has no keys or input yet.
func split(c *rel.Context, aggregate *plan.Aggregate) *plan.Aggregate {
	partial := &plan.Aggregate{Phase: plan.Partial}
	aggregate.Phase = plan.Final
	calls, means := aggregate.Calls, meansOf(aggregate.Calls)
	for i := range calls {
		if means[i] < 0 {
			calls[i].State = newState(c, calls[i])
			partial.Calls = append(partial.Calls, calls[i])
			partial.Calls[len(partial.Calls)-1].State = slices.Clone(calls[i].State)
		}
	}
	for i := range calls {
		if mean := means[i]; mean >= 0 {
			calls[i].State = slices.Clone(calls[mean].State[:len(calls[mean].State)-1])
		}
	}
	return partial
}

func newState(c *rel.Context, call plan.AggregateCall) []expr.Column {
	return rel.Map(call.Call.Function().StateTypes(call.Call), func(t types.Type) expr.Column { return c.NewColumn(call.Column.Name, t) })
}

// meansOf returns, for each sum, the position of the avg of the same rows, and otherwise -1.
// The avg's state is the sum's, and then a count.
func meansOf(calls []plan.AggregateCall) []int {
	var means expr.Index
	var positions []int
	for i, call := range calls {
		if call.Call.Is("avg") {
			means.Add(call.Call.Args[0], call.Filter)
			positions = append(positions, i)
		}
	}
	return rel.Map(calls, func(call plan.AggregateCall) int {
		if call.Call.Is("sum") {
			if at := means.Find(call.Call.Args[0], call.Filter); at >= 0 {
				return positions[at]
			}
		}
		return -1
	})
}

func canSplit(aggregate *plan.Aggregate) bool {
	return aggregate.Phase == plan.Complete && !rel.AnyExpr(aggregate, (*expr.Expr).IsVolatile)
}

// callExprs returns what calls evaluate for each row.
func callExprs(calls []plan.AggregateCall) (exprs []*expr.Expr) {
	for _, call := range calls {
		exprs = append(append(exprs, call.Call.Args...), call.Filter.Conjuncts()...)
	}
	return exprs
}

func canGroupBy(column expr.Column) bool {
	return column.Type.IsOrderable() && rel.EqualIsIdentical(column.Type)
}

// fewGroups is how many rows a group must have for a second phase to cost next to nothing.
const fewGroups = 100

// ShareTotals adds up a column once for both its sum and its mean.
func ShareTotals(e *estimate.Estimator, root *plan.Node) {
	rel.Each(*root, func(aggregate *plan.Aggregate) {
		shares := slices.ContainsFunc(meansOf(aggregate.Calls), func(mean int) bool { return mean >= 0 })
		if shares && canSplit(aggregate) && e.Of(aggregate).Rows*fewGroups < e.Of(aggregate.Input).Rows {
			partial := split(e.Context, aggregate)
			keys := columnsFor{Context: e.Context}
			keys.takeKeys(aggregate)
			partial.Input, partial.Keys, aggregate.Input = aggregate.Input, keys.bindings, partial
		}
	})
}

// GroupBeforeExpand computes grouping sets from the groups of all their keys together, not from each row.
func GroupBeforeExpand(c *rel.Context, root *plan.Node) {
	rel.Each(*root, func(aggregate *plan.Aggregate) {
		expand := groupingSets(aggregate)
		if expand == nil {
			return
		}
		same, keys := rel.Unchanging(expand), rel.Uses(plan.BoundExprs(aggregate.Keys)...)
		output := keys.Pick(expand.Output)
		positions := plan.Positions(expand.Output, output)
		projections := rel.Map(expand.Projections, func(projection []*expr.Expr) []*expr.Expr { return rel.Pick(projection, positions) })
		finest := expr.FreeColumns(slices.Concat(projections...)...)
		if len(finest) == 0 || !all(finest, canGroupBy) {
			return
		}
		partial := split(c, aggregate)
		rel.Definitions(same).ApplyTo(partial)
		partial.Input, partial.Keys = expand.Input, rel.Pass(finest)
		states := partial.Columns()[len(finest):]
		for i := range projections {
			projections[i] = append(projections[i], expr.Refs(states)...)
		}
		expand.Input, expand.Projections, expand.Output = partial, projections, append(output, readAs(c, aggregate, states)...)
	})
}

// readAs gives new columns to states, and makes the final phase read those.
func readAs(c *rel.Context, final *plan.Aggregate, states []expr.Column) []expr.Column {
	renamed := rel.Map(states, c.Fresh)
	names := rel.Replacing(states, renamed)
	for i, call := range final.Calls {
		final.Calls[i].State = rel.Map(call.State, func(state expr.Column) expr.Column { return names[state.ID].AsColumn() })
	}
	return renamed
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
