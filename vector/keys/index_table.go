package keys

import (
	"math"
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// shareRows is how many rows a thread sorts by region at a time.
	shareRows = 1 << 15
	// A region has at least so many buckets, which stay in a core's own cache.
	regionBuckets, maxRegions = 1 << 12, 256
)

// tableFiller fills an index's hash table a region of buckets at a time. A
// region is one thread's, so filling it takes no lock and seldom misses the cache.
type tableFiller struct {
	*Index
	budget *memory.Budget
	// A word's region is its home bucket shifted right.
	regions, shift int

	// Each share's words, and their rows within it, are sorted by region. ends has where each region's stop.
	sorted []uint64
	rows   []uint16
	ends   []uint16
	// links is the index's chains, once this copy of the filler has needed them.
	links []uint32
}

func (x *Index) fillTable(budget *memory.Budget, spread Spread, build *vector.Batch) error {
	x.table = memory.Make[simd.Bucket](budget, bucketsFor(build.Len))
	scratch := budget.Child("words", 0)
	defer scratch.Close()
	shares, regions := (build.Len+shareRows-1)/shareRows, min(max(len(x.table)/regionBuckets, 1), maxRegions)
	f := &tableFiller{
		Index: x, budget: budget, regions: regions, shift: bits.TrailingZeros(uint(len(x.table) / regions)),
		sorted: memory.Make[uint64](scratch, build.Len), rows: memory.Make[uint16](scratch, build.Len),
		ends: memory.Zeroed[uint16](scratch, shares*regions),
	}
	if err := spread(shares, func(a *vector.Arena, share int) { f.sortShare(a, build, share) }); err != nil {
		return err
	}
	strays := make([][]int, regions)
	if err := spread(regions, func(_ *vector.Arena, region int) { strays[region] = f.fillRegion(region) }); err != nil {
		return err
	}
	for _, positions := range strays {
		for _, at := range positions {
			f.insert(at, math.MaxUint32)
		}
	}
	return nil
}

func (f *tableFiller) sortShare(a *vector.Arena, build *vector.Batch, share int) {
	defer a.Rewind(a.Mark())
	first := share * shareRows
	end := min(first+shareRows, build.Len)
	words, regions := memory.Make[uint64](a, end-first), memory.Make[uint8](a, end-first)
	eachPart(a, build, first, end, func(from int, part *vector.Batch) { copy(words[from-first:], f.words(a, part)) })
	var next [maxRegions]uint16
	table, shift := f.table, f.shift&31
	for i, word := range words {
		region := uint8(simd.Home(table, word) >> shift)
		regions[i] = region
		next[region]++
	}
	start := uint16(0)
	for region, count := range next[:f.regions] {
		next[region], start = start, start+count
	}
	sorted, rows := f.sorted[first:end], f.rows[first:end]
	for row, region := range regions {
		at := uint32(next[region])
		*simd.At(sorted, at), *simd.At(rows, at) = *simd.At(words, uint32(row)), uint16(row)
		next[region] = uint16(at + 1)
	}
	copy(f.ends[share*f.regions:], next[:f.regions])
}

// fillRegion returns the positions of the words that found no room before the region's end.
func (f tableFiller) fillRegion(region int) (strays []int) {
	table, end := f.table, uint32((region+1)<<f.shift)
	clear(table[region<<f.shift : end])
	for first, ends := 0, f.ends; len(ends) > 0; first, ends = first+shareRows, ends[f.regions:] {
		from := first
		if region > 0 {
			from += int(ends[region-1])
		}
		rows := f.rows[from:]
		for i, word := range f.sorted[from : first+int(ends[region])] {
			// Empty slots are zero, so the word that matches nothing leaves this path too.
			if b := simd.At(table, simd.Home(table, word)); b.SurelyLacks(word) && b.Count < simd.BucketSlots {
				b.Set(b.Count, word, uint32(first+1)+uint32(*simd.At(rows, uint32(i))))
				b.Count++
			} else if !f.insert(from+i, end) {
				strays = append(strays, from+i)
			}
		}
	}
	return strays
}

// insert makes the row at a position the head of its word's chain. It reports false if that needs the bucket end.
func (f *tableFiller) insert(position int, end uint32) bool {
	word, row := f.sorted[position], position&^(shareRows-1)+int(f.rows[position])
	if word == 0 {
		return true
	}
	for at := simd.Home(f.table, word); at != end; at++ {
		b := f.table.bucket(at)
		if slot := b.SlotOf(word, b.Count); slot < simd.BucketSlots {
			if slot < b.Count {
				f.link(row, b.Entries[slot])
			}
			b.Set(slot, word, uint32(row+1))
			b.Count = max(b.Count, slot+1)
			return true
		}
	}
	return false
}

func (f *tableFiller) link(row int, displaced uint32) {
	if f.links == nil {
		f.links = f.chains(f.budget, len(f.sorted))
	}
	f.links[row] = displaced
}
