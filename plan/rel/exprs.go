package rel

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
)

// Test returns a call of a Boolean function.
func Test(name string, args ...*expr.Expr) *expr.Expr {
	return expr.NewCall(name, types.Boolean, args...)
}

// Disjunction returns the OR of one or more terms.
func Disjunction(terms ...*expr.Expr) *expr.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return Test(expr.Or, terms...)
}

// If returns then where condition is TRUE or nil, and NULL elsewhere.
func If(condition, then *expr.Expr) *expr.Expr {
	return IfElse(condition, then, expr.Null(then.Type))
}

// IfElse returns then where condition is TRUE or nil, and otherwise elsewhere.
func IfElse(condition, then, otherwise *expr.Expr) *expr.Expr {
	if condition == nil {
		return then
	}
	return expr.NewCall(expr.Case, then.Type, condition, then, otherwise)
}

// OrElse returns e, or fallback where e is NULL.
func OrElse(e, fallback *expr.Expr) *expr.Expr {
	if IsNull(fallback) {
		return e
	}
	return expr.NewCall(expr.Coalesce, e.Type, e, fallback)
}

// Both returns the AND of two conditions, either of which may be nil.
func Both(first, second *expr.Expr) *expr.Expr {
	return expr.Conjunction(slices.Concat(first.Conjuncts(), second.Conjuncts())...)
}

// IsNull reports whether e is the literal NULL.
func IsNull(e *expr.Expr) bool { return e.Op == expr.OpLiteral && e.Value.Null }

// IsBool reports whether e is the literal value.
func IsBool(e *expr.Expr, value bool) bool {
	return e.Op == expr.OpLiteral && !e.Value.Null && (e.Value.Int != 0) == value
}

// IsEquality reports whether e is a call of = or <=>.
func IsEquality(e *expr.Expr) bool { return e.Is(expr.Eq) || e.Is(expr.NullSafeEq) }

// ColumnOf returns the column whose values e has, perhaps as wider integers, or 0.
func ColumnOf(e *expr.Expr) expr.ColumnID {
	if e.Is(expr.Cast) && e.Type.IsIntegral() && e.Args[0].Type.IsIntegral() && e.Args[0].Type.Kind <= e.Type.Kind {
		return ColumnOf(e.Args[0])
	}
	return e.Column
}

// Movable reports whether e may be evaluated on more rows, or more often, than the query says.
func Movable(e *expr.Expr) bool { return !e.MayFail() && !e.IsVolatile() }

// Contains reports whether exprs has one equal to e.
func Contains(exprs []*expr.Expr, e *expr.Expr) bool { return slices.ContainsFunc(exprs, e.Equal) }

// WithoutRepeats returns terms without those that repeat an earlier one.
func WithoutRepeats(terms []*expr.Expr) []*expr.Expr {
	if len(terms) < 2 {
		return terms
	}
	var seen expr.Index
	kept := make([]*expr.Expr, 0, len(terms))
	for _, term := range terms {
		if seen.Find(term) < 0 || term.IsVolatile() {
			seen.Add(term)
			kept = append(kept, term)
		}
	}
	return kept
}

// Substitution replaces columns by expressions.
type Substitution map[expr.ColumnID]*expr.Expr

// Definitions returns the substitution of each binding's expression for its column.
func Definitions(bindings []plan.Binding) Substitution {
	s := make(Substitution, len(bindings))
	for _, b := range bindings {
		if !Passes(b) {
			s[b.Column.ID] = b.Expr
		}
	}
	return s
}

// Replacing returns the substitution of each column of to for its counterpart in from.
func Replacing(from, to []expr.Column) Substitution { return Definitions(Rename(from, to)) }

// Apply returns e, which may be nil, with the replacements made.
func (s Substitution) Apply(e *expr.Expr) *expr.Expr {
	if e == nil || len(s) == 0 {
		return e
	}
	if e.Op != expr.OpColumn {
		return e.MapArgs(s.Apply)
	}
	if replacement := s[e.Column]; replacement != nil {
		return replacement
	}
	return e
}

// ApplyTo makes the replacements in n's own expressions.
func (s Substitution) ApplyTo(n plan.Node) {
	for _, e := range n.Exprs() {
		*e = s.Apply(*e)
	}
}
