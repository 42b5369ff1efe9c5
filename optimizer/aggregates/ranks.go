package aggregates

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	functions "github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

var wholePartition = plan.Frame{}

// SelectByRank lets percentiles and modes collect only the few values of each
// group that decide them, found by windows. Windows spill; one group's collected values cannot.
// The estimator may be nil.
func SelectByRank(c *rel.Context, e *estimate.Estimator) {
	rel.Up(&c.Root, func(n plan.Node) plan.Node {
		if aggregate, ok := n.(*plan.Aggregate); ok {
			return countValues(c, e, aggregate)
		}
		return n
	})
	rel.Each(c.Root, func(n *plan.Aggregate) {
		if e != nil && collectsFew(e, n) {
			return
		}
		var ranked []rankedValue
		for i := range n.Calls {
			call := &n.Calls[i]
			if len(call.Call.Args) != 1 {
				continue
			}
			switch r := (ranking{c, n, call}); {
			case call.Call.Args[0].Is(functions.PercentileInput):
				ranked = r.selectPercentiles(call.Call.Args[0], ranked)
			case call.Call.Args[0].Is(functions.ModeInput):
				r.selectMode(call.Call.Args[0])
			}
		}
	})
}

const (
	// A collected value takes about this much, with the copies that merging and selection make.
	bytesPerCollected = 96
	// All of them may take this share of the memory limit, since they cannot spill.
	collectionsPerLimit = 8
)

// collectsFew reports whether n ranks only for percentiles, whose values would fit
// in memory even if all were one group's. Then it makes those of one value collect alike.
func collectsFew(e *estimate.Estimator, n *plan.Aggregate) bool {
	var inputs, alike []*expr.Expr
	var calls []*plan.AggregateCall
	for i, call := range n.Calls {
		if statistic, ok := functions.StatisticOf(call.Call); ok && statistic.IsMode {
			return false
		} else if ok {
			calls = append(calls, &n.Calls[i])
		}
	}
	for _, call := range calls {
		// What is collected does not depend on which percentile is wanted.
		input := call.Call.Args[0]
		at := slices.IndexFunc(inputs, func(other *expr.Expr) bool { return sameValues(input, other) })
		if at < 0 {
			at, inputs = len(inputs), append(inputs, input)
		}
		alike = append(alike, expr.NewCall(call.Call.Name, call.Call.Type, inputs[at]))
	}
	if len(calls) == 0 || !surelyFit(e, n.Input, len(inputs)) {
		return false
	}
	for i, call := range calls {
		call.Call = alike[i]
	}
	return true
}

// surelyFit reports whether so many values of each row of n can be collected.
func surelyFit(e *estimate.Estimator, n plan.Node, values int) bool {
	return mostRows(e, n)*float64(values)*bytesPerCollected*collectionsPerLimit <= float64(e.Env.Budget.Limit())
}

// mostRows returns a bound on the rows of n that rests on no estimate but its tables' sizes.
func mostRows(e *estimate.Estimator, n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan, *plan.Range:
		return e.Of(n).Rows
	case *plan.Filter, *plan.Project, *plan.Aggregate, *plan.Window, *plan.Sort, *plan.Limit:
		return max(mostRows(e, *n.Inputs()[0]), 1)
	}
	return math.Inf(1)
}

// ranking adds to the input of an aggregation what one of its calls needs.
type ranking struct {
	*rel.Context
	node *plan.Aggregate
	call *plan.AggregateCall
}

// compute returns a column for e.
func (r ranking) compute(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpColumn {
		return e
	}
	binding := r.Bind(e)
	r.node.Input = rel.Extend(r.node.Input, binding)
	return binding.Column.Ref()
}

// value returns a column for x that is NULL in the rows which the call's filter
// rejects and, if the call is DISTINCT, in those that repeat both x and others.
func (r ranking) value(x *expr.Expr, others ...*expr.Expr) *expr.Expr {
	if r.call.Filter != nil {
		x = rel.If(r.call.Filter, x)
	}
	if x = r.compute(x); !r.call.Distinct {
		return x
	}
	r.call.Distinct = false
	return r.compute(rel.If(r.isFirst(r.window([]plan.SortKey{{Expr: x}}, append([]*expr.Expr{x}, others...)...)), x))
}

