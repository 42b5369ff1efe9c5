package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// leftRowsPerRight is how many times larger a join's left side must be for the search of its right one to cost next to nothing.
const leftRowsPerRight = 100

// PublishCutoffs makes each sort of the first rows tell the scans of its first key how far that key can go.
// A join does the same for each column that it compares with a small right side, such as a scalar subquery.
func PublishCutoffs(_ *rel.Context, root *plan.Node) {
	last := 0
	rel.Each(*root, func(sort *plan.Sort) {
		if sort.Top <= 0 || len(sort.Keys) == 0 || sort.Keys[0].Expr.Type.IsNested() {
			return
		}
		last++
		eachScanOf(sort.Input, sort.Keys[0].Expr, func(scan *plan.Scan, column *expr.Expr) {
			sort.Publish, scan.Cutoffs = last, []plan.Cutoff{{ID: last, Key: sort.Keys[0]}}
			scan.Cutoffs[0].Key.Expr = column
		})
	})
	rel.Each(*root, func(j *plan.Join) {
		small := rel.HasOneRow(j.Right) || j.Right.Info().Rows*leftRowsPerRight < j.Left.Info().Rows
		if j.Kind.KeepsUnmatchedLeft() || j.Strategy != plan.Broadcast || !small {
			return
		}
		for _, c := range j.Comparisons(j.Condition.Conjuncts()) {
			if c.Name == expr.Eq || c.Left.Op != expr.OpColumn {
				continue
			}
			cutoff := func(e *expr.Expr) plan.Cutoff {
				return plan.Cutoff{ID: last + 1, Key: plan.SortKey{Expr: e, Descending: c.LeftIsGreater()}}
			}
			reached := false
			rel.Follow(j.Left, c.Left.Column, func(n plan.Node, columns []expr.ColumnID) {
				if scan, ok := n.(*plan.Scan); ok {
					if at := slices.IndexFunc(scan.Output, func(o expr.Column) bool { return o.ID == columns[0] && o.Type.Equal(c.Left.Type) }); at >= 0 {
						scan.Cutoffs, reached = append(scan.Cutoffs, cutoff(scan.Output[at].Ref())), true
					}
				}
			})
			if reached {
				j.Cutoffs = append(j.Cutoffs, cutoff(c.Right))
				last++
			}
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
