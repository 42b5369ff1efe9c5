package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// NarrowOuterJoins stops an outer join from padding rows that a condition above it would drop.
func NarrowOuterJoins(_ *rel.Context, root *plan.Node) { narrow(*root, rel.Set{}) }

// narrow visits n, whose rows are dropped if one of the columns rejected is NULL.
func narrow(n plan.Node, rejected rel.Set) {
	below := func(bindings []plan.Binding) (columns rel.Set) {
		for _, b := range bindings {
			if rejected.Has(b.Column.ID) {
				columns = columns.Union(rel.NullIfNull(b.Expr))
			}
		}
		return columns
	}
	switch n := n.(type) {
	case *plan.Filter:
		narrow(n.Input, rejected.Union(rel.RejectsNull(n.Condition)))
	case *plan.Project:
		narrow(n.Input, below(n.Bindings))
	case *plan.Aggregate:
		narrow(n.Input, below(n.Keys))
	case *plan.Hint:
		narrow(n.Input, rejected)
	case *plan.Join:
		narrowJoin(n, rejected)
	default:
		for _, input := range n.Inputs() {
			narrow(*input, rel.Set{})
		}
	}
}

func narrowJoin(n *plan.Join, rejected rel.Set) {
	if (n.Kind == plan.LeftJoin || n.Kind == plan.FullJoin) && rejected.Intersects(rel.Output(n.Right)) {
		n.Kind = map[plan.JoinKind]plan.JoinKind{plan.LeftJoin: plan.InnerJoin, plan.FullJoin: plan.RightJoin}[n.Kind]
	}
	if (n.Kind == plan.RightJoin || n.Kind == plan.FullJoin) && rejected.Intersects(rel.Output(n.Left)) {
		n.Kind = map[plan.JoinKind]plan.JoinKind{plan.RightJoin: plan.InnerJoin, plan.FullJoin: plan.LeftJoin}[n.Kind]
	}
	matched := rejected.Union(rel.RejectsNull(n.Condition))
	left, right := matched, matched
	if n.Kind.KeepsUnmatchedLeft() {
		left = rejected
	}
	if n.Kind.KeepsUnmatchedRight() {
		right = rejected
	} else if n.Kind == plan.SingleJoin {
		// Every match counts towards the error for having two.
		right = rel.Set{}
	}
	narrow(n.Left, left)
	narrow(n.Right, right)
}

// SimplifyJoins gives each join the plainest kind that serves.
func SimplifyJoins(c *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Join:
			simplifyScalarSubquery(n)
		case *plan.Filter:
			if join, ok := n.Input.(*plan.Join); ok {
				return filterByJoin(c, n, join)
			}
		}
		return n
	})
}

func simplifyScalarSubquery(n *plan.Join) {
	if n.Kind != plan.SingleJoin && n.Kind != plan.LeftJoin {
		return
	}
	switch {
	case n.Condition == nil && rel.HasOneRow(n.Right):
		n.Kind = plan.InnerJoin
	case n.Kind == plan.LeftJoin || rel.HasOneRow(n.Left):
	case n.Condition == nil:
		// Made exactly one row, the subquery can be joined wherever it filters best.
		n.Kind, n.Right = plan.InnerJoin, rel.Join(plan.SingleJoin, rel.OneRow(), n.Right)
	case rel.MatchesOnce(n):
		n.Kind = plan.LeftJoin
	}
}

// filterByJoin turns a join into a semi or an anti join, if filter keeps only
// its rows with a match or only those without.
func filterByJoin(c *rel.Context, filter *plan.Filter, join *plan.Join) plan.Node {
	terms := filter.Condition.Conjuncts()
	for i, term := range terms {
		var known []plan.Binding
		switch isMark := join.Mark.Ref().Equal; {
		case join.Kind == plan.MarkJoin && isMark(term):
			join.Kind, join.Condition, join.Test = plan.SemiJoin, rel.Both(join.Condition, join.Test), nil
			known = []plan.Binding{{Column: join.Mark, Expr: expr.Bool(true)}}
		case join.Kind == plan.MarkJoin && join.Test == nil && term.Is(expr.Not) && isMark(term.Args[0]):
			join.Kind = plan.AntiJoin
			known = []plan.Binding{{Column: join.Mark, Expr: expr.Bool(false)}}
		case join.Kind == plan.LeftJoin && term.Is(expr.IsNull) && term.Args[0].Op == expr.OpColumn &&
			rel.RejectsNull(join.Condition).Intersect(rel.Output(join.Right)).Has(term.Args[0].Column):
			// The right columns' IDs go to the NULLs that stand in for them.
			padding := join.Right.Columns()
			join.Kind, join.Right, known = plan.AntiJoin, c.Duplicate(join.Right), rel.Nulls(padding)
			rel.Replacing(padding, join.Right.Columns()).ApplyTo(join)
		default:
			continue
		}
		join.Mark = expr.Column{}
		return rel.Filter(rel.Extend(join, known...), slices.Delete(terms, i, i+1)...)
	}
	return filter
}