// isFirst returns whether a row is the first of its partition of w.
func (r ranking) isFirst(w *plan.Window) *expr.Expr {
	return rel.Test(expr.Eq, addCall(r.Context, w, expr.NewCall(expr.RowNumber, types.Int), plan.RunningRows), expr.Integer(types.Int, 1))
}

// window adds a window, without calls, over the aggregation's groups split by more.
func (r ranking) window(order []plan.SortKey, more ...*expr.Expr) *plan.Window {
	for i, key := range r.node.Keys {
		r.node.Keys[i].Expr = r.compute(key.Expr)
	}
	w := &plan.Window{Unary: plan.Over(r.node.Input), PartitionBy: slices.Concat(plan.BoundExprs(r.node.Keys), more), OrderBy: order}
	r.node.Input = w
	return w
}

func addCall(c *rel.Context, w *plan.Window, call *expr.Expr, frame plan.Frame) *expr.Expr {
	column := c.NewColumn(call.Name, call.Type)
	w.Calls = append(w.Calls, plan.WindowCall{Column: column, Call: call, Frame: frame})
	return column.Ref()
}

// runningCounts returns a row's frequency, the running sum of those in the order of w, and their total.
func runningCounts(c *rel.Context, w *plan.Window, frequency *expr.Expr) []*expr.Expr {
	sum := expr.NewCall("sum", types.BigInt, frequency)
	return []*expr.Expr{frequency, addCall(c, w, sum, plan.RunningRows), addCall(c, w, sum, wholePartition)}
}

// weightOf returns, from a row's runningCounts, a frequency that is 0 unless the row decides the percentiles of input.
func weightOf(counts []*expr.Expr, input *expr.Expr) *expr.Expr {
	return expr.NewCall(functions.PercentileWeight, types.BigInt, slices.Concat(counts, input.Args[2:])...)
}

func (r ranking) collect(input, filter *expr.Expr) {
	r.call.Call, r.call.Filter = expr.NewCall(r.call.Call.Name, r.call.Call.Type, input), filter
}

// rankedValue is a value whose rows a window has counted, for the percentiles of one call.
type rankedValue struct {
	call plan.AggregateCall
	x    *expr.Expr
	// counts are the runningCounts in the order of x.
	counts []*expr.Expr
}

// serves reports whether call takes percentiles of the same values.
func (v rankedValue) serves(call *plan.AggregateCall) bool {
	return v.call.Distinct == call.Distinct && v.call.Filter.Equal(call.Filter) && sameValues(v.call.Call.Args[0], call.Call.Args[0])
}

// sameValues compares the values and the frequencies of two inputs of percentiles.
func sameValues(input, other *expr.Expr) bool {
	return !input.IsVolatile() && slices.EqualFunc(input.Args[:2], other.Args[:2], (*expr.Expr).Equal)
}

// selectPercentiles returns ranked, with the call's value added unless one there serves.
func (r ranking) selectPercentiles(input *expr.Expr, ranked []rankedValue) []rankedValue {
	question, zero := input.Args[2:], expr.Integer(types.BigInt, 0)
	at := slices.IndexFunc(ranked, func(v rankedValue) bool { return v.serves(r.call) })
	if at < 0 {
		v := rankedValue{call: *r.call}
		v.x = r.value(input.Args[0], input.Args[1])
		frequency := r.compute(rel.IfElse(rel.Test(expr.IsNull, v.x), zero, rel.OrElse(input.Args[1], zero)))
		v.counts = runningCounts(r.Context, r.window([]plan.SortKey{{Expr: v.x}}), frequency)
		at, ranked = len(ranked), append(ranked, v)
	}
	r.call.Distinct = false
	weight := r.compute(weightOf(ranked[at].counts, input))
	r.collect(expr.NewCall(input.Name, input.Type, slices.Concat([]*expr.Expr{ranked[at].x, weight}, question)...), rel.Test(expr.Greater, weight, zero))
	return ranked
}

// selectMode takes the count of each row's value from a window, unless input has it.
func (r ranking) selectMode(input *expr.Expr) {
	x, count := r.value(input.Args[0]), input.Args[len(input.Args)-1]
	if len(input.Args) == 2 {
		count = addCall(r.Context, r.window(nil, x), expr.NewCall(expr.Count, types.BigInt, x), wholePartition)
	}
	w := r.window([]plan.SortKey{{Expr: count, Descending: true}, {Expr: x, Descending: rel.IsBool(input.Args[1], true)}})
	r.collect(x, r.isFirst(w))
}
