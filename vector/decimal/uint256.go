package decimal

import "math/bits"

// uint256 is the magnitude of an intermediate result, lowest word first.
type uint256 [4]uint64

// wordDigits is the exponent of the greatest power of ten in Pow10.
const wordDigits = 18

func magnitude(x Int128) uint256 {
	x = x.Abs()
	return uint256{x.Lo, uint64(x.Hi)}
}

// signed returns m or -m, and whether it has at most MaxDigits digits.
func (m uint256) signed(negative bool) (Int128, bool) {
	x := Int128{m[0], int64(m[1])}
	ok := m[2]|m[3] == 0 && x.Hi >= 0 && x.Fits(MaxDigits)
	if negative {
		x = x.Neg()
	}
	return x, ok
}

func (m uint256) add(n uint256) (sum uint256) {
	var carry uint64
	for i := range m {
		sum[i], carry = bits.Add64(m[i], n[i], carry)
	}
	return sum
}

// sub returns m - n, and whether that wrapped below zero.
func (m uint256) sub(n uint256) (difference uint256, wrapped bool) {
	var borrow uint64
	for i := range m {
		difference[i], borrow = bits.Sub64(m[i], n[i], borrow)
	}
	return difference, borrow != 0
}

func (m uint256) less(n uint256) bool {
	_, wrapped := m.sub(n)
	return wrapped
}

// mulWord returns the low words of m * w, and the word above them.
func (m uint256) mulWord(w uint64) (product uint256, carry uint64) {
	for i := range m {
		hi, lo := bits.Mul64(m[i], w)
		product[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
	return product, carry
}

// mul returns m * n, for factors below 2^128.
func (m uint256) mul(n uint256) uint256 {
	low, _ := m.mulWord(n[0])
	high, _ := m.mulWord(n[1])
	return low.add(uint256{0, high[0], high[1], high[2]})
}

// scaleUp returns m * 10^digits, and whether that fits.
func (m uint256) scaleUp(digits int) (uint256, bool) {
	var carry uint64
	for ; digits > 0 && carry == 0; digits -= wordDigits {
		m, carry = m.mulWord(uint64(Pow10[min(digits, wordDigits)]))
	}
	return m, carry == 0
}

func (m uint256) divWord(w uint64) (quotient uint256, remainder uint64) {
	for i := len(m) - 1; i >= 0; i-- {
		if remainder == 0 && m[i] < w {
			remainder = m[i]
		} else {
			quotient[i], remainder = bits.Div64(remainder, m[i], w)
		}
	}
	return quotient, remainder
}

// divide returns m / n and m % n. n is not zero, and is below 2^128 or above m.
func (m uint256) divide(n uint256) (quotient, remainder uint256) {
	if m.less(n) {
		return quotient, m
	}
	if n[1] == 0 {
		quotient, remainder[0] = m.divWord(n[0])
		return quotient, remainder
	}
	// Long division by words. Each is guessed from the divisor's leading 64
	// bits, which gives at most two too many.
	shift := uint(bits.LeadingZeros64(n[1]))
	leading := n[1]<<shift | n[0]>>(64-shift)
	for i := len(m) - 1; i >= 0; i-- {
		remainder = uint256{m[i], remainder[0], remainder[1]}
		guess := ^uint64(0)
		if top := remainder[2]<<shift | remainder[1]>>(64-shift); top < leading {
			guess, _ = bits.Div64(top, remainder[1]<<shift|remainder[0]>>(64-shift), leading)
		}
		product, _ := n.mulWord(guess)
		for ; remainder.less(product); guess-- {
			product, _ = product.sub(n)
		}
		quotient[i] = guess
		remainder, _ = remainder.sub(product)
	}
	return quotient, remainder
}

// scaleDown returns m / 10^digits, rounded as for a number with the given sign.
func (m uint256) scaleDown(digits int, rounding Rounding, negative bool) uint256 {
	if digits <= 0 {
		return m
	}
	var rest, last uint64
	for digits = min(digits, 5*wordDigits); digits > wordDigits; digits -= wordDigits {
		m, last = m.divWord(uint64(Pow10[wordDigits]))
		rest |= last
	}
	m, last = m.divWord(uint64(Pow10[digits]))
	half, away := uint64(Pow10[digits]/2), false
	switch rounding {
	case HalfUp:
		away = last >= half
	case HalfEven:
		away = last > half || last == half && rest|m[0]&1 != 0
	case Floor, Ceiling:
		away = last|rest != 0 && negative == (rounding == Floor)
	}
	if away {
		return m.add(uint256{1})
	}
	return m
}
