package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// RemoveSorts takes out the sorts whose order nothing can observe.
func RemoveSorts(_ *rel.Context, root *plan.Node) { removeSorts(root, true) }

func removeSorts(place *plan.Node, observed bool) {
	switch n := (*place).(type) {
	case *plan.Sort:
		if !observed && n.Top == 0 {
			*place = n.Input
			removeSorts(place, false)
			return
		}
		observed = false
	case *plan.Join:
		observed = false
	case *plan.Window:
		observed = len(n.OrderBy) == 0
	case *plan.Aggregate:
		observed = slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return !rel.IgnoresOrder(call.Call) })
	case *plan.Limit, *plan.With:
		observed = true
	default:
		observed = observed || rel.AnyExpr(n, (*expr.Expr).IsVolatile)
	}
	for _, input := range (*place).Inputs() {
		removeSorts(input, observed)
	}
}
