package decimal

import (
	"math"
	"math/bits"
	"strconv"
)

// fives holds the powers of five that fit in 63 bits.
var fives = func() (powers [28]uint64) {
	for i, power := 0, uint64(1); i < len(powers); i, power = i+1, 5*power {
		powers[i] = power
	}
	return powers
}()

// ToFloat64 returns the double nearest to x, which has the given scale.
func ToFloat64(x Int128, scale int) float64 {
	m := x.Abs()
	hi, lo := uint64(m.Hi), m.Lo
	switch {
	case hi|lo>>53 == 0 && scale <= 22:
		// One division of exact operands rounds once.
		return float64(int64(x.Lo)) / math.Pow10(scale)
	case scale >= len(fives) || hi >= 1<<62:
		return toFloat(x, scale, 64)
	}
	// 10^scale is 5^scale * 2^scale. Dividing 126 bits by 64 gives more than a double holds, and the last says whether any were left.
	zeros := bits.LeadingZeros64(hi)
	up, divisorUp := uint(zeros+zeros>>6*bits.LeadingZeros64(lo)-2), uint(bits.LeadingZeros64(fives[scale]))
	quotient, rest := bits.Div64(hi<<up|lo>>(64-up)|lo<<(up-64), lo<<up, fives[scale]<<divisorUp)
	unit := math.Float64frombits(uint64(x.Hi)&(1<<63) | uint64(1023+divisorUp-up-uint(scale))<<52)
	return float64(int64(quotient|min(rest, 1))) * unit
}

// ToFloat32 returns the float nearest to x, which has the given scale.
func ToFloat32(x Int128, scale int) float32 { return float32(toFloat(x, scale, 32)) }

func toFloat(x Int128, scale, bitSize int) float64 {
	var buffer [MaxDigits + 4]byte
	f, _ := strconv.ParseFloat(string(Append(buffer[:0], x, scale)), bitSize)
	return f
}

// FromFloat64 returns the shortest digits that identify f at the given scale,
// rounded HalfUp, and whether f is finite and fits.
func FromFloat64(f float64, scale int) (Int128, bool) {
	if uint(scale) < uint(len(Pow10)) {
		if n, ok := Nearest(f * float64(Pow10[scale])); ok {
			return FromInt64(int64(n)), true
		}
	}
	var buffer [32]byte
	x, err := Parse(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)), scale)
	return x, err == nil
}

// Nearest rounds a double times a power of ten to a whole number. It reports whether the product is so
// small, and so far from a tie, that the double's printed digits would give the same.
func Nearest(product float64) (float64, bool) {
	n := math.RoundToEven(product)
	return n, math.Abs(n) < 1e11 && math.Abs(product-n) < 0.499
}
