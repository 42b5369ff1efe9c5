package simd

// Widen sets dst[i] to src[i].
func Widen(dst []int64, src []int32) {
	for i, value := range src {
		dst[i] = int64(value)
	}
}
