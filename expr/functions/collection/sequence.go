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
	if last := len(args) - 1; last == 2 && coerce.IsTemporal(args[last].Type) && !coerce.IsDatetime(args[last].Type) {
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
	if t := call.Type.Element(); coerce.IsDatetime(t) {
		zone := calendar.FixedZone(0)
		if t.Kind == types.KindDate {
			return moments[int32](zone, calendar.Day)(call, env)
		}
		zone, err := kernel.Zone(env, t)
		if err != nil {
			return nil, err
		}
		return moments[int64](zone, 1)(call, env)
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

// moments compiles a sequence of values that count units of so many microseconds.
// Each is reckoned from the start, so that a short month does not pull later ones back.
func moments[T int32 | int64](zone *calendar.Zone, unit int64) kernel.Compiler {
	const shortestMonth = 28 * calendar.Day
	return kernel.Arrays(func(r *kernel.Row, args []*vector.Vector, i int, out *kernel.List[T]) {
		start, stop := int64(kernel.At[T](args[0], i))*unit, int64(kernel.At[T](args[1], i))*unit
		step := calendar.Interval{Days: int32(cmp.Compare(stop, start))}
		if len(args) > 2 {
			if step = interval.At(args[2], i); args[2].Type.Kind == types.KindDayTimeInterval {
				step = calendar.DayTime(step.Micros)
			}
		}
		if step.Months == 0 && step.Days == 0 && step.Micros%unit != 0 {
			r.Fail("INVALID_PARAMETER_VALUE", "The step of a sequence of dates must be whole days.")
			return
		}
		// Days and months vary in length, so this only bounds the count.
		bound := count(r, start, stop, int64(step.Months)*shortestMonth+int64(step.Days)*calendar.Day+step.Micros)
		for k := int64(0); bound > 0 && (k == 0 || start != stop); k++ {
			moment, ok := zone.Add(start, calendar.Interval{Months: step.Months * int32(k), Days: step.Days * int32(k), Micros: step.Micros * k})
			if !ok || cmp.Compare(moment, stop)*cmp.Compare(start, stop) < 0 || uint64(k) > 2*bound {
				return
			}
			out.Add(T((moment - (moment%unit+unit)%unit) / unit))
		}
	})
}
