// Package aggregate runs hash aggregation.
//
// Each driver groups its rows in a table of its own. Tables that stay small
// are merged in place at the end. One that outgrows the caches or the budget hands its
// groups, as states, to hash partitions in a spool, which spills as need be;
// each partition is then merged by itself, and split again if it is too large.
package aggregate

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// seed makes an aggregation's partitions independent of those of the operators around it.
	seed = 0xA66
	// A partition is split again at most maxDepth times, into resplitFanOut parts.
	maxDepth      = 6
	resplitFanOut = 16
)

// aggregator is one run of an aggregation. Between its stages, groups travel
// as batches of states: the keys, and then each call's state columns.
type aggregator struct {
	op   *operators.Context
	node *plan.Aggregate
	emit operators.Emit

	keyTypes, stateTypes []types.Type
	// stateStarts gives each call's first column in a batch of states, and then the width.
	stateStarts []int
	// hasText says that some key is a string or nested.
	hasText bool

	partitionsOnce sync.Once
	partitions     *operators.Partitions
	// The partitions merged so far tell how many groups to expect of the next.
	mergedRows, mergedGroups atomic.Int64
	drains                   drains
}

// Run runs a plan.Aggregate.
func Run(op *operators.Context, node *plan.Aggregate, emit operators.Emit) error {
	g := &aggregator{op: op, node: node, emit: emit, keyTypes: expr.Types(plan.BoundExprs(node.Keys))}
	g.stateTypes = slices.Clone(g.keyTypes)
	g.hasText = slices.ContainsFunc(g.keyTypes, func(key types.Type) bool { return key.Physical() >= types.Views })
	for _, call := range node.Calls {
		g.stateStarts = append(g.stateStarts, len(g.stateTypes))
		g.stateTypes = append(g.stateTypes, call.Call.Function().StateTypes(call.Call)...)
	}
	g.stateStarts = append(g.stateStarts, len(g.stateTypes))
	defer func() {
		if g.partitions != nil {
			g.partitions.Close()
		}
	}()

	consumers := operators.NewLocal(op, g.newConsumer)
	err := op.Run(node.Input, func(d *operators.Driver, b *vector.Batch) error {
		c, err := consumers.Get(d)
		if err != nil {
			return err
		}
		if err := c.consume(d, b); err != nil || node.Enough <= 0 || int64(c.table.len()) < node.Enough {
			return err
		}
		return &enough{c.table}
	})
	if early, ok := errors.AsType[*enough](err); ok {
		return early.table.readInShares(node.Phase != plan.Partial, emit)
	}
	if err != nil {
		return err
	}
	var tables []*table
	for _, c := range consumers.All() {
		tables = append(tables, c.table)
	}
	return g.finish(tables)
}

// enough stops the input once a table has all the groups that are wanted.
type enough struct{ table *table }

func (*enough) Error() string { return "enough groups" }

// handOn takes states that leave a driver's table before the input has ended.
func (g *aggregator) handOn(d *operators.Driver, states *vector.Batch) error {
	if g.node.Phase == plan.Partial {
		return g.emit(d, states)
	}
	g.partitionsOnce.Do(func() { g.partitions = g.op.NewPartitions(g.stateTypes, g.op.FanOut(), seed) })
	return g.write(g.partitions, d, states)
}

func (g *aggregator) write(to *operators.Partitions, d *operators.Driver, states *vector.Batch) error {
	return to.Write(d, states, g.keyOf(states).Columns)
}

func (g *aggregator) keyOf(states *vector.Batch) *vector.Batch {
	return &vector.Batch{Columns: states.Columns[:len(g.keyTypes)], Len: states.Len}
}

func (g *aggregator) finish(tables []*table) error {
	if len(tables) == 0 {
		empty, err := g.newTable()
		if err != nil {
			return err
		}
		tables = append(tables, empty)
	}
	g.predictTables(tables)
	slices.SortFunc(tables, func(x, y *table) int { return cmp.Compare(y.len(), x.len()) })
	if g.partitions == nil && g.mergesInPlace(tables) {
		return g.mergeInPlace(tables)
	}
	for _, t := range tables {
		err := t.readInShares(false, g.handOn)
		if t.close(); err != nil {
			return err
		}
	}
	if g.partitions == nil {
		return nil
	}
	if err := g.partitions.FinishWriting(); err != nil {
		return err
	}
	defer g.measurePartitions()()
	return g.op.Parallel(g.partitions.Count, func(d *operators.Driver, p int) error {
		return g.mergePartition(d, g.partitions, p, 1)
	})
}

func (g *aggregator) mergePartition(d *operators.Driver, from *operators.Partitions, p, depth int) error {
	if from.Rows(p) == 0 {
		return nil
	}
	t, err := g.newTable()
	if err != nil {
		return err
	}
	defer t.close()
	rows := from.Rows(p)
	t.expect(rows, from.Bytes(p))
	// What the table cannot hold goes to parts.
	var parts *operators.Partitions
	defer func() {
		if parts != nil {
			parts.Close()
		}
	}()
	toParts := func(d *operators.Driver, states *vector.Batch) error { return g.write(parts, d, states) }
	err = from.Read(d.Arena, p, func(states *vector.Batch) error {
		if t.len() > 1 && depth <= maxDepth && !t.mayGrow(states.Len) {
			if parts == nil {
				g.op.Note("split a partition again")
				parts = g.op.NewPartitions(g.stateTypes, resplitFanOut, seed+uint64(depth))
			}
			if err := t.drain(d, toParts); err != nil {
				return err
			}
		}
		return t.merge(d, states)
	})
	if from.Drop(p); err != nil {
		return err
	}
	if parts == nil {
		g.mergedRows.Add(rows)
		g.mergedGroups.Add(int64(t.len()))
		return t.read(d, 0, t.len(), true, g.emit)
	}
	if err := t.drain(d, toParts); err != nil {
		return err
	}
	if err := parts.Flush(d); err != nil {
		return err
	}
	for part := range parts.Count {
		if err := g.mergePartition(d, parts, part, depth+1); err != nil {
			return err
		}
	}
	return nil
}
