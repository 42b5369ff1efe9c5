package simd

// Integer is an integer physical type of at most 64 bits.
type Integer interface {
	int8 | int16 | int32 | int64
}

// MinMax returns the least and the greatest of values, which must not be empty.
func MinMax[T Integer](values []T) (lo, hi T) {
	lo, hi = values[0], values[0]
	for _, v := range values {
		lo, hi = min(lo, v), max(hi, v)
	}
	return lo, hi
}
