package decimal

import (
	"errors"
	"strconv"
	"strings"
)

// Errors of Parse.
var (
	ErrSyntax = errors.New("decimal: not a number")
	// ErrRange is for a number that has over MaxDigits digits at the scale asked for.
	ErrRange = errors.New("decimal: too many digits")
	// ErrHuge is for a number that has over MaxDigits digits before its point.
	ErrHuge = errors.New("decimal: too large for any scale")
)

// AppendScientific is Append, but with an exponent for numbers below 1e-6, as BigDecimal.toString has.
func AppendScientific(dst []byte, x Int128, scale int) []byte {
	var buffer [MaxDigits + 1]byte
	fraction := len(appendDigits(buffer[:0], x, 1)) - 1
	if fraction-scale >= -6 {
		return Append(dst, x, scale)
	}
	return strconv.AppendInt(append(Append(dst, x, fraction), 'E'), int64(fraction-scale), 10)
}

// Format is Append as a string.
func Format(x Int128, scale int) string { return string(Append(nil, x, scale)) }

// Parse reads a number such as -1.5 or 2E3 at the given scale, rounding HalfUp.
func Parse(s string, scale int) (Int128, error) {
	negative := strings.HasPrefix(s, "-")
	if negative || strings.HasPrefix(s, "+") {
		s = s[1:]
	}
	// The number is m * 10^exponent. One digit past MaxDigits decides any rounding.
	var m uint256
	var exponent, kept, end int
	point, digits := false, false
	for ; end < len(s); end++ {
		digit := uint64(s[end] - '0')
		if s[end] == '.' && !point {
			point = true
			continue
		} else if digit > 9 {
			break
		}
		if digits = true; point {
			exponent--
		}
		switch {
		case kept > MaxDigits:
			exponent++
		case kept >= wordDigits:
			m, _ = m.mulWord(10)
			m = m.add(uint256{digit})
			kept++
		case kept > 0 || digit > 0:
			m[0] = m[0]*10 + digit
			kept++
		}
	}
	if end < len(s) {
		written, err := strconv.ParseInt(s[end+1:], 10, 32)
		digits = digits && s[end]|' ' == 'e' && err == nil
		exponent += int(written)
	}
	switch {
	case !digits:
		return Int128{}, ErrSyntax
	case max(kept, 1)+exponent > MaxDigits:
		return Int128{}, ErrHuge
	}
	m, _ = m.scaleUp(exponent + scale)
	x, ok := m.scaleDown(-exponent-scale, HalfUp, negative).signed(negative)
	if !ok {
		return Int128{}, ErrRange
	}
	return x, nil
}
