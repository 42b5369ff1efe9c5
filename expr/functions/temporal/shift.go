package temporal

import (
	"math"
	"strings"
	"time"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// dayCount is a number of days. Spark refuses a BIGINT here.
var dayCount = coerce.Where("INT, SMALLINT or TINYINT", func(t types.Type) bool {
	return t.Kind == types.KindNull || t.Kind == types.KindString || t.IsIntegral() && t.Kind != types.KindBigInt
})

func init() {
	bindDays := coerce.Then(coerce.Returns(types.Date, coerce.Date, coerce.Int), coerce.Date, dayCount)
	family.Function("date_add(date, days)", "The date a number of days after date.", bindDays, shiftDays(1), declare.SafeUnlessANSI, declare.Alias("dateadd"))
	family.Function("date_sub(date, days)", "The date a number of days before date.", bindDays, shiftDays(-1), declare.SafeUnlessANSI)
	family.Function("datediff(end, start)", "The number of days from the date start to the date end.",
		coerce.Returns(types.Int, coerce.Date), shiftDays(-1), declare.SafeUnlessANSI, declare.Alias("date_diff"))
	family.Function("add_months(date, months)", "The date a number of months after date, or the last day of that month if it is too short.",
		coerce.Returns(types.Date, coerce.Date, coerce.Int),
		perDay(kernel.BinaryRow(func(r *kernel.Row, date, months int32) int32 {
			return fitting[int32]{r}.value(calendar.AddMonths(date, months))
		})), declare.SafeUnlessANSI)
	family.Function("months_between(end, start[, round])", "The months from start to end, counting 31 days to a month, and rounded to 8 decimals unless round is false.",
		coerce.Defaults(coerce.Returns(types.Double, coerce.Timestamp, coerce.Timestamp, coerce.Boolean), expr.Bool(true)), inZone(monthsBetween), declare.Safe)
	family.Function("last_day(date)", "The last day of date's month.", coerce.Returns(types.Date, coerce.Date),
		perDay(kernel.UnaryRow(func(r *kernel.Row, date int32) int32 {
			year, month, _ := calendar.Civil(date)
			return fitting[int32]{r}.value(calendar.Date(year, month, calendar.DaysInMonth(year, month)))
		})), declare.SafeUnlessANSI)
	family.Function("next_day(date, weekday)", "The first date after date that falls on weekday, such as 'TU', 'Tue' or 'Tuesday'.",
		coerce.Returns(types.Date, coerce.Date, coerce.String), perDay(kernel.BinaryRow(nextDay)), declare.SafeUnlessANSI)
	family.Function("trunc(date, unit)", "The first day of date's week, month, quarter or year. NULL for any other unit.",
		coerce.Returns(types.Date, coerce.Date, coerce.String), perDay(kernel.Stateful(truncateDate)), declare.SafeUnlessANSI)
	family.Function("date_trunc(unit, timestamp)", "The start of timestamp's unit, from 'MICROSECOND' to 'YEAR'. NULL for an unknown unit.",
		coerce.Returns(types.Timestamp, coerce.String, coerce.Timestamp), callInZone(truncateTimestamp), declare.SafeUnlessANSI)
	family.Function("timestampadd(unit, count, timestamp)", "Adds count units, from MICROSECOND to YEAR, to timestamp.",
		coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return bindUnit(b, args[2].Type, args)
		}, coerce.String, coerce.BigInt, coerce.AnyTimestamp), inZone(addPeriods), declare.SafeUnlessANSI)
	family.Function("timestampdiff(unit, start, end)", "The number of whole units, from MICROSECOND to YEAR, between two timestamps.",
		coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return bindUnit(b, types.BigInt, args)
		}, coerce.String, coerce.Timestamp), inZone(periodsBetween), declare.SafeUnlessANSI)
}

