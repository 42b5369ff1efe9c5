package join

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
)

// finishPartRows is how many of a table's rows a driver finishes at a time.
const finishPartRows = 1 << 16

// table is right rows in memory, ready to be probed by any number of drivers.
type table struct {
	*keys.Index
	rows *vector.Batch
	// matched flags the rows that a left row has matched, if the kind of join
	// needs to know. Drivers only ever store 1, so they need no lock.
	matched []int8
	// A table may have a band or, without keys, a table for each lookup.
	band    *band
	lookups []*lookupTable
}

func (j *joiner) newTable(budget *memory.Budget, spread keys.Spread, rows *vector.Batch) (*table, error) {
	index, err := keys.NewIndex(budget, spread, rows.Project(j.right.keys), j.nullsEqual, j.op.Env.Settings.CollideHashes)
	t := &table{Index: index, rows: rows}
	for _, column := range rows.Columns {
		column.Identity = vector.NewIdentity()
	}
	if j.node.Kind.TracksRight() {
		t.matched = memory.Zeroed[int8](budget, rows.Len)
	}
	return t, err
}

// onEveryThread is a keys.Spread.
func (j *joiner) onEveryThread(count int, work func(a *vector.Arena, item int)) error {
	return j.op.Parallel(count, func(d *operators.Driver, item int) error {
		work(d.Arena, item)
		return nil
	})
}

// finishParts returns how many calls of finishRight the table needs.
func (t *table) finishParts() int { return (len(t.matched) + finishPartRows - 1) / finishPartRows }
