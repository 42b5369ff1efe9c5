// Package logic declares comparisons, Boolean operators and conditionals.
package logic

import (
	"cmp"
	"math"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	predicates   declare.Family = "Predicate"
	conditionals declare.Family = "Conditional"
)

// relation says for which outcomes of comparing x with y an operator holds.
type relation struct{ less, equal, greater bool }

var equality = relation{equal: true}

func init() {
	operator := func(name, summary string, r relation, aliases ...string) {
		predicates.Function(name+"(x, y)", summary, bindComparison, kernel.Of(r.kernel),
			declare.Written("x "+name+" y"), declare.Alias(aliases...), declare.Safe, declare.Encoded)
	}
	operator(expr.Eq, "Whether x equals y. NaN equals NaN, and -0.0 equals 0.0.", equality, "==")
	operator(expr.NotEq, "Whether x differs from y.", relation{less: true, greater: true}, "<>")
	operator(expr.Less, "Whether x sorts before y.", relation{less: true})
	operator(expr.LessEq, "Whether x sorts before y or equals it.", relation{less: true, equal: true})
	operator(expr.Greater, "Whether x sorts after y. NaN sorts after every number.", relation{greater: true})
	operator(expr.GreaterEq, "Whether x sorts after y or equals it.", relation{equal: true, greater: true})
	predicates.Function("<=>(x, y)", "Whether x equals y, where NULL equals NULL and nothing else.", bindComparison, kernel.Of(nullSafeEqual),
		declare.Written("x <=> y"), declare.Alias("equal_null"), declare.Safe, declare.Encoded, declare.SeesNulls)
	predicates.Function("between(x, low, high)", "Whether x >= low and x <= high.", formula(between).bind, formula(between).compile,
		declare.Written("x BETWEEN low AND high"), declare.SafeIf(formulaIsSafe), declare.SeesNulls)
	declare.Internal(expr.InRange, compileInRange, declare.Safe, declare.Encoded)
}

func bindComparison(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	args, err := toComparable(b, args[0], args[1])
	if err != nil {
		return nil, err
	}
	return b.Result(types.Boolean, args...), nil
}

// toComparable casts x and y to the type in which they are compared.
func toComparable(b expr.Binder, x, y *expr.Expr) ([]*expr.Expr, error) {
	left, right := x.Type, y.Type
	equates := !strings.ContainsAny(b.Function.Name, "<>") || b.Function.Name == expr.NullSafeEq
	switch {
	case left.Kind == types.KindDecimal && right.IsIntegral():
		right = coerce.DecimalOperand(y)
	case right.Kind == types.KindDecimal && left.IsIntegral():
		left = coerce.DecimalOperand(x)
	case b.Mode == expr.Legacy && equates && left.Kind == types.KindBoolean && right.IsNumeric():
		left = right
	case b.Mode == expr.Legacy && equates && right.Kind == types.KindBoolean && left.IsNumeric():
		right = left
	}
	t, ok := coerce.Comparable(b.Mode, left, right)
	if !ok {
		return nil, coerce.NoCommonType(b, x, y)
	}
	args, err := coerce.CastAll(b, t, x, y)
	if err != nil {
		return nil, err
	}
	return coerce.Args(b, args, coerce.Orderable)
}

func between(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	above, err := b.Call(expr.GreaterEq, args[0], args[1])
	if err != nil {
		return nil, err
	}
	below, err := b.Call(expr.LessEq, args[0], args[2])
	if err != nil {
		return nil, err
	}
	return b.Call(expr.And, above, below)
}

func (r relation) kernel(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
	return vector.FromFlags(a, r.test(a, args[0], args[1]), kernel.BothValid(a, args[0], args[1])), nil
}

// test returns a flag for each row, arbitrary where x or y is NULL. Neither is a Dictionary.
func (r relation) test(a *vector.Arena, x, y *vector.Vector) []int8 {
	if x.Form == vector.Constant {
		x, y, r.less, r.greater = vector.FlattenNarrow(a, y), x, r.greater, r.less
	}
	if x.Physical != y.Physical {
		if x, y = vector.Narrow(a, x), vector.Narrow(a, y); x.Physical != y.Physical {
			x, y = vector.Flatten(a, x), vector.Flatten(a, y)
		}
	}
	flags := memory.Make[int8](a, x.Len)
	switch x.Physical {
	case types.Int8:
		compareIntegers[int8](r, flags, x, y)
	case types.Int16:
		compareIntegers[int16](r, flags, x, y)
	case types.Int32:
		compareIntegers[int32](r, flags, x, y)
	case types.Int64:
		compareIntegers[int64](r, flags, x, y)
	case types.Float32:
		compareNumbers(r, flags, vector.Values[float32](x), vector.Values[float32](vector.Flatten(a, y)))
	case types.Float64:
		compareDoubles(a, r, flags, x, y)
	case types.Int128:
		outcomes, right := r.outcomes(), kernel.Operand[decimal.Int128](y)
		for i, left := range vector.Values[decimal.Int128](x) {
			flags[i] = outcomes[1+left.Cmp(right[min(i, len(right)-1)])]
		}
	case types.Views:
		compareViews(r, flags, vector.Values[vector.View](x), kernel.Operand[vector.View](y))
	default:
		outcomes := r.outcomes()
		for i := range flags {
			flags[i] = outcomes[1+cmp.Compare(vector.Compare(x, i, y, i), 0)]
		}
	}
	return flags
}

