package cast

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// temporalConversion returns the cast between two different scalar types, of
// which at least one is a date, a timestamp or an interval, and neither is NULL's.
func temporalConversion(from, to types.Type, mode expr.Mode) conversion {
	// lenient converts with a kernel that fails only through Row.Invalid.
	lenient := func(compile kernel.Compiler) conversion { return conversion{compile, mode != expr.ANSI} }
	switch {
	case to.Kind == types.KindString:
		return conversion{temporalToText(from), true}
	case from.Kind == types.KindString && coerce.IsANSIInterval(to):
		return conversion{textToInterval(to), mode == expr.Try}
	case from.Kind == types.KindString:
		return lenient(textToTemporal(to))
	case coerce.IsDatetime(from) && coerce.IsDatetime(to):
		return conversion{betweenDatetimes(from, to), to.Kind == types.KindDate || mode != expr.ANSI}
	case from.Kind == types.KindTimestamp && to.IsNumeric():
		return lenient(timestampToNumber(to))
	case from.IsNumeric() && to.Kind == types.KindTimestamp:
		return lenient(kernel.Rows(numberToTimestamp))
	case coerce.IsANSIInterval(from) && (to.IsIntegral() || to.Kind == types.KindDecimal):
		return conversion{intervalToNumber(from, to), mode == expr.Try}
	case coerce.IsANSIInterval(to) && (from.IsIntegral() || from.Kind == types.KindDecimal):
		return conversion{numberToInterval(from, to), mode == expr.Try}
	case coerce.IsANSIInterval(from) && from.Kind == to.Kind:
		size := max(1, wholeUnit(to))
		return conversion{storing(to, func(_ *kernel.Row, v vector.Value) decimal.Int128 { return decimal.FromInt64(v.Int - v.Int%size) }), true}
	case mode != expr.Legacy:
		return conversion{}
	case from.Kind == types.KindTimestamp && to.Kind == types.KindBoolean:
		return lenient(kernel.Unary(func(timestamp int64) bool { return timestamp != 0 }))
	case from.Kind == types.KindBoolean && to.Kind == types.KindTimestamp:
		return lenient(kernel.Unary(func(flag int8) int64 { return int64(flag) }))
	case from.Kind == types.KindDate && (to.IsNumeric() || to.Kind == types.KindBoolean):
		return lenient(kernel.Of(func(a *vector.Arena, _ []*vector.Vector, n int) (*vector.Vector, error) {
			return vector.NewNulls(a, to, n), nil
		}))
	}
	return conversion{}
}

// inZoneOf compiles a cast for the zone whose clocks show type t.
func inZoneOf(t types.Type, compile func(z *calendar.Zone) kernel.Compiler) kernel.Compiler {
	return kernel.PerCall(func(_ *expr.Expr, env *expr.Env) (kernel.Compiler, error) {
		z, err := kernel.Zone(env, t)
		return compile(z), err
	})
}

func temporalToText(from types.Type) kernel.Compiler {
	switch from.Kind {
	case types.KindDate:
		return kernel.UnaryRow(func(r *kernel.Row, date int32) vector.View { return r.Bytes(calendar.AppendDate(r.Buffer, date)) })
	case types.KindTimestamp, types.KindTimestampNTZ:
		return inZoneOf(from, func(z *calendar.Zone) kernel.Compiler {
			return kernel.UnaryRow(func(r *kernel.Row, timestamp int64) vector.View {
				return r.Bytes(calendar.AppendTimestamp(r.Buffer, timestamp, z))
			})
		})
	case types.KindCalendarInterval:
		return kernel.UnaryRow(func(r *kernel.Row, bits decimal.Int128) vector.View {
			return r.Bytes(calendar.IntervalOf(bits).Append(r.Buffer))
		})
	}
	return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		return r.Bytes(calendar.AppendInterval(r.Buffer, args[0].Value(i).Int, from))
	})
}

