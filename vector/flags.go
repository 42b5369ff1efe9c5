package vector

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// FromFlags returns a Boolean vector that shares flags and valid.
func FromFlags(a *Arena, flags []int8, valid Bitmap) *Vector {
	return FromSlice(a, types.Boolean, flags, valid)
}

// Flags returns the first n bits of a validity bitmap as new flags.
func (b Bitmap) Flags(a *Arena, n int) []int8 {
	flags := memory.Make[int8](a, n)
	if b == nil {
		clear(flags)
		simd.Not(flags, flags)
	} else {
		simd.BitsToFlags(flags, b)
	}
	return flags
}

// PackFlags returns flags as a new bitmap.
func PackFlags(a *Arena, flags []int8) Bitmap {
	b := memory.Make[uint64](a, Words(len(flags)))
	simd.FlagsToBits(b, flags)
	return b
}

// TrueFlags returns 1 where a Boolean vector is TRUE, and 0 where it is FALSE
// or NULL. The flags may be v's own.
func TrueFlags(a *Arena, v *Vector) []int8 {
	v = Flatten(a, v)
	if v.Valid == nil {
		return Values[int8](v)
	}
	flags := v.Valid.Flags(a, v.Len)
	simd.And(flags, flags, Values[int8](v))
	return flags
}

// FlaggedRows returns the rows whose flag is 1.
func FlaggedRows(a *Arena, flags []int8) []uint32 {
	rows := memory.Make[uint32](a, len(flags))
	return rows[:simd.SelectTrue(rows, flags)]
}

// TrueRows returns the rows at which a Boolean vector is TRUE.
func TrueRows(a *Arena, v *Vector) []uint32 { return FlaggedRows(a, TrueFlags(a, v)) }
