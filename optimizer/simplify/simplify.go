// Package simplify folds constants and rewrites expressions into cheaper ones with the same values.
package simplify

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector"
)

// Plan simplifies every expression under root.
func Plan(c *rel.Context, root *plan.Node) {
	s := simplifier{c}
	plan.Walk(*root, func(n plan.Node) {
		for _, e := range n.Exprs() {
			*e = (*e).Rewrite(s.node)
		}
		switch n := n.(type) {
		case *plan.Filter:
			n.Condition = withNullSafeEqualities(n.Condition)
		case *plan.Join:
			n.Condition = withNullSafeEqualities(n.Condition)
		}
	})
}

type simplifier struct{ *rel.Context }

// node simplifies e, whose arguments are already simple.
func (s simplifier) node(e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpCall {
		return e
	}
	f := e.Function()
	if f.Kind == expr.Aggregate || f.Kind == expr.Window {
		return e
	}
	if f.Strict && !f.Volatile && slices.ContainsFunc(e.Args, rel.IsNull) {
		return expr.Null(e.Type)
	}
	if literal := s.fold(e); literal != nil {
		return literal
	}
	switch e.Name {
	case expr.And, expr.Or:
		return connective(e.Name, e.Args)
	case expr.Not:
		return negation(e.Args[0])
	case expr.Case:
		return conditional(e)
	case expr.Coalesce:
		return firstNotNull(e)
	case expr.In:
		if len(e.Args) == 2 && !e.Args[0].Type.IsNested() {
			return comparison(rel.Test(expr.Eq, e.Args...))
		}
		return withoutCast(e)
	}
	if expr.Mirrored(e.Name) != "" {
		return s.asPeriod(comparison(e))
	}
	return e
}

// maxFolded bounds a folded value's bytes or elements, since plans travel to workers.
const maxFolded = 1 << 16

// fold returns e's value, or nil if it is not constant. A failure is left to
// run time, where no row may ever reach it.
func (s simplifier) fold(e *expr.Expr) (literal *expr.Expr) {
	open := func(arg *expr.Expr) bool { return arg.Op != expr.OpLiteral && arg.Op != expr.OpLambda }
	if slices.ContainsFunc(e.Args, open) || !e.IsConstant() {
		return nil
	}
	err := s.Scratch(func(env *expr.Env, _ *vector.Arena) (err error) {
		literal, err = expr.Fold(env, e)
		return err
	})
	if err != nil || len(literal.Value.Text)+len(literal.Value.Parts) > maxFolded {
		return nil
	}
	return literal
}

// conditional drops the branches of a CASE that no row takes.
func conditional(e *expr.Expr) *expr.Expr {
	var args []*expr.Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		if when := e.Args[i]; when.Op != expr.OpLiteral {
			args = append(args, when, e.Args[i+1])
		} else if rel.IsBool(when, true) {
			otherwise = e.Args[i+1]
			break
		}
	}
	return choice(e, append(args, otherwise))
}

// firstNotNull drops the arguments of a coalesce that are never its result.
func firstNotNull(e *expr.Expr) *expr.Expr {
	_, args := rel.Partition(e.Args, rel.IsNull)
	if i := slices.IndexFunc(args, func(arg *expr.Expr) bool { return arg.Op == expr.OpLiteral }); i >= 0 {
		args = args[:i+1]
	}
	return choice(e, args)
}

// choice returns the conditional e with only args left.
func choice(e *expr.Expr, args []*expr.Expr) *expr.Expr {
	switch {
	case len(args) == 1 && args[0].Type.Equal(e.Type):
		return args[0]
	case len(args) <= 1 || len(args) == len(e.Args):
		return e
	}
	return withArgs(e, args)
}

func withArgs(e *expr.Expr, args []*expr.Expr) *expr.Expr {
	changed := *e
	changed.Args = args
	return &changed
}
