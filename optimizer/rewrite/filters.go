// Package rewrite holds the passes that improve a plan without knowing its
// data: they move filters and limits down, and take out what is not needed.
package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// PushFilters moves each term of each condition as far down as it can go.
// Terms that end up together keep their order, so one that may fail stays
// behind its guards. Like Spark, it moves such a term to the one side of a join that it reads.
func PushFilters(_ *rel.Context, root *plan.Node) { *root = push(*root, nil) }

// push returns the rows of n that pass terms, none of which is volatile.
func push(n plan.Node, terms []*expr.Expr) plan.Node {
	var kept []*expr.Expr
	switch n := n.(type) {
	case *plan.Filter:
		return pushFilter(n, terms)
	case *plan.Join:
		return pushJoin(n, terms)
	case *plan.Project:
		terms, kept = through(n.Bindings, terms)
		n.Input = push(n.Input, terms)
	case *plan.Aggregate:
		if kept = terms; len(n.Keys) > 0 {
			terms, kept = through(n.Keys, terms)
		} else {
			terms = nil
		}
		n.Input = push(n.Input, terms)
	case *plan.Expand:
		terms, kept = through(rel.Unchanging(n), terms)
		n.Input = push(n.Input, terms)
	case *plan.Window:
		terms, kept = movable(terms, rel.PartitionColumns(n).Covers)
		n.Input = push(n.Input, terms)
	case *plan.Generate:
		fields := rel.SetOf(n.Fields...)
		terms, kept = movable(terms, func(term *expr.Expr) bool { return !fields.Touches(term) })
		n.Input = push(n.Input, terms)
	case *plan.Sort:
		terms, kept = movable(terms, func(*expr.Expr) bool { return n.Top == 0 })
		n.Input = push(n.Input, terms)
	case *plan.Hint:
		n.Input = push(n.Input, terms)
	case *plan.With:
		n.Definition, n.Input = push(n.Definition, nil), push(n.Input, terms)
	case *plan.Union:
		for i, arm := range n.Arms {
			n.Arms[i] = push(arm, rel.Map(terms, rel.Replacing(n.Output, arm.Columns()).Apply))
		}
	default:
		for _, input := range n.Inputs() {
			*input = push(*input, nil)
		}
		kept = terms
	}
	return rel.Filter(n, rel.WithoutRepeats(kept)...)
}

// movable splits terms by whether they can move below a node. One that may
// fail does not overtake one that stays, which may be its guard.
func movable(terms []*expr.Expr, can func(*expr.Expr) bool) (moved, kept []*expr.Expr) {
	for _, term := range terms {
		if can(term) && (len(kept) == 0 || !term.MayFail()) {
			moved = append(moved, term)
		} else {
			kept = append(kept, term)
		}
	}
	return moved, kept
}

// maxInlined bounds the nodes of an expression that is copied into another, and of that other,
// since copies of copies would otherwise grow exponentially.
const maxInlined = 256

// through returns the terms that can be said over the input of bindings, said that way, and the others.
func through(bindings []plan.Binding, terms []*expr.Expr) (moved, kept []*expr.Expr) {
	// A volatile expression's values depend on which rows it sees.
	if len(terms) == 0 || slices.ContainsFunc(bindings, func(b plan.Binding) bool { return b.Expr.IsVolatile() }) {
		return nil, terms
	}
	var known rel.Set
	for _, b := range bindings {
		if !larger(b.Expr, maxInlined) {
			known.Add(b.Column.ID)
		}
	}
	definitions := rel.Definitions(bindings)
	moved, kept = movable(terms, func(term *expr.Expr) bool {
		return known.Covers(term) && (!larger(term, maxInlined) || !grows(term, definitions))
	})
	for i, term := range moved {
		moved[i] = definitions.Apply(term)
	}
	return moved, kept
}

func larger(e *expr.Expr, nodes int) bool {
	return e.Any(func(*expr.Expr) bool { nodes--; return nodes < 0 })
}

func grows(term *expr.Expr, definitions rel.Substitution) bool {
	return term.Any(func(e *expr.Expr) bool {
		return e.Op == expr.OpColumn && definitions[e.Column] != nil && len(definitions[e.Column].Args) > 0
	})
}

func pushFilter(n *plan.Filter, terms []*expr.Expr) plan.Node {
	terms = slices.Concat(n.Condition.Conjuncts(), terms)
	// Which rows a volatile term sees matters, so nothing passes it.
	var kept []*expr.Expr
	if at := slices.IndexFunc(terms, (*expr.Expr).IsVolatile); at >= 0 {
		terms, kept = terms[:at], terms[at:]
	}
	// Terms on the columns of an enclosing query wait here for decorrelation.
	terms, correlated := rel.Partition(terms, rel.Output(n.Input).Covers)
	return rel.Filter(push(n.Input, terms), append(correlated, kept...)...)
}

func pushJoin(n *plan.Join, terms []*expr.Expr) plan.Node {
	left, right := rel.Output(n.Left), rel.Output(n.Right)
	own := n.Condition.Conjuncts()
	if n.Condition.IsVolatile() {
		n.Left, n.Right = push(n.Left, nil), push(n.Right, nil)
		return rel.Filter(n, terms...)
	}
	if n.Kind == plan.InnerJoin {
		own, terms = slices.Concat(own, terms), nil
	}
	var toLeft, toRight []*expr.Expr
	take := func(to, from *[]*expr.Expr, side rel.Set) {
		var moved []*expr.Expr
		moved, *from = rel.Partition(*from, side.Covers)
		*to = append(*to, moved...)
	}
	// The join's own terms may thin a side whose unmatched rows are dropped;
	// those from above, a side that is never padded with NULLs.
	if !n.Kind.KeepsUnmatchedLeft() {
		take(&toLeft, &own, left)
	}
	if !n.Kind.KeepsUnmatchedRight() {
		take(&toRight, &own, right)
	}
	if !n.Kind.TracksRight() {
		take(&toLeft, &terms, left)
	} else if !n.Kind.KeepsUnmatchedLeft() {
		take(&toRight, &terms, right)
	}
	n.Left, n.Right = push(n.Left, toLeft), push(n.Right, toRight)
	n.Condition = expr.Conjunction(rel.WithoutRepeats(own)...)
	return rel.Filter(n, rel.WithoutRepeats(terms)...)
}

// FilterScans hands each scan the filter above it. An OR over several columns
// also gives a term for each, by which the scan can prune, and skip reading the others.
func FilterScans(_ *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		if filter, ok := n.(*plan.Filter); ok && !filter.Condition.IsVolatile() {
			if scan, ok := filter.Input.(*plan.Scan); ok {
				terms := rel.Both(scan.Filter, filter.Condition).Conjuncts()
				for _, term := range terms {
					if term.Is(expr.Or) && len(expr.FreeColumns(term)) > 1 {
						terms = append(terms, ImpliedByColumn(term)...)
					}
				}
				scan.Filter = expr.Conjunction(rel.WithoutRepeats(terms)...)
				return scan
			}
		}
		return n
	})
}
