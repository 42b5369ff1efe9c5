package rel

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// Filter returns the rows of input that pass terms.
func Filter(input plan.Node, terms ...*expr.Expr) plan.Node {
	if len(terms) == 0 {
		return input
	}
	return &plan.Filter{Unary: plan.Over(input), Condition: expr.Conjunction(terms...)}
}

// Project returns bindings over input.
func Project(input plan.Node, bindings []plan.Binding) *plan.Project {
	return &plan.Project{Unary: plan.Over(input), Bindings: bindings}
}

// Extend returns the columns of input, and then bindings.
func Extend(input plan.Node, bindings ...plan.Binding) plan.Node {
	if len(bindings) == 0 {
		return input
	}
	return Project(input, append(Pass(input.Columns()), bindings...))
}

// AsProject returns n if it is a Project, or else one that passes on n's columns.
func AsProject(n plan.Node) *plan.Project {
	if project, ok := n.(*plan.Project); ok {
		return project
	}
	return Project(n, Pass(n.Columns()))
}

// Expose makes a Project pass on columns of its input.
func Expose(p *plan.Project, columns []expr.Column) {
	given := Output(p)
	for _, c := range columns {
		if !given.Has(c.ID) {
			given.Add(c.ID)
			p.Bindings = append(p.Bindings, plan.Binding{Column: c, Expr: c.Ref()})
		}
	}
}

// Pass returns bindings that pass columns on.
func Pass(columns []expr.Column) []plan.Binding { return Rename(columns, columns) }

// Rename returns bindings that give each column of to the value of its counterpart in from.
func Rename(to, from []expr.Column) []plan.Binding { return Assign(to, expr.Refs(from)) }

// Assign returns bindings that give each column its value.
func Assign(columns []expr.Column, values []*expr.Expr) []plan.Binding {
	bindings := make([]plan.Binding, len(columns))
	for i, c := range columns {
		bindings[i] = plan.Binding{Column: c, Expr: values[i]}
	}
	return bindings
}

// Passes reports whether b only passes a column on.
func Passes(b plan.Binding) bool { return b.Expr.Op == expr.OpColumn && b.Expr.Column == b.Column.ID }

// OnlyPasses reports whether p computes and renames nothing.
func OnlyPasses(p *plan.Project) bool {
	return !slices.ContainsFunc(p.Bindings, func(b plan.Binding) bool { return !Passes(b) })
}

// Join returns a join on terms.
func Join(kind plan.JoinKind, left, right plan.Node, terms ...*expr.Expr) *plan.Join {
	return &plan.Join{Kind: kind, Left: left, Right: right, Condition: expr.Conjunction(terms...)}
}

// NumberRows returns the columns of input, and then each row's row_number() as the INT column number.
func NumberRows(input plan.Node, number expr.Column, partition []*expr.Expr, order []plan.SortKey) *plan.Window {
	call := plan.WindowCall{Column: number, Call: expr.NewCall(expr.RowNumber, number.Type), Frame: plan.RunningRows}
	return &plan.Window{Unary: plan.Over(input), PartitionBy: partition, OrderBy: order, Calls: []plan.WindowCall{call}}
}

// NoRows returns a node with columns and no rows.
func NoRows(columns []expr.Column) plan.Node { return &plan.Values{Leaf: plan.Leaf{Output: columns}} }

// OneRow returns a node with one row and no columns.
func OneRow() plan.Node { return &plan.Values{Tuples: [][]*expr.Expr{{}}} }

// Read returns a reader, with the columns output, of all that a With node shares.
func Read(shared int, output []expr.Column) *plan.SharedScan {
	ordinals := make([]int, len(output))
	for i := range ordinals {
		ordinals[i] = i
	}
	return &plan.SharedScan{Leaf: plan.Leaf{Output: slices.Clone(output)}, Shared: shared, Ordinals: ordinals}
}

// Reader returns a reader, with new columns, of all that with shares.
func (c *Context) Reader(with *plan.With) *plan.SharedScan {
	return Read(with.Shared, Map(with.Definition.Columns(), c.Fresh))
}

// Nulls returns bindings that make columns NULL.
func Nulls(columns []expr.Column) []plan.Binding {
	return Assign(columns, Map(columns, func(c expr.Column) *expr.Expr { return expr.Null(c.Type) }))
}
