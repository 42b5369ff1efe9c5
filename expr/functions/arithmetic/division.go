package arithmetic

import (
	"math"
	"math/bits"
	"slices"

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

func init() {
	divide := bindOperator(ratioDigits, func(types.Type) types.Type { return types.Double })
	family.Function("/(x, y)", "x divided by y: a DECIMAL for decimals, and otherwise a DOUBLE.", divide,
		kernel.Numbers(nil, nil, divideDoubles, divideDecimals), declare.Written("x / y"), declare.Encoded, declare.Fused(fuseDivision), declare.SafeIf(divisionIsSafe))
	family.Function("div(x, y)", "The whole part of x divided by y, as a BIGINT.", bindQuotient,
		kernel.Numbers(kernel.BinaryRow(integerQuotient), nil, nil, decimalQuotient), declare.Written("x DIV y"), declare.SafeIf(divisionIsSafe))
	family.Function("%(x, y)", "The remainder of x divided by y, with the sign of x.", bindOperator(remainderDigits, same),
		compileRemainder(false), declare.Written("x % y"), declare.Alias("mod"), declare.Encoded, declare.SafeIf(divisionIsSafe))
	family.Function("pmod(x, y)", "The remainder of x divided by y, not negative if y is positive.", bindOperator(remainderDigits, same),
		compileRemainder(true), declare.Encoded, declare.SafeUnlessANSI)
	family.Function("try_divide(x, y)", "x / y, or NULL on overflow or division by zero.", coerce.Try(expr.Divide), nil)
	family.Function("try_mod(x, y)", "x % y, or NULL where y is zero.", coerce.Try("%"), nil)
}

func ratioDigits(p1, s1, p2, s2 int) (int, int) {
	scale := max(6, s1+p2+1)
	return p1 - s1 + s2 + scale, scale
}

func remainderDigits(p1, s1, p2, s2 int) (int, int) {
	return min(p1-s1, p2-s2) + max(s1, s2), max(s1, s2)
}

// divisionIsSafe holds for a positive literal divisor, unless a decimal quotient may overflow.
func divisionIsSafe(call *expr.Expr) bool {
	dividend, divisor := call.Args[0].Type, call.Args[1]
	switch {
	case call.Mode != expr.ANSI:
		return true
	case divisor.Op != expr.OpLiteral || !(divisor.Value.Float > 0 || divisor.Value.Int > 0):
		return false
	case call.Is(expr.Divide):
		return digitRule(ratioDigits).neverOverflows(call)
	}
	return !call.Is("div") || dividend.Precision-dividend.Scale+divisor.Type.Scale <= types.MaxPrecision
}

const byZeroAdvice = "try_divide and try_mod give NULL instead."

func divideByZero(r *kernel.Row) { r.Invalid("DIVIDE_BY_ZERO", "Division by zero. "+byZeroAdvice) }
func remainderByZero(r *kernel.Row) {
	r.Invalid("REMAINDER_BY_ZERO", "Remainder by zero. "+byZeroAdvice)
}

// unlessZero runs quick on the batches whose divisors, of physical type T, hold no zero.
func unlessZero[T simd.Number](quick func(a *vector.Arena, x, y *vector.Vector, n int) *vector.Vector, careful kernel.Compiler) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		rowByRow, err := kernel.Flat(careful)(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			if slices.Contains(kernel.Operand[T](args[1]), 0) {
				return rowByRow(a, args, n)
			}
			return quick(a, args[0], args[1], n), nil
		}, err
	}
}

var divideDoubles = unlessZero[float64](
	func(a *vector.Arena, x, y *vector.Vector, n int) *vector.Vector {
		return combine[float64](a, simd.Divide, x, y, n)
	},
	kernel.BinaryRow(func(r *kernel.Row, x, y float64) float64 {
		if y == 0 {
			divideByZero(r)
		}
		return x / y
	}))

