package logic

import (
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// blend computes a conditional of 4- or 8-byte values without listing rows: it lays
// each result over those after it, where chosen gives a 1. It returns nil for other values.
func blend(a *vector.Arena, t types.Type, n int, results []*vector.Vector, chosen func(k int) []int8) *vector.Vector {
	physical := t.Physical()
	if t.Kind == types.KindDecimal {
		physical = types.Int64
	}
	width, nullable := physical.Width(), false
	for _, v := range results {
		if nullable = nullable || v.MayHaveNulls(); v.Physical != physical && !v.IsNullConstant() {
			return nil
		}
	}
	if width != 4 && width != 8 || t.IsNested() || len(results) < 2 {
		return nil
	}
	blended, last := vector.NewPhysical(a, t, physical, n), len(results)-1
	if nullable {
		blended.Valid = vector.NewBitmap(a, n, !results[last].IsNullConstant())
		copy(blended.Valid, results[last].Valid)
	}
	for k, under, mark := last-1, results[last], a.Mark(); k >= 0; k, under = k-1, blended {
		over, flags := results[k], chosen(k)
		if width == 4 {
			overlay[int32](blended, flags, over, under)
		} else {
			overlay[int64](blended, flags, over, under)
		}
		if nullable {
			overlayNulls(blended.Valid, vector.PackFlags(a, flags), over)
		}
		a.Rewind(mark)
	}
	return blended
}

func overlay[T int32 | int64](dst *vector.Vector, flags []int8, over, under *vector.Vector) {
	operand := func(v *vector.Vector) []T {
		if v.IsNullConstant() {
			return []T{0}
		}
		return kernel.Operand[T](v)
	}
	simd.Choose(vector.Values[T](dst), flags, operand(over), operand(under))
}

func overlayNulls(valid, chosen vector.Bitmap, over *vector.Vector) {
	null := over.IsNullConstant()
	for w, mask := range chosen {
		switch {
		case null:
			valid[w] &^= mask
		case over.Valid == nil:
			valid[w] |= mask
		default:
			valid[w] = valid[w]&^mask | over.Valid[w]&mask
		}
	}
}