func (r relation) outcomes() [3]int8 {
	return [3]int8{simd.Flag(r.less), simd.Flag(r.equal), simd.Flag(r.greater)}
}

func compareNumbers[T simd.Number](r relation, flags []int8, x, y []T) {
	switch {
	case r.less == r.greater:
		simd.Equal(flags, x, y, r.less)
	case r.less != r.equal:
		simd.Less(flags, x, y, r.equal)
	default:
		simd.Less(flags, y, x, r.equal)
	}
}

// compareToConstant tests a range that reaches from c, or from just below it, down to least.
func compareToConstant[T simd.Number](r relation, flags []int8, x []T, c, below, least T) {
	switch {
	case r.less == r.greater:
		simd.Between(flags, x, c, c, r.less)
	case r.less == r.equal:
		simd.Between(flags, x, least, c, r.greater)
	case c == least:
		vector.Fill(flags, simd.Flag(r.greater))
	default:
		simd.Between(flags, x, least, below, r.greater)
	}
}

func compareIntegers[T simd.Integer](r relation, flags []int8, x, y *vector.Vector) {
	if right := kernel.Operand[T](y); len(right) == 1 {
		compareToConstant(r, flags, vector.Values[T](x), right[0], right[0]-1, kernel.Least[T]())
	} else {
		compareNumbers(r, flags, vector.Values[T](x), right)
	}
}

func compareDoubles(a *vector.Arena, r relation, flags []int8, x, y *vector.Vector) {
	if right := kernel.Operand[float64](y); len(right) == 1 && !math.IsNaN(right[0]) {
		compareToConstant(r, flags, vector.Values[float64](x), right[0], math.Nextafter(right[0], math.Inf(-1)), math.Inf(-1))
	} else {
		compareNumbers(r, flags, vector.Values[float64](x), vector.Values[float64](vector.Flatten(a, y)))
	}
}

func compareViews(r relation, flags []int8, x, y []vector.View) {
	flags = flags[:len(x)]
	flip, last := simd.Flag(r.less), len(y)-1
	switch {
	case r.less != r.greater:
		outcomes := r.outcomes()
		for i := range x {
			flags[i] = outcomes[1+x[i].Compare(&y[min(i, last)])]
		}
	case last == 0 && y[0].Len() <= vector.MaxInline:
		head, tail := y[0].Head, y[0].Tail
		for i := range x {
			flags[i] = simd.Flag((x[i].Head^head)|(x[i].Tail^tail) == 0) ^ flip
		}
	default:
		for i := range x {
			flags[i] = simd.Flag(x[i].Equal(&y[min(i, last)])) ^ flip
		}
	}
}

func nullSafeEqual(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
	x, y := args[0], args[1]
	flags := equality.test(a, x, y)
	if x.MayHaveNulls() || y.MayHaveNulls() {
		left, right := presence(a, x), presence(a, y)
		for i := range flags {
			flags[i] = flags[i]&left[i]&right[i] | (left[i] | right[i] ^ 1)
		}
	}
	return vector.FromFlags(a, flags, nil), nil
}

func compileInRange(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	lo, hi := call.Args[1].Value.Int, call.Args[2].Value.Int
	test := [...]func([]int8, *vector.Vector, int64, int64){
		types.Int8: inRange[int8], types.Int16: inRange[int16], types.Int32: inRange[int32], types.Int64: inRange[int64],
	}[call.Args[0].Type.Physical()]
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		flags := memory.Make[int8](a, n)
		test(flags, args[0], lo, hi)
		return vector.FromFlags(a, flags, args[0].Valid), nil
	}, nil
}

func inRange[T simd.Integer](flags []int8, x *vector.Vector, lo, hi int64) {
	least := int64(kernel.Least[T]())
	if lo, hi = max(lo, least), min(hi, ^least); lo > hi {
		lo, hi = 1, 0
	}
	simd.Between(flags, vector.Values[T](x), T(lo), T(hi), false)
}
