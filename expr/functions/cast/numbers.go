package cast

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// wholeDigits returns the most digits that an exact number or a Boolean has before its point.
func wholeDigits(t types.Type) int {
	switch t.Kind {
	case types.KindBoolean:
		return 1
	case types.KindBigInt:
		return 19
	}
	t = coerce.DecimalFor(t)
	return int(t.Precision - t.Scale)
}

func alwaysFits(from, to types.Type) bool {
	switch {
	case to.IsFloating() || to.Kind == types.KindBoolean:
		return true
	case from.IsFloating():
		return false
	case to.IsIntegral():
		return from.Kind <= to.Kind || wholeDigits(from) < wholeDigits(to)
	case to.Scale < from.Scale:
		// Rounding may add a digit.
		return wholeDigits(from) < wholeDigits(to)
	}
	return wholeDigits(from) <= wholeDigits(to)
}

// betweenNumbers compiles a cast among numbers and Booleans.
func betweenNumbers(from, to types.Type) kernel.Compiler {
	switch from.Kind {
	case types.KindBoolean, types.KindTinyInt:
		return fromInteger[int8](to)
	case types.KindSmallInt:
		return fromInteger[int16](to)
	case types.KindInt:
		return fromInteger[int32](to)
	case types.KindBigInt:
		return fromInteger[int64](to)
	case types.KindFloat:
		return fromFloat[float32](to)
	case types.KindDouble:
		return fromFloat[float64](to)
	}
	return fromDecimal(from, to)
}

// convert applies Go's conversion to each row.
func convert[F, T simd.Number](call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
		return converted[F, T](a, args[0], call.Type, call.Type.Physical()), nil
	}, nil
}

func converted[F, T simd.Number](a *vector.Arena, v *vector.Vector, t types.Type, p types.Physical) *vector.Vector {
	result := vector.NewPhysical(a, t, p, v.Len)
	result.Valid = v.Valid
	values := vector.Values[F](v)
	out := vector.Values[T](result)[:len(values)]
	for i, x := range values {
		out[i] = T(x)
	}
	return result
}

// inexact compiles the casts to BOOLEAN, FLOAT and DOUBLE, which never fail.
func inexact[F simd.Number](to types.Type) kernel.Compiler {
	switch to.Kind {
	case types.KindFloat:
		return convert[F, float32]
	case types.KindDouble:
		return convert[F, float64]
	}
	return kernel.Unary(func(x F) bool { return x != 0 })
}

func fromInteger[F simd.Integer](to types.Type) kernel.Compiler {
	switch {
	case to.IsIntegral():
		return byInteger(to, resize[F, int8], resize[F, int16], resize[F, int32], resize[F, int64])
	case to.Kind != types.KindDecimal:
		return inexact[F](to)
	}
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		from := types.Decimal(wholeDigits(call.Args[0].Type), 0)
		run, err := rescale(from, to)(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			return run(a, []*vector.Vector{converted[F, int64](a, args[0], from, types.Int64)}, n)
		}, err
	}
}

// byInteger picks the compiler for an integer type.
func byInteger(t types.Type, choices ...kernel.Compiler) kernel.Compiler {
	return choices[t.Physical()]
}

func overflow(r *kernel.Row, value string) {
	r.Invalid("CAST_OVERFLOW", "The %s value %s does not fit in %s. TRY_CAST gives NULL instead.", typeName(r.Call.Args[0].Type), value, typeName(r.Call.Type))
}

func resize[F, T simd.Integer](call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	if call.Mode == expr.Legacy || alwaysFits(call.Args[0].Type, call.Type) {
		return convert[F, T](call, env)
	}
	return kernel.UnaryRow(func(r *kernel.Row, x F) T {
		if F(T(x)) != x {
			overflow(r, strconv.FormatInt(int64(x), 10))
		}
		return T(x)
	})(call, env)
}

func fromFloat[F float32 | float64](to types.Type) kernel.Compiler {
	switch {
	case to.IsIntegral():
		return byInteger(to, truncate[F, int8](), truncate[F, int16](), truncate[F, int32](), truncate[F, int64]())
	case to.Kind != types.KindDecimal:
		return inexact[F](to)
	}
	return kernel.Wide(kernel.UnaryRow(func(r *kernel.Row, x F) (result decimal.Int128) {
		if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
			r.Null()
			return result
		}
		result, ok := decimal.FromFloat64(float64(x), int(to.Scale))
		return r.Fit(result, ok, to)
	}))
}