func divideDecimals(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	xScale, yScale := scales(call)
	shift := int(call.Type.Scale) - xScale + yScale
	wide, err := kernel.Wide(kernel.BinaryRow(func(r *kernel.Row, x, y decimal.Int128) decimal.Int128 {
		if y.IsZero() {
			divideByZero(r)
			return y
		}
		ratio, ok := decimal.Divide(x, y, shift)
		return r.Fit(ratio, ok, call.Type)
	}))(call, env)
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		if ratios := divideNarrow(a, call, vector.Narrow(a, args[0]), vector.Narrow(a, args[1]), shift); ratios != nil {
			return ratios, nil
		}
		return wide(a, args, n)
	}, err
}

// divideNarrow returns x * 10^shift / y if both are narrow and no row can fail, and else nil.
func divideNarrow(a *vector.Arena, call *expr.Expr, x, y *vector.Vector, shift int) *vector.Vector {
	if x.Physical != types.Int64 || y.Physical != types.Int64 || shift > types.MaxPrecision {
		return nil
	}
	// No ratio exceeds its scaled dividend, for which a type of under 38 digits always has room.
	bound := vector.Magnitude[int64](a, x) * math.Pow10(shift)
	if bound >= math.Pow10(types.MaxPrecision)*roundingMargin {
		return nil
	}
	x, y = vector.FlattenNarrow(a, x), vector.FlattenNarrow(a, y)
	dividends, divisors := vector.Values[int64](x), vector.Values[int64](y)
	var ratios *vector.Vector
	if bound < exactAsDouble {
		ratios = vector.NewPhysical(a, call.Type, types.Int64, x.Len)
		smallRatios(vector.Values[int64](ratios), dividends, divisors, math.Pow10(shift))
	} else {
		ratios = vector.NewPhysical(a, call.Type, types.Int128, x.Len)
		decimal.DivideAll(vector.Values[decimal.Int128](ratios), dividends, divisors, shift)
	}
	ratios.Valid = vector.AllValid(a, x, y)
	zeros := memory.Make[int8](a, y.Len)
	simd.Between(zeros, divisors, 0, 0, false)
	for _, row := range vector.FlaggedRows(a, zeros) {
		if call.Mode == expr.ANSI && ratios.Valid.IsValid(int(row)) {
			return nil
		}
		ratios.SetNull(a, int(row))
	}
	return vector.Narrow(a, ratios)
}

// exactAsDouble bounds the dividends whose ratios, in doubles, err by less than their distance from a tie.
const exactAsDouble = 1 << 50

func smallRatios(out, dividends, divisors []int64, factor float64) {
	for i, divisor := range divisors {
		ratio := float64(dividends[i]) * factor / float64(divisor)
		out[i] = int64(ratio + math.Copysign(0.5, ratio))
	}
}

func bindQuotient(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	x, y := args[0], args[1]
	if coerce.IsANSIInterval(x.Type) && x.Type.Kind == y.Type.Kind {
		return declare.As(b, "interval_quotient").Result(types.BigInt, x, y), nil
	}
	args, err := operands(b, x, y, func(t types.Type) types.Type {
		if t.IsFloating() {
			return t
		}
		return types.BigInt
	})
	if err != nil {
		return nil, err
	}
	if args[0].Type.IsFloating() {
		return nil, coerce.NoCommonType(b, x, y)
	}
	return b.Result(types.BigInt, args...), nil
}

func init() {
	declare.Internal("interval_quotient", kernel.Integers(nil, nil,
		kernel.BinaryRow(func(r *kernel.Row, x, y int32) int64 { return integerQuotient(r, int64(x), int64(y)) }),
		kernel.BinaryRow(integerQuotient)), declare.SafeUnlessANSI)
}

func integerQuotient(r *kernel.Row, x, y int64) int64 {
	if y == 0 {
		divideByZero(r)
		return 0
	}
	if x == math.MinInt64 && y == -1 && r.Call.Mode != expr.Legacy {
		r.Invalid("ARITHMETIC_OVERFLOW", "%d DIV -1 overflows BIGINT.", x)
	}
	return x / y
}

