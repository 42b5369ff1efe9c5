package vector

import (
	"math"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// NoRow is the row number for which TakeOrNull gives NULL.
const NoRow = math.MaxUint32

// cachedStrings is about how many strings stay in the near caches.
const cachedStrings = 1 << 14

// AllRows reports whether none of rows is NoRow.
func AllRows(rows []uint32) bool {
	if len(rows) == 0 {
		return true
	}
	least, _ := simd.MinMax(memory.Cast[int32](memory.Bytes(rows)))
	return least >= 0
}

// Select returns the given rows of v without copying values. It keeps rows.
func Select(a *Arena, v *Vector, rows []uint32) *Vector {
	switch v.Form {
	case Constant:
		return Repeat(a, v.Base, len(rows))
	case Dictionary:
		return Select(a, v.Base, Pick(a, v.Codes, rows))
	}
	return a.Wrap(Vector{Type: v.Type, Physical: v.Physical, Form: Dictionary, Len: len(rows), Base: v, Codes: rows})
}

// Pick returns values[rows[0]], values[rows[1]], ….
func Pick[T any](a *Arena, values []T, rows []uint32) []T {
	picked := memory.Make[T](a, len(rows))
	simd.Gather(picked, values, rows)
	return picked
}

// Take returns the given rows of v as a flat vector.
func Take(a *Arena, v *Vector, rows []uint32) *Vector { return Flatten(a, Select(a, v, rows)) }

// TakeOrNull is Take with a NULL wherever rows has NoRow.
func TakeOrNull(a *Arena, v *Vector, rows []uint32) *Vector {
	if v.Len == 0 {
		return NewNulls(a, v.Type, len(rows))
	}
	if AllRows(rows) {
		return Take(a, v, rows)
	}
	present, flags := memory.Make[uint32](a, len(rows)), memory.Make[int8](a, len(rows))
	for i, row := range rows {
		present[i], flags[i] = min(row, uint32(v.Len-1)), simd.Flag(row != NoRow)
	}
	taken := Take(a, v, present)
	taken.Valid = AllValid(a, taken, &Vector{Len: len(rows), Valid: PackFlags(a, flags)})
	return taken
}

// Flatten returns v as a flat vector of its type's own physical type.
// Strings and the children of arrays and maps are shared, not copied.
func Flatten(a *Arena, v *Vector) *Vector {
	v = FlattenNarrow(a, v)
	if v.Physical == v.Type.Physical() {
		return v
	}
	wide := New(a, v.Type, v.Len)
	wide.Valid = v.Valid
	values := Values[decimal.Int128](wide)
	for i, narrow := range Values[int64](v) {
		values[i] = decimal.FromInt64(narrow)
	}
	return wide
}

// Narrow returns v in 64 bits if it is a flat vector of wide decimals whose values fit, and else as it is.
func Narrow(a *Arena, v *Vector) *Vector {
	if v.Physical != types.Int128 || v.Type.Kind != types.KindDecimal || v.Form != Flat {
		return v
	}
	out := NewPhysical(a, v.Type, types.Int64, v.Len)
	out.Valid = v.Valid
	values := Values[int64](out)
	for i, x := range Values[decimal.Int128](v) {
		if !x.FitsInt64() && v.Valid.IsValid(i) {
			return v
		}
		*simd.At(values, uint32(i)) = int64(x.Lo)
	}
	return out
}

// FlattenNarrow is Flatten for callers that handle narrow decimals.
func FlattenNarrow(a *Arena, v *Vector) *Vector {
	if v.Form == Flat {
		return v
	}
	base, codes := v.Base, v.Codes
	if v.Form == Constant {
		codes = memory.Zeroed[uint32](a, v.Len)
	}
	flat := NewPhysical(a, v.Type, base.Physical, v.Len)
	GatherData(flat.Data, base, codes)
	if base.Physical == types.Views && base.Len > cachedStrings {
		simd.PrefetchStrings(memory.Cast[[2]uint64](flat.Data))
	}
	if base.Valid != nil {
		flat.Valid = memory.Make[uint64](a, Words(v.Len))
		simd.GatherBits(flat.Valid, base.Valid, codes)
	}
	flat.Children = base.Children
	if base.Physical == types.Fields {
		flat.Children = make([]*Vector, len(base.Children))
		for i, child := range base.Children {
			flat.Children[i] = Take(a, child, codes)
		}
	}
	return flat
}

// GatherData copies the given rows of a flat vector's Data to dst.
func GatherData(dst []byte, flat *Vector, rows []uint32) {
	switch flat.Physical.Width() {
	case 1:
		simd.Gather(dst, flat.Data, rows)
	case 2:
		gatherAs[uint16](dst, flat.Data, rows)
	case 4:
		gatherAs[uint32](dst, flat.Data, rows)
	case 8:
		gatherAs[uint64](dst, flat.Data, rows)
	case 16:
		gatherAs[[2]uint64](dst, flat.Data, rows)
	}
}

func gatherAs[T any](dst, src []byte, rows []uint32) {
	simd.Gather(memory.Cast[T](dst), memory.Cast[T](src), rows)
}

// Slice returns n rows of v, starting at from, in v's form and without copying values.
func Slice(a *Arena, v *Vector, from, n int) *Vector {
	if n == v.Len {
		return v
	}
	part := a.Wrap(*v)
	part.Len, part.Identity = n, 0
	switch v.Form {
	case Dictionary:
		part.Codes = v.Codes[from : from+n]
	case Flat:
		width := v.Physical.Width()
		part.Data = v.Data[from*width : (from+n)*width]
		if v.Valid != nil {
			part.Valid = memory.Make[uint64](a, Words(n))
			CopyBits(part.Valid, 0, v.Valid, from, n)
		}
		if v.Physical == types.Fields {
			part.Children = make([]*Vector, len(v.Children))
			for i, child := range v.Children {
				part.Children[i] = Slice(a, child, from, n)
			}
		}
	}
	return part
}
