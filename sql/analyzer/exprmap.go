package analyzer

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// exprMap finds values by the structure of an expression. As in Spark, the
// order of a commutative operator's operands does not count, nor do the names of a lambda's parameters.
type exprMap[T any] map[uint64][]exprEntry[T]

type exprEntry[T any] struct {
	key   *expr.Expr
	value T
}

func (m exprMap[T]) get(key *expr.Expr) (value T, ok bool) {
	if len(m) == 0 {
		return value, false
	}
	for _, entry := range m[fingerprint(key)] {
		if equivalent(entry.key, key) {
			return entry.value, true
		}
	}
	return value, false
}

func (m exprMap[T]) put(key *expr.Expr, value T) {
	hash := fingerprint(key)
	m[hash] = append(m[hash], exprEntry[T]{key, value})
}

var fingerprintSeed = maphash.MakeSeed()

func fingerprint(e *expr.Expr) uint64 {
	if e.Op == expr.OpColumn {
		return uint64(e.Column)
	}
	if e.Op == expr.OpLambda {
		return uint64(len(e.Args))
	}
	hash := maphash.String(fingerprintSeed, e.Name+e.Value.Text) + uint64(e.Value.Int) + math.Float64bits(e.Value.Float)
	if isCommutative(e) {
		for _, operand := range appendOperands(nil, e) {
			hash += maphash.Comparable(fingerprintSeed, fingerprint(operand))
		}
		return hash
	}
	for _, arg := range e.Args {
		hash = maphash.Comparable(fingerprintSeed, [2]uint64{hash, fingerprint(arg)})
	}
	return hash
}

func equivalent(x, y *expr.Expr) bool {
	if x.Equal(y) {
		return true
	}
	if x.Op == expr.OpLambda && y.Op == expr.OpLambda && len(x.Args) == len(y.Args) {
		last := len(y.Args) - 1
		return equivalent(x.Args[last], y.Args[last].Rewrite(func(e *expr.Expr) *expr.Expr {
			if i := slices.IndexFunc(y.Args[:last], e.Equal); i >= 0 {
				return x.Args[i]
			}
			return e
		}))
	}
	if x.Op != expr.OpCall || !sameOperator(x, y) {
		return false
	}
	if !isCommutative(x) {
		return slices.EqualFunc(x.Args, y.Args, equivalent)
	}
	return slices.EqualFunc(sortedOperands(x), sortedOperands(y), func(l, r exprEntry[uint64]) bool { return equivalent(l.key, r.key) })
}

func sameOperator(x, y *expr.Expr) bool {
	return y.Is(x.Name) && x.Mode == y.Mode && x.Type.Equal(y.Type)
}

func isCommutative(e *expr.Expr) bool {
	return isAssociative(e) || e.Is(expr.Eq) || e.Is(expr.NullSafeEq)
}

func isAssociative(e *expr.Expr) bool {
	return e.Is(expr.Add) || e.Is(expr.Multiply) || e.Is(expr.And) || e.Is(expr.Or)
}

func appendOperands(operands []*expr.Expr, e *expr.Expr) []*expr.Expr {
	for _, arg := range e.Args {
		if isAssociative(e) && e.Type.Kind != types.KindDecimal && sameOperator(e, arg) {
			operands = appendOperands(operands, arg)
		} else {
			operands = append(operands, arg)
		}
	}
	return operands
}

func sortedOperands(e *expr.Expr) []exprEntry[uint64] {
	operands := rel.Map(appendOperands(nil, e), func(e *expr.Expr) exprEntry[uint64] { return exprEntry[uint64]{e, fingerprint(e)} })
	slices.SortFunc(operands, func(l, r exprEntry[uint64]) int { return cmp.Compare(l.value, r.value) })
	return operands
}