// shiftDays adds its second argument, times sign, to its first.
//
//go:noinline
func shiftDays(sign int64) kernel.Compiler {
	return kernel.Batched(func(out, dates []int32, args []*vector.Vector) bool {
		days, lost := vector.Values[int32](args[1])[:len(dates)], int64(0)
		for i, date := range dates {
			sum := int64(date) + sign*int64(days[i])
			out[i], lost = int32(sum), lost|(sum^int64(int32(sum)))
		}
		return lost == 0
	}, kernel.BinaryRow(func(r *kernel.Row, date, days int32) int32 {
		return fitting[int32]{r}.value(calendar.AddDays(date, sign*int64(days)))
	}))
}

func monthsBetween(z *calendar.Zone) kernel.Compiler {
	return kernel.Ternary(func(end, start int64, round bool) float64 {
		months := z.MonthsBetween(end, start)
		if round {
			return math.Floor(float64(months*1e8)+0.5) / 1e8
		}
		return months
	})
}

func nextDay(r *kernel.Row, date int32, name string) int32 {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if full := day.String(); strings.EqualFold(name, full) || strings.EqualFold(name, full[:2]) || strings.EqualFold(name, full[:3]) {
			return fitting[int32]{r}.value(calendar.AddDays(date, int64(day-goWeekday(date)+6)%7+1))
		}
	}
	r.Invalid("ILLEGAL_DAY_OF_WEEK", "'%s' is not a day of the week.", name)
	return 0
}

// noPeriod stands for an unknown unit of truncation.
const noPeriod = calendar.Years + 1

func truncationMemo() kernel.Memo[calendar.Period] {
	return kernel.Memo[calendar.Period]{Make: func(name string) (calendar.Period, error) {
		if p, ok := calendar.TruncationNamed(name); ok {
			return p, nil
		}
		return noPeriod, nil
	}}
}

func truncateDate() kernel.Compiler {
	periods := truncationMemo()
	return kernel.BinaryRow(func(r *kernel.Row, date int32, unit string) int32 {
		if p, _ := periods.Get(r, unit); p >= calendar.Weeks && p != noPeriod {
			return fitting[int32]{r}.value(calendar.TruncateDate(date, p))
		}
		r.Null()
		return 0
	})
}

func truncateTimestamp(call *expr.Expr, z *calendar.Zone) kernel.Compiler {
	periods := truncationMemo()
	literal, _ := calendar.TruncationNamed(call.Args[0].Value.Text)
	return perCell[int64](1, literal.Grain(), z, kernel.BinaryRow(func(r *kernel.Row, unit string, timestamp int64) int64 {
		if p, _ := periods.Get(r, unit); p != noPeriod {
			return fitting[int64]{r}.value(z.Truncate(timestamp, p))
		}
		r.Null()
		return 0
	}))
}

// bindUnit replaces the name of a unit, the first argument, by its calendar.Period.
func bindUnit(b expr.Binder, result types.Type, args []*expr.Expr) (*expr.Expr, error) {
	name := args[0].Value.Text
	if strings.EqualFold(name, "dayofyear") {
		name = "day"
	}
	p, ok := calendar.PeriodNamed(name)
	if !ok {
		return nil, sqlerr.New("INVALID_PARAMETER_VALUE", "The first argument of `%s` must be a unit from MICROSECOND to YEAR.", b.Function.Name)
	}
	return b.Result(result, expr.Integer(types.TinyInt, int64(p)), args[1], args[2]), nil
}

func addPeriods(z *calendar.Zone) kernel.Compiler {
	return kernel.TernaryRow(func(r *kernel.Row, p int8, count, timestamp int64) int64 {
		return fitting[int64]{r}.value(z.AddPeriods(timestamp, count, calendar.Period(p)))
	})
}

func periodsBetween(z *calendar.Zone) kernel.Compiler {
	return kernel.TernaryRow(func(r *kernel.Row, p int8, start, end int64) int64 {
		return fitting[int64]{r}.value(z.PeriodsBetween(start, end, calendar.Period(p)))
	})
}
