package aggregates

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/share"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

const (
	// Fewer rows than this do not repay the fixed costs of reading them several times.
	leastSharedRows = 1000
	// A window is worth replacing if its partitions have so many rows each.
	rowsPerPartition = 16
)

// JoinTotals computes aggregates over whole partitions by grouping, and joins them to the rows, which so need no sort.
func JoinTotals(e *estimate.Estimator, root *plan.Node) {
	rel.Down(root, func(n plan.Node) plan.Node {
		w, ok := n.(*plan.Window)
		if !ok || !hasOnlyTotals(w) {
			return n
		}
		if input := e.Of(w.Input); input.Rows < leastSharedRows || input.Groups(w.PartitionBy)*rowsPerPartition > input.Rows {
			return n
		}
		defer e.Reset()
		return share.InlineIfCheaper(e, joinedToTotals(e.Context, w))
	})
}

// hasOnlyTotals reports whether each call of w is a plain aggregate of its whole partition.
func hasOnlyTotals(w *plan.Window) bool {
	onlyTotals := len(w.OrderBy) == 0 && !rel.AnyExpr(w, (*expr.Expr).IsVolatile) && all(w.Calls, func(call plan.WindowCall) bool {
		return call.Frame.Start.Kind == plan.Unbounded && call.Frame.End.Kind == plan.Unbounded && call.Finish == nil && isTotal(call.Call)
	})
	// A window without an order of its own keeps that of its input.
	return onlyTotals && !rel.Any(w.Input, func(n plan.Node) bool { _, ok := n.(*plan.Sort); return ok })
}

// isTotal reports whether call is an aggregate that neither collects its rows nor picks one by its place.
func isTotal(call *expr.Expr) bool {
	return rel.IgnoresOrder(call) || call.Is("min_by") || call.Is("max_by")
}

func joinedToTotals(c *rel.Context, w *plan.Window) *plan.With {
	// The totals need not wait for the windows below, whose rows are those of their inputs.
	rows := &w.Input
	for below, ok := (*rows).(*plan.Window); ok && !readsCalls(w, below); below, ok = (*rows).(*plan.Window) {
		rows = &below.Input
	}
	columns := (*rows).Columns()
	with := &plan.With{Shared: c.NewShared(), Definition: rel.AsProject(c.Duplicate(*rows))}
	*rows = rel.Read(with.Shared, columns)
	again := c.Reader(with)
	names := rel.Replacing(columns, again.Output)
	totals := &plan.Aggregate{Unary: plan.Over(again)}
	var terms []*expr.Expr
	for _, key := range w.PartitionBy {
		binding := c.Bind(names.Apply(key))
		totals.Keys, terms = append(totals.Keys, binding), append(terms, rel.Test(expr.NullSafeEq, key, binding.Column.Ref()))
	}
	for _, call := range w.Calls {
		totals.Calls = append(totals.Calls, plan.AggregateCall{Column: call.Column, Call: names.Apply(call.Call)})
	}
	with.Input = rel.Project(rel.Join(plan.InnerJoin, w.Input, totals, terms...), rel.Pass(w.Columns()))
	return with
}

func readsCalls(w, below *plan.Window) bool {
	input := rel.Output(below.Input)
	return rel.AnyExpr(w, func(e *expr.Expr) bool { return !input.Covers(e) })
}