func truncate[F float32 | float64, T simd.Integer]() kernel.Compiler {
	least := kernel.Least[T]()
	return kernel.UnaryRow(func(r *kernel.Row, x F) T {
		whole := math.Trunc(float64(x))
		if fits := whole >= float64(least) && whole <= float64(^least); !fits && r.Call.Mode != expr.Legacy {
			overflow(r, string(kernel.AppendFloat(nil, x)))
		}
		// As in Java, the smaller types are reached by way of INT.
		if r.Call.Type.Kind == types.KindBigInt {
			return T(kernel.Saturate[int64](whole))
		}
		return T(kernel.Saturate[int32](whole))
	})
}

func fromDecimal(from, to types.Type) kernel.Compiler {
	scale := int(from.Scale)
	switch to.Kind {
	case types.KindDecimal:
		return rescale(from, to)
	case types.KindBoolean:
		return kernel.Wide(kernel.Unary(func(x decimal.Int128) bool { return !x.IsZero() }))
	case types.KindFloat:
		return kernel.Wide(kernel.Unary(func(x decimal.Int128) float32 { return decimal.ToFloat32(x, scale) }))
	case types.KindDouble:
		return decimalToDouble
	}
	return byInteger(to, wholePart[int8](scale), wholePart[int16](scale), wholePart[int32](scale), wholePart[int64](scale))
}

func wholePart[T simd.Integer](scale int) kernel.Compiler {
	return kernel.Wide(kernel.UnaryRow(func(r *kernel.Row, x decimal.Int128) T {
		whole, _ := decimal.Round(x, scale, 0, decimal.Down)
		if r.Call.Mode != expr.Legacy && decimal.FromInt64(int64(T(whole.Lo))) != whole {
			overflow(r, decimal.Format(x, scale))
		}
		return T(whole.Lo)
	}))
}

func decimalToDouble(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	scale := int(call.Args[0].Type.Scale)
	rowByRow, err := kernel.Wide(kernel.Unary(func(x decimal.Int128) float64 { return decimal.ToFloat64(x, scale) }))(call, env)
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		// One division rounds correctly if doubles hold both of its operands exactly.
		v := vector.Narrow(a, args[0])
		if v.Physical != types.Int64 || scale >= len(decimal.Pow10) || vector.Magnitude[int64](a, v) > 1<<53 {
			return rowByRow(a, args, n)
		}
		result := converted[int64, float64](a, v, call.Type, types.Float64)
		values := vector.Values[float64](result)
		simd.Combine(simd.Divide, values, values, []float64{float64(decimal.Pow10[scale])})
		return result, nil
	}, err
}

// rescale compiles a cast between decimals. One that only adds digits copies nothing.
func rescale(from, to types.Type) kernel.Compiler {
	up := int(to.Scale) - int(from.Scale)
	if up == 0 && to.Precision >= from.Precision {
		return kernel.Retyping
	}
	limit := min(math.Pow10(int(to.Precision)-up), math.Pow10(types.MaxInt64Precision-max(up, 0))) / 2
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		rowByRow, err := kernel.Wide(kernel.UnaryRow(func(r *kernel.Row, x decimal.Int128) decimal.Int128 {
			x, ok := decimal.Rescale(x, int(from.Scale), int(to.Scale))
			return r.Fit(x, ok, to)
		}))(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			v := vector.Narrow(a, args[0])
			if v.Physical != types.Int64 || max(up, -up) >= len(decimal.Pow10) || vector.Magnitude[int64](a, v) >= limit {
				return rowByRow(a, args, n)
			}
			values := kernel.Scaled(a, vector.Values[int64](v), max(up, 0))
			if up < 0 {
				rounded := memory.Make[int64](a, n)
				for i, x := range values {
					rounded[i] = decimal.DivideHalfUp(x, decimal.Pow10[-up])
				}
				values = rounded
			}
			return a.Wrap(vector.Vector{Type: to, Physical: types.Int64, Len: n, Data: memory.Bytes(values), Valid: v.Valid}), nil
		}, err
	}
}

func bigEndian(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	all := binary.BigEndian.AppendUint64(nil, uint64(args[0].Value(i).Int))
	return r.Bytes(all[8-args[0].Physical.Width():])
}
