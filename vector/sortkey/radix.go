package sortkey

import (
	"math/bits"

	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// insertionMax is the largest bucket that is finished by insertion.
	insertionMax = 20
	// maxDigit bounds a pass's buckets, so that their ends all stay in cache.
	maxDigit = 11
)

// digitBits returns the width of the next digit for n entries: enough for buckets
// of one or two if a pass can give that, and else enough for the next pass to.
func digitBits(n int) int {
	width := bits.Len(uint(n))
	if width <= maxDigit+1 {
		return min(width, maxDigit)
	}
	return min((width+1)/2, maxDigit)
}

// radixCounts returns how many counters radixSort needs for n entries: a set for each nested pass.
func radixCounts(n int) int { return (64/maxDigit + 2) << min(bits.Len(uint(n)), maxDigit) }

// radixSort sorts entries, most significant digit first. Those that differ only
// in the bits of ordered must be in order already. spare has the same length.
func radixSort(entries, spare []uint64, counts []uint32, ordered uint64) {
	if len(entries) <= insertionMax {
		insert(entries, entries)
		return
	}
	lo, hi := entries[0], entries[0]
	for _, entry := range entries {
		lo, hi = min(lo, entry), max(hi, entry)
	}
	if lo^hi <= ordered {
		return
	}
	lo &^= ordered
	shift := uint(max(bits.Len64(hi-lo)-digitBits(len(entries)), bits.Len64(ordered))) & 63
	buckets := (hi-lo)>>shift + 1
	next, counts := counts[:buckets], counts[buckets:]
	clear(next)
	for _, entry := range entries {
		*simd.At(next, uint32((entry-lo)>>shift))++
	}
	start, largest := uint32(0), uint32(0)
	for i, count := range next {
		next[i], start, largest = start, start+count, max(largest, count)
	}
	scatter(spare, entries, next, lo, shift)
	if 1<<shift-1 == ordered {
		copy(entries, spare)
		return
	}
	// One insertion pass takes each stretch of small buckets, where no entry moves far.
	done := uint32(0)
	if start = 0; largest > insertionMax {
		for _, end := range next {
			if end-start > insertionMax {
				insert(entries[done:start], spare[done:start])
				copy(entries[start:end], spare[start:end])
				radixSort(entries[start:end], spare[start:end], counts, ordered)
				done = end
			}
			start = end
		}
	}
	insert(entries[done:], spare[done:])
}

// scatter has a function of its own so that its loop keeps all it needs in registers.
//
//go:noinline
func scatter(dst, src []uint64, next []uint32, lo uint64, shift uint) {
	for _, entry := range src {
		at := simd.At(next, uint32((entry-lo)>>(shift&63)))
		*simd.At(dst, *at) = entry
		*at++
	}
}

// insert copies src to dst, which may be src, in order.
func insert(dst, src []uint64) {
	if len(src) == 0 {
		return
	}
	// Most entries pass at most one other, which needs no branch.
	last := src[0]
	for i := uint32(1); i < uint32(len(src)); i++ {
		entry := *simd.At(src, i)
		entry, last = min(entry, last), max(entry, last)
		at := i - 1
		for ; at > 0 && *simd.At(dst, at-1) > entry; at-- {
			*simd.At(dst, at) = *simd.At(dst, at-1)
		}
		*simd.At(dst, at) = entry
	}
	dst[len(src)-1] = last
}
