// Package aggregates holds the passes that reshape aggregations.
package aggregates

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// RewriteDistinct turns DISTINCT calls into plain ones, over an aggregation that removes the repeats.
// The estimator may be nil.
func RewriteDistinct(c *rel.Context, e *estimate.Estimator) {
	rel.Up(&c.Root, func(n plan.Node) plan.Node {
		if aggregate, ok := n.(*plan.Aggregate); ok {
			return byStreams(c, e, aggregate, streamsOf(aggregate))
		}
		return n
	})
}

// streamsOf sorts the calls into streams, and makes them plain.
func streamsOf(aggregate *plan.Aggregate) (streams []stream) {
	var known expr.Index
	for i := range aggregate.Calls {
		var own stream
		var key []*expr.Expr
		call := &aggregate.Calls[i]
		if call.Distinct && !rel.IgnoresRepeats(call.Call) {
			_, args := rel.Partition(call.Call.Args, func(arg *expr.Expr) bool { return arg.Op == expr.OpLiteral })
			own = stream{distinct: true, args: rel.WithoutRepeats(args), filter: call.Filter}
			key = append([]*expr.Expr{own.filter}, own.args...)
		}
		call.Distinct = false
		at := known.Find(key...)
		if at < 0 {
			at, streams = known.Add(key...), append(streams, own)
		}
		streams[at].calls = append(streams[at].calls, call)
	}
	return streams
}
