package keys

import (
	"math"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

// A region of 1<<bucketShift buckets stays in a core's own cache.
const bucketShift = 12

func (x *Index) fillTable(budget *memory.Budget, spread Spread, build *vector.Batch) error {
	x.table = memory.Make[simd.Bucket](budget, bucketsFor(build.Len))
	scratch := budget.Child("words", 0)
	defer scratch.Close()
	r, err := x.sortByRegion(scratch, spread, build, uint64(len(x.table)), bucketShift)
	if err != nil {
		return err
	}
	// Strays are the positions of the words that found no room before their region's end.
	strays := make([][]int, r.count)
	err = spread(r.count, func(_ *vector.Arena, region int) {
		first, end, links := region<<r.shift, min((region+1)<<r.shift, len(x.table)), x.newLinker(budget, build.Len)
		clear(x.table[first:end])
		for from, words := range r.stretches(region) {
			strays[region] = x.table.insertAll(r, from, words, uint32(end), links, strays[region])
		}
	})
	if err != nil {
		return err
	}
	links := x.newLinker(budget, build.Len)
	for _, positions := range strays {
		for _, at := range positions {
			x.table.insert(r.words[at], r.entry(at), math.MaxUint32, links)
		}
	}
	return nil
}

// insertAll inserts the words of r from a position on, and adds to strays those that it cannot.
func (m wordMap) insertAll(r *regions, from int, words []uint64, end uint32, links *linker, strays []int) []int {
	for i, word := range words {
		// Empty slots are zero, so the word that matches nothing leaves the quick path too.
		if b := simd.At(m, simd.Home(m, word)); b.SurelyLacks(word) && b.Count < simd.BucketSlots {
			b.Set(b.Count, word, r.entry(from+i))
			b.Count++
		} else if word != 0 && !m.insert(word, r.entry(from+i), end, links) {
			strays = append(strays, from+i)
		}
	}
	return strays
}

// insert makes entry the head of its word's chain. It reports false if that needs the bucket end.
func (m wordMap) insert(word uint64, entry, end uint32, links *linker) bool {
	for at := simd.Home(m, word); at != end; at++ {
		b := m.bucket(at)
		if slot := b.SlotOf(word, b.Count); slot < simd.BucketSlots {
			links.link(entry, b.Entries[slot])
			b.Set(slot, word, entry)
			b.Count = max(b.Count, slot+1)
			return true
		}
	}
	return false
}
