package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/rel"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
)

// split makes aggregate the final phase, and returns the partial one, which has no keys or input yet.
func split(c *rel.Context, aggregate *plan.Aggregate) *plan.Aggregate {
	partial := &plan.Aggregate{Phase: plan.Partial}
	aggregate.Phase = plan.Final
	calls := aggregate.Calls
	for i := range calls {
		if meanOf(calls, calls[i]) < 0 {
			calls[i].State = newState(c, calls[i])
			partial.Calls = append(partial.Calls, calls[i])
			partial.Calls[len(partial.Calls)-1].State = slices.Clone(calls[i].State)
		}
	}
	for i := range calls {
		if mean := meanOf(calls, calls[i]); mean >= 0 {
			calls[i].State = slices.Clone(calls[mean].State[:len(calls[mean].State)-1])
		}
	}
	return partial
}

func newState(c *rel.Context, call plan.AggregateCall) []expr.Column {
	return rel.Map(call.Call.Function().StateTypes(call.Call), func(t types.Type) expr.Column { return c.NewColumn(call.Column.Name, t) })
}

// meanOf returns the position of the avg of the same rows as sum, or -1. Its state is the sum's, and then a count.
func meanOf(calls []plan.AggregateCall, sum plan.AggregateCall) int {
	if !sum.Call.Is("sum") {
		return -1
	}
	return slices.IndexFunc(calls, func(mean plan.AggregateCall) bool {
		return mean.Call.Is("avg") && mean.Call.Args[0].Equal(sum.Call.Args[0]) && mean.Filter.Equal(sum.Filter)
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
		shares := slices.ContainsFunc(aggregate.Calls, func(call plan.AggregateCall) bool { return meanOf(aggregate.Calls, call) >= 0 })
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
	for i, call := range final.Calls {
		final.Calls[i].State = rel.Pick(renamed, plan.Positions(states, call.State))
	}
	return renamed
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
