package plan

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
)

// Filter keeps the rows for which Condition is TRUE.
type Filter struct {
	Unary
	Condition *expr.Expr
}

// Exprs implements Node.
func (f *Filter) Exprs() []**expr.Expr { return []**expr.Expr{&f.Condition} }

// Project computes Bindings, which are its whole output.
type Project struct {
	Unary
	Bindings []Binding
}

// Columns implements Node.
func (p *Project) Columns() []expr.Column { return BoundColumns(p.Bindings) }

// Exprs implements Node.
func (p *Project) Exprs() []**expr.Expr { return bindingPlaces(p.Bindings) }

// Expand gives, for each input row, a row for each projection. It serves
// grouping sets and UNPIVOT.
type Expand struct {
	Unary
	Output      []expr.Column
	Projections [][]*expr.Expr
}

// Columns implements Node.
func (e *Expand) Columns() []expr.Column { return e.Output }

// Exprs implements Node.
func (e *Expand) Exprs() (places []**expr.Expr) {
	for _, projection := range e.Projections {
		places = append(places, exprPlaces(projection)...)
	}
	return places
}

// Generate joins each input row to the elements of Array, an ARRAY<STRUCT<…>>
// whose fields become Fields.
type Generate struct {
	Unary
	Array  *expr.Expr
	Fields []expr.Column
	// Outer keeps a row whose array is NULL or empty, with NULL fields.
	Outer bool
}

// Columns implements Node.
func (g *Generate) Columns() []expr.Column { return slices.Concat(g.Input.Columns(), g.Fields) }

// Exprs implements Node.
func (g *Generate) Exprs() []**expr.Expr { return []**expr.Expr{&g.Array} }

// NoLimit is the Count of a Limit that only skips rows.
const NoLimit = -1

// Limit skips Offset rows and passes on at most Count.
type Limit struct {
	Unary
	Offset, Count int64
}

// Sort orders its input.
type Sort struct {
	Unary
	Keys []SortKey
	// Top, if positive, is how many of the first rows are given.
	Top int64
	// Publish, if not 0, is the ID under which it offers the first key of its last wanted row so far; see Cutoff.
	Publish int
}

// Exprs implements Node.
func (s *Sort) Exprs() []**expr.Expr { return keyPlaces(s.Keys) }

// Union is UNION ALL. Each arm's columns match Output by position and type.
type Union struct {
	Common
	Output []expr.Column
	Arms   []Node
}

// Columns implements Node.
func (u *Union) Columns() []expr.Column { return u.Output }

// Inputs implements Node.
func (u *Union) Inputs() []*Node { return collect(u.Arms, func(arm *Node) *Node { return arm }) }

// Exprs implements Node.
func (*Union) Exprs() []**expr.Expr { return nil }

// Hint asks that joins use Strategy, with Input as the build side. The optimizer removes it.
type Hint struct {
	Unary
	Strategy JoinStrategy
}
