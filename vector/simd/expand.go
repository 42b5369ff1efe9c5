package simd

import "math/bits"

// Expand spreads src over the elements of dst whose bits in valid are set, and
// sets the others to fill. It may write 8 elements past dst and read 32 bytes past src.
func Expand[T any](dst, src []T, valid []uint64, fill T) {
	next := uint32(0)
	for i := range dst {
		if dst[i] = fill; valid[i/64]>>(i%64)&1 != 0 {
			dst[i] = *At(src, next)
			next++
		}
	}
}

// Rank sets bit i of picked to bit rows[i] of valid. For each that is set it
// appends to ranks the number of set bits before that one, and it returns how
// many it appended. before[w] is the number of set bits in valid[:w].
func Rank(ranks []uint32, picked, valid []uint64, before, rows []uint32) int {
	n := uint32(0)
	for w := 0; len(rows) > 0; w++ {
		count := min(len(rows), 64)
		var out uint64
		for i, row := range rows[:count] {
			upTo := *At(valid, row/64) << (63 - row%64)
			*At(ranks, n) = *At(before, row/64) + uint32(bits.OnesCount64(upTo)) - 1
			n += uint32(upTo >> 63)
			out |= upTo >> 63 << (i & 63)
		}
		picked[w], rows = out, rows[count:]
	}
	return int(n)
}

// SelectCodes writes to rows the positions of the codes whose bits in passing
// are set, and returns how many. It may write 8 elements past len(codes).
func SelectCodes(rows, codes []uint32, passing []uint64) int {
	n := uint32(0)
	for i, code := range codes {
		*At(rows, n) = uint32(i)
		n += uint32(*At(passing, code/64) >> (code % 64) & 1)
	}
	return int(n)
}
