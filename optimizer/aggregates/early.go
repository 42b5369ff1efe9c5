package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/rel"
	"github.com/spillway-sql/spillway/plan"
)

// split makes aggregate the final phase, and returns the partial one, which has no keys or input yet.
func split(c *rel.Context, aggregate *plan.Aggregate) *plan.Aggregate {
	partial := &plan.Aggregate{Phase: plan.Partial}
	aggregate.Phase = plan.Final
	calls := aggregate.Calls
	for i := range calls {
		if meanOf(calls, calls[i]) < 0 {
			for _, t := range calls[i].Call.Function().StateTypes(calls[i].Call) {
				calls[i].State = append(calls[i].State, c.NewColumn(calls[i].Column.Name, t))
			}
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

// callExprs returns what the calls of aggregate evaluate for each row.
func callExprs(aggregate *plan.Aggregate) (exprs []*expr.Expr) {
	for _, call := range aggregate.Calls {
		exprs = slices.Concat(exprs, call.Call.Args, call.Filter.Conjuncts())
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
		expand, ok := aggregate.Input.(*plan.Expand)
		if !ok || !canSplit(aggregate) || len(expand.Projections) < 2 {
			return
		}
		same, keys := rel.Unchanging(expand), rel.Uses(plan.BoundExprs(aggregate.Keys)...)
		if unchanging := rel.SetOf(plan.BoundColumns(same)...); !all(callExprs(aggregate), unchanging.Covers) {
			return
		}
		output := keys.Pick(expand.Output)
		positions := plan.Positions(expand.Output, output)
		projections := rel.Map(expand.Projections, func(projection []*expr.Expr) []*expr.Expr { return rel.Pick(projection, positions) })
		finest := expr.FreeColumns(slices.Concat(projections...)...)
		if len(finest) == 0 || !all(finest, canGroupBy) || rel.AnyExpr(expand, (*expr.Expr).IsVolatile) {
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

// requiredSaving is the share of the cost that grouping early must save, to make up for errors in the estimates.
const requiredSaving = 0.4

// GroupBeforeJoins groups rows below joins, by the columns that the joins and
// the final keys need, where that leaves far fewer rows to join and to group by wide keys.
func GroupBeforeJoins(e *estimate.Estimator, root *plan.Node) {
	rel.Each(*root, func(aggregate *plan.Aggregate) {
		if !canSplit(aggregate) || !all(callExprs(aggregate), rel.Movable) {
			return
		}
		site, ok := bestSite(e, aggregate)
		if !ok {
			return
		}
		partial := split(e.Context, aggregate)
		partial.Input, partial.Keys, *site.place = *site.place, rel.Pass(site.keys), partial
		if !site.padded {
			return
		}
		var empty []*expr.Expr
		for _, call := range partial.Calls {
			_, state := e.OfNoRows(call.Call)
			empty = append(empty, state...)
		}
		states := partial.Columns()[len(site.keys):]
		filled := rel.Rename(readAs(e.Context, aggregate, states), states)
		for i := range filled {
			filled[i].Expr = rel.OrElse(filled[i].Expr, empty[i])
		}
		aggregate.Input = rel.Extend(aggregate.Input, filled...)
	})
}

// site is a place for a partial aggregation.
type site struct {
	place *plan.Node
	keys  []expr.Column
	// padded says that an outer join above it may put NULLs in place of its states.
	padded bool
}

// bestSite walks down the joins below aggregate, towards the table that its calls read.
func bestSite(e *estimate.Estimator, aggregate *plan.Aggregate) (best site, found bool) {
	keys, read := plan.BoundExprs(aggregate.Keys), callExprs(aggregate)
	needed, rows := rel.Uses(keys...), e.Of(aggregate.Input).Rows
	// above is the cost that falls with the number of rows that leave the site.
	above := estimate.GroupCost(rows, e.Of(aggregate).Rows, keys) - estimate.GroupCost(0, e.Of(aggregate).Rows, keys)
	var saved float64
	for s := (site{place: &aggregate.Input}); ; {
		join, ok := (*s.place).(*plan.Join)
		if !ok || rel.AnyExpr(join, (*expr.Expr).IsVolatile) {
			return best, found
		}
		switch {
		case join.Kind.GivesLeft() && all(read, rel.Output(join.Left).Covers):
			s.place, s.padded = &join.Left, s.padded || join.Kind.KeepsUnmatchedRight()
		case join.Kind.GivesRight() && join.Kind != plan.SingleJoin && all(read, rel.Output(join.Right).Covers):
			s.place, s.padded = &join.Right, s.padded || join.Kind.KeepsUnmatchedLeft()
		default:
			return best, found
		}
		if s.padded && !all(aggregate.Calls, skipsPadding) {
			return best, found
		}
		needed.AddUses(join.Condition, join.Test)
		if s.keys = needed.Pick((*s.place).Columns()); len(s.keys) == 0 || !all(s.keys, canGroupBy) {
			continue
		}
		// Runtime filters bring the rows here down to about those that the joins keep.
		input, early := e.Of(*s.place), expr.Refs(s.keys)
		arriving, share := min(input.Rows, rows), input.Groups(early)/input.Rows
		above += new(e.Match(join)).ProbeCost(arriving) * min(1, arriving/input.Rows)
		saving := above*(1-share) - estimate.GroupCost(arriving, arriving*share, early)
		if saving > max(saved, above*requiredSaving) {
			best, found, saved = s, true, saving
		}
	}
}

// skipsPadding reports whether a call passes over a row of NULLs.
func skipsPadding(call plan.AggregateCall) bool {
	return rel.SkipsNulls(call.Call) && !rel.NullIfNull(call.Call.Args[0]).Empty()
}
