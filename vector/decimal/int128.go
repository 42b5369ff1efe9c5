// Package decimal is arithmetic on the unscaled values of decimals.
package decimal

import (
	"cmp"
	"math/bits"
)

// Int128 is a signed 128-bit integer, laid out as Arrow's decimal128.
type Int128 struct {
	Lo uint64
	Hi int64
}

// FromInt64 widens v.
func FromInt64(v int64) Int128 { return Int128{uint64(v), v >> 63} }

// FitsInt64 reports whether int64(x.Lo) is x.
func (x Int128) FitsInt64() bool { return x.Hi == int64(x.Lo)>>63 }

// Add returns x + y, wrapping on overflow.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi, _ := bits.Add64(uint64(x.Hi), uint64(y.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Cmp returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Cmp(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Sub returns x - y, wrapping on overflow.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	hi, _ := bits.Sub64(uint64(x.Hi), uint64(y.Hi), borrow)
	return Int128{lo, int64(hi)}
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Abs returns x without its sign.
func (x Int128) Abs() Int128 {
	if x.Hi < 0 {
		return x.Neg()
	}
	return x
}

// IsZero reports whether x is 0.
func (x Int128) IsZero() bool { return x == Int128{} }

// addChecked returns x + y, and whether that fits in 128 bits.
func (x Int128) addChecked(y Int128) (Int128, bool) {
	sum := x.Add(y)
	return sum, (x.Hi^sum.Hi)&(y.Hi^sum.Hi) >= 0
}

// Mul64 returns x * y, which always fits.
func Mul64(x, y int64) Int128 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return Int128{lo, int64(hi) - x>>63&y - y>>63&x}
}

// Fits reports whether x has at most precision digits.
func (x Int128) Fits(precision int) bool {
	m, limit := x.Abs(), Pow10Wide[precision]
	return uint64(m.Hi) < uint64(limit.Hi) || m.Hi == limit.Hi && m.Lo < limit.Lo
}

// MaxDigits is the most digits that a decimal has.
const MaxDigits = 38

// Pow10 holds the powers of ten that fit in 64 bits, and Pow10Wide those that fit in 128.
var Pow10, Pow10Wide = func() (narrow [19]int64, wide [MaxDigits + 1]Int128) {
	power := uint256{1}
	for i := range wide {
		wide[i] = Int128{power[0], int64(power[1])}
		if i < len(narrow) {
			narrow[i] = int64(power[0])
		}
		power, _ = power.mulWord(10)
	}
	return narrow, wide
}()
