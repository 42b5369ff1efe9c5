package aggregate

import (
	"sync"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// Up to this many groups are merged on one driver.
	serialMergeGroups = 1 << 13
	// Each large table is looked up in all before it, so more than this many are partitioned instead.
	maxChainedTables = 4
	// shareGroups is how many groups a driver takes at a time.
	shareGroups = 1 << 13
)

// mergesInPlace reports whether merging tables, of which the first is the
// largest, where they lie fits and is quicker than partitioning them.
func (g *aggregator) mergesInPlace(tables []*table) bool {
	if len(tables) == 1 || len(g.keyTypes) == 0 {
		return true
	}
	others := 0
	for _, t := range tables[1:] {
		others += t.len()
	}
	quicker := others <= serialMergeGroups || len(tables) <= maxChainedTables
	return quicker && tables[0].mayGrow(others)
}

// mergeInPlace emits each group once, from the first table that has it.
func (g *aggregator) mergeInPlace(tables []*table) error {
	for last := len(tables) - 1; last > 0; last-- {
		t := tables[last]
		var err error
		if t.len() <= serialMergeGroups {
			err = g.op.Serial(func(d *operators.Driver) error { return t.states(d, tables[0].merge) })
		} else {
			err = g.foldInto(tables[:last], t)
		}
		if t.close(); err != nil {
			return err
		}
	}
	return tables[0].readInShares(g.node.Phase != plan.Partial, g.emit)
}

func (t *table) readInShares(results bool, emit operators.Emit) error {
	return t.op.Parallel((t.len()+shareGroups-1)/shareGroups, func(d *operators.Driver, share int) error {
		return t.read(d, share*shareGroups, min((share+1)*shareGroups, t.len()), results, emit)
	})
}

// folder is one driver's means of finding a table's groups in earlier tables.
type folder struct {
	finders []*keys.Finder
	// scratch turns states into results.
	scratch *table
}

// foldInto adds the states of t's groups to the earlier tables that have them, and emits the other groups.
// No table gains a group, so all drivers can search at once.
func (g *aggregator) foldInto(earlier []*table, t *table) error {
	folders := operators.NewLocal(g.op, func() (f *folder, err error) {
		f = &folder{}
		for _, into := range earlier {
			f.finders = append(f.finders, into.groups.NewFinder())
		}
		f.scratch, err = g.newTable()
		return f, err
	})
	defer func() {
		for _, f := range folders.All() {
			f.scratch.close()
		}
	}()
	var merging sync.Mutex
	return t.readInShares(false, func(d *operators.Driver, states *vector.Batch) error {
		f, err := folders.Get(d)
		if err != nil {
			return err
		}
		a := d.Arena
		for i, into := range earlier {
			ids := f.finders[i].Find(a, g.keyOf(states))
			found, absent := splitRows(a, ids, uint32(into.len()))
			if len(found) > 0 {
				if err := into.mergeLocked(&merging, a, vector.Pick(a, ids, found), states.Filter(a, found)); err != nil {
					return err
				}
			}
			if len(absent) == 0 {
				return nil
			}
			states = states.Filter(a, absent)
		}
		if g.node.Phase == plan.Partial {
			return g.emit(d, states)
		}
		return f.scratch.emitResults(d, states)
	})
}

func (t *table) mergeLocked(lock *sync.Mutex, a *vector.Arena, ids []uint32, states *vector.Batch) error {
	lock.Lock()
	defer lock.Unlock()
	return t.mergeInto(a, ids, states)
}

// splitRows returns the positions of the ids that are below count, and of the others.
func splitRows(a *vector.Arena, ids []uint32, count uint32) (below, others []uint32) {
	below, others = memory.Make[uint32](a, len(ids)), memory.Make[uint32](a, len(ids))
	n := 0
	for row, id := range ids {
		below[n], others[row-n] = uint32(row), uint32(row)
		n += int(simd.Flag(id < count))
	}
	return below[:n], others[:len(ids)-n]
}

// emitResults emits the results of states, each of which is a whole group's. The table must be empty, and stays so.
func (t *table) emitResults(d *operators.Driver, states *vector.Batch) error {
	t.resize(states.Len)
	defer t.resize(0)
	if err := t.mergeInto(d.Arena, vector.Sequence(d.Arena, 0, states.Len), states); err != nil {
		return err
	}
	results, err := t.withCalls(d.Arena, t.keyOf(states), 0, true)
	if err != nil {
		return err
	}
	return t.emit(d, results)
}
