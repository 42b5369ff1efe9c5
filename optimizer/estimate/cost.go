package estimate

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector/types"
)

// Costs are in about nanoseconds of one core.
const (
	scanCost  = 0.3 // for each byte that a scan gives
	copyCost  = 0.3 // for each byte that is stored
	sortCost  = 30  // for each row
	buildCost = 6   // for each row of a hash table
	pairCost  = 2   // for each pair of rows that a join looks at
	// FilterCost is what a runtime filter takes for each row.
	FilterCost = 1

	// A hash table of up to cachedRows stays in cache; at uncachedRows every look-up misses.
	cachedRows, uncachedRows = 1 << 15, 1 << 21
	hitCost, missCost        = 2, 12

	// outOfLineBytes is what a string, an array or a map is taken to hold beside its fixed part.
	outOfLineBytes = 16
)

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

// GroupCost returns the cost of putting rows into groups by keys.
func GroupCost(rows, groups float64, keys []*expr.Expr) float64 {
	var width float64
	for _, key := range keys {
		width += typeWidth(key.Type)
	}
	return rows*(2*lookUpCost(groups)+width*copyCost/2) + BuildCost(groups, width)
}
