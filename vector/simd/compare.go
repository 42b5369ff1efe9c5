package simd

//go:generate go run ./gen/columns -out columns_amd64.s -stubs columns_amd64.go -pkg simd

// Number is a physical type that Go computes with directly.
type Number interface {
	Integer | float32 | float64
}

// block is the number of rows of which the assembly kernels take multiples.
const block = 32

// vectorRows returns how many of n rows go to an assembly kernel.
func vectorRows(n int) int {
	if !useAVX2 {
		return 0
	}
	return n &^ (block - 1)
}

// The comparisons write a flag for each row: 1 if the test holds and 0 if not,
// or the reverse if negate is set. NaN equals itself and exceeds all else.

// Between tests lo <= x[i] <= hi. Neither bound is NaN.
func Between[T Number](flags []int8, x []T, lo, hi T, negate bool) {
	flip, done := Flag(negate), vectorRows(len(flags))
	if done > 0 && !outsideAVX2(flags[:done], x, lo, hi, int32(flip)-1) {
		done = 0
	}
	for i := done; i < len(flags); i++ {
		flags[i] = Flag(x[i] >= lo)&Flag(x[i] <= hi) ^ flip
	}
}

// Less tests x[i] < y[i].
func Less[T Number](flags []int8, x, y []T, negate bool) {
	flip, done := Flag(negate), vectorRows(len(flags))
	if done > 0 && !lessAVX2(flags[:done], x, y, -int32(flip)) {
		done = 0
	}
	for i := done; i < len(flags); i++ {
		flags[i] = (Flag(x[i] >= y[i]) | isNaN(x[i])) ^ 1 ^ flip
	}
}

// Equal tests x[i] = y[i].
func Equal[T Number](flags []int8, x, y []T, negate bool) {
	flip, done := Flag(negate), vectorRows(len(flags))
	if done > 0 && !equalAVX2(flags[:done], x, y, -int32(flip)) {
		done = 0
	}
	for i := done; i < len(flags); i++ {
		flags[i] = (Flag(x[i] == y[i]) | isNaN(x[i])&isNaN(y[i])) ^ flip
	}
}

func isNaN[T Number](x T) int8 {
	same := x
	return Flag(x != same)
}
