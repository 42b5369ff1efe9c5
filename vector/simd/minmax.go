package simd

// Integer is an integer physical type of at most 64 bits.
type Integer interface {
	int8 | int16 | int32 | int64
}

// MinMax returns the least and the greatest of values, which must not be empty.
func MinMax[T Integer](values []T) (lo, hi T) {
	lo, hi = values[0], values[0]
	var partials [block]T
	var count int
	if done := vectorRows(len(values)); done > 0 {
		if count = minMaxAVX2(&partials, values[:done]); count > 0 {
			values = values[done:]
		}
	}
	for _, part := range [][]T{partials[:count], values} {
		for _, v := range part {
			lo, hi = min(lo, v), max(hi, v)
		}
	}
	return lo, hi
}

// Magnitude returns a number that no value exceeds in magnitude, and that is
// at most twice the greatest, or 1. It is quicker than MinMax.
func Magnitude[T Integer](values []T) uint64 {
	var partials [8]T
	if done := vectorRows(len(values)); done > 0 && magnitudeAVX2(&partials, values[:done]) {
		values = values[done:]
	}
	var all int64
	for _, part := range [][]T{partials[:], values} {
		for _, v := range part {
			all |= int64(v) ^ int64(v)>>63
		}
	}
	return uint64(all) + 1
}
