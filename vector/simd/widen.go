package simd

// Widen sets dst[i] to src[i].
func Widen(dst []int64, src []int32) {
	done := vectorRows(len(src))
	if dst = dst[:len(src)]; done > 0 {
		widenAVX2(&dst[0], &src[0], done)
	}
	for i := done; i < len(src); i++ {
		dst[i] = int64(src[i])
	}
}
