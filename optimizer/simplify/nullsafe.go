package simplify

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan/rel"
)

// withNullSafeEqualities turns a condition's terms x = y OR x IS NULL AND y IS NULL into x <=> y, which
// a join can take as a key. They differ in giving NULL or FALSE, which a condition does not tell apart.
func withNullSafeEqualities(condition *expr.Expr) *expr.Expr {
	terms := condition.Conjuncts()
	if changed := rel.Map(terms, nullSafe); !slices.Equal(changed, terms) {
		return expr.Conjunction(changed...)
	}
	return condition
}

func nullSafe(term *expr.Expr) *expr.Expr {
	if !term.Is(expr.Or) || len(term.Args) != 2 || term.IsVolatile() {
		return term
	}
	for i, equal := range term.Args {
		both := term.Args[1-i]
		if !equal.Is(expr.Eq) || !both.Is(expr.And) || len(both.Args) != 2 {
			continue
		}
		for k, first := range both.Args {
			if testsNull(first, equal.Args[0]) && testsNull(both.Args[1-k], equal.Args[1]) {
				return rel.Test(expr.NullSafeEq, equal.Args...)
			}
		}
	}
	return term
}

// testsNull reports whether test is true just when x is NULL.
func testsNull(test, x *expr.Expr) bool {
	if !test.Is(expr.IsNull) {
		return false
	}
	return test.Args[0].Equal(x) || x.Is(expr.Cast) && widens(x.Args[0].Type, x.Type) && testsNull(test, x.Args[0])
}
