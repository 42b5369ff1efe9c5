package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// SplitDisjunctions derives a filter for each table from an OR over several:
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) gives a.x = 1 OR a.x = 3.
func SplitDisjunctions(_ *rel.Context, root *plan.Node) {
	plan.Walk(*root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Filter:
			n.Condition = withImplied(n.Condition, n.Input)
		case *plan.Join:
			if !n.Kind.KeepsUnmatchedLeft() && !n.Kind.KeepsUnmatchedRight() {
				n.Condition = withImplied(n.Condition, n.Left, n.Right)
			}
		}
	})
}

func withImplied(condition *expr.Expr, inputs ...plan.Node) *expr.Expr {
	disjunctions, _ := rel.Partition(condition.Conjuncts(), func(term *expr.Expr) bool { return term.Is(expr.Or) })
	var visit func(n plan.Node)
	visit = func(n plan.Node) {
		if join, ok := n.(*plan.Join); ok {
			visit(join.Left)
			visit(join.Right)
			return
		}
		columns := rel.Output(n)
		for _, term := range disjunctions {
			if own := implied(term, columns); own != nil && !columns.Covers(term) && columns.Touches(own) {
				condition = rel.Both(condition, own)
			}
		}
	}
	if len(disjunctions) > 0 {
		for _, input := range inputs {
			visit(input)
		}
	}
	return condition
}

// maxImpliedColumns bounds the columns for which a condition is searched.
const maxImpliedColumns = 16

// ImpliedByColumn returns terms, each about one column and safe on any row, that hold wherever e does.
func ImpliedByColumn(e *expr.Expr) (terms []*expr.Expr) {
	columns := expr.FreeColumns(e)
	for _, column := range columns[:min(len(columns), maxImpliedColumns)] {
		terms = append(terms, implied(e, rel.SetOf(column)).Conjuncts()...)
	}
	return terms
}

// implied returns a condition over columns alone, safe on any row, that holds wherever e does; or nil.
func implied(e *expr.Expr, columns rel.Set) *expr.Expr {
	if e == nil || columns.Covers(e) && rel.Movable(e) {
		return e
	}
	if !e.Is(expr.And) && !e.Is(expr.Or) {
		return nil
	}
	parts := rel.Map(e.Args, func(arg *expr.Expr) *expr.Expr { return implied(arg, columns) })
	if e.Is(expr.And) {
		return expr.Conjunction(slices.DeleteFunc(parts, func(part *expr.Expr) bool { return part == nil })...)
	}
	if slices.Contains(parts, nil) {
		return nil
	}
	return rel.Disjunction(rel.WithoutRepeats(parts)...)
}
