package math

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	nearest := coerce.Defaults(coerce.Then(bindRound, coerce.Numeric, coerce.Int), expr.Integer(types.Int, 0))
	family.Function("round(x[, digits])", "x rounded to digits decimal places, halves away from zero.", nearest, compileRound(decimal.HalfUp), declare.SafeIf(roundIsSafe))
	family.Function("bround(x[, digits])", "x rounded to digits decimal places, halves to the even neighbour.", nearest, compileRound(decimal.HalfEven), declare.SafeIf(roundIsSafe))
	family.Function("floor(x[, digits])", "x rounded down, to a whole number or to digits decimal places.", bindDirected, compileDirected(decimal.Floor), declare.SafeIf(roundIsSafe))
	family.Function("ceil(x[, digits])", "x rounded up, to a whole number or to digits decimal places.", bindDirected, compileDirected(decimal.Ceiling),
		declare.Alias("ceiling"), declare.SafeIf(roundIsSafe))
}

func bindRound(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	digits, err := coerce.Constant(b, args[1], "the number of digits")
	if err != nil {
		return nil, err
	}
	t := args[0].Type
	if t.Kind == types.KindDecimal {
		// Rounding may add a digit.
		whole, scale := int(t.Precision-t.Scale)+1, min(int(t.Scale), int(digits.Value.Int))
		if t = coerce.BoundedDecimal(whole+scale, scale); scale < 0 {
			t = coerce.BoundedDecimal(max(whole, 1-scale), 0)
		}
	}
	if t.Kind == types.KindDecimal && b.Function.Name == "round" && !digits.Value.Null && digits.Value.Int >= 0 {
		return b.Cast(args[0], t) // which rounds in the same way, and keeps decimals narrow
	}
	return b.Result(t, args[0], digits), nil
}

func bindDirected(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	switch x := args[0]; {
	case len(args) == 2:
		return coerce.Then(bindRound, coerce.Decimal, coerce.Exactly(types.Int))(b, args)
	case x.Type.IsIntegral():
		return b.Cast(x, types.BigInt)
	case x.Type.Kind != types.KindDecimal:
		return coerce.Returns(types.BigInt, coerce.Double)(b, args)
	case x.Type.Scale == 0:
		return x, nil
	}
	return bindRound(b, append(args[:1:1], expr.Integer(types.Int, 0)))
}

func roundIsSafe(call *expr.Expr) bool {
	return call.Args[0].Type.IsFloating() || call.Args[1].Op == expr.OpLiteral && call.Args[1].Value.Int >= 0
}

//go:noinline
func compileDirected(rounding decimal.Rounding) kernel.Compiler {
	return kernel.Numbers(nil, nil, kernel.Loop(func(out []int64, in []float64) {
		for i, x := range in {
			if rounding == decimal.Floor {
				out[i] = kernel.Saturate[int64](math.Floor(x))
			} else {
				out[i] = kernel.Saturate[int64](math.Ceil(x))
			}
		}
	}), compileRound(rounding))
}

// farDigits is further from the point than any number has a digit.
const farDigits = 400

func compileRound(rounding decimal.Rounding) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		r := rounder{rounding, min(max(int(call.Args[1].Value.Int), -farDigits), farDigits)}
		return kernel.Numbers(
			kernel.Integers(roundIntegers[int8](r), roundIntegers[int16](r), roundIntegers[int32](r), roundIntegers[int64](r)),
			kernel.Unary(func(x float32) float32 { return float32(r.float(float64(x))) }),
			kernel.Loop(assembly(roundAVX2).with(r.float, r.unit())),
			kernel.Wide(kernel.UnaryRow(func(row *kernel.Row, x decimal.Int128) decimal.Int128 {
				x, ok := r.exact(x, int(call.Args[0].Type.Scale))
				if !ok || !x.Fits(int(call.Type.Precision)) {
					row.Fail("NUMERIC_VALUE_OUT_OF_RANGE", "The rounded value does not fit in %s.", strings.ToUpper(call.Type.String()))
				}
				return x
			})))(call, env)
	}
}

type rounder struct {
	rounding decimal.Rounding
	digits   int
}

// exact rounds x, which has the given scale. The result has no more places than that or than digits.
func (r rounder) exact(x decimal.Int128, scale int) (decimal.Int128, bool) {
	x, ok := decimal.Round(x, scale, min(scale, r.digits), r.rounding)
	if r.digits < 0 {
		return decimal.Rescale(x, r.digits, 0)
	}
	return x, ok
}

func roundIntegers[T simd.Integer](r rounder) kernel.Compiler {
	return kernel.UnaryRow(func(row *kernel.Row, x T) T {
		rounded, _ := r.exact(decimal.FromInt64(int64(x)), 0)
		if decimal.FromInt64(int64(T(rounded.Lo))) != rounded && row.Call.Mode != expr.Legacy {
			row.Invalid("ARITHMETIC_OVERFLOW", "%d overflows %s when it is rounded.", x, strings.ToUpper(row.Call.Type.String()))
		}
		return T(rounded.Lo)
	})
}

// unit returns 10 to the power digits, or NaN if that is not a small whole number.
func (r rounder) unit() float64 {
	if uint(r.digits) < uint(len(decimal.Pow10)) {
		return float64(decimal.Pow10[r.digits])
	}
	return math.NaN()
}

// float rounds the digits with which x is printed, not its exact binary value.
func (r rounder) float(x float64) float64 {
	if n, ok := decimal.Nearest(x * r.unit()); ok {
		return n/r.unit() + 0
	}
	if below := math.Floor(math.Abs(x) * r.unit()); below < 1e14 {
		// Halfway has at most 15 digits, so x is printed as it only if x is the double nearest to it.
		halfway := (below + 0.5) / r.unit()
		tenths := int64(below)*10 + 5 + int64(cmp.Compare(math.Abs(x), halfway))
		n, _ := decimal.Round(decimal.FromInt64(tenths), 1, 0, r.rounding)
		return math.Copysign(float64(n.Lo)/r.unit(), x) + 0
	}
	return r.printed(x)
}

// printed is float by way of text.
func (r rounder) printed(x float64) float64 {
	if math.IsNaN(x * 0) {
		return x
	}
	const places = 17
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	digits, _ := decimal.Parse(mantissa, places)
	power, _ := strconv.Atoi(exponent)
	scale := min(places-power, r.digits)
	digits, _ = decimal.Round(digits, places-power, scale, r.rounding)
	rounded, _ := strconv.ParseFloat(decimal.Format(digits, 0)+"e"+strconv.Itoa(-scale), 64)
	return rounded
}
