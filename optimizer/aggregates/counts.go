package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	functions "github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// leastRepeats is how often a percentile's values must come for counting them to pay.
	leastRepeats = 8
	// Fewer than manyValues are quicker to collect, if they fit, than to sift.
	manyValues = 1 << 20
)

// countValues returns a plan for n in which modes, and percentiles of values
// that repeat, read each value of a group once, with its count; and those of large groups are sifted. The estimator may be nil.
func countValues(c *rel.Context, e *estimate.Estimator, n *plan.Aggregate) plan.Node {
	if slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return call.Distinct }) {
		return n
	}
	sorted := rel.IsSorted(n.Input)
	return byStreams(c, e, n, intoStreams(n, func(call *plan.AggregateCall) (stream, []*expr.Expr) {
		own := streamFor(e, n, *call)
		// Ranking would reorder the rows for the other calls.
		_, ranks := functions.StatisticOf(call.Call)
		return own, append([]*expr.Expr{expr.Bool(own.counted), expr.Bool(ranks && sorted)}, own.args...)
	}))
}

// streamFor returns the rows that a call of n should read: its values counted, or sifted, or else all.
func streamFor(e *estimate.Estimator, n *plan.Aggregate, call plan.AggregateCall) stream {
	statistic, ok := functions.StatisticOf(call.Call)
	if !ok || call.Filter != nil || call.Call.IsVolatile() {
		return stream{}
	}
	args := call.Call.Args[0].Args
	counted := stream{distinct: true, counted: true, args: args[:1]}
	if statistic.IsMode {
		return counted
	}
	if e == nil || !args[1].Equal(expr.Integer(types.BigInt, 1)) {
		return stream{}
	}
	input, keys := e.Of(n.Input), plan.BoundExprs(n.Keys)
	if input.Groups(append(keys, args[0]))*leastRepeats <= input.Rows {
		return counted
	}
	bits := bandBitsFor(input.Rows / input.Groups(keys))
	if bits == 0 || args[0].Type.Kind != types.KindDouble || input.Rows < manyValues && surelyFit(e, n.Input, 1) {
		return stream{}
	}
	return stream{distinct: true, bandBits: bits, args: args[:1]}
}

// withCounts returns the call of a percentile or a mode over values that came count times each.
// A mode's input gets the count as a third argument, which selectMode takes off again.
func withCounts(call *expr.Expr, value, count expr.Column) *expr.Expr {
	input := call.Args[0]
	args := append([]*expr.Expr{value.Ref()}, input.Args[1:]...)
	if input.Is(functions.ModeInput) {
		args = append(args, count.Ref())
	} else {
		args[1] = count.Ref()
	}
	return expr.NewCall(call.Name, call.Type, expr.NewCall(input.Name, input.Type, args...))
}
