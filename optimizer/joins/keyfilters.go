package joins

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/rel"
	"github.com/spillway-sql/spillway/plan"
)

// maxUsefulShare is the share of rows passing above which a runtime filter costs more than it saves.
const maxUsefulShare = 0.8

// PublishFilters makes joins offer their build side's keys to the scans that
// run after it. With an estimator, which may be nil, only filters that should
// remove rows are made, and each scan applies the strongest first.
func PublishFilters(c *rel.Context, e *estimate.Estimator) {
	var shares []float64
	// left holds the share of a node's rows that the filters from above leave.
	left := map[plan.Node]float64{}
	rel.Each(c.Root, func(j *plan.Join) {
		if j.Kind.KeepsUnmatchedLeft() || j.Strategy != plan.Broadcast {
			return
		}
		for k, key := range j.Keys {
			if key.Nulls != plan.NullsDiffer || key.Left.Op != expr.OpColumn {
				continue
			}
			id, share, used := len(shares)+1, passing(e, j, key, cmp.Or(left[j.Right], 1)), false
			if share >= maxUsefulShare {
				continue
			}
			follow(j.Left, []expr.ColumnID{key.Left.Column}, false, func(n plan.Node, columns []expr.ColumnID) {
				left[n] = cmp.Or(left[n], 1) * share
				if scan, ok := n.(*plan.Scan); ok {
					scan.KeyFilters, used = append(scan.KeyFilters, plan.KeyFilter{ID: id, Column: columns[0]}), true
				}
			})
			if used {
				j.Publish, shares = append(j.Publish, plan.RuntimeFilter{ID: id, Key: k}), append(shares, share)
			}
		}
	})
	rel.Each(c.Root, func(scan *plan.Scan) {
		slices.SortStableFunc(scan.KeyFilters, func(f, g plan.KeyFilter) int { return cmp.Compare(shares[f.ID-1], shares[g.ID-1]) })
	})
}

// passing returns the share of left rows that pass a filter on key, if only the share built of the right ones arrives.
func passing(e *estimate.Estimator, j *plan.Join, key plan.JoinKey, built float64) float64 {
	const unknown = 0.5
	if e == nil {
		return unknown
	}
	left, right := e.Of(j.Left), e.Of(j.Right)
	m := estimate.NewMatch(left.Rows, max(right.Rows*built, 1))
	m.Add(new(left.Column(key.Left)), new(right.Column(key.Right)))
	return m.Left.Found
}

// reachesScan reports whether a runtime filter on e, over n's output, would reach a scan.
func reachesScan(n plan.Node, e *expr.Expr) (reaches bool) {
	if e.Op == expr.OpColumn {
		follow(n, []expr.ColumnID{e.Column}, false, func(n plan.Node, _ []expr.ColumnID) {
			_, isScan := n.(*plan.Scan)
			reaches = reaches || isScan
		})
	}
	return reaches
}

// follow visits n and the nodes below it that may leave out a row when one of
// columns, which are in n's output, is NULL or is not among some keys.
//
// Leaving out a row can make an outer or an anti join give a new one. The join
// that publishes the keys drops that too, so only an expression on the way up
// that may fail could tell; guarded says that there is one.
func follow(n plan.Node, columns []expr.ColumnID, guarded bool, visit func(plan.Node, []expr.ColumnID)) {
	if len(columns) == 0 {
		return
	}
	visit(n, columns)
	guarded = guarded || rel.AnyExpr(n, (*expr.Expr).MayFail)
	if rel.AnyExpr(n, (*expr.Expr).IsVolatile) {
		return
	}
	switch n := n.(type) {
	case *plan.Filter, *plan.Hint:
		follow(*n.Inputs()[0], columns, guarded, visit)
	case *plan.With:
		follow(n.Input, columns, guarded, visit)
	case *plan.Sort:
		if n.Top == 0 {
			follow(n.Input, columns, guarded, visit)
		}
	case *plan.Generate:
		follow(n.Input, among(columns, rel.Output(n.Input)), guarded, visit)
	case *plan.Window:
		follow(n.Input, among(columns, rel.PartitionColumns(n)), guarded, visit)
	case *plan.Project:
		follow(n.Input, copiedFrom(columns, n.Bindings), guarded, visit)
	case *plan.Aggregate:
		follow(n.Input, copiedFrom(columns, n.Keys), guarded, visit)
	case *plan.Expand:
		follow(n.Input, copiedFrom(columns, rel.Unchanging(n)), guarded, visit)
	case *plan.Union:
		for _, arm := range n.Arms {
			follow(arm, copiedFrom(columns, rel.Rename(n.Output, arm.Columns())), guarded, visit)
		}
	case *plan.Join:
		equal := slices.Clone(columns)
		keys, _ := rel.JoinKeys(n)
		for _, key := range keys {
			if l, r := key.Left.Column, key.Right.Column; key.Left.Op == expr.OpColumn && key.Right.Op == expr.OpColumn &&
				slices.Contains(columns, l) != slices.Contains(columns, r) {
				equal = append(equal, l, r)
			}
		}
		if !guarded || !n.Kind.KeepsUnmatchedRight() {
			follow(n.Left, among(equal, rel.Output(n.Left)), guarded, visit)
		}
		if !guarded || !n.Kind.KeepsUnmatchedLeft() {
			follow(n.Right, among(equal, rel.Output(n.Right)), guarded, visit)
		}
	}
}

func among(columns []expr.ColumnID, set rel.Set) []expr.ColumnID {
	kept, _ := rel.Partition(columns, set.Has)
	return kept
}

// copiedFrom returns the input columns that bindings copy into columns.
func copiedFrom(columns []expr.ColumnID, bindings []plan.Binding) (sources []expr.ColumnID) {
	for _, b := range bindings {
		if b.Expr.Op == expr.OpColumn && slices.Contains(columns, b.Column.ID) {
			sources = append(sources, b.Expr.Column)
		}
	}
	return sources
}
