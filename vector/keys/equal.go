package keys

import (
	"math"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Equal returns 1 for each row at which xs and ys hold the same key, and 0 for
// the others. NULL is the same as NULL.
func Equal(a *vector.Arena, xs, ys *vector.Batch) []int8 {
	flags := memory.Make[int8](a, xs.Len)
	vector.Fill(flags, 1)
	mark := a.Mark()
	for c, x := range xs.Columns {
		for i, same := range equalColumn(a, vector.Flatten(a, x), vector.Flatten(a, ys.Columns[c]))[:len(flags)] {
			flags[i] &= same
		}
		a.Rewind(mark)
	}
	return flags
}

func equalColumn(a *vector.Arena, x, y *vector.Vector) []int8 {
	flags := memory.Make[int8](a, x.Len)
	switch x.Physical {
	case types.Int8:
		equalValues[int8](flags, x, y)
	case types.Int32:
		equalValues[int32](flags, x, y)
	case types.Int64:
		equalValues[int64](flags, x, y)
	case types.Float64:
		xs, ys := vector.Values[float64](x), vector.Values[float64](y)
		for i := range flags {
			flags[i] = simd.Flag(xs[i] == ys[i] || math.IsNaN(xs[i]) && math.IsNaN(ys[i]))
		}
	case types.Views:
		xs, ys := vector.Values[vector.View](x), vector.Values[vector.View](y)
		for i := range flags {
			flags[i] = simd.Flag(xs[i].Equal(&ys[i]))
		}
	case types.Fields:
		flags = Equal(a, &vector.Batch{Columns: x.Children, Len: x.Len}, &vector.Batch{Columns: y.Children, Len: y.Len})
	default:
		for i := range flags {
			flags[i] = simd.Flag(vector.Compare(x, i, y, i) == 0)
		}
	}
	for i := range vector.AllValid(a, x, y).Nulls(x.Len) {
		flags[i] = simd.Flag(x.Valid.IsValid(i) == y.Valid.IsValid(i))
	}
	return flags
}

func equalValues[T simd.Integer](flags []int8, x, y *vector.Vector) {
	xs, ys := vector.Values[T](x)[:len(flags)], vector.Values[T](y)[:len(flags)]
	for i := range flags {
		flags[i] = simd.Flag(xs[i] == ys[i])
	}
}
