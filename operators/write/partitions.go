package write

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
)

func writePartitions(op *operators.Context, node *plan.Write, writers *operators.Local[Files]) error {
	const seed = 0x7772697465
	columns := node.Input.Columns()
	spool, key := op.NewPartitions(expr.ColumnTypes(columns), op.FanOut(), seed), plan.Positions(columns, node.Keys)
	defer spool.Close()
	err := op.Run(node.Input, func(d *operators.Driver, b *vector.Batch) error { return spool.Write(d, b, b.Project(key).Columns) })
	if err != nil {
		return err
	}
	if err := spool.FinishWriting(); err != nil {
		return err
	}
	return op.Parallel(spool.Count, func(d *operators.Driver, i int) error {
		if spool.Rows(i) == 0 {
			return nil
		}
		defer spool.Drop(i)
		budget := op.Budget.Child("partitions", 0)
		defer budget.Close()
		w, err := writers.Get(d)
		if err != nil {
			return err
		}
		b := bucket{
			Files: w, op: op, node: node, arena: d.Arena, spool: spool, index: i, key: key,
			groups: keys.NewGroups(budget, expr.ColumnTypes(node.Keys), false), gathered: vector.NewBatchBuilder(budget, expr.ColumnTypes(columns)),
		}
		return b.writeAll()
	})
}

// bucket is the spooled rows of some partitions, which groups numbers.
type bucket struct {
	*Files
	op       *operators.Context
	node     *plan.Write
	arena    *vector.Arena
	spool    *operators.Partitions
	index    int
	key      []int
	groups   *keys.Groups
	gathered *vector.BatchBuilder
}

func (b *bucket) read(visit func(rows *vector.Batch, partitions []uint32) error) error {
	return b.spool.Read(b.arena, b.index, func(rows *vector.Batch) error {
		return cmp.Or(visit(rows, b.groups.Assign(b.arena, rows.Project(b.key))), b.op.Cancelled())
	})
}

// writeAll reads the bucket once for each large partition, and once for as many small ones as fit in memory.
func (b *bucket) writeAll() error {
	var sizes []int64
	err := b.read(func(rows *vector.Batch, partitions []uint32) error {
		sizes = append(sizes, make([]int64, b.groups.Len()-len(sizes))...)
		width := int64(rows.Footprint()/rows.Len + 1)
		for _, partition := range partitions {
			sizes[partition] += width
		}
		return nil
	})
	for from := 0; from < len(sizes) && err == nil; {
		to, bytes := from+1, sizes[from]
		for ; to < len(sizes) && bytes+sizes[to] <= b.room/2; to++ {
			bytes += sizes[to]
		}
		err, from = b.writeRange(uint32(from), uint32(to)), to
	}
	return err
}

func (b *bucket) writeRange(from, to uint32) error {
	a := b.arena
	defer a.Rewind(a.Mark())
	defer b.gathered.Reset()
	err := b.read(func(rows *vector.Batch, partitions []uint32) error {
		wanted := memory.Make[uint32](a, rows.Len)[:0]
		for i, partition := range partitions {
			if from <= partition && partition < to {
				wanted = append(wanted, uint32(i))
			}
		}
		if len(wanted) == 0 {
			return nil
		} else if to-from == 1 {
			return b.Write(a, rows.Filter(a, wanted))
		}
		b.gathered.Append(a, rows.Filter(a, wanted))
		return nil
	})
	if err != nil {
		return err
	} else if to-from == 1 {
		return b.endFile(a)
	}
	rows := b.gathered.Batch()
	partitions, ends, order := b.groups.Assign(a, rows.Project(b.key)), make([]int, to-from+1), memory.Make[uint32](a, rows.Len)
	for _, partition := range partitions {
		ends[partition-from+1]++
	}
	for i := range to - from {
		ends[i+1] += ends[i]
	}
	next := slices.Clone(ends)
	for row, partition := range partitions {
		order[next[partition-from]] = uint32(row)
		next[partition-from]++
	}
	for i := range to - from {
		mark := a.Mark()
		if err := b.Write(a, rows.Select(a, order[ends[i]:ends[i+1]])); err != nil {
			return err
		}
		if err := cmp.Or(b.endFile(a), b.op.Cancelled()); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return nil
}
