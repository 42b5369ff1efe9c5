package aggregate

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// drains counts the tables that were handed on early, and those among them whose older groups were getting no more rows.
type drains struct{ all, stale atomic.Int64 }

// count notes a table of so many groups, and the groups of its last batch.
func (d *drains) count(groups int, ids []uint32) {
	d.all.Add(1)
	if oldest, _ := simd.MinMax(memory.Cast[int32](memory.Bytes(ids))); int(oldest) > groups/2 || groups <= len(ids) {
		d.stale.Add(1)
	}
}

// measurePartitions is called when they are full. Call predict once they are merged.
func (g *aggregator) measurePartitions() (predict func()) {
	states, spooled, bytes := float64(max(g.partitions.TotalRows(), 1)), float64(g.partitions.Demand()), 0.0
	for p := range g.partitions.Count {
		bytes += float64(g.partitions.Bytes(p))
	}
	return func() {
		input, expected := g.node.Input, g.node.Rows
		rows, groups := float64(max(g.op.RowsOf(input), 1)), float64(max(g.mergedGroups.Load(), 1))
		// Columns that grow by doubling are on average half as large again as their rows.
		groupBytes, collected := bytes/states*1.5+keys.IndexBytesPerRow*3/4, 0.0
		if slices.ContainsFunc(g.stateTypes[len(g.keyTypes):], types.Type.IsNested) {
			// Collections grow with the rows, not with the groups.
			groupBytes, collected = keys.IndexBytesPerRow, bytes*1.5
		}
		clustered := 2*g.drains.stale.Load() > g.drains.all.Load()
		g.op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
			threads := float64(room.Threads)
			// Each driver meets a group if it gets any of its rows.
			met := groups * (1 - math.Pow(1-1/threads, rows/groups))
			if clustered {
				met = groups / threads
			}
			table, handedOn := met*groupBytes+collected/threads, 0.0
			perGroup := table / met
			switch {
			case clustered && met > staleTableGroups && (met > 2*expected || expected*perGroup > cachedTableBytes):
				table, handedOn = staleTableGroups*perGroup*1.5, spooled
			case table > cachedTableBytes && met > rows/threads/4:
				table, handedOn = cachedTableBytes*1.2, spooled
			}
			// A table must have room to double.
			peak, held := (threads+1)*table+handedOn, int64(groups*groupBytes+collected)
			if handedOn > 0 {
				held = operators.Draining(int64(handedOn))
			}
			return inputs.Of(input, room).Into(int64(peak), held)
		})
	}
}
