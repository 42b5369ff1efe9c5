package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// RemoveEmpty takes out conditions that always hold, and the parts of a plan that can give no rows.
func RemoveEmpty(_ *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		if givesNothing(n) {
			return rel.NoRows(n.Columns())
		}
		switch n := n.(type) {
		case *plan.Filter:
			if rel.IsBool(n.Condition, true) {
				return n.Input
			}
		case *plan.Join:
			if n.Condition != nil && rel.IsBool(n.Condition, true) {
				n.Condition = nil
			}
			if n.Kind == plan.InnerJoin && isUnit(n.Left) {
				return rel.Filter(n.Right, n.Condition.Conjuncts()...)
			}
		case *plan.Union:
			if n.Arms = slices.DeleteFunc(n.Arms, rel.IsEmpty); len(n.Arms) == 1 {
				return rel.Project(n.Arms[0], rel.Rename(n.Output, n.Arms[0].Columns()))
			}
		}
		return n
	})
}

// isUnit reports whether n is one row of no columns.
func isUnit(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Tuples) == 1 && len(values.Output) == 0
}

func givesNothing(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return rel.IsEmpty(n.Input) || neverHolds(n.Condition)
	case *plan.Limit:
		return rel.IsEmpty(n.Input) || n.Count == 0
	case *plan.Project, *plan.Sort, *plan.Window, *plan.Expand, *plan.Generate, *plan.Hint:
		return rel.IsEmpty(*n.Inputs()[0])
	case *plan.Aggregate:
		return rel.IsEmpty(n.Input) && len(n.Keys) > 0
	case *plan.Union:
		return !slices.ContainsFunc(n.Arms, func(arm plan.Node) bool { return !rel.IsEmpty(arm) })
	case *plan.Join:
		left, right := !rel.IsEmpty(n.Left), !rel.IsEmpty(n.Right)
		pairs := left && right && !neverHolds(n.Condition)
		unmatched := left && n.Kind.KeepsUnmatchedLeft() || right && n.Kind.KeepsUnmatchedRight()
		return !pairs && !unmatched
	}
	return false
}

func neverHolds(condition *expr.Expr) bool {
	return slices.ContainsFunc(condition.Conjuncts(), func(term *expr.Expr) bool { return rel.IsNull(term) || rel.IsBool(term, false) })
}
