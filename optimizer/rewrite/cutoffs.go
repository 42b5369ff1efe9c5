package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// PublishCutoffs makes each sort of the first rows tell the scans of its first key how far that key can go.
// A join does the same for a column that it compares with a single row, as with a scalar subquery.
func PublishCutoffs(_ *rel.Context, root *plan.Node) {
	last := 0
	rel.Each(*root, func(sort *plan.Sort) {
		if sort.Top <= 0 || len(sort.Keys) == 0 || sort.Keys[0].Expr.Type.IsNested() {
			return
		}
		last++
		eachScanOf(sort.Input, sort.Keys[0].Expr, func(scan *plan.Scan, column *expr.Expr) {
			sort.Publish, scan.Cutoff = last, &plan.Cutoff{ID: last, Key: sort.Keys[0]}
			scan.Cutoff.Key.Expr = column
		})
	})
	rel.Each(*root, func(j *plan.Join) {
		// An estimate will do, since the join offers nothing unless it gets one row.
		if j.Kind.KeepsUnmatchedLeft() || len(j.Keys) > 0 || j.Right.Info().Rows != 1 && !rel.HasOneRow(j.Right) {
			return
		}
		for _, c := range j.Comparisons(j.Condition.Conjuncts()) {
			if j.Cutoff != 0 || c.Name == expr.Eq || c.Left.Op != expr.OpColumn {
				continue
			}
			last++
			rel.Follow(j.Left, c.Left.Column, func(n plan.Node, columns []expr.ColumnID) {
				scan, ok := n.(*plan.Scan)
				if !ok || scan.Cutoff != nil {
					return
				}
				if at := slices.IndexFunc(scan.Output, func(o expr.Column) bool { return o.ID == columns[0] && o.Type.Equal(c.Left.Type) }); at >= 0 {
					j.Cutoff, j.CutoffAt = last, c.Right
					scan.Cutoff = &plan.Cutoff{ID: last, Key: plan.SortKey{Expr: scan.Output[at].Ref(), Descending: c.LeftIsGreater()}}
				}
			})
		}
	})
}

// eachScanOf visits the scans whose column is the output e of n, and whose rows bear on no rows of n but their own.
func eachScanOf(n plan.Node, e *expr.Expr, visit func(*plan.Scan, *expr.Expr)) {
	if e.Op != expr.OpColumn || rel.AnyExpr(n, (*expr.Expr).IsVolatile) {
		return
	}
	switch n := n.(type) {
	case *plan.Scan:
		visit(n, e)
	case *plan.Filter:
		eachScanOf(n.Input, e, visit)
	case *plan.Project:
		eachScanOf(n.Input, rel.Definitions(n.Bindings).Apply(e), visit)
	case *plan.Union:
		for _, arm := range n.Arms {
			eachScanOf(arm, rel.Replacing(n.Output, arm.Columns()).Apply(e), visit)
		}
	case *plan.Join:
		// The right side is read before the sort has any row.
		if rel.Output(n.Left).Covers(e) && !n.Kind.TracksRight() {
			eachScanOf(n.Left, e, visit)
		}
	}
}
