package rel

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// Follow visits n and the nodes below it that may leave out a row if a join above n would drop it
// for the value of column, which is in n's output. Each is visited with its columns that have that value.
func Follow(n plan.Node, column expr.ColumnID, visit func(plan.Node, []expr.ColumnID)) {
	follow(n, []expr.ColumnID{column}, false, visit)
}

// Leaving out a row can make an outer or an anti join give a new one. The join above drops that
// too, so only an expression on the way up that may fail could tell; guarded says that there is one.
func follow(n plan.Node, columns []expr.ColumnID, guarded bool, visit func(plan.Node, []expr.ColumnID)) {
	if len(columns) == 0 {
		return
	}
	visit(n, columns)
	guarded = guarded || AnyExpr(n, (*expr.Expr).MayFail)
	if AnyExpr(n, (*expr.Expr).IsVolatile) {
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
		follow(n.Input, among(columns, Output(n.Input)), guarded, visit)
	case *plan.Window:
		follow(n.Input, among(columns, PartitionColumns(n)), guarded, visit)
	case *plan.Project:
		follow(n.Input, copiedFrom(columns, n.Bindings), guarded, visit)
	case *plan.Aggregate:
		follow(n.Input, copiedFrom(columns, n.Keys), guarded, visit)
	case *plan.Expand:
		follow(n.Input, copiedFrom(columns, Unchanging(n)), guarded, visit)
	case *plan.Union:
		for _, arm := range n.Arms {
			follow(arm, copiedFrom(columns, Rename(n.Output, arm.Columns())), guarded, visit)
		}
	case *plan.Join:
		equal := slices.Clone(columns)
		keys, _ := JoinKeys(n)
		for _, key := range keys {
			if l, r := ColumnOf(key.Left), ColumnOf(key.Right); l != 0 && r != 0 && slices.Contains(columns, l) != slices.Contains(columns, r) {
				equal = append(equal, l, r)
			}
		}
		if !guarded || !n.Kind.KeepsUnmatchedRight() {
			follow(n.Left, among(equal, Output(n.Left)), guarded, visit)
		}
		if !guarded || !n.Kind.KeepsUnmatchedLeft() {
			follow(n.Right, among(equal, Output(n.Right)), guarded, visit)
		}
	}
}

func among(columns []expr.ColumnID, set Set) []expr.ColumnID {
	kept, _ := Partition(columns, set.Has)
	return kept
}

// copiedFrom returns the input columns that bindings copy into columns.
func copiedFrom(columns []expr.ColumnID, bindings []plan.Binding) (sources []expr.ColumnID) {
	for _, b := range bindings {
		if source := ColumnOf(b.Expr); source != 0 && slices.Contains(columns, b.Column.ID) {
			sources = append(sources, source)
		}
	}
	return sources
}
