package aggregate

import (
	"math"
	"math/big"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// A decimal sum has this many more digits than its input, and a mean this many more after the point.
	sumDigits, meanDigits = 10, 4
	// Spark computes a decimal mean of at most this precision as a double.
	doubleDigits = 15
)

func init() {
	register(&expr.Function{
		Name: "sum", Usage: "sum(x)", Summary: "The sum. Only the final value has to fit its type.", MinArgs: 1, MaxArgs: 1,
		Bind:       summing(bindSum),
		StateTypes: func(call *expr.Expr) []types.Type { return totalTypes(call, false) },
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			return newTotals(budget, call, false), nil
		},
	}, &expr.Function{
		Name: "avg", Aliases: []string{"mean"}, Usage: "avg(x)", Summary: "The mean.", MinArgs: 1, MaxArgs: 1,
		Bind:       summing(bindMean),
		StateTypes: func(call *expr.Expr) []types.Type { return totalTypes(call, true) },
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			return newTotals(budget, call, true), nil
		},
	}, &expr.Function{
		Name: "try_sum", Usage: "try_sum(x)", Summary: "The sum, or NULL if it overflows.", MinArgs: 1, MaxArgs: 1, Bind: coerce.Try("sum"),
	}, &expr.Function{
		Name: "try_avg", Usage: "try_avg(x)", Summary: "The mean, or NULL if it overflows.", MinArgs: 1, MaxArgs: 1, Bind: coerce.Try("avg"),
	})
}

// summing takes what can be added up, and a TIMESTAMP as its seconds since 1970.
func summing(bind coerce.Bind) coerce.Bind {
	return func(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
		if args[0].Type.Kind == types.KindTimestamp {
			if args, err = coerce.CastAll(b, types.Double, args...); err != nil {
				return nil, err
			}
		}
		return coerce.Then(bind, measurable)(b, args)
	}
}

func bindSum(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	switch t := args[0].Type; {
	case t.IsFloating():
		return coerce.Returns(types.Double, coerce.Double)(b, args)
	case t.IsIntegral():
		return b.Result(types.BigInt, args...), nil
	case t.Kind == types.KindDecimal:
		return b.Result(coerce.BoundedDecimal(int(t.Precision)+sumDigits, int(t.Scale)), args...), nil
	default:
		return b.Result(t, args...), nil
	}
}

func bindMean(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	switch t := args[0].Type; {
	case t.IsFloating():
		return coerce.Returns(types.Double, coerce.Double)(b, args)
	case t.IsIntegral():
		return b.Result(types.Double, args...), nil
	case t.Kind == types.KindDecimal:
		return b.Result(coerce.BoundedDecimal(int(t.Precision)+meanDigits, int(t.Scale)+meanDigits), args...), nil
	case t.Kind == types.KindYearMonthInterval:
		return b.Result(types.Interval(types.Year, types.Month), args...), nil
	default:
		return b.Result(types.Interval(types.Day, types.Second), args...), nil
	}
}

// Result implements expr.Accumulator.
func (t *exactTotals) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	if t.call.Type.Kind == types.KindDouble {
		return column(a, types.Double, n, func(i int) (float64, bool) {
			count := t.of[from+i].count
			return decimal.ToFloat64(t.exact(from+i).low, 0) / float64(count), count > 0
		}), nil
	}
	if !t.mean && t.wide == nil && t.holdsAnyNarrowSum() {
		return t.narrowSums(a, t.call.Type, from, n), nil
	}
	results := vector.New(a, types.Decimal(types.MaxPrecision, 0), n)
	for i := range n {
		value, ok := decimal.Int128{}, t.of[from+i].count > 0
		if ok {
			if value, ok = t.result(from + i); !ok && (t.call.Mode == expr.ANSI || t.call.Mode == expr.Legacy && !t.call.Type.IsNumeric()) {
				condition := "ARITHMETIC_OVERFLOW"
				if !t.call.Type.IsNumeric() {
					condition = "INTERVAL_ARITHMETIC_OVERFLOW"
				}
				return nil, sqlerr.At(t.call.Pos, condition, "The result of `%s` does not fit in %s. Use try_%[1]s to get NULL instead.", t.call.Name, t.call.Type)
			}
		}
		if vector.Values[decimal.Int128](results)[i] = value; !ok {
			vector.Values[decimal.Int128](results)[i] = decimal.Int128{}
			results.SetNull(a, i)
		}
	}
	if results = vector.Narrow(a, results); results.Physical == types.Int128 {
		return kernel.Retype(a, results, t.call.Type), nil
	}
	narrow := fromIntegers(a, t.call.Type, vector.Values[int64](results))
	narrow.Valid = results.Valid
	return narrow, nil
}

// holdsAnyNarrowSum reports whether the result's type has room for whatever has been added in 64 bits.
func (t *exactTotals) holdsAnyNarrowSum() bool {
	if result := t.call.Type; result.Kind == types.KindDecimal {
		return decimal.FromInt64(t.bound).Fits(int(result.Precision))
	}
	return t.call.Type.Physical() == types.Int64
}

// result returns the value of a group that has rows, and whether it fits.
func (t *exactTotals) result(group int) (decimal.Int128, bool) {
	sum, result := t.exact(group), t.call.Type
	value, ok := sum.low, sum.carry == 0
	if t.mean {
		value, ok = t.divide(sum, t.of[group].count)
	}
	switch {
	case result.Kind == types.KindDecimal:
		return value, ok && value.Fits(int(result.Precision))
	case result.Kind == types.KindYearMonthInterval:
		return value, value.FitsInt64() && int64(value.Lo) >= math.MinInt32 && int64(value.Lo) <= math.MaxInt32
	case result.Kind == types.KindBigInt && t.call.Mode == expr.Legacy:
		return decimal.FromInt64(int64(value.Lo)), true
	}
	return value, value.FitsInt64()
}

func (t *exactTotals) divide(sum wideSum, count int64) (decimal.Int128, bool) {
	input, result := t.call.Args[0].Type, t.call.Type
	shift := int(result.Scale - input.Scale)
	if sum.carry != 0 {
		return divideBig(sum, count, shift)
	}
	if result.Kind == types.KindDecimal && result.Precision <= doubleDigits {
		mean := decimal.ToFloat64(sum.low, 0) / float64(count)
		// The double's rounding errors show only next to a tie.
		if scaled := mean * float64(decimal.Pow10[shift]); math.Abs(math.Abs(scaled-math.Trunc(scaled))-0.5) > math.Abs(scaled)*1e-15 {
			return decimal.FromInt64(int64(math.Round(scaled))), true
		}
		return decimal.FromFloat64(mean/float64(decimal.Pow10[input.Scale]), int(result.Scale))
	}
	return decimal.Divide(sum.low, decimal.FromInt64(count), shift)
}

// divideBig returns sum * 10^shift / count, rounded half up, for a sum past 128 bits.
func divideBig(sum wideSum, count int64, shift int) (decimal.Int128, bool) {
	total := new(big.Int).Lsh(big.NewInt(sum.carry), 64)
	total.Add(total, big.NewInt(sum.low.Hi)).Lsh(total, 64).Add(total, new(big.Int).SetUint64(sum.low.Lo))
	quotient, err := decimal.Parse(new(big.Rat).SetFrac(total, big.NewInt(count)).FloatString(shift), shift)
	return quotient, err == nil
}
