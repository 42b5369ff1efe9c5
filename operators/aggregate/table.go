package aggregate

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
)

// table is groups and the states of their calls.
type table struct {
	*aggregator
	budget *memory.Budget
	// groups is nil without keys: there is then always one group.
	groups       *keys.Groups
	accumulators []expr.Accumulator
	// expected is how many groups there is room for from the start.
	expected int
}

func (g *aggregator) newTable() (*table, error) {
	t := &table{aggregator: g}
	return t, t.open()
}

func (t *table) open() error {
	t.budget, t.accumulators, t.expected = t.op.Budget.Child("groups", 0), nil, 0
	if len(t.keyTypes) > 0 {
		t.groups = keys.NewGroups(t.budget, t.keyTypes, t.op.Env.Settings.CollideHashes)
	}
	for _, call := range t.node.Calls {
		accumulator, err := call.Call.Function().Accumulate(call.Call, t.op.Env, t.budget)
		if err != nil {
			return err
		}
		t.accumulators = append(t.accumulators, accumulator)
	}
	t.resize(t.len())
	return nil
}

func (t *table) close() { t.budget.Close() }

func (t *table) len() int {
	if t.groups == nil {
		return 1
	}
	return t.groups.Len()
}

func (t *table) resize(groups int) {
	for _, accumulator := range t.accumulators {
		accumulator.Resize(groups)
	}
}

// mayGrow is the safe point before rows more rows. Columns and the hash table
// grow by doubling, and hold the old and the new for a moment, which may be the
// same moment on every driver.
func (t *table) mayGrow(rows int) bool {
	used := t.budget.Used()
	more := used + used*int64(rows)/int64(max(t.len(), rows, t.expected, 1))
	return t.len()+rows < maxGroups && t.budget.MayGrow(more*int64(t.op.Threads))
}

// expect sizes the table for a partition of so many rows and bytes, if there is room.
func (t *table) expect(rows, bytes int64) {
	share := float64(t.mergedGroups.Load()) / float64(max(t.mergedRows.Load(), 1))
	groups := int64(share*float64(rows)*1.02) + vector.BatchRows
	if share > 0 && t.budget.MayGrow(2*(int64(share*float64(bytes))+groups*keys.GroupBytes)) {
		t.groups.Expect(int(groups))
		t.resize(int(groups))
		t.resize(0)
		t.expected = int(groups)
	}
}

// maxGroups keeps group numbers within 31 bits.
const maxGroups = 1 << 30

// assign returns the group of each row of key, or nil without keys.
func (t *table) assign(a *vector.Arena, key *vector.Batch) []uint32 {
	if t.groups == nil {
		return nil
	}
	ids := t.groups.Assign(a, key)
	t.resize(t.groups.Len())
	return ids
}

// merge adds a batch of states.
func (t *table) merge(d *operators.Driver, states *vector.Batch) error {
	return t.mergeInto(d.Arena, t.assign(d.Arena, t.keyOf(states)), states)
}

func (t *table) mergeInto(a *vector.Arena, ids []uint32, states *vector.Batch) error {
	mark := a.Mark()
	for i, accumulator := range t.accumulators {
		if err := accumulator.Merge(a, ids, states.Columns[t.stateStarts[i]:t.stateStarts[i+1]], states.Len); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return nil
}

// read emits the groups from from up to to, with their results or else their states.
func (t *table) read(d *operators.Driver, from, to int, results bool, emit operators.Emit) error {
	a := d.Arena
	mark := a.Mark()
	for size := t.batchGroups(); from < to; from += size {
		key := &vector.Batch{Len: min(size, to-from)}
		if t.groups != nil {
			key = t.groups.Keys().Slice(a, from, key.Len)
		}
		out, err := t.withCalls(a, key, from, results)
		if err != nil {
			return err
		}
		if err := emit(d, out); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return nil
}

// withCalls returns key beside the results, or else the states, of as many groups from from on.
func (t *table) withCalls(a *vector.Arena, key *vector.Batch, from int, results bool) (*vector.Batch, error) {
	out := &vector.Batch{Columns: slices.Clip(key.Columns), Len: key.Len}
	for _, accumulator := range t.accumulators {
		if !results {
			out.Columns = append(out.Columns, accumulator.State(a, from, out.Len)...)
			continue
		}
		result, err := accumulator.Result(a, from, out.Len)
		if err != nil {
			return nil, err
		}
		out.Columns = append(out.Columns, result)
	}
	return out, nil
}

// batchBytes bounds a batch of groups with large keys or states.
const batchBytes = 1 << 20

func (t *table) batchGroups() int {
	if t.budget.Used() <= batchBytes {
		return t.op.Env.Settings.BatchRows
	}
	// An array of few groups is large too, but no part of a batch.
	bytes := t.budget.Used()
	if t.groups != nil {
		bytes -= t.groups.IndexBytes()
	}
	return int(min(int64(t.op.Env.Settings.BatchRows), int64(t.len())*batchBytes/max(bytes, 1)+1))
}

// states emits every group's state.
func (t *table) states(d *operators.Driver, emit operators.Emit) error {
	return t.read(d, 0, t.len(), false, emit)
}

// drain emits every group's state, and starts again with no groups and no memory.
func (t *table) drain(d *operators.Driver, emit operators.Emit) error {
	err := t.states(d, emit)
	if t.close(); err != nil {
		return err
	}
	return t.open()
}
