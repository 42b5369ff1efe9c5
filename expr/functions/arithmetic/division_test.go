package arithmetic

import (
	"cmp"
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func TestRatiosInDoublesAreExact(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		shift := rapid.IntRange(0, 12).Draw(t, "shift")
		most := (exactAsDouble - 1) / decimal.Pow10[shift]
		for range 50 {
			x := rapid.Int64Range(-most, most).Draw(t, "dividend")
			// The divisor is next to one that gives a tie, or else any.
			halves := 2*rapid.Int64Range(-most, most).Draw(t, "ratio") + 1
			near := 2*x*decimal.Pow10[shift]/halves + rapid.Int64Range(-1, 1).Draw(t, "miss")
			divisors := []int64{cmp.Or(near, 2), cmp.Or(rapid.Int64().Draw(t, "divisor"), -2)}
			small, wide := make([]int64, 2), make([]decimal.Int128, 2)
			smallRatios(small, []int64{x, x}, divisors, math.Pow10(shift))
			decimal.DivideAll(wide, []int64{x, x}, divisors, shift)
			for i, y := range divisors {
				want := new(big.Rat).SetFrac64(x*decimal.Pow10[shift], 1)
				exact, _ := decimal.Parse(want.Quo(want, new(big.Rat).SetInt64(y)).FloatString(0), 0)
				if decimal.FromInt64(small[i]) != exact || wide[i] != exact {
					t.Fatalf("%de%d / %d gives %d and %v, want %v", x, shift, y, small[i], wide[i], exact)
				}
			}
		}
	})
}
