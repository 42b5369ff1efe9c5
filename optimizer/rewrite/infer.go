package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// InferFilters copies conditions across equalities: from a.x = b.x and a.x > 5
// follows b.x > 5. It looks only at a join's Condition, and never at the Test
// of an IN subquery, whose answer depends on the NULLs that a filter would remove.
func InferFilters(_ *rel.Context, root *plan.Node) { infer(*root) }

// facts are what holds for all rows of a node.
type facts struct {
	// terms are each about one column.
	terms []*expr.Expr
	equal [][2]*expr.Expr
}

const (
	// maxFacts and maxFactNodes keep inference from multiplying a large query.
	maxFacts     = 128
	maxFactNodes = 128
)

func (f *facts) learn(condition *expr.Expr) {
	for _, term := range condition.Conjuncts() {
		if len(f.terms)+len(f.equal) >= maxFacts || larger(term, maxFactNodes) || !rel.Movable(term) {
			continue
		}
		switch columns := expr.FreeColumns(term); {
		case len(columns) == 0 || !rel.EqualIsIdentical(columns[0].Type):
		case len(columns) == 1 && !term.Is(expr.IsNotNull):
			f.terms = append(f.terms, term)
		case term.Is(expr.Eq) && term.Args[0].Op == expr.OpColumn && term.Args[1].Op == expr.OpColumn:
			f.equal = append(f.equal, [2]*expr.Expr(term.Args))
		}
	}
}

func (f facts) and(g facts) facts {
	return facts{slices.Concat(f.terms, g.terms), slices.Concat(f.equal, g.equal)}
}

// consequences returns the terms that follow from f and are not in it.
func (f facts) consequences() []*expr.Expr {
	terms := slices.Clone(f.terms)
	for i := 0; i < len(terms) && len(terms) < len(f.terms)+maxFacts; i++ {
		about := rel.Uses(terms[i])
		for _, pair := range f.equal {
			for side, from := range pair {
				if !about.Has(from.Column) {
					continue
				}
				if term := (rel.Substitution{from.Column: pair[1-side]}).Apply(terms[i]); !rel.Contains(terms, term) {
					terms = append(terms, term)
				}
			}
		}
	}
	return terms[len(f.terms):]
}

// above returns what f says of the columns that bindings copy.
func (f facts) above(bindings []plan.Binding) (g facts) {
	if len(f.terms)+len(f.equal) == 0 {
		return g
	}
	var copied rel.Set
	names := rel.Substitution{}
	for _, b := range bindings {
		if b.Expr.Op == expr.OpColumn {
			copied.Add(b.Expr.Column)
			names[b.Expr.Column] = b.Column.Ref()
		}
	}
	g.terms, _ = rel.Partition(f.terms, copied.Covers)
	g.terms = rel.Map(g.terms, names.Apply)
	for _, pair := range f.equal {
		if copied.Covers(pair[0]) && copied.Covers(pair[1]) {
			g.equal = append(g.equal, [2]*expr.Expr{names.Apply(pair[0]), names.Apply(pair[1])})
		}
	}
	return g
}

func infer(n plan.Node) (f facts) {
	switch n := n.(type) {
	case *plan.Filter:
		f = infer(n.Input)
		f.learn(n.Condition)
	case *plan.Project:
		return infer(n.Input).above(n.Bindings)
	case *plan.Aggregate:
		return infer(n.Input).above(n.Keys)
	case *plan.Sort, *plan.Limit, *plan.Window, *plan.Generate, *plan.Hint:
		return infer(*n.Inputs()[0])
	case *plan.Join:
		return inferJoin(n)
	default:
		for _, input := range n.Inputs() {
			infer(*input)
		}
	}
	return f
}

func inferJoin(n *plan.Join) facts {
	left, right := infer(n.Left), infer(n.Right)
	matched := left.and(right)
	matched.learn(n.Condition)
	if inferred := matched.consequences(); len(inferred) > 0 {
		restrict := func(side *plan.Node, known *facts) {
			terms, _ := rel.Partition(inferred, rel.Output(*side).Covers)
			*side, known.terms = rel.Filter(*side, terms...), slices.Concat(known.terms, terms)
		}
		if !n.Kind.KeepsUnmatchedLeft() {
			restrict(&n.Left, &left)
		}
		if !n.Kind.KeepsUnmatchedRight() {
			restrict(&n.Right, &right)
		}
		matched.terms = append(matched.terms, inferred...)
	}
	switch {
	case n.Kind == plan.InnerJoin:
		return matched
	case !n.Kind.TracksRight():
		return left
	case !n.Kind.KeepsUnmatchedLeft():
		return right
	}
	return facts{}
}
