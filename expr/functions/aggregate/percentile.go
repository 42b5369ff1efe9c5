package aggregate

import (
	"cmp"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// percentileOfList takes the collected values, the fractions, a method, and whether the order descends.
const percentileOfList = "percentile_of_list"

type method int64

const (
	// interpolated gives a point between the two nearest values.
	interpolated method = iota
	// discrete gives the first value whose cumulative share reaches the fraction.
	discrete
	// own is discrete with a result of the values' own type.
	own
)

var (
	measurable = coerce.OneOf(coerce.Numeric, coerce.YearMonth, coerce.DayTime)
	fractions  = coerce.OneOf(coerce.Double, coerce.Array)
)

func init() {
	register(&expr.Function{
		Name: "percentile", Usage: "percentile(x, fraction[, frequency])", MinArgs: 2, MaxArgs: 3,
		Summary: "The exact percentile, or an array of them for an array of fractions.",
		Bind: coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return bindPercentile(b, interpolated, expr.SortKey{Expr: args[0]}, args[1], args[2:]...)
		}, measurable, fractions, coerce.BigInt),
	}, &expr.Function{
		Name: "median", Usage: "median(x)", Summary: "The exact median.", MinArgs: 1, MaxArgs: 1,
		Bind: coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return bindPercentile(b, interpolated, expr.SortKey{Expr: args[0]}, expr.Literal(types.Double, vector.Value{Float: 0.5}))
		}, measurable),
	}, &expr.Function{
		Name: "approx_percentile", Aliases: []string{"percentile_approx"}, Usage: "approx_percentile(x, fraction[, accuracy])", MinArgs: 2, MaxArgs: 3,
		Summary: "The value at a fraction of the order. It is exact, whatever the accuracy.",
		Bind: coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			if len(args) == 3 {
				if accuracy, err := coerce.Constant(b, args[2], "the accuracy"); err != nil || accuracy.Value.Int <= 0 {
					return nil, cmp.Or(err, b.Mismatch("the accuracy must be positive"))
				}
			}
			return bindPercentile(b, own, expr.SortKey{Expr: args[0]}, args[1])
		}, coerce.OneOf(measurable, coerce.Date, coerce.AnyTimestamp), fractions, coerce.Integral),
	},
		percentileInGroup("percentile_cont", "The percentile, interpolated.", interpolated),
		percentileInGroup("percentile_disc", "The first value whose cumulative share reaches the fraction.", discrete),
	)
	expr.Register(&expr.Function{Name: percentileOfList, Compile: compilePercentile})
}

func percentileInGroup(name, summary string, m method) *expr.Function {
	return &expr.Function{
		Name: name, Usage: name + "(fraction) WITHIN GROUP (ORDER BY x)", Summary: summary, MinArgs: 1, MaxArgs: 1, TakesOrder: true,
		Bind: func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			key, err := soleOrder(b)
			if err != nil {
				return nil, err
			}
			b.Order = nil
			if args, err = coerce.Args(b, []*expr.Expr{key.Expr, args[0]}, measurable, fractions); err != nil {
				return nil, err
			}
			key.Expr = args[0]
			return bindPercentile(b, m, key, args[1])
		},
	}
}

func bindPercentile(b expr.Binder, m method, key expr.SortKey, fraction *expr.Expr, frequency ...*expr.Expr) (_ *expr.Expr, err error) {
	x, result := key.Expr, key.Expr.Type
	switch {
	case m == own:
	case result.Kind == types.KindYearMonthInterval:
		result = types.Interval(types.Year, types.Month)
	case result.Kind == types.KindDayTimeInterval:
		result = types.Interval(types.Day, types.Second)
	default:
		result = types.Double
	}
	if x, err = b.Cast(x, result); err != nil {
		return nil, err
	}
	fractionType := types.Double
	if fraction.Type.Kind == types.KindArray {
		fractionType, result = types.Array(fractionType), types.Array(result)
	}
	if fraction, err = b.Cast(fraction, fractionType); err != nil {
		return nil, err
	}
	if fraction, err = coerce.Constant(b, fraction, "the fraction"); err != nil {
		return nil, err
	}
	if fraction.Value.Null || slices.ContainsFunc(fractionValues(fraction), func(f vector.Value) bool { return !(f.Float >= 0 && f.Float <= 1) }) {
		return nil, b.Mismatch("the fraction must be between 0 and 1")
	}
	return expr.NewCall(percentileOfList, result, collected(x, frequency...), fraction, expr.Integer(types.BigInt, int64(m)), expr.Bool(key.Descending)), nil
}

