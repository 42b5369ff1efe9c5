package collection

import (
	"cmp"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/interval"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	arrays.Function("sequence(start, stop[, step])", "The integers, dates or timestamps from start to stop, step apart: by default 1, or a day.", bindSequence, compileSequence)
}

func bindSequence(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	var step []*expr.Expr
	if last := len(args) - 1; last == 2 && coerce.IsInterval(args[last].Type) {
		args, step = args[:last], args[last:]
	}
	args, t, err := coerce.Unify(b, args...)
	switch {
	case err != nil:
		return nil, err
	case t.IsIntegral() && step == nil, coerce.IsDatetime(t) && len(args) == 2:
		return b.Result(types.Array(t), append(args, step...)...), nil
	}
	return nil, b.Mismatch("it takes integers, or dates or timestamps with an interval as the step")
}

func compileSequence(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	switch t := call.Type.Element(); {
	case t.Kind == types.KindDate:
		return kernel.Arrays(dates)(call, env)
	case coerce.IsDatetime(t):
		zone, err := kernel.Zone(env, t)
		if err != nil {
			return nil, err
		}
		return kernel.Arrays(func(r *kernel.Row, args []*vector.Vector, i int, out *kernel.List[int64]) {
			start, stop := kernel.At[int64](args[0], i), kernel.At[int64](args[1], i)
			moments(r, zone, start, stop, stepAt(args, i, cmp.Compare(stop, start)), out.Add)
		})(call, env)
	}
	return kernel.Integers(kernel.Arrays(integers[int8]), kernel.Arrays(integers[int16]), kernel.Arrays(integers[int32]), kernel.Arrays(integers[int64]))(call, env)
}

// count returns how many steps, the first of length zero, stay between start and stop.
func count(r *kernel.Row, start, stop, step int64) uint64 {
	if start == stop {
		return 1
	}
	if step == 0 || step > 0 != (start < stop) {
		r.Fail("INVALID_PARAMETER_VALUE", "A sequence cannot go from %d to %d by %d.", start, stop, step)
		return 0
	}
	steps := uint64(max(start, stop)-min(start, stop)) / uint64(max(step, -step))
	if !allows(r, max(steps, steps+1)) {
		return 0
	}
	return steps + 1
}

func integers[T simd.Integer](r *kernel.Row, args []*vector.Vector, i int, out *kernel.List[T]) {
	start, stop := kernel.At[T](args[0], i), kernel.At[T](args[1], i)
	step := T(cmp.Compare(stop, start))
	if len(args) > 2 {
		step = kernel.At[T](args[2], i)
	}
	for range count(r, int64(start), int64(stop), int64(step)) {
		out.Add(start)
		start += step
	}
}

// stepAt returns the step of a sequence of dates or timestamps: by default a day in the given direction.
func stepAt(args []*vector.Vector, i, direction int) calendar.Interval {
	switch {
	case len(args) == 2:
		return calendar.Interval{Days: int32(direction)}
	case args[2].Type.Kind == types.KindDayTimeInterval:
		return calendar.DayTime(kernel.At[int64](args[2], i))
	}
	return interval.At(args[2], i)
}

func dates(r *kernel.Row, args []*vector.Vector, i int, out *kernel.List[int32]) {
	start, stop := int64(kernel.At[int32](args[0], i)), int64(kernel.At[int32](args[1], i))
	step := stepAt(args, i, cmp.Compare(stop, start))
	// Dates reach further than timestamps, so they are counted from a year that has the same calendar as 1970.
	base := start - start%calendar.DaysPerEra
	last, fits := calendar.MulAdd(stop-base, calendar.Day, 0)
	switch {
	case step.Months == 0 && step.Days == 0 && step.Micros%calendar.Day != 0:
		r.Fail("INVALID_PARAMETER_VALUE", "The step of a sequence of dates must be whole days.")
	case !fits:
		r.Fail("DATETIME_OVERFLOW", "A sequence of dates cannot span more than 290,000 years.")
	default:
		moments(r, calendar.UTC, (start-base)*calendar.Day, last, step, func(moment int64) { out.Add(int32(base + calendar.FloorDiv(moment, calendar.Day))) })
	}
}

// moments adds the timestamps of a sequence. Each is reckoned from the start, so that a short month does not pull later ones back.
func moments(r *kernel.Row, zone *calendar.Zone, start, stop int64, step calendar.Interval, add func(int64)) {
	const shortestMonth = 28 * calendar.Day
	// Days and months vary in length, so this only bounds the count.
	bound := count(r, start, stop, int64(step.Months)*shortestMonth+int64(step.Days)*calendar.Day+step.Micros)
	for k := int64(0); bound > 0 && (k == 0 || start != stop); k++ {
		moment, ok := zone.Add(start, calendar.Interval{Months: step.Months * int32(k), Days: step.Days * int32(k), Micros: step.Micros * k})
		if !ok || cmp.Compare(moment, stop)*cmp.Compare(start, stop) < 0 || uint64(k) > 2*bound {
			return
		}
		add(moment)
	}
}
