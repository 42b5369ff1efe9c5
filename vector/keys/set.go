package keys

import (
	"math"
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// A bitmap is used while it fits in cache, or has at most this many bits a key.
	smallBitmapBits  = 1 << 23
	bitmapBitsPerKey = 128
	bloomBitsPerKey  = 12
)

// Set is a runtime filter: a summary of one key column of a join's build side.
// It passes every value in the column, few others, and never NULL.
// It is safe for concurrent use.
type Set struct {
	count int
	// The range of an integer column.
	integer bool
	lo, hi  int64
	// bits is an exact bitmap over the range, or else a blocked Bloom filter.
	exact bool
	bits  []uint64
	shift uint
}

// NewSet summarises the flat vector column in memory from budget.
func NewSet(budget *memory.Budget, a *vector.Arena, column *vector.Vector) *Set {
	s := &Set{count: column.Valid.CountValid(column.Len), integer: column.Physical <= types.Int64}
	if s.count == 0 {
		return s
	}
	if s.integer {
		s.lo, s.hi, _ = Bounds(column)
		s.exact = uint64(s.hi-s.lo) < max(min(smallBitmapBits, spareBytes(budget)*8), uint64(s.count*bitmapBitsPerKey))
	}
	if s.exact {
		// One more bit, always clear, answers for values outside the range.
		s.bits = vector.NewBitmap(budget, int(s.hi-s.lo)+2, false)
	} else {
		size := bits.Len(uint(s.count * bloomBitsPerKey / 64))
		s.bits, s.shift = memory.Zeroed[uint64](budget, 1<<size), uint(64-size)
	}
	mark := a.Mark()
	for from := 0; from < column.Len; from += vector.BatchRows {
		s.add(a, vector.Slice(a, column, from, min(vector.BatchRows, column.Len-from)))
		a.Rewind(mark)
	}
	return s
}

func (s *Set) add(a *vector.Arena, v *vector.Vector) {
	for i, word := range words(a, v) {
		switch {
		case !v.Valid.IsValid(i):
		case s.exact:
			vector.Bitmap(s.bits).Set(int(int64(word) - s.lo))
		default:
			hash := Mix(word)
			s.bits[hash>>s.shift] |= bloomMask(hash)
		}
	}
}

func bloomMask(hash uint64) uint64 {
	return 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)
}

// Empty reports whether nothing passes.
func (s *Set) Empty() bool { return s.count == 0 }

// Range returns the least and the greatest key of a set of integers (dates and
// decimals of up to 18 digits too) that is not empty.
func (s *Set) Range() (lo, hi int64, ok bool) { return s.lo, s.hi, s.integer && s.count > 0 }

// Overlaps reports whether a set with a Range may hold a key from lo to hi.
func (s *Set) Overlaps(lo, hi int64) bool {
	lo, hi = max(lo, s.lo), min(hi, s.hi)
	if lo > hi || !s.exact {
		return lo <= hi
	}
	for _, word := range s.bits[(lo-s.lo)/64 : (hi-s.lo)/64+1] {
		if word != 0 {
			return true
		}
	}
	return false
}

// Test returns 1 for each row of v, which has any form, that may be in the set, and 0 for the others.
func (s *Set) Test(a *vector.Arena, v *vector.Vector) []int8 {
	if s.Empty() {
		return memory.Zeroed[int8](a, v.Len)
	}
	v = vector.FlattenNarrow(a, v)
	flags := memory.Make[int8](a, v.Len)
	switch {
	case !s.exact:
		for i, word := range words(a, v) {
			hash := Mix(word)
			flags[i] = simd.Flag(bloomMask(hash)&^s.bits[hash>>s.shift] == 0)
		}
	case v.Physical == types.Int32:
		testBitmap(flags, vector.Values[int32](v), s)
	default:
		testBitmap(flags, Integers(a, v), s)
	}
	for i := range v.Valid.Nulls(v.Len) {
		flags[i] = 0
	}
	return flags
}

func testBitmap[T int32 | int64](flags []int8, values []T, s *Set) {
	lo, outside, bitmap := s.lo, uint64(s.hi-s.lo)+1, s.bits
	flags = flags[:len(values)]
	for i, value := range values {
		bit := min(uint64(int64(value)-lo), outside)
		flags[i] = int8(*simd.At(bitmap, uint32(bit/64)) >> (bit % 64) & 1)
	}
}

// Integers returns the values of a flat vector of an integer physical type of at most 64 bits.
func Integers(a *vector.Arena, v *vector.Vector) []int64 {
	if v.Physical == types.Int64 {
		return vector.Values[int64](v)
	}
	out := memory.Make[int64](a, v.Len)
	widen(out, v)
	return out
}

// Bounds returns the least and the greatest value of a flat vector of an
// integer physical type of at most 64 bits. ok is false if all are NULL.
func Bounds(v *vector.Vector) (lo, hi int64, ok bool) {
	switch v.Physical {
	case types.Int8:
		lo, hi = bounds(vector.Values[int8](v), v.Valid)
	case types.Int16:
		lo, hi = bounds(vector.Values[int16](v), v.Valid)
	case types.Int32:
		lo, hi = bounds(vector.Values[int32](v), v.Valid)
	default:
		lo, hi = bounds(vector.Values[int64](v), v.Valid)
	}
	return lo, hi, lo <= hi
}

func bounds[T simd.Integer](values []T, valid vector.Bitmap) (lo, hi int64) {
	lo, hi = math.MaxInt64, math.MinInt64
	first := 0
	for first < len(values) && !valid.IsValid(first) {
		first++
	}
	if first == len(values) {
		return lo, hi
	}
	if valid == nil {
		least, greatest := simd.MinMax(values)
		return int64(least), int64(greatest)
	}
	// In a copy, some value takes the place of each NULL.
	var copied [512]T
	for from := 0; from < len(values); from += len(copied) {
		part := copied[:copy(copied[:], values[from:])]
		for null := range valid[from/64:].Nulls(len(part)) {
			part[null] = values[first]
		}
		least, greatest := simd.MinMax(part)
		lo, hi = min(lo, int64(least)), max(hi, int64(greatest))
	}
	return lo, hi
}
