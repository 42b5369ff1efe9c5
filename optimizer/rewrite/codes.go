package rewrite

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// KeepCodes makes scans keep the dictionaries of the floating-point columns that are grouped by, which then are hashed once for each entry.
func KeepCodes(_ *rel.Context, root *plan.Node) {
	rel.Each(*root, func(n *plan.Aggregate) {
		if scan, ok := n.Input.(*plan.Scan); ok {
			for _, key := range n.Keys {
				if key.Expr.Op == expr.OpColumn && key.Expr.Type.IsFloating() {
					scan.Coded = append(scan.Coded, key.Expr.Column)
				}
			}
		}
	})
}
