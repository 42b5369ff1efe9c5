package temporal

import (
	"math"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/internal/interval"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	declare.Internal("interval_plus_interval", sumOfIntervals(1))
	declare.Internal("interval_minus_interval", sumOfIntervals(-1))
	declare.Internal("interval_abs", givesInterval(func(_ *kernel.Row, args []*vector.Vector, i int) (calendar.Interval, bool) {
		v := interval.At(args[0], i)
		return plusTimes(calendar.Interval{}, v, (v.Micros|int64(v.Months))>>63|1)
	}))
	declare.Internal("interval_times", scaleInterval(false))
	declare.Internal("interval_over", scaleInterval(true))
}

// givesInterval compiles f, which reports false on overflow, for the call's kind of interval.
func givesInterval(f func(r *kernel.Row, args []*vector.Vector, i int) (calendar.Interval, bool)) kernel.Compiler {
	checked := func(r *kernel.Row, args []*vector.Vector, i int) calendar.Interval {
		v, ok := f(r, args, i)
		if ok {
			return v
		}
		if r.Call.Type.Kind == types.KindCalendarInterval {
			r.Invalid("ARITHMETIC_OVERFLOW", "The result is too long for an INTERVAL.")
		} else {
			r.Fail("INTERVAL_ARITHMETIC_OVERFLOW", "The result is too long for an %s.", strings.ToUpper(r.Call.Type.String()))
		}
		return v
	}
	return kernel.PerCall(func(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
		switch call.Type.Kind {
		case types.KindYearMonthInterval:
			return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) int32 { return checked(r, args, i).Months }), nil
		case types.KindDayTimeInterval:
			return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) int64 { return checked(r, args, i).Micros }), nil
		}
		return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) decimal.Int128 { return checked(r, args, i).Bits() }), nil
	})
}

// newInterval reports whether months and days fit.
func newInterval(months, days, micros int64) (calendar.Interval, bool) {
	v := calendar.Interval{Months: int32(months), Days: int32(days), Micros: micros}
	return v, int64(v.Months) == months && int64(v.Days) == days
}

// plusTimes returns x + sign*y.
func plusTimes(x, y calendar.Interval, sign int64) (calendar.Interval, bool) {
	micros, ok := calendar.MulAdd(sign, y.Micros, x.Micros)
	sum, fits := newInterval(int64(x.Months)+sign*int64(y.Months), int64(x.Days)+sign*int64(y.Days), micros)
	return sum, ok && fits
}

func sumOfIntervals(sign int64) kernel.Compiler {
	return givesInterval(func(_ *kernel.Row, args []*vector.Vector, i int) (calendar.Interval, bool) {
		return plusTimes(interval.At(args[0], i), interval.At(args[1], i), sign)
	})
}

func bindNegate(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if !isInterval(args[0]) {
		return nil, badOperands(b, args)
	}
	return bindShift(b, expr.Integer(args[0].Type, 0), args[0], "minus")
}

func bindAbs(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if !coerce.IsANSIInterval(args[0].Type) {
		return nil, badOperands(b, args)
	}
	return declare.As(b, "interval_abs").Result(args[0].Type, args...), nil
}

func bindMultiply(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if isInterval(args[1]) {
		args = []*expr.Expr{args[1], args[0]}
	}
	return bindScale(b, "interval_times", args)
}

func bindDivide(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	return bindScale(b, "interval_over", args)
}

// bindScale makes the factor a BIGINT, a DOUBLE or a decimal.
func bindScale(b expr.Binder, name string, args []*expr.Expr) (*expr.Expr, error) {
	result, factor := types.CalendarInterval, coerce.Double
	switch args[0].Type.Kind {
	case types.KindYearMonthInterval:
		result = yearToMonth
	case types.KindDayTimeInterval:
		result = dayToSecond
	case types.KindCalendarInterval:
		return calls(name, result, coerce.Any, factor)(b, args)
	default:
		return nil, badOperands(b, args)
	}
	if t := args[1].Type; t.IsIntegral() {
		factor = coerce.BigInt
	} else if t.Kind == types.KindDecimal {
		factor = coerce.Any
	}
	return calls(name, result, coerce.Any, factor)(b, args)
}

func scaleInterval(divide bool) kernel.Compiler {
	return givesInterval(func(r *kernel.Row, args []*vector.Vector, i int) (calendar.Interval, bool) {
		v, factor := interval.At(args[0], i), args[1].Value(i)
		isCalendar := args[0].Type.Kind == types.KindCalendarInterval
		if divide && factor.Float == 0 && factor.Int == 0 && factor.High == 0 {
			if isCalendar {
				r.Invalid("INTERVAL_DIVIDED_BY_ZERO", "An interval was divided by zero. Use try_divide to get NULL instead.")
			} else {
				r.Fail("INTERVAL_DIVIDED_BY_ZERO", "An interval was divided by zero. Use try_divide to get NULL instead.")
			}
			return v, true
		}
		if isCalendar {
			return scaleCalendar(v, factor.Float, divide)
		}
		scaled, ok := scale(v.Micros+int64(v.Months), factor, args[1].Type, divide)
		if args[0].Type.Kind == types.KindDayTimeInterval {
			return calendar.Interval{Micros: scaled}, ok
		}
		v, fits := newInterval(scaled, 0, 0)
		return v, ok && fits
	})
}

func scaleFloat(n int64, factor float64, divide bool) float64 {
	if divide {
		return float64(n) / factor
	}
	return float64(n) * factor
}

// wholeOf drops the fraction of x, and reports whether the rest fits.
func wholeOf(x float64) (int64, bool) { return int64(x), x >= -(1<<63) && x < 1<<63 }

// scale multiplies or divides n by a factor of type t, rounding halves away from zero.
func scale(n int64, factor vector.Value, t types.Type, divide bool) (int64, bool) {
	if t.Kind == types.KindDouble {
		return wholeOf(math.Round(scaleFloat(n, factor.Float, divide)))
	}
	operation := decimal.Multiply
	if divide {
		operation = decimal.Divide
	}
	scaled, ok := operation(decimal.FromInt64(n), factor.Int128(), int(t.Scale))
	return int64(scaled.Lo), ok && scaled.FitsInt64()
}

// scaleCalendar drops a fraction of a month, and turns a fraction of a day into microseconds.
func scaleCalendar(v calendar.Interval, factor float64, divide bool) (calendar.Interval, bool) {
	months, monthsFit := wholeOf(scaleFloat(int64(v.Months), factor, divide))
	days, fraction := math.Modf(scaleFloat(int64(v.Days), factor, divide))
	wholeDays, daysFit := wholeOf(days)
	micros, microsFit := wholeOf(math.Floor(scaleFloat(v.Micros, factor, divide) + float64(fraction*float64(calendar.Day)) + 0.5))
	v, ok := newInterval(months, wholeDays, micros)
	return v, ok && monthsFit && daysFit && microsFit
}