func decimalQuotient(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	xScale, yScale := scales(call)
	return kernel.Wide(kernel.BinaryRow(func(r *kernel.Row, x, y decimal.Int128) int64 {
		if y.IsZero() {
			divideByZero(r)
			return 0
		}
		quotient, ok := decimal.Quotient(x, xScale, y, yScale)
		return int64(r.Fit(quotient, ok, types.Decimal(types.MaxPrecision, 0)).Lo)
	}))(call, env)
}

// compileRemainder compiles pmod if positive is set, and otherwise %.
func compileRemainder(positive bool) kernel.Compiler {
	return kernel.Numbers(
		kernel.Integers(integerRemainder[int8](positive), integerRemainder[int16](positive), integerRemainder[int32](positive), integerRemainder[int64](positive)),
		floatRemainder[float32](positive), floatRemainder[float64](positive), decimalRemainder(positive))
}

func integerRemainder[T simd.Integer](positive bool) kernel.Compiler {
	quick := func(a *vector.Arena, x, y *vector.Vector, n int) *vector.Vector {
		result := vector.New(a, x.Type, n)
		result.Valid = kernel.BothValid(a, x, y)
		out, left, right := vector.Values[T](result), kernel.Operand[T](x), kernel.Operand[T](y)
		if d := int64(right[0]); len(right) == 1 && len(left) == n && d > 1 && d <= math.MaxInt32 && vector.Magnitude[T](a, x) < 1<<32 {
			smallRemainders(out, left, uint64(d), positive)
			return result
		}
		for i := range out {
			out[i] = modulo(left[min(i, len(left)-1)], right[min(i, len(right)-1)], positive)
		}
		return result
	}
	return unlessZero[T](quick, kernel.BinaryRow(func(r *kernel.Row, x, y T) T {
		if y == 0 {
			remainderByZero(r)
			return 0
		}
		return modulo(x, y, positive)
	}))
}

// smallRemainders multiplies instead of dividing: for operands below 2^32, the
// fraction of x/d in 64 bits, times d, has the remainder as its whole part.
func smallRemainders[T simd.Integer](out, values []T, d uint64, positive bool) {
	reciprocal, lift := math.MaxUint64/d+1, int64(d)*int64(simd.Flag(positive))
	for i, value := range values[:len(out)] {
		sign := int64(value) >> 63
		whole, _ := bits.Mul64(reciprocal*uint64(int64(value)^sign-sign), d)
		remainder := int64(whole) ^ sign - sign
		out[i] = T(remainder + lift&(remainder>>63))
	}
}

func modulo[T simd.Integer](x, y T, positive bool) T {
	if x %= y; positive && x < 0 && y > 0 {
		return x + y
	}
	return x
}

func floatRemainder[T float32 | float64](positive bool) kernel.Compiler {
	return kernel.Flat(kernel.BinaryRow(func(r *kernel.Row, x, y T) T {
		if y == 0 {
			remainderByZero(r)
		}
		if x = T(math.Mod(float64(x), float64(y))); positive && x < 0 {
			return T(math.Mod(float64(x+y), float64(y)))
		}
		return x
	}))
}

func decimalRemainder(positive bool) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		xScale, yScale := scales(call)
		scale := int(call.Type.Scale)
		return kernel.Wide(kernel.BinaryRow(func(r *kernel.Row, x, y decimal.Int128) decimal.Int128 {
			if y.IsZero() {
				remainderByZero(r)
				return y
			}
			remainder, ok := decimal.Remainder(x, xScale, y, yScale), true
			if positive && remainder.Hi < 0 && y.Hi >= 0 {
				remainder, ok = decimal.Sum(remainder, scale, y, yScale, scale)
			}
			return r.Fit(remainder, ok, call.Type)
		}))(call, env)
	}
}
