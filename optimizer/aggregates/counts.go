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

// leastRepeats is how often a percentile's values must come for counting them to pay.
const leastRepeats = 8

// countValues returns a plan for n in which modes, and percentiles of values
// that repeat, read each value of a group once, with its count. The estimator may be nil.
func countValues(c *rel.Context, e *estimate.Estimator, n *plan.Aggregate) plan.Node {
	if slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return call.Distinct }) {
		return n
	}
	var streams []stream
	var known expr.Index
	for i := range n.Calls {
		var own stream
		if x := valueToCount(e, n, n.Calls[i]); x != nil {
			own = stream{distinct: true, counted: true, args: []*expr.Expr{x}}
		}
		at := known.Find(own.args...)
		if at < 0 {
			at, streams = known.Add(own.args...), append(streams, own)
		}
		streams[at].calls = append(streams[at].calls, &n.Calls[i])
	}
	return byStreams(c, e, n, streams)
}

// valueToCount returns the argument of a call of n that should be counted first, or nil.
func valueToCount(e *estimate.Estimator, n *plan.Aggregate, call plan.AggregateCall) *expr.Expr {
	statistic, ok := functions.StatisticOf(call.Call)
	if !ok || call.Filter != nil || call.Call.IsVolatile() {
		return nil
	}
	args := call.Call.Args[0].Args
	if statistic.IsMode {
		return args[0]
	}
	if e == nil || !args[1].Equal(expr.Integer(types.BigInt, 1)) {
		return nil
	}
	if input := e.Of(n.Input); input.Groups(append(plan.BoundExprs(n.Keys), args[0]))*leastRepeats > input.Rows {
		return nil
	}
	return args[0]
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
