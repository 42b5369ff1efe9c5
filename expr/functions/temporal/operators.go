package temporal

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/internal/interval"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	anyTemporal := func(_ expr.Binder, args []*expr.Expr) bool {
		return slices.ContainsFunc(args, func(e *expr.Expr) bool { return coerce.IsTemporal(e.Type) })
	}
	for name, bind := range map[string]coerce.Bind{
		expr.Add: bindAdd, expr.Subtract: bindSubtract, expr.Multiply: bindMultiply, expr.Divide: bindDivide,
		expr.Negate: bindNegate, "abs": bindAbs,
	} {
		expr.RegisterOverload(name, expr.Overload{Applies: anyTemporal, Bind: bind})
	}
	declare.Internal("date_plus_interval", perDay(inZone(shiftDate(1))))
	declare.Internal("date_minus_interval", perDay(inZone(shiftDate(-1))))
	declare.Internal("timestamp_plus_interval", callInZone(shiftTimestamp(1)), declare.SafeUnlessANSI)
	declare.Internal("timestamp_minus_interval", callInZone(shiftTimestamp(-1)), declare.SafeUnlessANSI)
	declare.Internal("date_minus_date", kernel.BinaryRow(func(r *kernel.Row, end, start int32) int64 {
		return fitting[int64]{r}.value(calendar.MulAdd(int64(end)-int64(start), calendar.Day, 0))
	}), declare.SafeUnlessANSI)
	declare.Internal("timestamp_minus_timestamp", inZone(func(z *calendar.Zone) kernel.Compiler {
		return kernel.BinaryRow(func(r *kernel.Row, end, start int64) int64 {
			return fitting[int64]{r}.value(z.PeriodsBetween(start, end, calendar.Microseconds))
		})
	}), declare.SafeUnlessANSI)
}

func isInterval(e *expr.Expr) bool { return coerce.IsInterval(e.Type) }

func is(e *expr.Expr, kind types.Kind) bool { return e.Type.Kind == kind }

func badOperands(b expr.Binder, args []*expr.Expr) error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = strings.ToUpper(arg.Type.String())
	}
	return b.Mismatch("it is not defined for %s", strings.Join(names, " and "))
}

func bindAdd(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	x, y := args[0], args[1]
	if isInterval(x) && !isInterval(y) || is(y, types.KindDate) || is(x, types.KindNull) && isTimestamp(y) {
		x, y = y, x
	}
	switch {
	case is(y, types.KindNull):
		y = expr.Null(dayToSecond)
	case is(x, types.KindDate) && y.Type.IsIntegral():
		return b.Call("date_add", x, y)
	}
	if !isInterval(y) {
		return nil, badOperands(b, args)
	}
	return bindShift(b, x, y, "plus")
}

func bindSubtract(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	x, y := args[0], args[1]
	switch {
	case isInterval(x) && is(y, types.KindNull):
		return expr.Null(x.Type), nil
	case isInterval(y):
		return bindShift(b, x, y, "minus")
	case !b.Env.Settings.ANSI && (is(y, types.KindString) || is(x, types.KindString) && isTimestamp(y)):
		return nil, badOperands(b, args)
	case isTimestamp(x) || isTimestamp(y):
		t := types.TimestampNTZ
		if is(x, types.KindTimestamp) || is(y, types.KindTimestamp) {
			t = types.Timestamp
		}
		return calls("timestamp_minus_timestamp", dayToSecond, coerce.To(t))(b, args)
	case is(x, types.KindDate) && y.Type.IsIntegral():
		return b.Call("date_sub", x, y)
	}
	return calls("date_minus_date", types.Interval(types.Day, types.Day), coerce.Date)(b, args)
}

// bindShift binds x plus or minus the interval y.
func bindShift(b expr.Binder, x, y *expr.Expr, direction string) (*expr.Expr, error) {
	onTimestamp := declare.As(b, "timestamp_"+direction+"_interval")
	switch {
	case is(x, types.KindNull):
		return expr.Null(y.Type), nil
	case is(x, y.Type.Kind):
		t := x.Type
		t.From, t.To = min(t.From, y.Type.From), max(t.To, y.Type.To)
		return declare.As(b, "interval_"+direction+"_interval").Result(t, x, y), nil
	case isTimestamp(x):
		return onTimestamp.Result(x.Type, x, y), nil
	case is(x, types.KindDate) && y.Type.To == types.Day && y.Op == expr.OpLiteral && !y.Value.Null:
		days := y.Value.Int / calendar.Day
		if direction == "minus" {
			days = -days
		}
		return b.Call("date_add", x, expr.Integer(types.Int, days))
	case is(x, types.KindDate) && y.Type.To <= types.Day:
		return declare.As(b, "date_"+direction+"_interval").Result(types.Date, x, y), nil
	case is(x, types.KindDate) || is(x, types.KindString) && !is(y, types.KindYearMonthInterval):
		start, err := coerce.Cast(b, x, types.Timestamp)
		if err != nil {
			return nil, err
		}
		shifted := onTimestamp.Result(types.Timestamp, start, y)
		if is(x, types.KindString) {
			return b.Cast(shifted, types.String)
		}
		return shifted, nil
	}
	return nil, badOperands(b, []*expr.Expr{x, y})
}

func shiftDate(sign int64) func(*calendar.Zone) kernel.Compiler {
	return func(z *calendar.Zone) kernel.Compiler {
		return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) int32 {
			date := kernel.At[int32](args[0], i)
			by, ok := plusTimes(calendar.Interval{}, interval.At(args[1], i), sign)
			if by.Micros%calendar.Day == 0 {
				if ok && by.Months != 0 {
					date, ok = calendar.AddMonths(date, by.Months)
				}
				date, fits := calendar.AddDays(date, int64(by.Days)+by.Micros/calendar.Day)
				return fitting[int32]{r}.value(date, ok && fits)
			}
			if r.Env.Settings.ANSI {
				r.Fail("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "An interval with hours, minutes or seconds cannot be added to a date. Cast the date to TIMESTAMP.")
				return 0
			}
			start, exists := z.Midnight(date)
			end, fits := z.Add(start, by)
			date, _ = z.Split(end)
			return fitting[int32]{r}.value(date, ok && exists && fits)
		})
	}
}

func shiftTimestamp(sign int64) func(*expr.Expr, *calendar.Zone) kernel.Compiler {
	// distance is row i of the intervals, times sign.
	distance := func(intervals *vector.Vector, i int) (calendar.Interval, bool) {
		by, ok := plusTimes(calendar.Interval{}, interval.At(intervals, i), sign)
		if intervals.Type.Kind == types.KindDayTimeInterval {
			by = calendar.DayTime(by.Micros)
		}
		return by, ok
	}
	return func(call *expr.Expr, z *calendar.Zone) kernel.Compiler {
		rowByRow := kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) int64 {
			by, ok := distance(args[1], i)
			shifted, fits := z.Add(kernel.At[int64](args[0], i), by)
			return fitting[int64]{r}.value(shifted, ok && fits)
		})
		if isVariable(call.Args[1]) {
			return rowByRow
		}
		return kernel.Batched(func(out, timestamps []int64, args []*vector.Vector) bool {
			by, ok := distance(args[1], 0)
			return ok && z.AddAll(out, timestamps, by)
		}, rowByRow)
	}
}
