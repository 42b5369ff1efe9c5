package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// ReadExtremes marks the scans of which only the number of rows and each column's least and greatest value are wanted.
func ReadExtremes(_ *rel.Context, root *plan.Node) {
	rel.Each(*root, func(n *plan.Aggregate) {
		// Only a Parquet footer gives a part's exact size: a reader of text may drop malformed rows.
		if scan, ok := n.Input.(*plan.Scan); ok && scan.Table.Format == "parquet" && len(n.Keys) == 0 && len(scan.Columns()) > 0 {
			scan.Extremes = !slices.ContainsFunc(n.Calls, needsRows)
		}
	})
}

func needsRows(call plan.AggregateCall) bool {
	e := call.Call
	extreme := (e.Is("min") || e.Is("max")) && e.Args[0].Op == expr.OpColumn
	return call.Filter != nil || !extreme && (!e.Is(expr.Count) || len(e.Args) > 0)
}
