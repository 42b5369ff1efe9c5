// Package plan defines query plans. The same nodes serve the analyzer, the
// optimizer and the workers: optimizing fills in their physical choices.
//
// Nodes are plain data with exported fields, and form a tree: no node has two
// parents. Expressions name columns by ID. Each ID is made by exactly one node
// of a query, and a batch's columns are in the order of its node's Columns.
//
// Rows have no order, except that those of a Sort keep theirs through Project,
// Filter, Limit and Generate nodes.
package plan

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector/types"
)

// Node is an operator in a plan.
type Node interface {
	// Columns returns the node's output. Callers must not change the slice.
	Columns() []expr.Column
	// Inputs returns the places that hold the node's inputs.
	Inputs() []*Node
	// Exprs returns the places that hold its expressions. A place may hold nil.
	Exprs() []**expr.Expr
	// Info returns what every node has.
	Info() *Common
}

// Common is embedded in every node.
type Common struct {
	// ID numbers the nodes of a finished plan from 1, and keys their profiles.
	ID int
	// Rows is the planner's estimate of the output, or 0 if it made none.
	Rows float64
}

// Info implements Node.
func (c *Common) Info() *Common { return c }

// Query is a whole plan.
type Query struct {
	Root Node
	// Names are the result's column names, one for each of Root's columns.
	Names []string
	// LastColumn is the highest ID in use.
	LastColumn expr.ColumnID
	// LastShared is the highest ID of a With or Recursive node.
	LastShared int
}

// NewColumn returns a column with a fresh ID.
func (q *Query) NewColumn(name string, t types.Type) expr.Column {
	q.LastColumn++
	return expr.Column{ID: q.LastColumn, Name: name, Type: t}
}

// NewShared returns a fresh ID for a With or Recursive node.
func (q *Query) NewShared() int {
	q.LastShared++
	return q.LastShared
}

// Binding gives an expression's value to a column. One that only passes a
// column on may keep that column's ID; no node's output has an ID twice.
type Binding struct {
	Column expr.Column
	Expr   *expr.Expr
}

// SortKey is one term of an ordering.
type SortKey = expr.SortKey

// Walk calls visit on n and then on each node below it.
func Walk(n Node, visit func(Node)) {
	visit(n)
	EachInput(n, func(input *Node) { Walk(*input, visit) })
}

// EachInput calls visit on each of n.Inputs(), and allocates nothing for the commonest nodes.
func EachInput(n Node, visit func(*Node)) {
	switch n := n.(type) {
	case *Join:
		visit(&n.Left)
		visit(&n.Right)
	case *Filter:
		visit(&n.Input)
	case *Project:
		visit(&n.Input)
	default:
		for _, input := range n.Inputs() {
			visit(input)
		}
	}
}

// Positions returns where each of wanted stands in columns, or -1.
func Positions(columns, wanted []expr.Column) []int {
	at := make(map[expr.ColumnID]int, len(columns))
	for i, c := range columns {
		at[c.ID] = i + 1
	}
	positions := make([]int, len(wanted))
	for i, c := range wanted {
		positions[i] = at[c.ID] - 1
	}
	return positions
}

// BoundExprs returns the expression of each binding.
func BoundExprs(bindings []Binding) []*expr.Expr {
	return collect(bindings, func(b *Binding) *expr.Expr { return b.Expr })
}

// BoundColumns returns the column of each binding.
func BoundColumns(bindings []Binding) []expr.Column {
	return collect(bindings, func(b *Binding) expr.Column { return b.Column })
}

func without(columns []expr.Column, drop []expr.ColumnID) []expr.Column {
	if len(drop) == 0 {
		return columns
	}
	if !slices.IsSorted(drop) {
		drop = slices.Sorted(slices.Values(drop))
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c expr.Column) bool {
		_, dropped := slices.BinarySearch(drop, c.ID)
		return dropped
	})
}

// collect is a map over the places of items.
func collect[T, U any](items []T, pick func(*T) U) []U {
	out := make([]U, len(items))
	for i := range items {
		out[i] = pick(&items[i])
	}
	return out
}

func exprPlaces(exprs []*expr.Expr) []**expr.Expr {
	return collect(exprs, func(e **expr.Expr) **expr.Expr { return e })
}

func bindingPlaces(bindings []Binding) []**expr.Expr {
	return collect(bindings, func(b *Binding) **expr.Expr { return &b.Expr })
}

func keyPlaces(keys []SortKey) []**expr.Expr {
	return collect(keys, func(k *SortKey) **expr.Expr { return &k.Expr })
}

// Leaf is embedded in nodes without inputs.
type Leaf struct {
	Common
	Output []expr.Column
	// Serial says that one thread gives the rows of a Scan, a Range or a Receive, so that they keep their order.
	Serial bool
}

// Columns implements Node.
func (l *Leaf) Columns() []expr.Column { return l.Output }

// Inputs implements Node.
func (*Leaf) Inputs() []*Node { return nil }

// Exprs implements Node.
func (*Leaf) Exprs() []**expr.Expr { return nil }

// Unary is embedded in nodes with one input.
type Unary struct {
	Common
	Input Node
}

// Over returns the Unary of a node above input.
func Over(input Node) Unary { return Unary{Input: input} }

// Columns implements Node.
func (u *Unary) Columns() []expr.Column { return u.Input.Columns() }

// Inputs implements Node.
func (u *Unary) Inputs() []*Node { return []*Node{&u.Input} }

// Exprs implements Node.
func (*Unary) Exprs() []**expr.Expr { return nil }