func fractionValues(fraction *expr.Expr) []vector.Value {
	if fraction.Type.Kind == types.KindArray {
		return fraction.Value.Parts
	}
	return []vector.Value{fraction.Value}
}

func compilePercentile(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	wanted, m, descending := fractionValues(call.Args[1]), method(call.Args[2].Value.Int), call.Args[3].Value.Int != 0
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		s := sample{values: args[0].Children[0]}
		if s.values.Physical == types.Fields {
			s.values, s.frequencies = s.values.Children[0], s.values.Children[1]
		}
		points, isEmpty := make([]vector.Value, n*len(wanted)), make([]bool, n)
		mark := a.Mark()
		for i, span := range vector.Values[vector.Span](args[0]) {
			if err := s.sort(a, span); err != nil {
				return nil, err
			}
			isEmpty[i] = s.total == 0 || len(wanted) == 0
			for k, fraction := range wanted {
				points[i*len(wanted)+k] = s.percentile(m, fraction.Float, descending)
			}
			a.Rewind(mark)
		}
		if call.Type.Kind != types.KindArray {
			return vector.FromValues(a, call.Type, points), nil
		}
		lists := column(a, call.Type, n, func(i int) (vector.Span, bool) {
			return vector.Span{Offset: uint32(i * len(wanted)), Len: uint32(len(wanted))}, !isEmpty[i]
		})
		lists.Children = []*vector.Vector{vector.FromValues(a, call.Type.Element(), points)}
		return lists, nil
	}, nil
}

// sample is one group's values in ascending order.
type sample struct {
	values, frequencies *vector.Vector
	sorted              *vector.Vector
	// upTo is the running sum of the sorted values' frequencies, if they have any.
	upTo  []int64
	total int64
}

func (s *sample) sort(a *vector.Arena, span vector.Span) error {
	rows := vector.Sequence(a, int(span.Offset), int(span.Len))
	s.total = int64(span.Len)
	if s.frequencies == nil && s.values.Physical == types.Float64 {
		s.sorted = vector.Take(a, s.values, rows)
		numbers := vector.Values[float64](s.sorted)
		// slices.Sort puts NaN first, and Spark last.
		slices.Sort(numbers)
		if nans := slices.IndexFunc(numbers, func(x float64) bool { return !math.IsNaN(x) }); nans > 0 {
			vector.Fill(numbers[copy(numbers, numbers[nans:]):], math.NaN())
		}
		return nil
	}
	slices.SortFunc(rows, func(x, y uint32) int { return vector.Compare(s.values, int(x), s.values, int(y)) })
	if s.sorted = vector.Take(a, s.values, rows); s.frequencies == nil {
		return nil
	}
	s.upTo, s.total = memory.Make[int64](a, len(rows)), 0
	for i, row := range rows {
		frequency := s.frequencies.Value(int(row)).Int
		if frequency < 0 {
			return sqlerr.New("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency of `percentile` is %d.", frequency)
		}
		s.total += frequency
		s.upTo[i] = s.total
	}
	return nil
}

// at returns the value at a position, counting from 0.
func (s *sample) at(position int64, descending bool) vector.Value {
	if descending {
		position = s.total - 1 - position
	}
	if s.frequencies != nil {
		row, _ := slices.BinarySearch(s.upTo, position+1)
		return s.sorted.Value(row)
	}
	return s.sorted.Value(int(position))
}

func (s *sample) percentile(m method, fraction float64, descending bool) vector.Value {
	if s.total == 0 {
		return vector.Value{Null: true}
	}
	if m != interpolated {
		return s.at(max(int64(math.Ceil(fraction*float64(s.total)))-1, 0), descending)
	}
	position := float64(s.total-1) * fraction
	below, above := math.Floor(position), math.Ceil(position)
	low, high := s.at(int64(below), descending), s.at(int64(above), descending)
	if low.Identical(high) {
		return low
	}
	between := func(x, y float64) float64 { return float64((above-position)*x) + float64((position-below)*y) }
	if s.values.Type.IsFloating() {
		return vector.Value{Float: between(low.Float, high.Float)}
	}
	return vector.Value{Int: int64(between(float64(low.Int), float64(high.Int)))}
}
