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
			return byStreams(c, e, aggregate, intoStreams(aggregate, distinctStream))
		}
		return n
	})
}

// distinctStream returns the stream that gives call each of its values once, if it needs that, and makes the call plain.
func distinctStream(call *plan.AggregateCall) (own stream, key []*expr.Expr) {
	if call.Distinct && !rel.IgnoresRepeats(call.Call) {
		_, args := rel.Partition(call.Call.Args, func(arg *expr.Expr) bool { return arg.Op == expr.OpLiteral })
		own = stream{distinct: true, args: rel.WithoutRepeats(args), filter: call.Filter}
		key = append([]*expr.Expr{own.filter}, own.args...)
	}
	call.Distinct = false
	return own, key
}
