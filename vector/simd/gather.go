package simd

import "unsafe"

// At returns &s[i] without a bounds check.
func At[T any](s []T, i uint32) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(s[0])))
}

// Gather sets dst[i] to src[rows[i]].
func Gather[T any](dst, src []T, rows []uint32) {
	dst = dst[:len(rows)]
	i := 0
	for ; i+4 <= len(rows); i += 4 {
		d, r := (*[4]T)(dst[i:i+4]), (*[4]uint32)(rows[i:i+4])
		d[0], d[1], d[2], d[3] = *At(src, r[0]), *At(src, r[1]), *At(src, r[2]), *At(src, r[3])
	}
	for ; i < len(rows); i++ {
		dst[i] = *At(src, rows[i])
	}
}

// GatherBits sets bit i of dst to bit rows[i] of src.
func GatherBits(dst, src []uint64, rows []uint32) {
	for w := 0; len(rows) > 0; w++ {
		n := min(len(rows), 64)
		var word uint64
		for i, row := range rows[:n] {
			word |= (*At(src, row/64) >> (row % 64) & 1) << (i & 63)
		}
		dst[w], rows = word, rows[n:]
	}
}
