package vector

import (
	"cmp"

	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Compare orders row i of v and row j of w, which have one type and any form,
// as Spark sorts them: NULL first and equal to NULL, NaN last and equal to NaN,
// -0.0 equal to 0.0, and nested values part by part. It is the general path:
// hot loops use typed code.
func Compare(v *Vector, i int, w *Vector, j int) int {
	v, i = v.Row(i)
	w, j = w.Row(j)
	if x, y := v.Valid.IsValid(i), w.Valid.IsValid(j); !x || !y {
		return int(simd.Flag(x) - simd.Flag(y))
	}
	switch max(v.Physical, w.Physical) {
	case types.Int128:
		return v.int128At(i).Cmp(w.int128At(j))
	case types.Float32, types.Float64:
		return CompareFloats(v.floatAt(i), w.floatAt(j))
	case types.Views:
		return Values[View](v)[i].Compare(&Values[View](w)[j])
	case types.Spans, types.Fields:
		x, y := v.spanAt(i), w.spanAt(j)
		for k := range min(x.Len, y.Len) {
			for c, child := range v.Children {
				if order := Compare(child, int(x.Offset+k), w.Children[c], int(y.Offset+k)); order != 0 {
					return order
				}
			}
		}
		return cmp.Compare(x.Len, y.Len)
	}
	return cmp.Compare(v.intAt(i), w.intAt(j))
}

// CompareFloats orders two numbers with NaN last.
func CompareFloats[T float32 | float64](x, y T) int {
	// cmp.Compare puts NaN first.
	return cmp.Compare(-y, -x)
}

func (v *Vector) int128At(i int) decimal.Int128 {
	if v.Physical == types.Int128 {
		return Values[decimal.Int128](v)[i]
	}
	return decimal.FromInt64(v.intAt(i))
}
