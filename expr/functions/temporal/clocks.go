package temporal

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	family.Function("current_timestamp()", "The timestamp at which the query started.", coerce.Returns(types.Timestamp),
		current(func(now int64, _ *calendar.Zone) vector.Value { return vector.Value{Int: now} }), declare.Safe, declare.Alias("now"))
	family.Function("current_date()", "The date on which the query started.", coerce.Returns(types.Date),
		current(func(now int64, z *calendar.Zone) vector.Value {
			date, _ := z.Split(now)
			return vector.Value{Int: int64(date)}
		}), declare.Safe, declare.Alias("curdate"))
	family.Function("localtimestamp()", "The TIMESTAMP_NTZ at which the query started, in the session's zone.", coerce.Returns(types.TimestampNTZ),
		current(func(now int64, z *calendar.Zone) vector.Value {
			wall, _ := z.ToWall(now)
			return vector.Value{Int: wall}
		}), declare.Safe)
	family.Function("current_timezone()", "The session's time zone.", coerce.Returns(types.String),
		current(func(_ int64, z *calendar.Zone) vector.Value { return vector.Value{Text: z.ID()} }), declare.Safe)

	betweenZones := coerce.Returns(types.Timestamp, coerce.Timestamp, coerce.String)
	family.Function("from_utc_timestamp(timestamp, zone)", "Reads timestamp as a time in UTC, and gives the time that the clocks of zone show then.",
		betweenZones, withZone((*calendar.Zone).ToWall))
	family.Function("to_utc_timestamp(timestamp, zone)", "Reads timestamp as a time in zone, and gives the time in UTC.",
		betweenZones, withZone((*calendar.Zone).FromWall))
	family.Function("convert_timezone(from, to[, timestamp])", "Converts a TIMESTAMP_NTZ between two zones. With two arguments, from is the session's zone.",
		bindConvertZone, kernel.Stateful(convertZone))

	for _, unit := range []struct {
		name, long string
		size       int64
	}{{"seconds", "seconds", calendar.Second}, {"millis", "milliseconds", calendar.Millisecond}, {"micros", "microseconds", 1}} {
		family.Function("unix_"+unit.name+"(timestamp)", "The whole "+unit.long+" from 1970-01-01 00:00:00 UTC to timestamp, rounded down.",
			coerce.Returns(types.BigInt, coerce.Exactly(types.Timestamp)),
			kernel.Unary(func(timestamp int64) int64 { return calendar.FloorDiv(timestamp, unit.size) }), declare.Safe)
		bind := coerce.Then(coerce.Returns(types.Timestamp, coerce.BigInt), coerce.Integral)
		if unit.size == calendar.Second {
			bind = coerce.Then(bindTimestampSeconds, coerce.Numeric)
		}
		family.Function("timestamp_"+unit.name+"(n)", "The timestamp n "+unit.long+" after 1970-01-01 00:00:00 UTC.", bind,
			kernel.UnaryRow(func(r *kernel.Row, n int64) int64 { return fitting[int64]{r}.value(calendar.MulAdd(n, unit.size, 0)) }), declare.SafeUnlessANSI)
	}
	declare.Internal("timestamp_real_seconds", kernel.UnaryRow(func(r *kernel.Row, seconds float64) int64 {
		if math.IsNaN(seconds) || math.IsInf(seconds, 0) {
			r.Null()
			return 0
		}
		return fitting[int64]{r}.value(wholeOf(seconds * 1e6))
	}), declare.SafeUnlessANSI)
	family.Function("unix_date(date)", "The days from 1970-01-01 to date.", coerce.Returns(types.Int, coerce.Exactly(types.Date)), kernel.Retyping, declare.Safe)
	family.Function("date_from_unix_date(days)", "The date a number of days after 1970-01-01.", coerce.Returns(types.Date, coerce.Int), kernel.Retyping, declare.Safe)
}

// current compiles a function of the query's start and the session's zone.
func current(f func(now int64, z *calendar.Zone) vector.Value) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		z, err := kernel.Zone(env, types.Timestamp)
		return func(a *vector.Arena, _ []*vector.Vector, n int) (*vector.Vector, error) {
			return vector.NewConstant(a, call.Type, f(env.Now, z), n), nil
		}, err
	}
}

func zoneMemo() kernel.Memo[*calendar.Zone] {
	return kernel.Memo[*calendar.Zone]{Make: calendar.LoadZone}
}

func withZone(convert func(*calendar.Zone, int64) (int64, bool)) kernel.Compiler {
	return kernel.Stateful(func() kernel.Compiler {
		zones := zoneMemo()
		return kernel.BinaryRow(func(r *kernel.Row, timestamp int64, id string) int64 {
			if z, ok := zones.Get(r, id); ok {
				return fitting[int64]{r}.value(convert(z, timestamp))
			}
			return 0
		})
	})
}

func bindConvertZone(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 2 {
		args = []*expr.Expr{expr.Text(b.Env.Settings.TimeZone), args[0], args[1]}
	}
	return coerce.Returns(types.TimestampNTZ, coerce.String, coerce.String, coerce.TimestampNTZ)(b, args)
}

func convertZone() kernel.Compiler {
	sources, targets := zoneMemo(), zoneMemo()
	return kernel.TernaryRow(func(r *kernel.Row, sourceID, targetID string, wall int64) int64 {
		source, hasSource := sources.Get(r, sourceID)
		target, hasTarget := targets.Get(r, targetID)
		if !hasSource || !hasTarget {
			return 0
		}
		timestamp, ok := source.FromWall(wall)
		wall, fits := target.ToWall(timestamp)
		return fitting[int64]{r}.value(wall, ok && fits)
	})
}

func bindTimestampSeconds(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	switch t := args[0].Type; {
	case t.IsFloating():
		return calls("timestamp_real_seconds", types.Timestamp, coerce.Double)(b, args)
	case t.Kind == types.KindDecimal:
		return b.Cast(args[0], types.Timestamp)
	}
	return coerce.Returns(types.Timestamp, coerce.BigInt)(b, args)
}
