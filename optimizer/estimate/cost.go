package estimate

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// Costs are in about nanoseconds of one core.
const (
	scanCost      = 3   // for each value that a scan reads, and twice that for a string
	copyCost      = 0.3 // for each byte that is stored
	sortCost      = 30  // for each row
	buildCost     = 6   // for each row of a hash table
	pairCost      = 2   // for each pair of rows that a join looks at
	callCost      = 1.5 // for each row of each call
	keyCost       = 1   // for each row of each grouping key, and more for a string
	stringKeyCost = 6
	// FilterCost is what a runtime filter takes for each row.
	FilterCost = 1

	// A hash table of up to cachedRows stays in cache; at uncachedRows every look-up misses.
	cachedRows, uncachedRows = 1 << 15, 1 << 21
	hitCost, missCost        = 2, 12

	// outOfLineBytes is what a string, an array or a map is taken to hold beside its fixed part.
	outOfLineBytes = 16
)

// readCost returns the cost of reading a row of columns from a file.
func readCost(columns []expr.Column) (cost float64) {
	for _, c := range columns {
		if cost += scanCost; c.Type.Physical() >= types.Views {
			cost += scanCost
		}
	}
	return cost
}

// ReadCost returns the part of n's cost that is spent reading files.
func (e *Estimator) ReadCost(n plan.Node) (cost float64) {
	rel.Each(n, func(scan *plan.Scan) { cost += e.Of(scan).Cost })
	return cost
}

// Width returns the bytes that a row of columns takes.
func Width(columns []expr.Column) (bytes float64) {
	for i := range columns {
		bytes += typeWidth(columns[i].Type)
	}
	return bytes
}

func typeWidth(t types.Type) float64 {
	if t.Physical() >= types.Views {
		return float64(t.Physical().Width() + outOfLineBytes*max(len(t.Fields), 1))
	}
	return float64(t.Physical().Width())
}

// CopyCost returns the cost of storing rows.
func CopyCost(rows, width float64) float64 { return rows * width * copyCost }

// lookUpCost returns the cost of one look-up in a hash table of rows.
func lookUpCost(rows float64) float64 {
	return hitCost + (missCost-hitCost)*min(max(rows-cachedRows, 0)/uncachedRows, 1)
}

// BuildCost returns the cost of making a join's table.
func BuildCost(rows, width float64) float64 {
	return rows*(buildCost+lookUpCost(rows)) + CopyCost(rows, width)
}

// ProbeCost returns the cost of streaming rows past the table of m's right side.
func (m *Match) ProbeCost(rows float64) float64 {
	return rows*lookUpCost(m.Right.Rows)*float64(max(m.Keys, 1)) + m.Pairs()*pairCost
}

// Cost returns the cost of a join, apart from the columns that it holds.
func (m *Match) Cost() float64 { return BuildCost(m.Right.Rows, 0) + m.ProbeCost(m.Left.Rows) }

// GroupCost returns the cost of finding one row's group among groups.
func GroupCost(groups float64, keys []*expr.Expr) float64 {
	cost := lookUpCost(groups)
	for _, key := range keys {
		if cost += keyCost; key.Type.Physical() >= types.Views {
			cost += stringKeyCost
		}
	}
	return cost
}

// CallCost returns the cost of adding one row to a group's calls.
func CallCost(calls []plan.AggregateCall) (cost float64) {
	count := func(e *expr.Expr) bool {
		if e.Op == expr.OpCall {
			cost += callCost
		}
		return false
	}
	for _, call := range calls {
		call.Call.Any(count)
		call.Filter.Any(count)
	}
	return cost
}
