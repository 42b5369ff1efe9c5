package keys

import (
	"iter"
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// shareRows is how many rows a thread sorts by region at a time.
	shareRows  = 1 << 15
	maxRegions = 256
)

// regions is the words of a build side, sorted by the region of the index in which they belong.
// A region is filled by one thread, which so takes no lock and seldom misses the cache.
type regions struct {
	// A region has 1<<shift of the index's places.
	count, shift int
	// Each share of the rows has its words, and their rows within it, in order of region. ends has where each region's stop.
	words []uint64
	rows  []uint16
	ends  []uint16
}

// sortByRegion cuts an index of so many places into regions of at least 1<<leastShift.
func (x *Index) sortByRegion(budget *memory.Budget, spread Spread, build *vector.Batch, places uint64, leastShift int) (*regions, error) {
	shares, shift := (build.Len+shareRows-1)/shareRows, max(bits.Len64((places-1)/maxRegions), leastShift)
	r := &regions{count: int((places-1)>>shift + 1), shift: shift}
	r.words, r.rows, r.ends = memory.Make[uint64](budget, build.Len), memory.Make[uint16](budget, build.Len), memory.Make[uint16](budget, shares*r.count)
	return r, spread(shares, func(a *vector.Arena, share int) {
		defer a.Rewind(a.Mark())
		first := share * shareRows
		words := memory.Make[uint64](a, min(shareRows, build.Len-first))
		eachPart(a, build, first, first+len(words), func(from int, part *vector.Batch) { copy(words[from-first:], x.words(a, part)) })
		r.sortShare(share, words, x.regionsOf(a, words, shift))
	})
}

// regionsOf returns each word's region. Its place is its home in the hash table, if there is one, and else itself.
func (x *Index) regionsOf(a *vector.Arena, words []uint64, shift int) []uint8 {
	regions, table := memory.Make[uint8](a, len(words)), x.table
	for i, place := range words {
		if table != nil {
			place = uint64(simd.Home(table, place))
		}
		regions[i] = uint8(place >> (shift & 63))
	}
	return regions
}

func (r *regions) sortShare(share int, words []uint64, regions []uint8) {
	var next [maxRegions]uint16
	for _, region := range regions {
		next[region]++
	}
	start := uint16(0)
	for region, count := range next[:r.count] {
		next[region], start = start, start+count
	}
	sorted, rows := r.words[share*shareRows:], r.rows[share*shareRows:]
	for row, region := range regions {
		at := uint32(next[region])
		*simd.At(sorted, at), *simd.At(rows, at) = *simd.At(words, uint32(row)), uint16(row)
		next[region] = uint16(at + 1)
	}
	copy(r.ends[share*r.count:], next[:r.count])
}

// stretches gives each share's words of a region, and the position of the first.
func (r *regions) stretches(region int) iter.Seq2[int, []uint64] {
	return func(yield func(int, []uint64) bool) {
		for first, ends := 0, r.ends; len(ends) > 0; first, ends = first+shareRows, ends[r.count:] {
			from := first
			if region > 0 {
				from += int(ends[region-1])
			}
			if !yield(from, r.words[from:first+int(ends[region])]) {
				return
			}
		}
	}
}

// entry returns the entry of the row whose word is at a position.
func (r *regions) entry(position int) uint32 {
	return uint32(position&^(shareRows-1)) + uint32(*simd.At(r.rows, uint32(position))) + 1
}
