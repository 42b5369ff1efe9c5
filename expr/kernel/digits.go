package kernel

import (
	"math"
	"strconv"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
)

// The functions here read and write short numbers several times faster than strconv.

// Int returns a view of n in base 10.
func (r *Row) Int(n int64) vector.View {
	if uint64(n) >= 1e8 {
		return r.Bytes(decimal.AppendInt(r.Buffer, n))
	}
	text, size := decimal.ShortText(uint64(n), 1)
	return vector.View{Head: uint64(size) | text<<32, Tail: text >> 32}
}

// appendFraction appends a number from 1e-3 to 1e7 that is not whole, in the fewest digits.
func appendFraction(dst []byte, x float64, size int) []byte {
	// No two numbers of 15 digits are the same double, so if these give x back, they are its shortest.
	scaled := math.RoundToEven(x * 1e8)
	if size != 64 || scaled/1e8 != x {
		return strconv.AppendFloat(dst, x, 'f', -1, size)
	}
	n := uint64(int64(scaled))
	return decimal.AppendFraction(decimal.AppendUint(dst, n/1e8, 1), n%1e8)
}

// readDigits reads the digits at the start of s as more digits of n, and returns what follows them.
func readDigits(n int64, s string) (int64, string) {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return n, s[i:]
		}
		n = 10*n + int64(s[i]-'0')
	}
	return n, ""
}

// ShortInt reads s if it is just digits, few enough to fit for sure.
func ShortInt(s string) (n int64, ok bool) {
	n, rest := readDigits(0, s)
	return n, rest == "" && uint(len(s)-1) < 18
}

// ShortDouble reads s if it has the form [-]digits[.digits], in at most 15 characters after the sign.
func ShortDouble(s string) (x float64, ok bool) {
	sign := 1.0
	if s != "" && s[0] == '-' {
		sign, s = -1, s[1:]
	}
	if s == "" || len(s) > 15 || s[0] == '.' {
		return 0, false
	}
	n, rest := readDigits(0, s)
	places := 0
	if len(rest) > 1 && rest[0] == '.' {
		places = len(rest) - 1
		n, rest = readDigits(n, rest[1:])
	}
	// Both numbers are exact as doubles, so their quotient is rightly rounded.
	return sign * float64(n) / float64(decimal.Pow10[places]), rest == ""
}