func textToTemporal(to types.Type) kernel.Compiler {
	if to.Kind == types.KindCalendarInterval {
		return kernel.UnaryRow(func(r *kernel.Row, text string) decimal.Int128 {
			v, err := calendar.ParseCalendarInterval(text)
			if err != nil {
				r.Null()
			}
			return v.Bits()
		})
	}
	return kernel.PerCall(func(call *expr.Expr, env *expr.Env) (kernel.Compiler, error) {
		z, err := kernel.Zone(env, types.Timestamp)
		// special reads words such as "today", which only a constant may use.
		constant := len(call.Args) == 1 && call.Args[0].IsConstant()
		special := func(r *kernel.Row, text string) int64 {
			timestamp, ok := calendar.ParseSpecial(text, env.Now, z)
			if !ok || !constant {
				r.Invalid("CAST_INVALID_INPUT", "'%s' cannot be cast to %s. Use try_cast to get NULL instead.", text, typeName(to))
			}
			if timestamp != 0 && to.Kind != types.KindTimestamp { // the epoch is 1970-01-01 on any clock
				timestamp, _ = z.ToWall(timestamp)
			}
			return timestamp
		}
		if to.Kind == types.KindDate {
			return kernel.UnaryRow(func(r *kernel.Row, text string) int32 {
				if date, ok := calendar.ParseDate(text); ok {
					return date
				}
				return int32(calendar.FloorDiv(special(r, text), calendar.Day))
			}), err
		}
		parse := calendar.ParseTimestampNTZ
		if to.Kind == types.KindTimestamp {
			parse = func(text string) (int64, bool) { return calendar.ParseTimestamp(text, z) }
		}
		return kernel.UnaryRow(func(r *kernel.Row, text string) int64 {
			if timestamp, ok := parse(text); ok {
				return timestamp
			}
			return special(r, text)
		}), err
	})
}

func textToInterval(to types.Type) kernel.Compiler {
	return storing(to, func(r *kernel.Row, v vector.Value) decimal.Int128 {
		value, err := calendar.ParseInterval(v.Text, to)
		if err != nil {
			e := sqlerr.From(err)
			r.Fail(e.Condition, "%s", e.Message)
		}
		return decimal.FromInt64(value)
	})
}

const tooLargeFor = "A value of type %s is outside the range of %s. Use try_cast to get NULL instead."

func checkedTimestamp(r *kernel.Row, from types.Type, timestamp int64, ok bool) int64 {
	if !ok {
		r.Invalid("CAST_OVERFLOW", tooLargeFor, typeName(from), "TIMESTAMP")
	}
	return timestamp
}

func betweenDatetimes(from, to types.Type) kernel.Compiler {
	switch {
	case to.Kind == types.KindDate:
		return inZoneOf(from, func(z *calendar.Zone) kernel.Compiler { return kernel.Loop(z.Dates) })
	case from.Kind == types.KindDate:
		return inZoneOf(to, func(z *calendar.Zone) kernel.Compiler {
			return kernel.UnaryRow(func(r *kernel.Row, date int32) int64 {
				timestamp, ok := z.Midnight(date)
				return checkedTimestamp(r, from, timestamp, ok)
			})
		})
	}
	return inZoneOf(types.Timestamp, func(z *calendar.Zone) kernel.Compiler {
		convert, convertAll := z.ToWall, z.ToWalls
		if to.Kind == types.KindTimestamp {
			convert, convertAll = z.FromWall, z.FromWalls
		}
		return kernel.Batched(func(out, timestamps []int64, _ []*vector.Vector) bool { return convertAll(out, timestamps) },
			kernel.UnaryRow(func(r *kernel.Row, timestamp int64) int64 {
				timestamp, ok := convert(timestamp)
				return checkedTimestamp(r, from, timestamp, ok)
			}))
	})
}

// storing compiles f, whose results fit, for a type that is stored as an integer.
func storing(to types.Type, f func(r *kernel.Row, v vector.Value) decimal.Int128) kernel.Compiler {
	switch to.Physical() {
	case types.Int8:
		return storingAs[int8](f)
	case types.Int16:
		return storingAs[int16](f)
	case types.Int32:
		return storingAs[int32](f)
	case types.Int64:
		return storingAs[int64](f)
	}
	return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) decimal.Int128 { return f(r, args[0].Value(i)) })
}

func storingAs[T int8 | int16 | int32 | int64](f func(r *kernel.Row, v vector.Value) decimal.Int128) kernel.Compiler {
	return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) T { return T(f(r, args[0].Value(i)).Lo) })
}

