package math

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/spillway-sql/spillway/vector/decimal"
)

func TestNumbersNearHalfwayRoundAsTheyArePrinted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		r := rounder{digits: random.IntN(12), rounding: []decimal.Rounding{decimal.HalfUp, decimal.HalfEven}[random.IntN(2)]}
		halfway := (float64(random.Int64N(1<<random.IntN(50))) + 0.5) / r.unit()
		for _, x := range []float64{halfway, -halfway, math.Nextafter(halfway, 0), math.Nextafter(halfway, math.Inf(1)), -math.Nextafter(halfway, 0)} {
			if got, want := r.float(x), r.printed(x); math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%v to %d places, mode %v: got %v, want %v", x, r.digits, r.rounding, got, want)
			}
		}
	}
}
