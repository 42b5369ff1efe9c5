package aggregate

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// question is which percentiles are wanted, and how.
type question struct {
	fractions  []vector.Value
	method     method
	descending bool
}

func questionOf(call *expr.Expr) question {
	args := call.Args[len(call.Args)-3:]
	return question{fractionValues(args[0]), method(args[1].Value.Int), args[2].Value.Int != 0}
}

// positions returns where, counting from 0 in ascending order, the two values
// lie between which a percentile is, and how far it is from the first to the second.
func (q question) positions(fraction float64, total int64) (first, second int64, share float64) {
	if q.method == interpolated {
		position := float64(total-1) * fraction
		first, second, share = int64(position), int64(math.Ceil(position)), position-math.Floor(position)
	} else {
		first = max(int64(math.Ceil(fraction*float64(total)))-1, 0)
		second = first
	}
	if q.descending {
		return total - 1 - first, total - 1 - second, share
	}
	return first, second, share
}

// ends returns, sorted in buffer, 0 and the count of values up to each wanted position and up to the last.
func (q question) ends(buffer []int64, total int64) []int64 {
	ends := append(buffer[:0], 0, total)
	for _, fraction := range q.fractions {
		first, second, _ := q.positions(fraction.Float, total)
		ends = append(ends, first+1, second+1)
	}
	slices.Sort(ends)
	return ends
}

func compilePercentileInput(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		pairs := vector.New(a, call.Type, n)
		pairs.Valid, pairs.Children = vector.AllValid(a, args[:2]...), slices.Clone(args[:2])
		for i, frequency := range vector.Values[int64](args[1]) {
			if frequency < 0 && pairs.Valid.IsValid(i) {
				return nil, negativeFrequency(frequency)
			}
		}
		return pairs, nil
	}, nil
}

func negativeFrequency(frequency int64) error {
	return sqlerr.New("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency of `percentile` is %d.", frequency)
}

// compilePercentileWeight gives each value that lies at a wanted position, or
// at the last, the weight of all the values back to the wanted one before it.
func compilePercentileWeight(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	q := questionOf(call)
	// ends is for a total of known.
	var ends []int64
	known := int64(-1)
	// The last row lay between these two ends, as most of the next will.
	var from, to int64
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result := vector.New(a, types.BigInt, n)
		weights, upTo, totals := vector.Values[int64](result), vector.Values[int64](args[1]), vector.Values[int64](args[2])
		for i, frequency := range vector.Values[int64](args[0]) {
			if frequency < 0 {
				return nil, negativeFrequency(frequency)
			}
			if totals[i] != known {
				known, ends, from, to = totals[i], q.ends(ends, totals[i]), 0, 0
			}
			if weights[i] = 0; upTo[i]-frequency < from || upTo[i] >= to {
				from, to = around(ends, upTo[i])
				before, _ := around(ends, upTo[i]-frequency)
				weights[i] = from - before
			}
		}
		return result, nil
	}, nil
}

func compilePercentileBand(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	const fractionBits = 52
	shift := uint(fractionBits-call.Args[1].Value.Int) & 63
	return func(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
		bands := sortkey.Ordinals(a, args[0])
		for i := range bands {
			bands[i] >>= shift
		}
		return vector.FromSlice(a, types.BigInt, bands, vector.AllValid(a, args[0])), nil
	}, nil
}

// around returns the greatest of sorted that is at most x, or else the first; and the least that is greater, or else the last.
func around(sorted []int64, x int64) (floor, ceiling int64) {
	above, _ := slices.BinarySearch(sorted, x+1)
	return sorted[max(above-1, 0)], sorted[min(above, len(sorted)-1)]
}

func compilePercentile(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	q := questionOf(call)
	count := len(q.fractions)
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		points, isEmpty := make([]vector.Value, n*count), make([]bool, n)
		mark := a.Mark()
		for i, span := range vector.Values[vector.Span](args[0]) {
			s := newSample(a, args[0].Children[0], span, count)
			isEmpty[i] = s.total == 0 || count == 0
			for k, fraction := range q.fractions {
				points[i*count+k] = s.percentile(q, fraction.Float)
			}
			a.Rewind(mark)
		}
		if call.Type.Kind != types.KindArray {
			return vector.FromValues(a, call.Type, points), nil
		}
		lists := column(a, call.Type, n, func(i int) (vector.Span, bool) {
			return vector.Span{Offset: uint32(i * count), Len: uint32(count)}, !isEmpty[i]
		})
		lists.Children = []*vector.Vector{vector.FromValues(a, call.Type.Element(), points)}
		return lists, nil
	}, nil
}
