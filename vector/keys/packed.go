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
	// Packed keys of up to smallArrayBits index a plain array. Those of up to
	// largeArrayBits do once it would be not much larger than the hash table.
	smallArrayBits  = 16
	largeArrayBits  = 23
	arrayPerBucket  = 64
	arraysPerBudget = 32
)

// field is one key column's bits in a packed word: 0 for NULL, else value-lo+1.
type field struct {
	lo           int64
	width, shift int
}

func (f field) mask() uint64 { return 1<<f.width - 1 }

// hi is the greatest value that fits.
func (f field) hi() int64 {
	if room := f.mask() - 1; room <= uint64(math.MaxInt64-f.lo) {
		return f.lo + int64(room)
	}
	return math.MaxInt64
}

// widened returns a field for f's values and those from lo to hi.
func (f field) widened(lo, hi int64) field {
	if f.width > 0 && lo >= f.lo && hi <= f.hi() {
		return f
	}
	downwards := f.width > 0 && lo < f.lo
	if f.width > 0 {
		lo, hi = min(lo, f.lo), max(hi, f.hi())
	}
	span := uint64(hi - lo)
	if span >= 1<<63 {
		return field{width: 65}
	}
	if lo > 0 && uint64(lo) <= span/4 {
		// Keys that begin near zero usually reach it.
		lo, span, downwards = 0, uint64(hi), false
	}
	grown := field{lo: lo, width: bits.Len64(span + 1)}
	if spare := grown.mask() - 1 - span; downwards {
		grown.lo -= int64(min(spare, uint64(lo)+1<<63))
	}
	return grown
}

// packedMap numbers keys of numeric columns by packing them into one word. It
// learns the columns' ranges as it goes, and repacks when one is passed.
type packedMap struct {
	budget *memory.Budget
	fields []field
	// count is the keys so far. The table has room for at least expected.
	count, expected int
	// Entries are a key's number plus 1. They lie in array if it is not nil, else in table.
	array []uint32
	table wordMap
}

func newPackedMap(budget *memory.Budget, columns int) *packedMap {
	return &packedMap{budget: budget, fields: make([]field, columns)}
}

// bounded is a flat integer column and the range of its values; lo > hi if all are NULL.
type bounded struct {
	*vector.Vector
	lo, hi int64
}

func withBounds(a *vector.Arena, v *vector.Vector) bounded {
	if v = vector.FlattenNarrow(a, v); v.Physical < types.Int32 || v.Type.IsFloating() {
		// Both bounding and packing are quicker on whole words. A floating-point number's are its bits.
		v = vector.FromSlice(a, types.BigInt, words(a, v), v.Valid)
	}
	lo, hi, _ := Bounds(v)
	return bounded{v, lo, hi}
}

// assign is simd.NumberWords for keys. It reports false if they no longer fit in a word.
func (m *packedMap) assign(a *vector.Arena, ids []uint32, columns []bounded) (fresh []uint32, ok bool) {
	if !m.fit(columns, max(m.count+len(ids), m.expected)) {
		return nil, false
	}
	words := memory.Zeroed[uint64](a, len(ids))
	for c, column := range columns {
		m.fields[c].pack(a, words, column.Vector)
	}
	fresh = memory.Make[uint32](a, len(ids))
	if m.array != nil {
		fresh = assignInArray(m.array, ids, fresh, words, uint32(m.count))
	} else {
		fresh = simd.NumberWords(ids, fresh, words, m.table, uint32(m.count))
	}
	m.count += len(fresh)
	return fresh, true
}

// find writes each row's entry, or 0. It is safe for concurrent use.
func (m *packedMap) find(a *vector.Arena, entries []uint32, b *vector.Batch) {
	words, outside := memory.Zeroed[uint64](a, b.Len), memory.Zeroed[int8](a, b.Len)
	for c, v := range b.Columns {
		column, f := withBounds(a, v), m.fields[c]
		f.pack(a, words, column.Vector)
		if hi := f.hi(); f.width == 0 || column.lo < f.lo || column.hi > hi {
			for i, value := range Integers(a, column.Vector) {
				outside[i] |= simd.Flag(column.Valid.IsValid(i) && (f.width == 0 || value < f.lo || value > hi))
			}
		}
	}
	if m.array == nil {
		simd.FindWords(entries, words, m.table)
	} else {
		for i, word := range words {
			entries[i] = *simd.At(m.array, uint32(word)&uint32(len(m.array)-1))
		}
	}
	for i, flag := range outside {
		entries[i] &= uint32(flag) - 1
	}
}

