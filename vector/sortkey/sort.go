package sortkey

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
)

// SortBytesPerRow is the memory that Sort takes for each row, at most, before rounding.
const SortBytesPerRow = 16

// Sort returns the row numbers of b in order, with peers as they came, and the
// ranges of b's keys. The caller releases rows to budget.
//
// It sorts words that hold a row's number below the first bits of its key. Rows
// that tie get the next bits, and so on until the key ends.
func Sort(a *vector.Arena, budget *memory.Budget, order Order, b *vector.Batch) (rows []uint32, ranges *Ranges) {
	defer a.Rewind(a.Mark())
	ranges = NewRanges(order)
	ranges.Observe(a, b)
	s := sorter{arena: a, batch: b, layout: ranges.Layout(), rowBits: bits.Len(uint(b.Len))}
	s.entries = memory.Make[uint64](budget, b.Len)
	defer memory.Release(budget, s.entries)
	s.spare = memory.Make[uint64](budget, b.Len)
	s.counts = memory.Make[uint32](a, radixCounts(b.Len))

	for from := 0; from < b.Len; from += vector.BatchRows {
		mark, entries := a.Mark(), s.entries[from:min(from+vector.BatchRows, b.Len)]
		for i := range entries {
			entries[i] = uint64(from + i)
		}
		s.layout.Encode(a, entries, b.Slice(a, from, len(entries)), 0, 64-s.rowBits)
		a.Rewind(mark)
	}
	s.sortGroups([]vector.Span{{Len: uint32(b.Len)}}, 0)

	memory.Release(budget, s.spare)
	rows = memory.Make[uint32](budget, b.Len)
	mask := s.rowMask()
	for i, entry := range s.entries[:len(rows)] {
		rows[i] = uint32(entry & mask)
	}
	return rows, ranges
}

type sorter struct {
	arena          *vector.Arena
	batch          *vector.Batch
	layout         *Layout
	rowBits        int
	entries, spare []uint64
	counts         []uint32
}

func (s *sorter) rowMask() uint64 { return 1<<s.rowBits - 1 }

func (s *sorter) group(g vector.Span) []uint64 { return s.entries[g.Offset : g.Offset+g.Len] }

// sortGroups finishes stretches of entries that hold their keys' bits starting at from.
func (s *sorter) sortGroups(groups []vector.Span, from int) {
	mask, next := s.rowMask(), from+64-s.rowBits
	for _, g := range groups {
		if entries := s.group(g); !slices.IsSorted(entries) {
			radixSort(entries, s.spare[:len(entries)], s.counts, mask)
		}
	}
	if next >= s.layout.Bits && len(s.layout.rest) == 0 {
		return
	}
	// Ties go on a batch at a time, so that their rows stay in cache through all further rounds.
	defer s.arena.Rewind(s.arena.Mark())
	ties, tied := memory.Make[vector.Span](s.arena, min(vector.BatchRows, s.batch.Len)/2+1)[:0], 0
	for _, g := range groups {
		entries := s.group(g)
		for start := 0; start+1 < len(entries); start++ {
			if entries[start]^entries[start+1] > mask {
				continue
			}
			end := start + 2
			for end < len(entries) && entries[start]^entries[end] <= mask {
				end++
			}
			ties, tied = append(ties, vector.Span{Offset: g.Offset + uint32(start), Len: uint32(end - start)}), tied+end-start
			if start = end - 1; tied >= vector.BatchRows {
				s.breakTies(ties, tied, next)
				ties, tied = ties[:0], 0
			}
		}
	}
	if tied > 0 {
		s.breakTies(ties, tied, next)
	}
}

// breakTies sorts groups, of count rows in all, whose keys are equal before the bit from.
func (s *sorter) breakTies(groups []vector.Span, count, from int) {
	a, mask := s.arena, s.rowMask()
	if from >= s.layout.Bits {
		for _, g := range groups {
			slices.SortFunc(s.group(g), func(x, y uint64) int {
				return cmp.Or(s.layout.rest.Compare(s.batch, int(x&mask), s.batch, int(y&mask)), cmp.Compare(x, y))
			})
		}
		return
	}
	words, at := s.spare[:count], 0
	for _, g := range groups {
		at += copy(words[at:], s.group(g))
	}
	for part := range slices.Chunk(words, 2*vector.BatchRows) {
		mark := a.Mark()
		rows := memory.Make[uint32](a, len(part))
		for i, entry := range part {
			part[i], rows[i] = entry&mask, uint32(entry&mask)
		}
		s.layout.Encode(a, part, s.batch.Select(a, rows), from, 64-s.rowBits)
		a.Rewind(mark)
	}
	for _, g := range groups {
		words = words[copy(s.group(g), words):]
	}
	s.sortGroups(groups, from)
}
