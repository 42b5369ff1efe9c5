package simd

import (
	"math/bits"
	"unsafe"
)

// For each pattern of valid rows, these give the source of each 32 bits of a
// vector of 32-bit or of 64-bit values, or a negative number.
var sources32, sources64 = func() (narrow [256][8]int8, wide [16][8]int8) {
	for valid := range uint(256) {
		for lane := range 8 {
			narrow[valid][lane] = int8(bits.OnesCount8(uint8(valid)<<(7-lane))-1) | int8(valid>>lane&1-1)
		}
	}
	for valid := range wide {
		for lane := range 8 {
			wide[valid][lane] = 2*narrow[valid][lane/2] + int8(lane%2)
		}
	}
	return narrow, wide
}()

// Expand spreads src over the elements of dst whose bits in valid are set, and
// sets the others to fill. It may write 8 elements past dst and read 32 bytes past src.
func Expand[T any](dst, src []T, valid []uint64, fill T) {
	if size := unsafe.Sizeof(fill); useAVX2 && len(src) > 0 && (size == 4 || size == 8) {
		to, from := (*byte)(unsafe.Pointer(&dst[0])), (*byte)(unsafe.Pointer(&src[0]))
		octets, twice := (len(dst)+7)/8, [2]T{fill, fill}
		if word := *(*uint64)(unsafe.Pointer(&twice)); size == 4 {
			expand32AVX2(to, from, &valid[0], octets, word, &sources32[0])
		} else {
			expand64AVX2(to, from, &valid[0], octets, word, &sources64[0])
		}
		return
	}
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
		if useAVX2 {
			added, out := rankAVX2(&ranks[n], &valid[0], &before[0], &rows[0], count)
			n, picked[w], rows = n+uint32(added), out, rows[count:]
			continue
		}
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
