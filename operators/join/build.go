package join

import (
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
)

const (
	// A table of this size is always allowed, so that every join makes progress.
	minTableBytes = 256 << 10
	// Row numbers are 32 bits.
	maxTableRows = 1 << 30
	// Past quicklyMovedRows, columns grow up to longStep times at once, to a little over the estimate, within a share of the join's room.
	quicklyMovedRows                          = 1 << 16
	longStep, estimateMargin, reservesPerRoom = 8, 1.1, 8
)

// The values of debug.force_join_step that go past partitions.
const forceMerge, forceBlocks = "merge", "blocks"

// tableBytes estimates the peak size of a table whose columns, which grow by doubling, take columnBytes.
func tableBytes(columnBytes, rows int64) int64 {
	return columnBytes*3/2 + rows*keys.IndexBytesPerRow
}

// tableRoom returns the most that a join's tables may take of what can still be pinned.
// Joins further down the left side build later, and need some of it.
func tableRoom(pinnable int64) int64 { return pinnable * 2 / 3 }

// build collects the right side: in columns while it fits, and then in a spool.
type build struct {
	j      *joiner
	budget *memory.Budget

	mu       sync.Mutex
	rows     *vector.BatchBuilder
	reserved int
	pinned   int64
	overflow *partitioner
}

func (j *joiner) newBuild() *build {
	budget := j.op.Budget.Child("table", 0)
	return &build{j: j, budget: budget, rows: vector.NewBatchBuilder(budget, j.right.types)}
}

func (b *build) add(d *operators.Driver, batch *vector.Batch) error {
	// Gathering happens outside the lock.
	flat := &vector.Batch{Len: batch.Len}
	for _, column := range batch.Columns {
		flat.Columns = append(flat.Columns, vector.Flatten(d.Arena, column))
	}
	overflow, err := b.hold(d, flat)
	if overflow == nil || err != nil {
		return err
	}
	return overflow.add(d, flat)
}

// hold keeps batch in memory, or returns the spool that must take it.
func (b *build) hold(d *operators.Driver, batch *vector.Batch) (*partitioner, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.j
	j.rightHasRows = true
	if j.isNullAware() && batch.Columns[j.right.keys[0]].Valid.CountValid(batch.Len) < batch.Len {
		j.rightHasNull = true
	}
	if b.overflow != nil || b.rows.Len() > 0 && !b.fits(batch.Len) || j.startsPartitioned() {
		return b.stepDown(d)
	}
	b.reserve(b.rows.Len() + batch.Len)
	b.rows.Append(d.Arena, batch)
	return nil, nil
}

// reserve makes room for rows rows by long steps towards the estimate, since other drivers wait while the columns move.
func (b *build) reserve(rows int) {
	if rows <= max(b.reserved, quicklyMovedRows) {
		return
	}
	expected := b.j.node.Right.Info().Rows * estimateMargin
	affordable := b.j.room / reservesPerRoom / int64(max(b.j.right.rowBytes(), 1))
	if step := int(min(expected, float64(rows*longStep), float64(affordable))); step > rows {
		b.rows.Reserve(step)
		b.reserved = step
	}
}

// columnBytes returns what the columns would take had they only doubled.
func (b *build) columnBytes() int64 {
	return b.budget.Used() - int64(max(b.reserved-b.rows.Len()*3/2, 0)*b.j.right.rowBytes())
}

func (j *joiner) startsPartitioned() bool {
	return j.node.Strategy == plan.ShuffledHash && j.op.Partitions == 1 || j.op.Env.Settings.ForceJoinStep != ""
}

func (b *build) fits(more int) bool {
	rows := b.rows.Len() + more
	need := tableBytes(b.budget.Used(), int64(rows))
	if need <= max(b.pinned, minTableBytes) {
		return true
	}
	if rows > maxTableRows || need > b.j.room || !b.budget.MayGrow(need-b.budget.Used()) || !b.budget.Pin(need-b.pinned) {
		b.j.op.Note("stepped down to partitions: the right side outgrew %s", humanize.IBytes(uint64(b.budget.Used())))
		return false
	}
	b.pinned = need
	return true
}

// stepDown moves what is held to a spool, once.
func (b *build) stepDown(d *operators.Driver) (*partitioner, error) {
	if b.overflow != nil {
		return b.overflow, nil
	}
	b.overflow = b.j.newPartitioner(&b.j.right, b.j.fanOut(), 0)
	defer b.budget.Close()
	return b.overflow, b.j.op.EmitAll(d, b.rows.Batch(), b.overflow.add)
}

func (b *build) close() {
	b.budget.Close()
	if b.overflow != nil {
		b.overflow.Close()
	}
}

// publishFilters offers the keys of rows to the scans on the left side, until withdraw is called.
func (j *joiner) publishFilters(budget *memory.Budget, rows *vector.Batch) (withdraw func(), err error) {
	filters := j.node.Publish
	withdrawals := make([]func(), len(filters))
	err = j.op.Parallel(len(filters), func(d *operators.Driver, i int) error {
		column := rows.Columns[j.right.keys[filters[i].Key]]
		if j.node.Keys[filters[i].Key].Nulls == plan.NullsDiffer || column.Valid.CountValid(column.Len) == column.Len {
			withdrawals[i] = j.op.KeyFilters.Set(filters[i].ID, keys.NewSet(budget, d.Arena, column))
		}
		return nil
	})
	return func() {
		for _, withdraw := range withdrawals {
			if withdraw != nil {
				withdraw()
			}
		}
	}, err
}
