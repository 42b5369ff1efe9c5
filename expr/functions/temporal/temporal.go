// Package temporal declares the functions and operators on dates, timestamps
// and intervals. The rules themselves are in package calendar.
package temporal

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "Date and time"

var (
	dayToSecond = types.Interval(types.Day, types.Second)
	yearToMonth = types.Interval(types.Year, types.Month)
)

// inZone compiles a function for the zone of its first timestamp argument or,
// without one, of its result.
func inZone(compile func(z *calendar.Zone) kernel.Compiler) kernel.Compiler {
	return callInZone(func(_ *expr.Expr, z *calendar.Zone) kernel.Compiler { return compile(z) })
}

// callInZone is inZone for a function that also looks at the call's literals.
func callInZone(compile func(call *expr.Expr, z *calendar.Zone) kernel.Compiler) kernel.Compiler {
	return kernel.PerCall(func(call *expr.Expr, env *expr.Env) (kernel.Compiler, error) {
		t := call.Type
		if i := slices.IndexFunc(call.Args, isTimestamp); i >= 0 {
			t = call.Args[i].Type
		}
		z, err := kernel.Zone(env, t)
		return compile(call, z), err
	})
}

func isTimestamp(e *expr.Expr) bool {
	return e.Type.Kind == types.KindTimestamp || e.Type.Kind == types.KindTimestampNTZ
}

// outOfRange fails a row whose date or timestamp does not fit in its type.
func outOfRange(r *kernel.Row) {
	r.Invalid("DATETIME_OVERFLOW", "The result of `%s` is outside the range of %s.", r.Call.Name, strings.ToUpper(r.Call.Type.String()))
}

// fitting takes the results of package calendar for a row.
type fitting[T int32 | int64] struct{ row *kernel.Row }

// value passes a value on, and fails the row unless it is ok.
func (f fitting[T]) value(value T, ok bool) T {
	if !ok {
		outOfRange(f.row)
	}
	return value
}

// calls returns the Bind of a call to the internal function name.
func calls(name string, result types.Type, params ...coerce.Param) coerce.Bind {
	return coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return declare.As(b, name).Result(result, args...), nil
	}, params...)
}
