package aggregate

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// histogramOfList takes the collected values and the number of bins.
	histogramOfList = "histogram_of_list"
	// maxBins bounds the work for each value, which looks at every bin.
	maxBins = 10_000
)

func init() {
	register(&expr.Function{
		Name: "histogram_numeric", Usage: "histogram_numeric(x, bins)", MinArgs: 2, MaxArgs: 2,
		Summary: "A histogram of up to 10,000 uneven bins: an array of their centres x and heights y.",
		Bind:    coerce.Then(bindHistogram, coerce.OneOf(measurable, coerce.Date, coerce.AnyTimestamp), coerce.Int),
	})
	expr.Register(&expr.Function{Name: histogramOfList, Safe: expr.AlwaysSafe, Compile: compileHistogram})
}

func bindHistogram(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	bins, err := coerce.Constant(b, args[1], "the number of bins")
	if err != nil {
		return nil, err
	}
	if bins.Value.Int < 2 || bins.Value.Int > maxBins {
		return nil, b.Mismatch("the number of bins must be from 2 to %d", maxBins)
	}
	bin := types.Struct(types.Field{Name: "x", Type: args[0].Type}, types.Field{Name: "y", Type: types.Double})
	return expr.NewCall(histogramOfList, types.Array(bin), collected(args[0]), bins), nil
}

// compileHistogram takes the values in ascending order, so that the order of their arrival changes nothing.
func compileHistogram(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	t := call.Args[0].Type.Element()
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		values, results := args[0].Children[0], make([]vector.Value, n)
		mark := a.Mark()
		for i, span := range vector.Values[vector.Span](args[0]) {
			h := histogram{limit: int(call.Args[1].Value.Int), random: tieSeed}
			for _, row := range sortedRows(a, values, span) {
				h.add(toFloat(t, values.Value(int(row))))
			}
			results[i].Null = span.Len == 0
			for _, b := range h.bins {
				results[i].Parts = append(results[i].Parts, vector.Value{Parts: []vector.Value{fromFloat(t, b.centre), {Float: b.height}}})
			}
			a.Rewind(mark)
		}
		return vector.FromValues(a, call.Type, results), nil
	}, nil
}

func toFloat(t types.Type, v vector.Value) float64 {
	if t.IsFloating() {
		return v.Float
	}
	return decimal.ToFloat64(v.Int128(), int(t.Scale))
}

func fromFloat(t types.Type, x float64) vector.Value {
	switch {
	case t.IsFloating():
		return vector.Value{Float: x}
	case t.Kind == types.KindDecimal:
		if unscaled, ok := decimal.FromFloat64(x, int(t.Scale)); ok && unscaled.Fits(int(t.Precision)) {
			return vector.Int128Value(unscaled)
		}
		return vector.Value{Null: true}
	case x >= math.MaxInt64:
		return vector.Value{Int: math.MaxInt64}
	}
	return vector.Value{Int: int64(x)}
}

type bin struct{ centre, height float64 }

// histogram is Ben-Haim and Tom-Tov's: when it has a bin too many, the two nearest become one.
type histogram struct {
	bins   []bin
	limit  int
	random uint64
}

// add takes a value that is no less than those before it.
func (h *histogram) add(x float64) {
	if last := len(h.bins) - 1; last >= 0 && h.bins[last].centre == x {
		h.bins[last].height++
		return
	}
	if h.bins = append(h.bins, bin{x, 1}); len(h.bins) <= h.limit {
		return
	}
	nearest, leastGap, ties := 0, h.bins[1].centre-h.bins[0].centre, 1.0
	for k := 1; k < h.limit; k++ {
		if gap := h.bins[k+1].centre - h.bins[k].centre; gap < leastGap {
			nearest, leastGap, ties = k, gap, 1
		} else if gap == leastGap {
			if ties++; h.draw() <= 1/ties {
				nearest = k
			}
		}
	}
	low, high := h.bins[nearest], h.bins[nearest+1]
	height := low.height + high.height
	h.bins[nearest] = bin{float64(low.centre*(low.height/height)) + float64(high.centre/height*high.height), height}
	h.bins = slices.Delete(h.bins, nearest+1, nearest+2)
}

// Spark breaks ties with java.util.Random from a fixed seed.
const (
	javaMultiplier = 0x5DEECE66D
	tieSeed        = 31183 ^ javaMultiplier
)

func (h *histogram) draw() float64 {
	next := func(bits int) uint64 {
		h.random = (h.random*javaMultiplier + 11) % (1 << 48)
		return h.random >> (48 - bits)
	}
	return float64(next(26)<<27+next(27)) / (1 << 53)
}
