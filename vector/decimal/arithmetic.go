package decimal

import "math/bits"

// Rounding says which way a dropped fraction goes.
type Rounding uint8

// The roundings, as java.math.RoundingMode names them.
const (
	HalfUp Rounding = iota
	HalfEven
	Down
	Floor
	Ceiling
)

// The functions here compute exactly, round once, and report whether the
// result has at most MaxDigits digits.

// Rescale converts x from one scale to another, rounding HalfUp.
func Rescale(x Int128, from, to int) (Int128, bool) { return Round(x, from, to, HalfUp) }

// Round is Rescale with a choice of rounding. Scales may be negative.
func Round(x Int128, from, to int, rounding Rounding) (Int128, bool) {
	if drop := from - to; rounding == HalfUp && drop > 0 && drop <= wordDigits {
		m := x.Abs()
		return roundedQuotient(uint64(m.Hi), m.Lo, uint64(Pow10[drop]), x.Hi>>63), true
	}
	m, fits := magnitude(x).scaleUp(to - from)
	result, ok := m.scaleDown(from-to, rounding, x.Hi < 0).signed(x.Hi < 0)
	return result, ok && fits
}

// DivideHalfUp returns x / divisor, rounded HalfUp. divisor is positive, and
// neither it nor x reaches 2^62 in magnitude.
func DivideHalfUp(x, divisor int64) int64 {
	sign := x >> 63
	return (x + (divisor/2 ^ sign - sign)) / divisor
}

// aligned returns the magnitudes of x and y at the greater of their scales.
func aligned(x Int128, xScale int, y Int128, yScale int) (m, n uint256) {
	m, _ = magnitude(x).scaleUp(yScale - xScale)
	n, _ = magnitude(y).scaleUp(xScale - yScale)
	return m, n
}

// Sum returns x + y at scale, which is at most the greater of theirs.
func Sum(x Int128, xScale int, y Int128, yScale, scale int) (Int128, bool) {
	if xScale == scale && yScale == scale {
		sum, ok := x.addChecked(y)
		return sum, ok && sum.Fits(MaxDigits)
	}
	m, n := aligned(x, xScale, y, yScale)
	negative := x.Hi < 0
	switch {
	case negative == (y.Hi < 0):
		m = m.add(n)
	case m.less(n):
		m, _ = n.sub(m)
		negative = !negative
	default:
		m, _ = m.sub(n)
	}
	return m.scaleDown(max(xScale, yScale)-scale, HalfUp, negative).signed(negative)
}

// Multiply returns x * y / 10^drop, rounded HalfUp.
func Multiply(x, y Int128, drop int) (Int128, bool) {
	if drop == 0 && x.FitsInt64() && y.FitsInt64() {
		return Mul64(int64(x.Lo), int64(y.Lo)), true
	}
	negative := x.Hi^y.Hi < 0
	return magnitude(x).mul(magnitude(y)).scaleDown(drop, HalfUp, negative).signed(negative)
}

// Divide returns x * 10^shift / y, rounded HalfUp. y is not zero and shift is not negative.
func Divide(x, y Int128, shift int) (Int128, bool) {
	if x.FitsInt64() && y.FitsInt64() && shift <= wordDigits {
		hi, lo := bits.Mul64(x.Abs().Lo, uint64(Pow10[shift]))
		return roundedQuotient(hi, lo, y.Abs().Lo, (x.Hi^y.Hi)>>63), true
	}
	// A dividend past 256 bits would leave a quotient past MaxDigits.
	m, fits := magnitude(x).scaleUp(shift)
	n := magnitude(y)
	quotient, remainder := m.divide(n)
	if !remainder.add(remainder).less(n) {
		quotient = quotient.add(uint256{1})
	}
	result, ok := quotient.signed(x.Hi^y.Hi < 0)
	return result, ok && fits
}

// DivideAll is Divide for many narrow decimals. A ratio is arbitrary if its divisor is zero, or its dividend times 10^shift has over MaxDigits digits.
func DivideAll(ratios []Int128, dividends, divisors []int64, shift int) {
	factor := Pow10Wide[shift]
	for i, y := range divisors {
		x := dividends[i]
		m := uint64(max(x, -x))
		hi, lo := bits.Mul64(m, factor.Lo)
		ratios[i] = roundedQuotient(hi+m*uint64(factor.Hi), lo, max(uint64(max(y, -y)), 1), (x^y)>>63)
	}
}

// roundedQuotient divides the magnitude hi, lo by a word, rounding HalfUp. The result is negative for a sign of -1, and not for 0.
func roundedQuotient(hi, lo, divisor uint64, sign int64) Int128 {
	var high uint64
	lo, carry := bits.Add64(lo, divisor/2, 0)
	if hi += carry; hi >= divisor {
		high, hi = hi/divisor, hi%divisor
	}
	low, _ := bits.Div64(hi, lo, divisor)
	return Int128{low ^ uint64(sign), int64(high) ^ sign}.Sub(FromInt64(sign))
}

// Quotient returns the whole part of x / y. y is not zero.
func Quotient(x Int128, xScale int, y Int128, yScale int) (Int128, bool) {
	m, n := aligned(x, xScale, y, yScale)
	quotient, _ := m.divide(n)
	return quotient.signed(x.Hi^y.Hi < 0)
}

// Remainder returns x % y, with the sign of x, at the greater of their scales. y is not zero.
func Remainder(x Int128, xScale int, y Int128, yScale int) Int128 {
	m, n := aligned(x, xScale, y, yScale)
	_, remainder := m.divide(n)
	result, _ := remainder.signed(x.Hi < 0)
	return result
}
