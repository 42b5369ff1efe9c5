package decimal_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// number draws a decimal, with its exact value.
func number(t *rapid.T) (decimal.Int128, int, *big.Rat) {
	digits := rapid.StringMatching(`-?([0-9]{1,38}|9{1,38}|[1-9]0{0,36}5?|18446744073709551616)`).Draw(t, "digits")
	scale := rapid.IntRange(0, 38).Draw(t, "scale")
	x, err := decimal.Parse(digits, 0)
	if err != nil {
		t.Fatal(digits, err)
	}
	exact, _ := new(big.Rat).SetString(digits)
	return x, scale, exact.Quo(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)))
}

func TestArithmeticMatchesExactFractions(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		for range 30 {
			x, xs, p := number(t)
			y, ys, q := number(t)
			expect := func(what string, exact *big.Rat, scale int) func(decimal.Int128, bool) {
				return func(got decimal.Int128, ok bool) {
					// FloatString rounds halves away from zero.
					want, err := decimal.Parse(exact.FloatString(scale), scale)
					if ok != (err == nil) || ok && got != want {
						t.Fatalf("%s of %v and %v: got %s, %v; want %s", what, p, q, decimal.Format(got, scale), ok, exact.FloatString(scale))
					}
				}
			}
			scale := rapid.IntRange(0, max(xs, ys)).Draw(t, "result scale")
			expect("rescale", p, scale)(decimal.Rescale(x, xs, scale))
			expect("sum", new(big.Rat).Add(p, q), scale)(decimal.Sum(x, xs, y, ys, scale))
			expect("product", new(big.Rat).Mul(p, q), scale)(decimal.Multiply(x, y, xs+ys-scale))
			if want, _ := p.Float64(); decimal.ToFloat64(x, xs) != want || decimal.Format(x, xs) != p.FloatString(xs) {
				t.Fatalf("%v reads as %v and %s", p, decimal.ToFloat64(x, xs), decimal.Format(x, xs))
			}
			if y.IsZero() {
				continue
			}
			ratio := new(big.Rat).Quo(p, q)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
			scale = max(scale, xs-ys)
			expect("ratio", ratio, scale)(decimal.Divide(x, y, scale-xs+ys))
			expect("quotient", whole, 0)(decimal.Quotient(x, xs, y, ys))
			expect("remainder", new(big.Rat).Sub(p, whole.Mul(whole, q)), max(xs, ys))(decimal.Remainder(x, xs, y, ys), true)
		}
	})
}

func TestDigitsAgreeWithTheStandardLibrary(t *testing.T) {
	for i := range int64(10_000) {
		for _, n := range []int64{i, -i * 10_001, 1e8 - i, 1e8 + i, 1e16 - i, math.MinInt64 + i} {
			scale, width := int(i%10), int(i%23)
			want := "x" + new(big.Rat).SetFrac64(n, decimal.Pow10[scale]).FloatString(scale)
			if got := decimal.Append([]byte("x"), decimal.FromInt64(n), scale); string(got) != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			want = fmt.Sprintf("x%0*d", width, uint64(n))
			if got := decimal.AppendUint([]byte("x"), uint64(n), width); string(got) != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}

// A wide number's low word alone may look short.
func TestDigitsOfNumbersAroundOneWord(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		x := decimal.Int128{Lo: rapid.Uint64().Draw(t, "low"), Hi: rapid.Int64Range(-2, 2).Draw(t, "high")}
		scale, exact := rapid.IntRange(0, 9).Draw(t, "scale"), big.NewInt(x.Hi)
		exact.Lsh(exact, 64).Add(exact, new(big.Int).SetUint64(x.Lo))
		want := "x" + new(big.Rat).SetFrac(exact, big.NewInt(decimal.Pow10[scale])).FloatString(scale)
		if got := decimal.Append([]byte("x"), x, scale); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{"1.005": "1.01", "-.5": "-0.50", "+1.E2": "100.00", "1e-999999999": "0.00", "0e9": "0.00"} {
		if got, err := decimal.Parse(text, 2); err != nil || decimal.Format(got, 2) != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, decimal.Format(got, 2), err, want)
		}
	}
	for text, want := range map[string]error{"": decimal.ErrSyntax, ".": decimal.ErrSyntax, "1e": decimal.ErrSyntax, "1.2.3": decimal.ErrSyntax, "1e37": decimal.ErrRange, "1e38": decimal.ErrHuge} {
		if _, err := decimal.Parse(text, 2); !errors.Is(err, want) {
			t.Errorf("Parse(%q) fails with %v; want %v", text, err, want)
		}
	}
}
