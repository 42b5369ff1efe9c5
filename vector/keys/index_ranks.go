package keys

import (
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

// The cells of a region of 1<<rankShift words stay in a core's own cache.
const rankShift = 19

// fillRanks marks the words that occur, numbers them, and chains the rows from heads at those numbers.
func (x *Index) fillRanks(budget *memory.Budget, spread Spread, build *vector.Batch) error {
	x.ranks = memory.Make[rankCell](budget, int((x.domain-1)/32+1))
	scratch := budget.Child("words", 0)
	defer scratch.Close()
	r, err := x.sortByRegion(scratch, spread, build, x.domain, rankShift)
	if err != nil {
		return err
	}
	cellsOf := func(region int) []rankCell {
		return x.ranks[region<<r.shift/32 : min((region+1)<<r.shift/32, len(x.ranks))]
	}
	// before counts the distinct words of the regions before each, and then of all.
	before := make([]uint32, r.count+1)
	err = spread(r.count, func(_ *vector.Arena, region int) {
		clear(cellsOf(region))
		for _, words := range r.stretches(region) {
			markWords(x.ranks, words)
		}
		if region == 0 {
			x.ranks[0].present &^= 1
		}
		before[region+1] = countOn(cellsOf(region), 0)
	})
	if err != nil {
		return err
	}
	for region := range r.count {
		before[region+1] += before[region]
	}
	x.heads = memory.Make[uint32](budget, int(before[r.count])+1)
	x.heads[0] = 0
	return spread(r.count, func(a *vector.Arena, region int) {
		defer a.Rewind(a.Mark())
		if before[region] > 0 {
			countOn(cellsOf(region), before[region])
		}
		clear(x.heads[before[region]+1 : before[region+1]+1])
		ranks, links := memory.Make[uint32](a, min(shareRows, build.Len)), x.newLinker(budget, build.Len)
		for from, words := range r.stretches(region) {
			places(ranks, words, x.ranks)
			chain(x.heads, ranks[:len(words)], r, from, links)
		}
	})
}

func markWords(cells []rankCell, words []uint64) {
	for _, word := range words {
		simd.At(cells, uint32(word/32)).present |= 1 << (word % 32)
	}
}

// countOn counts the words of cells on from total.
func countOn(cells []rankCell, total uint32) uint32 {
	for i := range cells {
		cells[i].before = total
		total += uint32(bits.OnesCount32(cells[i].present))
	}
	return total
}

// chain makes the rows of r from a position on the heads at their places, but for place 0.
func chain(heads, places []uint32, r *regions, from int, links *linker) {
	for i, place := range places {
		if head, entry := simd.At(heads, place), r.entry(from+i); place != 0 {
			links.link(entry, *head)
			*head = entry
		}
	}
}