// fitsStorage reports whether a type that is stored in at most 64 bits holds n.
func fitsStorage(n int64, t types.Type) bool {
	unused := 64 - 8*t.Physical().Width()
	return n<<unused>>unused == n
}

const microsScale = 6

// exactAs converts n, of the given scale, to the decimal type to.
// If it does not fit, it calls fail, which is Row.Invalid or Row.Fail.
func exactAs(fail func(condition, format string, args ...any), n int64, scale int, to types.Type) decimal.Int128 {
	x, ok := decimal.Rescale(decimal.FromInt64(n), scale, int(to.Scale))
	if !ok || !x.Fits(int(to.Precision)) {
		fail("NUMERIC_VALUE_OUT_OF_RANGE", "%s does not fit in %s.", decimal.Format(decimal.FromInt64(n), scale), typeName(to))
	}
	return x
}

func timestampToNumber(to types.Type) kernel.Compiler {
	switch to.Kind {
	case types.KindDouble:
		return kernel.Unary(func(timestamp int64) float64 { return float64(timestamp) / 1e6 })
	case types.KindFloat:
		return kernel.Unary(func(timestamp int64) float32 { return float32(float64(timestamp) / 1e6) })
	case types.KindDecimal:
		return storing(to, func(r *kernel.Row, v vector.Value) decimal.Int128 { return exactAs(r.Invalid, v.Int, microsScale, to) })
	}
	return storing(to, func(r *kernel.Row, v vector.Value) decimal.Int128 {
		seconds := calendar.FloorDiv(v.Int, calendar.Second)
		if !fitsStorage(seconds, to) {
			r.Invalid("CAST_OVERFLOW", tooLargeFor, "TIMESTAMP", typeName(to))
		}
		return decimal.FromInt64(seconds)
	})
}

func numberToTimestamp(r *kernel.Row, args []*vector.Vector, i int) int64 {
	from, seconds := args[0].Type, args[0].Value(i)
	if !from.IsFloating() {
		micros, ok := decimal.Round(seconds.Int128(), int(from.Scale), microsScale, decimal.Down)
		return checkedTimestamp(r, from, int64(micros.Lo), ok && micros.FitsInt64())
	}
	if math.IsNaN(seconds.Float) || math.IsInf(seconds.Float, 0) {
		r.Invalid("CAST_INVALID_INPUT", "%v cannot be cast to TIMESTAMP. Use try_cast to get NULL instead.", seconds.Float)
		return 0
	}
	micros := seconds.Float * 1e6
	return checkedTimestamp(r, from, int64(micros), micros >= -(1<<63) && micros < 1<<63)
}

// wholeUnit returns the size of an interval type's last field, or 0 if that is SECOND, which keeps a fraction.
func wholeUnit(t types.Type) int64 {
	if t.To == types.Second {
		return 0
	}
	return calendar.UnitSize(t.To)
}

// intervalToNumber counts the interval in its last field.
func intervalToNumber(from, to types.Type) kernel.Compiler {
	return storing(to, func(r *kernel.Row, v vector.Value) decimal.Int128 {
		count := v.Int / calendar.UnitSize(from.To)
		switch {
		case to.Kind == types.KindDecimal && from.To == types.Second:
			return exactAs(r.Fail, v.Int, microsScale, to)
		case to.Kind == types.KindDecimal:
			return exactAs(r.Fail, count, 0, to)
		case !fitsStorage(count, to):
			r.Fail("CAST_OVERFLOW", tooLargeFor, typeName(from), typeName(to))
		}
		return decimal.FromInt64(count)
	})
}

func numberToInterval(from, to types.Type) kernel.Compiler {
	size := decimal.FromInt64(calendar.UnitSize(to.To))
	return storing(to, func(r *kernel.Row, v vector.Value) decimal.Int128 {
		x, ok := decimal.Multiply(v.Int128(), size, int(from.Scale))
		if !ok || !x.FitsInt64() || !fitsStorage(int64(x.Lo), to) {
			r.Fail("CAST_OVERFLOW", tooLargeFor, typeName(from), typeName(to))
		}
		return x
	})
}
