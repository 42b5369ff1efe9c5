// Package math declares the mathematical and bitwise functions.
package math

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "Math"

var onDoubles = coerce.Returns(types.Double, coerce.Double)

func init() {
	unary := func(usage, summary string, f func(float64) float64) {
		family.Function(usage, summary, onDoubles, kernel.Unary(f), declare.Safe)
	}
	family.Function("sqrt(x)", "The square root of x.", onDoubles, kernel.Loop(squareRoots), declare.Safe)
	unary("cbrt(x)", "The cube root of x.", math.Cbrt)
	family.Function("exp(x)", "e to the power x.", onDoubles, kernel.Loop(exps), declare.Safe)
	unary("expm1(x)", "exp(x) - 1, accurate for small x.", math.Expm1)
	family.Function("sin(x)", "The sine of x radians.", onDoubles, kernel.Loop(sins), declare.Safe)
	family.Function("cos(x)", "The cosine of x radians.", onDoubles, kernel.Loop(coses), declare.Safe)
	unary("tan(x)", "The tangent of x radians.", math.Tan)
	unary("cot(x)", "1 / tan(x).", func(x float64) float64 { return 1 / math.Tan(x) })
	unary("sec(x)", "1 / cos(x).", func(x float64) float64 { return 1 / cos(x) })
	unary("csc(x)", "1 / sin(x).", func(x float64) float64 { return 1 / sin(x) })
	// math.Asin and math.Acos lose digits near 1.
	unary("asin(x)", "The angle in radians whose sine is x.", func(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) })
	unary("acos(x)", "The angle in radians whose cosine is x.", func(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) })
	unary("atan(x)", "The angle in radians whose tangent is x.", math.Atan)
	unary("sinh(x)", "The hyperbolic sine of x.", math.Sinh)
	unary("cosh(x)", "The hyperbolic cosine of x.", math.Cosh)
	unary("tanh(x)", "The hyperbolic tangent of x.", math.Tanh)
	unary("asinh(x)", "The inverse of sinh.", math.Asinh)
	unary("acosh(x)", "The inverse of cosh.", math.Acosh)
	unary("atanh(x)", "The inverse of tanh.", math.Atanh)
	family.Function("degrees(x)", "x radians in degrees.", onDoubles, times(180/math.Pi), declare.Safe)
	family.Function("radians(x)", "x degrees in radians.", onDoubles, times(math.Pi/180), declare.Safe)
	unary("rint(x)", "The whole number nearest to x; the even one at a tie.", math.RoundToEven)

	family.Function("ln(x)", "The natural logarithm of x; NULL unless x is positive.", onDoubles, nullUnlessAbove(0, lns), declare.Safe)
	family.Function("log10(x)", "The logarithm of x to base 10; NULL unless x is positive.", onDoubles, nullUnlessAbove(0, log10s), declare.Safe)
	family.Function("log2(x)", "The logarithm of x to base 2; NULL unless x is positive.", onDoubles, nullUnlessAbove(0, func(out, in []float64) {
		lns(out, in)
		simd.Combine(simd.Divide, out, out, []float64{math.Ln2})
	}), declare.Safe)
	family.Function("log1p(x)", "ln(1 + x), accurate for small x.", onDoubles, nullUnlessAbove(-1, func(out, in []float64) {
		for i, x := range in {
			out[i] = math.Log1p(x)
		}
	}), declare.Safe)
	family.Function("log(base[, x])", "The logarithm of x to base, or else the natural one; NULL unless both are positive.", bindLog,
		kernel.BinaryRow(func(r *kernel.Row, base, x float64) float64 {
			if base <= 0 || x <= 0 {
				r.Null()
			}
			return ln(x) / ln(base)
		}), declare.Written("log([base, ]x)"), declare.Safe)

	family.Function("power(x, y)", "x to the power y.", onDoubles, kernel.PerCall(compilePower), declare.Alias("pow"), declare.Safe)
	family.Function("hypot(x, y)", "sqrt(x * x + y * y), without overflow on the way.", onDoubles, kernel.Binary(math.Hypot), declare.Safe)
	family.Function("atan2(y, x)", "The angle in radians of the point (x, y).", onDoubles,
		kernel.Binary(func(y, x float64) float64 { return math.Atan2(y+0, x+0) }), declare.Safe)
	family.Function("pi()", "The ratio of a circle's circumference to its diameter.", constant(math.Pi), nil)
	family.Function("e()", "The base of natural logarithms.", constant(math.E), nil)
	family.Function("sign(x)", "-1.0, 0.0 or 1.0 as the number or interval x is negative, zero or positive.", coerce.Returns(types.Double, measure),
		kernel.Rows(func(_ *kernel.Row, args []*vector.Vector, i int) float64 {
			x := measureAt(args[0], i)
			if x == 0 || math.IsNaN(x) {
				return x
			}
			return math.Copysign(1, x)
		}), declare.Alias("signum"), declare.Safe)
	family.Function("factorial(n)", "The product of 1 to n; NULL unless n is from 0 to 20.", coerce.Returns(types.BigInt, coerce.Int), kernel.UnaryRow(factorial), declare.Safe)
	family.Function("width_bucket(x, from, to, buckets)", "Which of equal buckets between from and to holds x, counting from 1; 0 or buckets + 1 outside them.",
		bindWidthBucket, kernel.Rows(widthBucket), declare.Safe)
}

