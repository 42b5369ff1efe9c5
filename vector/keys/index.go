package keys

import (
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// Packed keys index a plain array while it is small, or has few places a row.
	smallArray  = 1 << 17
	arrayPerRow = 5
	// Sparser ones are numbered by their rank in a bitmap.
	smallRanks  = 1 << 22
	ranksPerRow = 128

	// IndexBytesPerRow is the most that an Index of many rows takes for each.
	IndexBytesPerRow = 52
)

// Index finds the rows of a join's build side that may have a given key.
// Rows are named by entries: the row's number plus 1, with 0 for none.
// It is safe for concurrent use.
type Index struct {
	nullsEqual []bool
	collide    bool

	// Integer keys are packed into a word below domain, with 0 for "no such key".
	// Other keys, for which ranges is nil, are hashed.
	ranges []keyRange
	domain uint64

	// A word's first entry is in heads, at the word itself or at its rank; or else in table.
	heads []uint32
	ranks []rankCell
	table wordMap
	// next gives the entry after each row's with the same word. It is nil if there is never one.
	next []uint32
}

type keyRange struct {
	lo           int64
	size, stride uint64
}

// rankCell covers 32 words: which of them occur, and how many occur before them.
type rankCell struct{ present, before uint32 }

// NewIndex indexes the flat columns of build, in memory from budget. A NULL
// matches nothing, except in a column for which nullsEqual is true.
func NewIndex(budget *memory.Budget, a *vector.Arena, build *vector.Batch, nullsEqual []bool, collide bool) *Index {
	x := &Index{nullsEqual: nullsEqual, collide: collide}
	if !collide {
		x.planPacking(build)
	}
	rows := uint64(build.Len)
	switch {
	case x.Exact() && x.domain <= max(min(smallArray, spareBytes(budget)/4), rows*arrayPerRow):
		x.heads = memory.Zeroed[uint32](budget, int(x.domain))
	case x.Exact() && x.domain <= min(max(min(smallRanks, spareBytes(budget)*4), rows*ranksPerRow), 1<<36):
		x.heads = memory.Zeroed[uint32](budget, x.rank(budget, a, build)+1)
	default:
		x.table = newWordMap(budget, build.Len)
	}
	x.eachPart(a, build, func(from int, words []uint64) { x.insert(budget, a, words, from, build.Len) })
	return x
}

// spareBytes is the most that an index or a set takes for speed, however few its keys.
func spareBytes(budget *memory.Budget) uint64 { return uint64(budget.Limit() / 256) }

// Exact reports whether the rows found have the key sought. If not, they only have its hash.
func (x *Index) Exact() bool { return x.ranges != nil }

// Next returns, for each row, the entry that follows it; nil if keys never repeat.
func (x *Index) Next() []uint32 { return x.next }

func (x *Index) planPacking(build *vector.Batch) {
	ranges, stride := make([]keyRange, 0, len(build.Columns)), uint64(1)
	for _, v := range build.Columns {
		if v.Physical > types.Int64 {
			return
		}
		lo, hi, ok := Bounds(v)
		if !ok {
			lo, hi = 0, 0
		}
		size := uint64(hi-lo) + 1
		// The place after the last value is NULL's.
		overflow, product := bits.Mul64(stride, size+1)
		if size == 0 || size >= 1<<63 || overflow != 0 || product >= 1<<63 {
			return
		}
		ranges, stride = append(ranges, keyRange{lo, size, stride}), product
	}
	x.ranges, x.domain = ranges, stride+1
}

func (x *Index) eachPart(a *vector.Arena, build *vector.Batch, use func(from int, words []uint64)) {
	mark := a.Mark()
	for from := 0; from < build.Len; from += vector.BatchRows {
		use(from, x.words(a, build.Slice(a, from, min(vector.BatchRows, build.Len-from))))
		a.Rewind(mark)
	}
}

// words returns each row's word, which is 0 if the row can match nothing.
func (x *Index) words(a *vector.Arena, b *vector.Batch) []uint64 {
	if !x.Exact() {
		return x.hashWords(a, b)
	}
	words := memory.Make[uint64](a, b.Len)
	if len(b.Columns) == 0 {
		vector.Fill(words, 1)
	}
	for c, v := range b.Columns {
		v = vector.FlattenNarrow(a, v)
		r, before := x.ranges[c], words
		if c > 0 && v.Valid != nil {
			before = append(memory.Make[uint64](a, b.Len)[:0], words...)
		}
		if v.Physical == types.Int32 {
			addKey(words, vector.Values[int32](v), r, c == 0)
		} else {
			addKey(words, Integers(a, v), r, c == 0)
		}
		for i := range v.Valid.Nulls(v.Len) {
			if words[i] = 0; x.nullsEqual[c] && c == 0 {
				words[i] = 1 + r.size
			} else if x.nullsEqual[c] && before[i] != 0 {
				words[i] = before[i] + r.size*r.stride
			}
		}
	}
	return words
}

