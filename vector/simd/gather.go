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
	if done := len(rows) &^ 63; useAVX2 && done > 0 {
		if few, ok := fewBits(src); ok {
			gatherBitsFewAVX2(&dst[0], &few[0], &rows[0], done)
		} else {
			gatherBitsManyAVX2(&dst[0], &src[0], &rows[0], done)
		}
		dst, rows = dst[done/64:], rows[done:]
	}
	for w := 0; len(rows) > 0; w++ {
		n := min(len(rows), 64)
		var word uint64
		for i, row := range rows[:n] {
			word |= (*At(src, row/64) >> (row % 64) & 1) << (i & 63)
		}
		dst[w], rows = word, rows[n:]
	}
}

// fewBits returns a copy of a bitmap that fits in one register.
func fewBits(bitmap []uint64) (few [4]uint64, ok bool) {
	ok = copy(few[:], bitmap) == len(bitmap)
	return few, ok
}

// SelectCodes writes to rows the positions of the codes whose bits in passing
// are set, and returns how many. rows is as long as codes.
func SelectCodes(rows, codes []uint32, passing []uint64) int {
	n, done := 0, 0
	if useAVX2 && len(codes) >= 8 {
		done = len(codes) &^ 7
		if few, ok := fewBits(passing); ok {
			n = selectCodesFewAVX2(&rows[0], &few[0], &codes[0], done, &positions)
		} else {
			n = selectCodesManyAVX2(&rows[0], &passing[0], &codes[0], done, &positions)
		}
	}
	for i := done; i < len(codes); i++ {
		*At(rows, uint32(n)) = uint32(i)
		n += int(*At(passing, codes[i]/64) >> (codes[i] % 64) & 1)
	}
	return n
}

// Offsets sets dst[i] to values[i] - lo, or to outside if that is negative or greater.
func Offsets(dst []uint32, values []int64, lo int64, outside uint32) {
	done := vectorRows(len(values))
	if dst = dst[:len(values)]; done > 0 {
		offsetsAVX2(&dst[0], &values[0], done, lo, uint64(outside))
	}
	for i := done; i < len(values); i++ {
		dst[i] = uint32(min(uint64(values[i]-lo), uint64(outside)))
	}
}
