package math

import (
	"math"
)

// wide is the unevaluated sum of two doubles, which has about 32 digits.
// math.Pow, math.Exp and math.Log10 fall short of Java's accuracy without it.
type wide struct{ hi, lo float64 }

var (
	ln2      = wide{math.Ln2, 2.3190468138462996e-17}
	log10E   = wide{math.Log10E, 1.098319650216765e-17}
	oneThird = wide{1.0 / 3, 1.850371707708594e-17}
	oneFifth = wide{1.0 / 5, -1.1102230246251566e-17}
)

func exactSum(x, y float64) wide {
	sum := x + y
	part := sum - x
	return wide{sum, (x - (sum - part)) + (y - part)}
}

func (x wide) add(y wide) wide {
	sum := exactSum(x.hi, y.hi)
	return exactSum(sum.hi, sum.lo+x.lo+y.lo)
}

func (x wide) mul(y wide) wide {
	// The conversion keeps the compiler from fusing the product into later sums.
	product := float64(x.hi * y.hi)
	return exactSum(product, math.FMA(x.hi, y.hi, -product)+x.hi*y.lo+x.lo*y.hi)
}

// ln returns the logarithm of a positive, finite x.
func ln(x float64) wide {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	// ln m = 2(s + s³/3 + s⁵/5 + …), where s = (m-1)/(m+1) is below 0.172.
	divisor := exactSum(m, 1)
	quotient := (m - 1) / divisor.hi
	s := wide{quotient, (math.FMA(-quotient, divisor.hi, m-1) - quotient*divisor.lo) / divisor.hi}
	square, tail := s.mul(s), 0.0
	for k := len(oddReciprocals) - 1; k >= 0; k-- {
		tail = (tail + oddReciprocals[k]) * square.hi
	}
	series := oneFifth.add(wide{hi: tail}).mul(square).add(oneThird).mul(square).mul(s).add(s)
	return ln2.mul(wide{hi: float64(exponent)}).add(wide{2 * series.hi, 2 * series.lo})
}

var (
	oddReciprocals       = [...]float64{1. / 7, 1. / 9, 1. / 11, 1. / 13, 1. / 15, 1. / 17, 1. / 19, 1. / 21, 1. / 23, 1. / 25, 1. / 27}
	factorialReciprocals = [...]float64{
		1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800,
		1. / 39916800, 1. / 479001600, 1. / 6227020800, 1. / 87178291200, 1. / 1307674368000,
	}
)

// pastRange is an exponent at which e's powers have left the doubles.
const pastRange = 750

func exp(x wide) float64 {
	if math.IsNaN(x.hi) || math.Abs(x.hi) > pastRange {
		return math.Exp(x.hi)
	}
	twos := math.Round(x.hi / math.Ln2)
	r, tail := x.add(ln2.mul(wide{hi: -twos})), 0.0
	for k := len(factorialReciprocals) - 1; k >= 0; k-- {
		tail = (tail + factorialReciprocals[k]) * r.hi
	}
	return math.Ldexp(exactSum(0.5, tail).mul(r).mul(r).add(r).add(wide{hi: 1}).hi, int(twos))
}

func log10(x float64) float64 {
	if x <= 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return math.Log10(x)
	}
	return ln(x).mul(log10E).hi
}

func power(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case math.Abs(x) == 1 && math.IsNaN(y*0):
		return math.NaN()
	case x == 0, y == 0, math.IsNaN(x * 0), math.IsNaN(y * 0):
		return math.Pow(x, y)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	}
	logarithm := ln(math.Abs(x))
	exponent := wide{hi: logarithm.hi * y}
	if math.Abs(exponent.hi) <= pastRange {
		exponent = logarithm.mul(wide{hi: y})
	}
	if x < 0 && math.Mod(y, 2) != 0 {
		return -exp(exponent)
	}
	return exp(exponent)
}
