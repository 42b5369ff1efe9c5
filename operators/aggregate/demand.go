package aggregate

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// drains counts the tables that were handed on early, and those among them whose older groups were getting no more rows.
type drains struct {
	all, stale atomic.Int64

	mu sync.Mutex
	// leastWidth is the least size of a group in any of them; the others had doubled more recently.
	leastWidth float64
	largest    int64
}

// count notes a table, and the groups of its last batch.
func (d *drains) count(t *table, ids []uint32) {
	d.all.Add(1)
	if t.hasMovedOn(ids) || t.len() <= len(ids) {
		d.stale.Add(1)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	width := float64(t.budget.Used()) / float64(max(t.len(), 1))
	d.largest = max(d.largest, t.budget.Used())
	d.leastWidth = min(cmp.Or(d.leastWidth, width), width)
}

// predictTables models an aggregation whose groups all stayed in the drivers' tables.
func (g *aggregator) predictTables(tables []*table) {
	input, bytes := g.node.Input, int64(0)
	for _, t := range tables {
		bytes += t.budget.Used()
	}
	peak := max(2*bytes, g.op.Budget.Peak())
	g.op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
		return inputs.Of(input, room).Into(peak, bytes)
	})
}

// partitioned is what an aggregation that went through partitions has seen.
type partitioned struct {
	// rows came in and groups went out; the planner expected so many groups.
	rows, groups, expected float64
	// states were handed on. They took spooled bytes, and decoded bytes when read.
	states, spooled, decoded float64
	// clustered says that the rows of a group come together.
	clustered bool
	// leastWidth, if not 0, is the size of a group in a full one.
	leastWidth float64
	// largest is the size of the largest full table, which more room would not make smaller.
	largest float64

	// width is a state's fixed part. Beyond that, it may collect its rows, or hold a text that they replace.
	width              float64
	collects, replaces bool
}

// measurePartitions is called when they are full. Call predict once they are merged.
func (g *aggregator) measurePartitions() (predict func()) {
	p := partitioned{
		expected: g.node.Rows, states: float64(max(g.partitions.TotalRows(), 1)), spooled: float64(g.partitions.Demand()),
		clustered:  2*g.drains.stale.Load() > g.drains.all.Load(),
		leastWidth: g.drains.leastWidth, largest: float64(g.drains.largest),
	}
	for partition := range g.partitions.Count {
		p.decoded += float64(g.partitions.Bytes(partition))
	}
	for i, t := range g.stateTypes {
		if p.width += float64(t.Physical().Width()); i >= len(g.keyTypes) {
			p.collects = p.collects || t.IsNested()
			p.replaces = p.replaces || t.Physical() == types.String.Physical()
		}
	}
	return func() {
		input := g.node.Input
		p.rows, p.groups = float64(max(g.op.RowsOf(input), 1)), float64(max(g.mergedGroups.Load(), 1))
		g.op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
			return inputs.Of(input, room).Into(p.demand(float64(room.Threads)))
		})
	}
}

// collectedRowBytes is what a collected value takes beside itself: its group, its place, and room to grow.
const collectedRowBytes = 20

// tableBytes returns the size of a table with so many groups, of so many rows.
func (p partitioned) tableBytes(groups, rows float64) float64 {
	// Columns and the index grow by doubling. A third of GroupBytes is an index at its fullest.
	fixed := math.Exp2(math.Ceil(math.Log2(groups))) * (p.width + keys.GroupBytes/3)
	rest := max(p.decoded-p.states*p.width, 0)
	switch {
	case p.collects:
		return fixed + rest*rows/p.rows + rows*collectedRowBytes
	case p.replaces:
		// Of n values in random order, about 1 + ln n are the best so far.
		return fixed + rest/p.states*groups*(1+math.Log(max(rows/groups, 1)))
	}
	return fixed + rest/p.states*groups
}

// demand follows the choices of consumer.isFull when memory is not short.
func (p partitioned) demand(threads float64) (peak, held int64) {
	// A driver meets a group if it gets any of its rows.
	rows, met := p.rows/threads, p.groups*(1-math.Pow(1-1/threads, p.rows/p.groups))
	if p.clustered {
		met = p.groups / threads
	}
	table, whole := p.tableBytes(met, rows), p.tableBytes(p.groups, p.rows)
	if measured := met * p.leastWidth; measured > 0 && measured < table && !p.collects && !p.replaces {
		table, whole = measured, whole*measured/table
	}
	// Every table must have room to double.
	all := func(table float64) float64 { return 2 * threads * table }
	// Tables that would stay can be handed on once before there is anything to write to disk.
	staying := func(table float64) int64 { return int64(all(table) * 0.8) }
	switch {
	case p.clustered && met > staleTableGroups && (met > 2*p.expected || p.expected*table/met > cachedTableBytes):
		const groups = staleTableGroups + vector.BatchRows
		if table = p.tableBytes(groups, rows*groups/met); met > rows*3/4 && rows <= (bypassFactor+1)*groups {
			// After the first tables all rows bypass them, so only a late driver's meets a full spool.
			table /= 2
		}
	case table > cachedTableBytes && met > rows/4:
		// A table passes that size in one doubling.
		table = cachedTableBytes * 1.25
	default:
		return staying(table), int64(whole)
	}
	return int64(all(max(table, p.largest)) + p.spooled), operators.Draining(int64(p.spooled))
}
