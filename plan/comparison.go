package plan

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
)

// Comparison is a term of a join's condition that compares a value of its left input with one of its right.
type Comparison struct {
	// Name is expr.Eq or an inequality, with Left as its first argument.
	Name        string
	Left, Right *expr.Expr
}

// LeftIsGreater reports whether c is > or >=.
func (c Comparison) LeftIsGreater() bool { return c.Name == expr.Greater || c.Name == expr.GreaterEq }

// Across returns the two arguments of call as a value of the left input and one of the right, if they are such.
func (j *Join) Across(call *expr.Expr) (left, right *expr.Expr, ok bool) {
	isOf := func(input Node, e *expr.Expr) bool {
		columns := expr.FreeColumns(e)
		return len(columns) > 0 && !slices.Contains(Positions(input.Columns(), columns), -1)
	}
	if left, right = call.Args[0], call.Args[1]; !isOf(j.Left, left) {
		left, right = right, left
	}
	return left, right, isOf(j.Left, left) && isOf(j.Right, right)
}

// Comparisons returns those of terms that compare plain values of one type from the two inputs.
func (j *Join) Comparisons(terms []*expr.Expr) (found []Comparison) {
	for _, term := range terms {
		if term.Op != expr.OpCall || expr.Mirrored(term.Name) == "" || term.Is(expr.NotEq) || term.Is(expr.NullSafeEq) || term.IsVolatile() {
			continue
		}
		left, right, ok := j.Across(term)
		if !ok || !left.Type.Equal(right.Type) || left.Type.IsNested() {
			continue
		}
		c := Comparison{term.Name, left, right}
		if left != term.Args[0] {
			c.Name = expr.Mirrored(c.Name)
		}
		found = append(found, c)
	}
	return found
}
