package rel

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// Set is a set of columns. The zero Set is empty.
type Set struct{ words []uint64 }

// SetOf returns the set of columns.
func SetOf(columns ...expr.Column) (s Set) {
	s.AddColumns(columns)
	return s
}

// Uses returns the columns that exprs, which may be nil, refer to.
func Uses(exprs ...*expr.Expr) (s Set) {
	s.AddUses(exprs...)
	return s
}

// Output returns the columns that n gives.
func Output(n plan.Node) (s Set) {
	s.addOutput(n)
	return s
}

// addOutput avoids Columns where that would copy each input's list at every level of a deep join.
func (s *Set) addOutput(n plan.Node) {
	switch n := n.(type) {
	case *plan.Filter:
		s.addOutput(n.Input)
	case *plan.Join:
		if len(n.Drop) > 0 || !n.Kind.GivesLeft() {
			s.AddColumns(n.Columns())
			return
		}
		s.addOutput(n.Left)
		if n.Kind == plan.MarkJoin {
			s.Add(n.Mark.ID)
		} else if n.Kind.GivesRight() {
			s.addOutput(n.Right)
		}
	default:
		s.AddColumns(n.Columns())
	}
}

// Add puts a column in s.
func (s *Set) Add(id expr.ColumnID) {
	if missing := int(id/64) + 1 - len(s.words); missing > 0 {
		s.words = append(s.words, make([]uint64, missing)...)
	}
	s.words[id/64] |= 1 << (id % 64)
}

// AddColumns puts columns in s.
func (s *Set) AddColumns(columns []expr.Column) {
	for i := range columns {
		s.Add(columns[i].ID)
	}
}

// AddUses puts in s the columns that exprs, which may be nil, refer to.
func (s *Set) AddUses(exprs ...*expr.Expr) {
	for _, e := range exprs {
		EachColumn(e, s.Add)
	}
}

// Has reports whether s holds a column.
func (s Set) Has(id expr.ColumnID) bool {
	return int(id/64) < len(s.words) && s.words[id/64]&(1<<(id%64)) != 0
}

// Empty reports whether s holds nothing.
func (s Set) Empty() bool {
	return !slices.ContainsFunc(s.words, func(word uint64) bool { return word != 0 })
}

// Covers reports whether s holds every column of e.
func (s Set) Covers(e *expr.Expr) bool {
	covers := true
	EachColumn(e, func(id expr.ColumnID) { covers = covers && s.Has(id) })
	return covers
}

// Touches reports whether s holds a column of e.
func (s Set) Touches(e *expr.Expr) bool {
	return e.Any(func(node *expr.Expr) bool { return node.Op == expr.OpColumn && s.Has(node.Column) })
}

// Pick returns those of columns that s holds.
func (s Set) Pick(columns []expr.Column) []expr.Column {
	var picked []expr.Column
	for _, c := range columns {
		if s.Has(c.ID) {
			picked = append(picked, c)
		}
	}
	return picked
}

// Union returns a new set with the columns of both.
func (s Set) Union(t Set) Set {
	if len(s.words) < len(t.words) {
		s, t = t, s
	}
	words := slices.Clone(s.words)
	for i, word := range t.words {
		words[i] |= word
	}
	return Set{words}
}

// Intersect returns a new set with the columns that both hold.
func (s Set) Intersect(t Set) Set {
	words := slices.Clone(s.words[:min(len(s.words), len(t.words))])
	for i := range words {
		words[i] &= t.words[i]
	}
	return Set{words}
}

// Intersects reports whether s and t have a column in common.
func (s Set) Intersects(t Set) bool { return !s.Intersect(t).Empty() }

// EachColumn calls visit for each reference to a column in e, which may be nil.
func EachColumn(e *expr.Expr, visit func(expr.ColumnID)) {
	switch {
	case e == nil:
	case e.Op == expr.OpColumn:
		visit(e.Column)
	case e.Op == expr.OpLambda:
		for _, c := range expr.FreeColumns(e) {
			visit(c.ID)
		}
	default:
		for _, arg := range e.Args {
			EachColumn(arg, visit)
		}
	}
}
