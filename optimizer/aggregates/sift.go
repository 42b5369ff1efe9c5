package aggregates

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	functions "github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// A group of 1<<leastGroupBits values is worth sifting. Each doubling of it doubles the bands, up to a point.
	leastGroupBits = 14
	// There are from 1<<leastBandBits to 1<<mostBandBits bands between two powers of two.
	leastBandBits, mostBandBits = 4, 11
)

// bandBitsFor returns how finely to cut groups of so many doubles into bands, or 0 if they are too small to sift.
func bandBitsFor(groupRows float64) int {
	if spare := math.Ilogb(groupRows) - leastGroupBits; spare >= 0 {
		return min(leastBandBits+spare, mostBandBits)
	}
	return 0
}

// siftValues returns a plan for n, whose calls are all percentiles of one double, in which few values are left to
// rank. A first pass counts the values in bands. The second keeps those of the bands in which a percentile lies,
// and one value, with the band's count, stands for each of the others.
func siftValues(c *rel.Context, n *plan.Aggregate, bandBits int) plan.Node {
	keyCount, one := len(n.Keys), expr.Integer(types.BigInt, 1)
	values := rel.Project(n.Input, rel.Map(append(plan.BoundExprs(n.Keys), n.Calls[0].Call.Args[0].Args[0]), c.Bind))
	rows := &plan.With{Shared: c.NewShared(), Definition: rel.AsProject(c.Duplicate(values))}
	// read returns the rows, their keys followed by their band, and their value.
	read := func() (plan.Node, []*expr.Expr, *expr.Expr) {
		reader := c.Reader(rows)
		x := reader.Output[keyCount].Ref()
		band := expr.NewCall(functions.PercentileBand, types.BigInt, x, expr.Integer(types.Int, int64(bandBits)))
		return reader, append(expr.Refs(reader.Output[:keyCount]), band), x
	}
	reader, banded, x := read()
	bands := &plan.With{Shared: c.NewShared(), Definition: countBands(c, n, reader, banded, x)}
	rows.Input, bands.Input = bands, n
	readBands := func(wanted bool) (plan.Node, []*expr.Expr) {
		reader := c.Reader(bands)
		columns := expr.Refs(reader.Output)
		return rel.Filter(reader, rel.Test(expr.Eq, columns[keyCount+3], expr.Bool(wanted))), columns
	}

	reader, banded, x = read()
	wanted, columns := readBands(true)
	var terms []*expr.Expr
	for i, key := range banded {
		terms = append(terms, rel.Test(expr.NullSafeEq, key, columns[i]))
	}
	kept := rel.Project(rel.Join(plan.SemiJoin, reader, wanted, terms...), rel.Map(append(banded[:keyCount:keyCount], x, one), c.Bind))
	others, columns := readBands(false)
	standIns := rel.Project(others, rel.Map(slices.Delete(columns[:keyCount+3], keyCount, keyCount+1), c.Bind))

	union := &plan.Union{Output: rel.Map(kept.Columns(), c.Fresh), Arms: []plan.Node{kept, standIns}}
	n.Input = union
	for i := range n.Keys {
		n.Keys[i].Expr = union.Output[i].Ref()
	}
	for i, call := range n.Calls {
		n.Calls[i].Call = withCounts(call.Call, union.Output[keyCount], union.Output[keyCount+1])
	}
	return rows
}

// countBands gives for each of banded's groups: banded, its least x, its count, and whether a percentile of n lies in it.
func countBands(c *rel.Context, n *plan.Aggregate, rows plan.Node, banded []*expr.Expr, x *expr.Expr) plan.Node {
	least, count := c.Fresh(x.AsColumn()), c.NewColumn("count", types.BigInt)
	groups := &plan.Aggregate{Unary: plan.Over(rows), Keys: rel.Map(banded, c.Bind), Calls: []plan.AggregateCall{
		{Column: least, Call: c.Call("min", x)}, {Column: count, Call: expr.NewCall(expr.Count, types.BigInt, x)},
	}}
	keys, last := expr.Refs(plan.BoundColumns(groups.Keys)), len(banded)-1
	w := &plan.Window{Unary: plan.Over(groups), PartitionBy: keys[:last:last], OrderBy: []plan.SortKey{{Expr: keys[last]}}}
	counts := runningCounts(c, w, count.Ref())
	wanted := rel.Map(n.Calls, func(call plan.AggregateCall) *expr.Expr {
		return rel.Test(expr.Greater, weightOf(counts, call.Call.Args[0]), expr.Integer(types.BigInt, 0))
	})
	return rel.Project(w, append(rel.Pass(groups.Columns()), c.Bind(rel.Disjunction(wanted...))))
}
