package decorrelate

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// canLift reports whether n uses outer columns only in conditions that can
// move above it. Those that must also pass a grouping have to be equalities.
func (s *subquery) canLift(n plan.Node, grouped bool) bool {
	if !s.correlated(n) {
		return true
	}
	switch n := n.(type) {
	case *plan.Filter:
		return s.canLiftTerms(n.Condition, grouped) && s.canLift(n.Input, grouped)
	case *plan.Project, *plan.Sort, *plan.Generate, *plan.Hint:
		return !s.usesOuter(n) && s.canLift(*n.Inputs()[0], grouped)
	case *plan.Aggregate:
		return len(n.Keys) > 0 && !s.usesOuter(n) && s.canLift(n.Input, true)
	case *plan.Window, *plan.Limit:
		return !s.usesOuter(n) && s.canLift(*n.Inputs()[0], true)
	case *plan.With:
		return !s.correlated(n.Definition) && s.canLift(n.Input, grouped)
	case *plan.Join:
		if n.Kind == plan.InnerJoin {
			return s.canLiftTerms(n.Condition, grouped) && s.canLift(n.Left, grouped) && s.canLift(n.Right, grouped)
		}
		return !n.Kind.TracksRight() && !s.usesOuter(n) && !s.correlated(n.Right) && s.canLift(n.Left, grouped)
	}
	return false
}

func (s *subquery) canLiftTerms(condition *expr.Expr, grouped bool) bool {
	return !slices.ContainsFunc(condition.Conjuncts(), func(term *expr.Expr) bool {
		return s.outer.Touches(term) && (term.IsVolatile() || grouped && !s.outer.Covers(term) && s.innerSide(term) < 0)
	})
}

// innerSide returns which argument of term is over the subquery's own columns,
// if it is an equality whose other argument is over outer ones; else -1.
func (s *subquery) innerSide(term *expr.Expr) int {
	if rel.IsEquality(term) {
		for side, arg := range term.Args {
			if !s.outer.Touches(arg) && s.outer.Covers(term.Args[1-side]) {
				return side
			}
		}
	}
	return -1
}

// lift takes the correlated conditions out of a node for which canLift holds,
// and returns them over columns that it makes the node give.
func (s *subquery) lift(place *plan.Node) (terms []*expr.Expr) {
	if !s.correlated(*place) {
		return nil
	}
	switch n := (*place).(type) {
	case *plan.Filter:
		terms = s.lift(&n.Input)
		own, rest := rel.Partition(n.Condition.Conjuncts(), s.outer.Touches)
		*place = rel.Filter(n.Input, rest...)
		return append(terms, own...)
	case *plan.Join:
		terms = append(s.lift(&n.Left), s.lift(&n.Right)...)
		own, rest := rel.Partition(n.Condition.Conjuncts(), s.outer.Touches)
		n.Condition = expr.Conjunction(rest...)
		return append(terms, own...)
	case *plan.Project:
		terms = s.lift(&n.Input)
		rel.Expose(n, rel.Output(n.Input).Pick(expr.FreeColumns(terms...)))
	case *plan.Aggregate:
		terms = s.lift(&n.Input)
		for i, term := range terms {
			if !s.outer.Covers(term) {
				side := s.innerSide(term)
				key := s.Bind(term.Args[side])
				n.Keys = append(n.Keys, key)
				terms[i] = rel.Test(term.Name, term.Args[1-side], key.Column.Ref())
			}
		}
	case *plan.Window:
		terms = s.lift(&n.Input)
		n.PartitionBy = append(s.innerSides(terms), n.PartitionBy...)
	case *plan.Limit:
		order := s.order(n.Input)
		terms = s.lift(&n.Input)
		*place = s.limitEach(n, s.innerSides(terms), order)
	default:
		inputs := n.Inputs()
		return s.lift(inputs[len(inputs)-1])
	}
	return terms
}

func (s *subquery) innerSides(equalities []*expr.Expr) (sides []*expr.Expr) {
	for _, term := range equalities {
		if !s.outer.Covers(term) {
			sides = append(sides, term.Args[s.innerSide(term)])
		}
	}
	return sides
}
