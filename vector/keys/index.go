package keys

import (
	"math"
	"math/bits"
	"sync"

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

	// GroupBytes is the most that a hash table of many keys takes for each.
	GroupBytes = 48
	// IndexBytesPerRow adds a row's link in its chain, and its copy while an Index is built.
	IndexBytesPerRow = GroupBytes + 4 + 10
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
	next       []uint32
	makingNext sync.Mutex
}

type keyRange struct {
	lo           int64
	size, stride uint64
}

// rankCell covers 32 words: which of them occur, and how many occur before them.
type rankCell struct{ present, before uint32 }

// spareBytes is the most that an index or a set takes for speed, however few its keys.
func spareBytes(budget *memory.Budget) uint64 { return uint64(budget.Limit() / 256) }

// Exact reports whether the rows found have the key sought. If not, they only have its hash.
func (x *Index) Exact() bool { return x.ranges != nil }

// Next returns, for each row, the entry that follows it; nil if keys never repeat.
func (x *Index) Next() []uint32 { return x.next }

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

// places writes where in heads each word belongs; 0, which stays empty, if nowhere. out may be words.
func places[W uint32 | uint64](out []uint32, words []W, ranks []rankCell) {
	out = out[:len(words)]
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

// locate writes where in heads the key of each row of b belongs.
func (x *Index) locate(a *vector.Arena, out []uint32, b *vector.Batch) {
	if len(b.Columns) != 1 || x.nullsEqual[0] || x.domain > math.MaxInt32 {
		places(out, x.words(a, b), x.ranks)
		return
	}
	// NULL's word is then unused, and can stand for all that is out of range.
	v, r := vector.FlattenNarrow(a, b.Columns[0]), x.ranges[0]
	simd.Offsets(out, Integers(a, v), r.lo-1, uint32(r.size+1))
	for i := range v.Valid.Nulls(v.Len) {
		out[i] = 0
	}
	if x.ranks != nil {
		places(out, out, x.ranks)
	}
}

// First returns the first entry for each row of probe, whose columns may have any form.
func (x *Index) First(a *vector.Arena, probe *vector.Batch) []uint32 {
	entries := memory.Make[uint32](a, probe.Len)
	defer a.Rewind(a.Mark())
	if x.heads == nil {
		simd.FindWords(entries, x.words(a, probe), x.table)
	} else {
		x.locate(a, entries, probe)
		simd.Gather(entries, x.heads, entries)
	}
	return entries
}
