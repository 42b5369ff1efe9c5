package aggregate

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Each of these takes, as its last three arguments, the fractions, a method, and whether the order descends.
const (
	// percentileOfList takes the collected results of PercentileInput.
	percentileOfList = "percentile_of_list"
	// PercentileInput pairs a value with its frequency. It tells the planner what the pairs are collected for.
	PercentileInput = "percentile_input"
	// PercentileWeight takes a value's frequency, the running sum of those in ascending order, and their
	// total. It gives a new frequency, which is 0 for all but a few values and leaves the percentiles the same.
	PercentileWeight = "percentile_weight"
)

// PercentileBand takes a double and a number of bits. It numbers, in their order, the bands of doubles that agree in their
// sign, their exponent and so many more bits.
const PercentileBand = "percentile_band"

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
	expr.Register(
		&expr.Function{Name: percentileOfList, Compile: compilePercentile},
		&expr.Function{Name: PercentileInput, Compile: compilePercentileInput},
		&expr.Function{Name: PercentileWeight, Compile: compilePercentileWeight},
		&expr.Function{Name: PercentileBand, Safe: expr.AlwaysSafe, Compile: compilePercentileBand},
	)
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
	question := []*expr.Expr{fraction, expr.Integer(types.BigInt, int64(m)), expr.Bool(key.Descending)}
	pair := types.Struct(types.Field{Name: "value", Type: x.Type}, types.Field{Name: "frequency", Type: types.BigInt})
	values := []*expr.Expr{x, cmp.Or(append(frequency, expr.Integer(types.BigInt, 1))...)}
	list := collected(expr.NewCall(PercentileInput, pair, slices.Concat(values, question)...))
	return expr.NewCall(percentileOfList, result, slices.Concat([]*expr.Expr{list}, question)...), nil
}

func fractionValues(fraction *expr.Expr) []vector.Value {
	if fraction.Type.Kind == types.KindArray {
		return fraction.Value.Parts
	}
	return []vector.Value{fraction.Value}
}
