package simplify

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan/rel"
)

// connective returns the AND or the OR, as name says, of simple terms.
func connective(name string, terms []*expr.Expr) *expr.Expr {
	deciding := name == expr.Or
	var flat []*expr.Expr
	for _, term := range terms {
		switch {
		case rel.IsBool(term, deciding):
			return term
		case term.Is(name):
			flat = append(flat, term.Args...)
		case !rel.IsBool(term, !deciding):
			flat = append(flat, term)
		}
	}
	switch flat = rel.WithoutRepeats(flat); {
	case len(flat) == 0:
		return expr.Bool(!deciding)
	case len(flat) == 1:
		return flat[0]
	case name == expr.Or:
		return cmp.Or(asList(flat), factored(flat))
	}
	return rel.Test(name, flat...)
}

// asList turns x = 1 OR x IN (2, 3) into x IN (1, 2, 3). It returns nil for any other alternatives.
func asList(alternatives []*expr.Expr) *expr.Expr {
	var candidates []*expr.Expr
	for _, e := range alternatives {
		if !e.Is(expr.Eq) && !e.Is(expr.In) || !e.Args[0].Equal(alternatives[0].Args[0]) || e.Args[0].Type.IsNested() || e.IsVolatile() ||
			slices.ContainsFunc(e.Args[1:], func(arg *expr.Expr) bool { return arg.Op != expr.OpLiteral }) {
			return nil
		}
		candidates = append(candidates, e.Args[1:]...)
	}
	return rel.Test(expr.In, append(alternatives[0].Args[:1:1], rel.WithoutRepeats(candidates)...)...)
}

// factored turns (a AND b) OR (a AND c) into a AND (b OR c), so that a can become a join key or move on alone.
func factored(alternatives []*expr.Expr) *expr.Expr {
	lists := rel.Map(alternatives, (*expr.Expr).Conjuncts)
	common, _ := rel.Partition(lists[0], func(term *expr.Expr) bool {
		return !term.IsVolatile() && !slices.ContainsFunc(lists, func(list []*expr.Expr) bool {
			// A term that may fail must not overtake those that guard it.
			at := slices.IndexFunc(list, term.Equal)
			return at < 0 || at > 0 && term.MayFail()
		})
	})
	if len(common) == 0 {
		return rel.Test(expr.Or, alternatives...)
	}
	rests := rel.Map(lists, func(list []*expr.Expr) *expr.Expr {
		_, rest := rel.Partition(list, func(term *expr.Expr) bool { return rel.Contains(common, term) })
		return connective(expr.And, rest)
	})
	return connective(expr.And, append(common, connective(expr.Or, rests)))
}

// opposite holds even for floats, whose order is total.
var opposite = map[string]string{
	expr.Eq: expr.NotEq, expr.NotEq: expr.Eq, expr.Less: expr.GreaterEq, expr.GreaterEq: expr.Less,
	expr.Greater: expr.LessEq, expr.LessEq: expr.Greater, expr.IsNull: expr.IsNotNull, expr.IsNotNull: expr.IsNull,
}

// negation returns NOT e, with the NOT moved inwards.
func negation(e *expr.Expr) *expr.Expr {
	switch {
	case e.Is(expr.Not):
		return e.Args[0]
	case e.Is(expr.And):
		return connective(expr.Or, rel.Map(e.Args, negation))
	case e.Is(expr.Or):
		return connective(expr.And, rel.Map(e.Args, negation))
	case e.Op == expr.OpCall && opposite[e.Name] != "":
		return rel.Test(opposite[e.Name], e.Args...)
	}
	return rel.Test(expr.Not, e)
}