// addKey adds each value's place in r to its word, which starts at 1. A value outside r makes the word 0 for good.
func addKey[T int32 | int64](words []uint64, values []T, r keyRange, first bool) {
	words = words[:len(values)]
	if first {
		for i, value := range values {
			offset := uint64(int64(value) - r.lo)
			_, inside := bits.Sub64(offset, r.size, 0)
			words[i] = (offset + 1) & -inside
		}
		return
	}
	for i, value := range values {
		offset, word := uint64(int64(value)-r.lo), words[i]
		_, inside := bits.Sub64(offset, r.size, 0)
		words[i] = (word + offset*r.stride) & -inside & uint64(-int64(word)>>63)
	}
}

func (x *Index) hashWords(a *vector.Arena, b *vector.Batch) []uint64 {
	words := Hash(a, b.Columns, b.Len)
	if x.collide {
		collide(words)
	}
	for i := range words {
		words[i] |= 1
	}
	for c, v := range b.Columns {
		if !x.nullsEqual[c] && v.MayHaveNulls() {
			for i := range vector.FlattenNarrow(a, v).Valid.Nulls(b.Len) {
				words[i] = 0
			}
		}
	}
	return words
}

// rank fills in x.ranks, and returns the number of distinct keys.
func (x *Index) rank(budget *memory.Budget, a *vector.Arena, build *vector.Batch) int {
	ranks := memory.Zeroed[rankCell](budget, int(x.domain/32+1))
	x.eachPart(a, build, func(_ int, words []uint64) {
		for _, word := range words {
			simd.At(ranks, uint32(word/32)).present |= 1 << (word % 32)
		}
	})
	ranks[0].present &^= 1
	total := 0
	for i := range ranks {
		ranks[i].before = uint32(total)
		total += bits.OnesCount32(ranks[i].present)
	}
	x.ranks = ranks
	return total
}

// places writes where in heads each word belongs; 0, which stays empty, if nowhere.
func (x *Index) places(out []uint32, words []uint64) {
	out = out[:len(words)]
	ranks := x.ranks
	if ranks == nil {
		for i, word := range words {
			out[i] = uint32(word)
		}
		return
	}
	for i, word := range words {
		cell := simd.At(ranks, uint32(word/32))
		upTo := cell.present << (31 - word%32)
		out[i] = (cell.before + uint32(bits.OnesCount32(upTo))) & uint32(int32(upTo)>>31)
	}
}

// insert puts the rows numbered from on, of total, at the head of their chains.
func (x *Index) insert(budget *memory.Budget, a *vector.Arena, words []uint64, from, total int) {
	// Each row's place gives way to the entry that was there before it.
	before := memory.Make[uint32](a, len(words))
	var repeats uint32
	if heads := x.heads; heads != nil {
		x.places(before, words)
		for i, place := range before {
			head := simd.At(heads, place)
			before[i] = *head
			repeats |= *head
			*head = uint32(from+i+1) & -uint32(simd.Flag(place != 0))
		}
	} else {
		x.table.homes(before, words)
		for i, word := range words {
			s := locate(x.table.slots, word, before[i])
			before[i] = s.entry
			repeats |= s.entry
			if word != 0 {
				*s = slot{uint32(word), uint32(word >> 32), uint32(from + i + 1)}
			}
		}
	}
	if repeats != 0 && x.next == nil {
		x.next = memory.Zeroed[uint32](budget, total)
	}
	if repeats != 0 {
		copy(x.next[from:], before)
	}
}

// First returns the first entry for each row of probe, whose columns may have any form.
func (x *Index) First(a *vector.Arena, probe *vector.Batch) []uint32 {
	entries := memory.Make[uint32](a, probe.Len)
	defer a.Rewind(a.Mark())
	words := x.words(a, probe)
	switch heads := x.heads; {
	case heads == nil:
		x.table.find(entries, words)
	case x.ranks == nil:
		for i, word := range words[:len(entries)] {
			entries[i] = *simd.At(heads, uint32(word))
		}
	default:
		x.places(entries, words)
		simd.Gather(entries, heads, entries)
	}
	return entries
}
