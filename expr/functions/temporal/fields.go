package temporal

import (
	"slices"
	"strings"
	"time"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/internal/interval"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	ofDate := coerce.Returns(types.Int, coerce.Date)
	family.Function("year(date)", "The year of date.", ofDate, dateField(years), declare.Safe)
	family.Function("quarter(date)", "The quarter of date, from 1 to 4.", ofDate, dateField(quarters), declare.Safe)
	family.Function("month(date)", "The month of date, from 1 to 12.", ofDate, dateField(months), declare.Safe)
	family.Function("day(date)", "The day of the month of date.", ofDate, dateField(days), declare.Safe, declare.Alias("dayofmonth"))
	family.Function("dayofyear(date)", "The day of the year of date, from 1.", ofDate,
		ofDay(func(date int32) int32 { return int32(calendar.DayOfYear(date)) }), declare.Safe)
	family.Function("dayofweek(date)", "The day of the week of date, from 1 on Sunday to 7 on Saturday.", ofDate,
		ofDay(func(date int32) int32 { return int32(goWeekday(date)) + 1 }), declare.Safe)
	family.Function("weekday(date)", "The day of the week of date, from 0 on Monday to 6 on Sunday.", ofDate,
		ofDay(func(date int32) int32 { return int32(calendar.Weekday(date)) }), declare.Safe)
	family.Function("weekofyear(date)", "The ISO 8601 week of date.", ofDate, ofDay(func(date int32) int32 {
		_, week := calendar.ISOWeek(date)
		return int32(week)
	}), declare.Safe)
	declare.Internal("iso_year", ofDay(func(date int32) int32 {
		year, _ := calendar.ISOWeek(date)
		return int32(year)
	}), declare.Safe)
	declare.Internal("iso_weekday", ofDay(func(date int32) int32 { return int32(calendar.Weekday(date)) + 1 }), declare.Safe)

	nameOfDate := coerce.Returns(types.String, coerce.Date)
	family.Function("dayname(date)", "The three-letter English name of date's weekday.", nameOfDate,
		ofDay(func(date int32) string { return goWeekday(date).String()[:3] }), declare.Safe)
	family.Function("monthname(date)", "The three-letter English name of date's month.", nameOfDate, ofDay(func(date int32) string {
		_, month, _ := calendar.Civil(date)
		return time.Month(month).String()[:3]
	}), declare.Safe)

	ofTimestamp := coerce.Returns(types.Int, coerce.AnyTimestamp)
	family.Function("hour(timestamp)", "The hour of timestamp, from 0 to 23.", ofTimestamp, clockField(hours), declare.Safe)
	family.Function("minute(timestamp)", "The minute of timestamp.", ofTimestamp, clockField(minutes), declare.Safe)
	family.Function("second(timestamp)", "The whole seconds of timestamp.", ofTimestamp, clockField(seconds), declare.Safe)
	declare.Internal("exact_second", inZone(exactSecond), declare.Safe)
	declare.Internal("interval_field", kernel.PerCall(compileIntervalField), declare.Safe)

	family.Function("extract(field, source)", "A field, such as YEAR, DOW or SECOND, of a date, a timestamp or an interval. Also written extract(field FROM source).",
		bindExtract, nil, declare.Alias("date_part", "datepart"))
}

func goWeekday(date int32) time.Weekday { return time.Weekday((calendar.Weekday(date) + 1) % 7) }

func ofDay[R kernel.Value](f func(date int32) R) kernel.Compiler { return perDay(kernel.Unary(f)) }

// dateField runs a loop over all rows: under a NULL, any number is a date.
func dateField(loop func(out, dates []int32)) kernel.Compiler { return perDay(kernel.Loop(loop)) }

func years(out, dates []int32) {
	for i, date := range dates {
		out[i] = calendar.Year(date)
	}
}

func quarters(out, dates []int32) {
	months(out, dates)
	for i, month := range out {
		out[i] = (month + 2) / 3
	}
}

func months(out, dates []int32) {
	for i, date := range dates {
		_, month, _ := calendar.Civil(date)
		out[i] = int32(month)
	}
}

