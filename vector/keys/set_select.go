package keys

import (
	"math"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

// Select returns the rows of v, which has any form, that may be in the set.
func (s *Set) Select(a *vector.Arena, v *vector.Vector) []uint32 {
	rows, outside := memory.Make[uint32](a, v.Len), uint64(s.hi-s.lo)+1
	if !s.exact || outside > math.MaxInt32 {
		return rows[:simd.SelectTrue(rows, s.Test(a, v))]
	}
	v = vector.FlattenNarrow(a, v)
	offsets := memory.Make[uint32](a, v.Len)
	simd.Offsets(offsets, Integers(a, v), s.lo, uint32(outside))
	for i := range v.Valid.Nulls(v.Len) {
		offsets[i] = uint32(outside)
	}
	return rows[:simd.SelectCodes(rows, offsets, s.bits)]
}
