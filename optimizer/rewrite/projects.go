package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// MergeProjects gives a value one column however often it is renamed, removes
// the Projects that then compute nothing, and merges neighbouring ones.
func MergeProjects(_ *rel.Context, root *plan.Node) {
	rel.Pin(root)
	*root = merger{}.merge(*root, true)
}

// merger maps the columns that have been done away with to those that took their places.
type merger rel.Substitution

// merge rewrites n. If n is pinned, its own columns stay as they are.
func (m merger) merge(n plan.Node, pinned bool) plan.Node {
	_, isWith := n.(*plan.With)
	positional := len(rel.Positional(n)) > 0
	for i, input := range n.Inputs() {
		*input = m.merge(*input, positional && (i == 0 || !isWith))
	}
	rel.Substitution(m).ApplyTo(n)
	switch n := n.(type) {
	case *plan.Project:
		absorb(n, &n.Input)
		if pinned {
			m.forget(n.Columns())
		} else if n.Bindings = m.withoutRenames(n.Bindings); rel.OnlyPasses(n) {
			return n.Input
		}
	case *plan.Aggregate:
		absorb(n, &n.Input)
		n.Keys = m.withoutRenames(n.Keys)
	case *plan.Expand:
		m.forget(n.Output)
	}
	return n
}

func (m merger) forget(columns []expr.Column) {
	for _, c := range columns {
		delete(m, c.ID)
	}
}

func (m merger) withoutRenames(bindings []plan.Binding) []plan.Binding {
	var given rel.Set
	kept := make([]plan.Binding, 0, len(bindings))
	for _, b := range bindings {
		if b.Expr.Op == expr.OpColumn && b.Expr.Type.Equal(b.Column.Type) {
			if !rel.Passes(b) {
				m[b.Column.ID] = b.Expr
			}
			b.Column = b.Expr.AsColumn()
		} else {
			delete(m, b.Column.ID)
		}
		if !given.Has(b.Column.ID) {
			given.Add(b.Column.ID)
			kept = append(kept, b)
		}
	}
	return kept
}

// absorb makes n compute the expressions of a Project below it, unless that would repeat one.
func absorb(n plan.Node, input *plan.Node) {
	below, ok := (*input).(*plan.Project)
	if !ok || rel.AnyExpr(n, rel.HasLambda) {
		return
	}
	uses := map[expr.ColumnID]int{}
	for _, e := range n.Exprs() {
		rel.EachColumn(*e, func(id expr.ColumnID) { uses[id]++ })
	}
	if !slices.ContainsFunc(below.Bindings, func(b plan.Binding) bool {
		return b.Expr.Op == expr.OpCall && (uses[b.Column.ID] > 1 || larger(b.Expr, maxInlined) || b.Expr.IsVolatile())
	}) {
		rel.Definitions(below.Bindings).ApplyTo(n)
		*input = below.Input
	}
}

// Unpin removes from a finished plan the Projects that change nothing.
func Unpin(_ *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		if project, ok := n.(*plan.Project); ok && rel.OnlyPasses(project) &&
			slices.EqualFunc(project.Bindings, project.Input.Columns(), func(b plan.Binding, c expr.Column) bool { return b.Column.ID == c.ID }) {
			return project.Input
		}
		return n
	})
}