func assignInArray(array, ids, fresh []uint32, words []uint64, count uint32) []uint32 {
	ids = ids[:len(words)]
	// This loop has no branch, so its cache misses overlap.
	var missing uint32
	for i, word := range words {
		id := *simd.At(array, uint32(word)) - 1
		ids[i] = id
		missing |= id
	}
	if missing != vector.NoRow {
		return nil
	}
	next := count
	for i, word := range words {
		entry := simd.At(array, uint32(word))
		value, isNew := *entry, uint32(simd.Flag(*entry == 0))
		*simd.At(fresh, next-count) = uint32(i)
		next += isNew
		value |= next & -isNew
		*entry, ids[i] = value, value-1
	}
	return fresh[:next-count]
}

// pack adds value-lo+1, in the field's place, to the word of each row that is not NULL.
func (f field) pack(a *vector.Arena, words []uint64, v *vector.Vector) {
	values := Integers(a, v)
	simd.AddShifted(words, values, f.lo-1, uint(f.shift))
	for i := range v.Valid.Nulls(len(values)) {
		words[i] -= uint64(values[i]-(f.lo-1)) << f.shift
	}
}

// fit makes room for entries keys, and for the values of columns.
func (m *packedMap) fit(columns []bounded, entries int) bool {
	fields, width := make([]field, len(columns)), 0
	// While no field in use moves, every key keeps its word.
	changed, moved := false, false
	for c, column := range columns {
		old := m.fields[c]
		f := old
		if column.lo <= column.hi {
			f = f.widened(column.lo, column.hi)
		}
		f.shift = width
		fields[c], width = f, width+f.width
		changed, moved = changed || f != old, moved || old.width > 0 && (f.lo != old.lo || f.shift != old.shift)
	}
	if width > 64 {
		return false
	}
	// A wider range can double an array many times at once, so it gets only a small part of the budget.
	inArray := width <= smallArrayBits ||
		width <= largeArrayBits && 1<<width <= arrayPerBucket*bucketsFor(entries) && 4<<width <= m.budget.Limit()/arraysPerBudget
	switch {
	case m.array != nil && (!changed || inArray && !moved):
		m.fields, m.array = fields, memory.Extend(m.budget, m.array, 1<<width)
	case m.array == nil && !inArray && !moved:
		m.fields = fields
		m.table.reserve(m.budget, entries)
	default:
		m.repack(fields, width, inArray, entries)
	}
	return true
}

func (m *packedMap) repack(fields []field, width int, inArray bool, entries int) {
	old := *m
	m.fields, m.array, m.table = fields, nil, nil
	if inArray {
		m.array = memory.Zeroed[uint32](m.budget, 1<<width)
	} else {
		m.table = newWordMap(m.budget, entries)
	}
	move := func(words []uint64, entries []uint32) {
		for i, word := range words {
			words[i] = 0
			for c, f := range old.fields {
				code := word >> (f.shift & 63) & f.mask()
				words[i] |= (code + uint64(f.lo-fields[c].lo)) << (fields[c].shift & 63) & -uint64(simd.Flag(code != 0))
			}
		}
		if !inArray {
			m.table.touch(words)
			m.table.putAll(words, entries)
			return
		}
		for i, word := range words {
			m.array[word] = entries[i]
		}
	}
	old.table.each(move)
	eachInArray(old.array, move)
	old.release()
}

// eachInArray is wordMap.each for an array of entries by word.
func eachInArray(array []uint32, use func(words []uint64, entries []uint32)) {
	const part = 256
	var words [part]uint64
	var entries [part]uint32
	for from := 0; from < len(array); from += part {
		n := 0
		for i, entry := range array[from:min(from+part, len(array))] {
			words[n%part], entries[n%part] = uint64(from+i), entry
			n += int(simd.Flag(entry != 0))
		}
		use(words[:n], entries[:n])
	}
}

func (m *packedMap) bytes() int64 {
	if m == nil {
		return 0
	}
	return int64(len(memory.Bytes(m.array)) + len(memory.Bytes(m.table)))
}

func (m *packedMap) release() {
	memory.Release(m.budget, m.array)
	m.table.release(m.budget)
	m.array = nil
}
