package scan

import (
	"slices"
	"sync/atomic"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// cutoff follows a plan.Cutoff for one driver.
type cutoff struct {
	op        *operators.Context
	key       plan.SortKey
	column    int
	published *atomic.Pointer[vector.Value]
	// filter drops the rows after applied.
	filter  *filter
	applied *vector.Value
}

// cutoffsOf returns those of the node's cutoffs that a sort or a join of op's task publishes.
func cutoffsOf(op *operators.Context, node *plan.Scan) (cutoffs []*cutoff) {
	for _, c := range node.Cutoffs {
		published, ok := op.Cutoffs.Get(c.ID)
		if column := plan.Positions(node.Output, []expr.Column{c.Key.Expr.AsColumn()})[0]; ok && column >= 0 {
			cutoffs = append(cutoffs, &cutoff{op: op, key: c.Key, column: column, published: published})
		}
	}
	return cutoffs
}

// promisingFirst orders the numbers of parts by the best key that each may have, so that the cutoff soon rules out the rest.
func (c *cutoff) promisingFirst(all []storage.Part, numbers []int) {
	summaries := make([]source.Summary, len(all))
	for _, i := range numbers {
		if summaries[i] = all[i].Summary(c.column); !summaries[i].Bounded {
			return
		}
	}
	slices.SortStableFunc(numbers, func(i, k int) int {
		if c.key.Descending {
			return source.Compare(c.key.Expr.Type, summaries[k].Max, summaries[i].Max)
		}
		return source.Compare(c.key.Expr.Type, summaries[i].Min, summaries[k].Min)
	})
}

// tighten makes o apply the latest value, and reports whether that rules out all of p.
func (c *cutoff) tighten(o *order, p part) (ruledOut bool, err error) {
	if last := c.published.Load(); last != c.applied && (c.key.NullsFirst || !last.Null) {
		if c.applied = last; c.filter == nil {
			c.filter = o.add(c.op)
		}
		if err := c.filter.set(&term{condition: c.upTo(*last), inputs: []expr.Column{c.key.Expr.AsColumn()}, columns: []int{c.column}}); err != nil {
			return false, err
		}
	}
	return c.filter != nil && rulesOut([]*term{c.filter.term}, p), nil
}

// upTo returns the condition that a row does not come after last.
func (c *cutoff) upTo(last vector.Value) *expr.Expr {
	isNull := expr.NewCall(expr.IsNull, types.Boolean, c.key.Expr)
	if last.Null {
		return isNull
	}
	name := expr.LessEq
	if c.key.Descending {
		name = expr.GreaterEq
	}
	within := expr.NewCall(name, types.Boolean, c.key.Expr, expr.Literal(c.key.Expr.Type, last))
	if c.key.NullsFirst {
		return expr.NewCall(expr.Or, types.Boolean, isNull, within)
	}
	return within
}
