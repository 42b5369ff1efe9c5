// Package interval reads the three kinds of interval from vectors.
package interval

import (
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// At returns row i of a flat vector of intervals. A day-time interval is all microseconds.
func At(v *vector.Vector, i int) calendar.Interval {
	switch v.Type.Kind {
	case types.KindYearMonthInterval:
		return calendar.Interval{Months: kernel.At[int32](v, i)}
	case types.KindDayTimeInterval:
		return calendar.Interval{Micros: kernel.At[int64](v, i)}
	}
	return calendar.IntervalOf(kernel.At[decimal.Int128](v, i))
}
