package kernel

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/spillway-sql/spillway/vector/decimal"
)

func TestShortNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		n := random.Int64N(decimal.Pow10[random.IntN(19)]+1) - 1
		text := strconv.FormatInt(n, 10)
		if got := string(decimal.AppendInt(nil, n)); got != text {
			t.Fatalf("%d is written as %s", n, got)
		}
		if uint64(n) < 1e8 {
			if view := new(Row).Int(n); view.Text() != text {
				t.Fatalf("%d has the view %q", n, view.Text())
			}
		}
		x := float64(n) / math.Pow10(random.IntN(12))
		text = strconv.FormatFloat(x, 'f', -1, 64)
		if x >= 1e-3 && x < 1e7 && x != math.Trunc(x) && string(appendFraction(nil, x, 64)) != text {
			t.Fatalf("%s is written as %s", text, appendFraction(nil, x, 64))
		}
		at := random.IntN(len(text) + 1)
		text = text[:at] + []string{"", "", "-", ".", "0", "e", " "}[random.IntN(7)] + text[min(at+random.IntN(2), len(text)):]
		if got, ok := ShortInt(text); ok {
			if want, err := strconv.ParseInt(text, 10, 64); err != nil || got != want {
				t.Fatalf("%q is read as the integer %d", text, got)
			}
		}
		if got, ok := ShortDouble(text); ok {
			if want, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q is read as the double %v", text, got)
			}
		}
	}
}
