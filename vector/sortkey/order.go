// Package sortkey orders rows as Spark does: NaN last, -0.0 equal to 0.0,
// strings bytewise, nested values part by part.
//
// Its fast way is the normalized key: a string of bits that compares as the row
// does. A Layout spends on each column only the bits that its observed range
// needs, so that several columns usually share one machine word. Keys are never
// stored: any stretch of bits is computed from the columns when it is wanted.
package sortkey

import (
	"cmp"
	"math"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Key is one term of an order.
type Key struct {
	// Column is a position in a batch.
	Column                 int
	Descending, NullsFirst bool
}

// Order is a list of keys, the most significant first.
type Order []Key

// Compare orders row i of x and row j of y. It is the general path, a row at a time.
func (o Order) Compare(x *vector.Batch, i int, y *vector.Batch, j int) int {
	for _, key := range o {
		v, i := x.Columns[key.Column].Row(i)
		w, j := y.Columns[key.Column].Row(j)
		order := 0
		switch first, second := v.Valid.IsValid(i), w.Valid.IsValid(j); {
		case !first || !second:
			order = int(key.nullOrder(first, second))
		case v.Physical == types.Views:
			order = int(key.sign()) * vector.Values[vector.View](v)[i].Compare(&vector.Values[vector.View](w)[j])
		case v.Physical == types.Int64 && w.Physical == types.Int64:
			order = int(key.sign()) * cmp.Compare(vector.Values[int64](v)[i], vector.Values[int64](w)[j])
		default:
			order = int(key.sign()) * vector.Compare(v, i, w, j)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func (k Key) sign() int8 { return 1 - 2*simd.Flag(k.Descending) }

// nullOrder orders two values, given which are valid, when one at least is NULL.
func (k Key) nullOrder(first, second bool) int8 {
	return (simd.Flag(first) - simd.Flag(second)) * (2*simd.Flag(k.NullsFirst) - 1)
}

// CompareRows orders each row of x and the same row of y, giving -1, 0 or 1.
func (o Order) CompareRows(a *vector.Arena, x, y *vector.Batch) []int8 {
	if len(o) == 0 {
		return memory.Zeroed[int8](a, x.Len)
	}
	signs := o[0].compareRows(a, x.Columns[o[0].Column], y.Columns[o[0].Column])
	defer a.Rewind(a.Mark())
	for _, key := range o[1:] {
		flags := memory.Make[int8](a, x.Len)
		for i, sign := range signs {
			flags[i] = simd.Flag(sign == 0)
		}
		tied := vector.FlaggedRows(a, flags)
		if len(tied) == 0 {
			break
		}
		for i, sign := range key.compareRows(a, vector.Select(a, x.Columns[key.Column], tied), vector.Select(a, y.Columns[key.Column], tied)) {
			signs[tied[i]] = sign
		}
	}
	return signs
}

func (k Key) compareRows(a *vector.Arena, v, w *vector.Vector) []int8 {
	signs, sign := memory.Make[int8](a, v.Len), k.sign()
	defer a.Rewind(a.Mark())
	// A constant, such as a threshold, is read in place through a mask of its row numbers.
	mask := ^uint32(0)
	if w.Form == vector.Constant && (w.Base.Valid == nil || w.Base.Valid.Get(0)) {
		w, mask = w.Base, 0
	}
	v, w = vector.FlattenNarrow(a, v), vector.FlattenNarrow(a, w)
	switch max(v.Physical, w.Physical) {
	case types.Int128:
		others := vector.Values[decimal.Int128](vector.Flatten(a, w))
		for i, x := range vector.Values[decimal.Int128](vector.Flatten(a, v)) {
			signs[i] = sign * int8(x.Cmp(others[uint32(i)&mask]))
		}
	case types.Views:
		views, others := vector.Values[vector.View](v), vector.Values[vector.View](w)
		for i := range views {
			if other := &others[uint32(i)&mask]; views[i] == *other {
				signs[i] = 0
			} else {
				signs[i] = sign * int8(views[i].Compare(other))
			}
		}
	case types.Spans, types.Fields:
		for i := range signs {
			signs[i] = sign * int8(vector.Compare(v, i, w, int(uint32(i)&mask)))
		}
	default:
		others := Ordinals(a, w)
		for i, x := range Ordinals(a, v)[:len(signs)] {
			y := *simd.At(others, uint32(i)&mask)
			signs[i] = sign * (simd.Flag(x > y) - simd.Flag(x < y))
		}
	}
	for i := range v.Valid.Nulls(v.Len) {
		signs[i] = k.nullOrder(false, w.Valid.IsValid(int(uint32(i)&mask)))
	}
	for i := range w.Valid.Nulls(w.Len * int(mask&1)) {
		signs[i] = k.nullOrder(v.Valid.IsValid(i), false)
	}
	return signs
}

// Changes returns 1 for each row of b that is not a peer of the row before it, and 0 for the others.
// Row 0 is compared with the one row of before, or is a change if before has none.
func (o Order) Changes(a *vector.Arena, before, b *vector.Batch) []int8 {
	changes := memory.Zeroed[int8](a, b.Len)
	changes[0] = simd.Flag(before.Len == 0 || o.Compare(before, 0, b, 0) != 0)
	mark := a.Mark()
	for _, key := range o {
		v := vector.FlattenNarrow(a, b.Columns[key.Column])
		rest := changes[1:]
		for i, sign := range key.compareRows(a, vector.Slice(a, v, 1, b.Len-1), vector.Slice(a, v, 0, b.Len-1))[:len(rest)] {
			rest[i] |= sign & 1
		}
		a.Rewind(mark)
	}
	return changes
}

// HasOrdinals reports whether Ordinals takes vectors of a physical type.
func HasOrdinals(p types.Physical) bool { return p != types.Int128 && p < types.Views }

// Ordinals returns an integer for each value of a flat vector, in the same order as the values.
func Ordinals(a *vector.Arena, v *vector.Vector) []int64 {
	switch v.Physical {
	case types.Float32:
		return floatOrdinals(a, vector.Values[float32](v), vector.Values[int32](v), math.MaxInt32)
	case types.Float64:
		return floatOrdinals(a, vector.Values[float64](v), vector.Values[int64](v), math.MaxInt64)
	}
	return keys.Integers(a, v)
}

// RoughOrdinals is Ordinals for any type that is not nested. Values that differ may have the same one.
func RoughOrdinals(a *vector.Arena, v *vector.Vector) []int64 {
	if HasOrdinals(v.Physical) {
		return Ordinals(a, v)
	}
	out := memory.Make[int64](a, v.Len)
	if v.Physical == types.Views {
		textWords(memory.Cast[uint64](memory.Bytes(out)), vector.Values[vector.View](v), 0)
		for i := range out {
			out[i] ^= math.MinInt64
		}
		return out
	}
	for i, x := range vector.Values[decimal.Int128](v) {
		if out[i] = int64(x.Lo); !x.FitsInt64() {
			out[i] = math.MaxInt64 ^ x.Hi>>63
		}
	}
	return out
}

// floatOrdinals turns sign and magnitude into two's complement, which makes the two zeros one.
func floatOrdinals[F float32 | float64, I int32 | int64](a *vector.Arena, values []F, bits []I, largest I) []int64 {
	out := memory.Make[int64](a, len(values))
	for i, word := range bits {
		negative := int64(word) >> 63
		out[i] = (int64(word&largest) ^ negative) - negative
		if math.IsNaN(float64(values[i])) {
			out[i] = int64(largest)
		}
	}
	return out
}