// nullUnlessAbove is kernel.Loop for a function that is NULL at bound and below it.
func nullUnlessAbove(bound float64, loop func(out, in []float64)) kernel.Compiler {
	return kernel.Of(func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result, in := vector.New(a, types.Double, n), vector.Values[float64](args[0])
		result.Valid = vector.AllValid(a, args...)
		loop(vector.Values[float64](result), in)
		outside := memory.Make[int8](a, n)
		simd.Between(outside, in, math.Inf(-1), bound, false)
		for _, row := range vector.FlaggedRows(a, outside) {
			result.SetNull(a, int(row))
		}
		return result, nil
	})
}

func squareRoots(out, in []float64) {
	for i, x := range in {
		out[i] = math.Sqrt(x)
	}
}

func squares(out, in []float64) {
	for i, x := range in {
		out[i] = x * x
	}
}

func times(factor float64) kernel.Compiler {
	return kernel.Loop(func(out, in []float64) {
		for i, x := range in {
			out[i] = x * factor
		}
	})
}

func compilePower(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	if y := call.Args[1]; y.Op == expr.OpLiteral && y.Value.Float == 2 {
		return kernel.Loop(squares), nil
	}
	return kernel.Batched(func(out, x []float64, args []*vector.Vector) bool {
		powers(out, x, vector.Values[float64](args[1]))
		return true
	}, kernel.Of(nil)), nil
}

func constant(x float64) coerce.Bind {
	return func(expr.Binder, []*expr.Expr) (*expr.Expr, error) {
		return expr.Literal(types.Double, vector.Value{Float: x}), nil
	}
}

func bindLog(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 1 {
		return b.Call("ln", args...)
	}
	return onDoubles(b, args)
}

// measure takes a number or an interval.
var measure = coerce.OneOf(coerce.Double, coerce.YearMonth, coerce.DayTime)

func measureAt(v *vector.Vector, i int) float64 {
	switch v.Physical {
	case types.Int32:
		return float64(kernel.At[int32](v, i))
	case types.Int64:
		return float64(kernel.At[int64](v, i))
	}
	return kernel.At[float64](v, i)
}

func factorial(r *kernel.Row, n int32) int64 {
	if n < 0 || n > 20 {
		r.Null()
		return 0
	}
	product := int64(1)
	for k := range int64(n) {
		product *= k + 1
	}
	return product
}

func bindWidthBucket(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	param := coerce.Double
	switch args[0].Type.Kind {
	case types.KindYearMonthInterval:
		param = coerce.YearMonth
	case types.KindDayTimeInterval:
		param = coerce.DayTime
	}
	return coerce.Returns(types.BigInt, param, param, param, coerce.BigInt)(b, args)
}

func widthBucket(r *kernel.Row, args []*vector.Vector, i int) int64 {
	x, from, to, buckets := measureAt(args[0], i), measureAt(args[1], i), measureAt(args[2], i), kernel.At[int64](args[3], i)
	if from > to {
		x, from, to = -x, -from, -to
	}
	switch {
	case buckets <= 0, buckets == math.MaxInt64, from == to, math.IsNaN(x), math.IsNaN(from * 0), math.IsNaN(to * 0):
		r.Null()
		return 0
	case x < from:
		return 0
	case x >= to:
		return buckets + 1
	}
	return kernel.Saturate[int64](float64(buckets)*(x-from)/(to-from)) + 1
}