func days(out, dates []int32) {
	for i, date := range dates {
		_, _, day := calendar.Civil(date)
		out[i] = int32(day)
	}
}

// clockField compiles a loop that turns the seconds since midnight into a field.
func clockField(loop func(clocks []int32)) kernel.Compiler {
	return inZone(func(z *calendar.Zone) kernel.Compiler {
		return kernel.Loop(func(out []int32, timestamps []int64) {
			z.Seconds(out, timestamps)
			loop(out)
		})
	})
}

func hours(clocks []int32) {
	for i, clock := range clocks {
		clocks[i] = clock / 3600
	}
}

func minutes(clocks []int32) {
	for i, clock := range clocks {
		clocks[i] = clock / 60 % 60
	}
}

func seconds(clocks []int32) {
	for i, clock := range clocks {
		clocks[i] = clock % 60
	}
}

func exactSecond(z *calendar.Zone) kernel.Compiler {
	return kernel.Unary(func(timestamp int64) int64 {
		_, clock := z.Split(timestamp)
		return clock % calendar.Minute
	})
}

var secondsType = types.Decimal(8, 6)

// extractField is what EXTRACT can take from a date or a timestamp.
type extractField struct {
	names    string
	function string
}

// extractFields starts with the fields that intervals have too, in the order of types.Unit.
var extractFields = []extractField{
	{"year y years yr yrs", "year"}, {"month mon mons months", "month"}, {"day d days", "day"},
	{"hour h hours hr hrs", "hour"}, {"minute m min mins minutes", "minute"}, {"second s sec seconds secs", "exact_second"},
	{"yearofweek", "iso_year"}, {"quarter qtr", "quarter"}, {"week w weeks", "weekofyear"},
	{"dayofweek dow", "dayofweek"}, {"dayofweek_iso dow_iso", "iso_weekday"}, {"doy", "dayofyear"},
}

func bindExtract(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	name, err := coerce.Constant(b, args[0], "the field")
	if err != nil {
		return nil, err
	}
	if name.Value.Null {
		return expr.Null(types.Double), nil
	}
	index := slices.IndexFunc(extractFields, func(f extractField) bool {
		return slices.Contains(strings.Fields(f.names), strings.ToLower(name.Value.Text))
	})
	source, unit := args[1], types.Unit(index)
	isInterval := coerce.IsInterval(source.Type)
	if index < 0 || isInterval && unit > types.Second || coerce.IsANSIInterval(source.Type) && (unit < source.Type.From || unit > source.Type.To) {
		return nil, sqlerr.New("INVALID_EXTRACT_FIELD", "A value of type %s has no field `%s`.", strings.ToUpper(source.Type.String()), name.Value.Text)
	}
	result, param := types.Int, coerce.Date
	if unit == types.Second {
		result = secondsType
	}
	if isInterval {
		if unit == types.Month || unit == types.Hour || unit == types.Minute {
			result = types.TinyInt
		}
		return declare.As(b, "interval_field").Result(result, source, expr.Integer(types.Int, int64(unit))), nil
	}
	if unit >= types.Hour && unit <= types.Second {
		param = coerce.AnyTimestamp
	}
	return calls(extractFields[index].function, result, param)(b, args[1:])
}

func compileIntervalField(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	switch unit := types.Unit(call.Args[1].Value.Int); unit {
	case types.Year, types.Day:
		return intervalField[int32](unit), nil
	case types.Second:
		return intervalField[int64](unit), nil
	default:
		return intervalField[int8](unit), nil
	}
}

func intervalField[T int8 | int32 | int64](unit types.Unit) kernel.Compiler {
	return kernel.Rows(func(_ *kernel.Row, args []*vector.Vector, i int) T {
		v := interval.At(args[0], i)
		return T([...]int64{
			int64(v.Months / 12), int64(v.Months % 12), int64(v.Days) + v.Micros/calendar.Day,
			v.Micros % calendar.Day / calendar.Hour, v.Micros % calendar.Hour / calendar.Minute, v.Micros % calendar.Minute,
		}[unit])
	})
}
