package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// Reduce takes out of each aggregation the calls that repeat others, and the
// keys that others are proven to determine.
func Reduce(c *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok || !canSplit(aggregate) {
			return n
		}
		if keys := aggregate.Keys; len(aggregate.Calls) == 0 && len(keys) > 0 && rel.IsUnique(aggregate.Input, keyColumns(keys)) {
			return rel.Project(aggregate.Input, keys)
		}
		columns, calls := aggregate.Columns(), reduceCalls(aggregate)
		keys := reduceKeys(c, aggregate)
		if len(keys) == 0 {
			return rel.Extend(aggregate, calls...)
		}
		// A key may have kept its input column's ID, which two nodes must not make: all below get new ones.
		positions := plan.Positions(slices.Concat(aggregate.Columns(), plan.BoundColumns(calls), plan.BoundColumns(keys)), columns)
		below := c.Duplicate(rel.Extend(aggregate, append(calls, rel.Map(plan.BoundExprs(keys), c.Bind)...)...))
		return rel.Project(below, rel.Rename(columns, rel.Pick(below.Columns(), positions)))
	})
}

// keyColumns returns the input columns that are keys as they stand.
func keyColumns(keys []plan.Binding) rel.Set {
	return rel.Sources(keys, rel.SetOf(plan.BoundColumns(keys)...))
}

// maxCompared bounds the keys of which each is compared with all others.
const maxCompared = 32

// reduceCalls returns bindings for the calls that it takes out.
func reduceCalls(aggregate *plan.Aggregate) (removed []plan.Binding) {
	var kept rel.CallList
	for _, call := range aggregate.Calls {
		if call.Call.Is(expr.Count) && !call.Distinct && all(call.Call.Args, func(e *expr.Expr) bool { return e.Op == expr.OpLiteral && !rel.IsNull(e) }) {
			call.Call = expr.NewCall(expr.Count, call.Call.Type)
		}
		if at := kept.Find(call); at >= 0 {
			removed = append(removed, plan.Binding{Column: call.Column, Expr: kept.Calls[at].Column.Ref()})
		} else {
			kept.Add(call)
		}
	}
	aggregate.Calls = kept.Calls
	return removed
}

// reduceKeys returns bindings for the keys that it takes out. One key always stays.
func reduceKeys(c *rel.Context, aggregate *plan.Aggregate) (removed []plan.Binding) {
	for i := len(aggregate.Keys) - 1; i >= 0 && len(aggregate.Keys) > 1 && len(aggregate.Keys) <= maxCompared; i-- {
		key, others := aggregate.Keys[i], slices.Delete(slices.Clone(aggregate.Keys), i, i+1)
		exact, _ := rel.Partition(others, func(b plan.Binding) bool { return b.Expr.Op == expr.OpColumn && canGroupBy(b.Column) })
		known := keyColumns(exact)
		switch {
		case rel.Uses(plan.BoundExprs(removed)...).Has(key.Column.ID):
			continue
		case known.Covers(key.Expr):
			key.Expr = rel.Replacing(rel.Map(plan.BoundExprs(exact), (*expr.Expr).AsColumn), plan.BoundColumns(exact)).Apply(key.Expr)
		case determined(aggregate.Input, known).Covers(key.Expr):
			value := plan.AggregateCall{Column: c.Fresh(key.Column), Call: c.Call("first", key.Expr)}
			aggregate.Calls, key.Expr = append(aggregate.Calls, value), value.Column.Ref()
		default:
			continue
		}
		aggregate.Keys, removed = others, append(removed, key)
	}
	return removed
}

// determined returns columns of n on which two rows agree if they agree on known.
func determined(n plan.Node, known rel.Set) rel.Set {
	switch n := n.(type) {
	case *plan.Filter:
		return determined(n.Input, known)
	case *plan.Join:
		if n.Kind == plan.InnerJoin {
			return determined(n.Left, known).Union(determined(n.Right, known))
		}
	}
	if rel.IsUnique(n, known) {
		return known.Union(rel.Output(n))
	}
	return known
}
