package sort

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// Quota says which rows are wanted: the first Rows of each group. Zero Rows wants all.
type Quota struct {
	Rows int64
	// GroupKeys is how many of the order's first keys make up a group.
	GroupKeys int
	// Peers wants the peers of a group's last wanted row too.
	Peers bool
	// Cutoff, if not nil, gets the first key of a row after which none is wanted.
	Cutoff *atomic.Pointer[vector.Value]
}

// leaders holds the rows of one driver that may be within a quota. From time to
// time it sorts them and drops the rest. The last row of each full group is
// then its threshold, which turns later rows away before they are copied.
// If the rows that it must keep outgrow memory, it passes them on.
type leaders struct {
	budget, query *memory.Budget
	shape         Shape
	quota         Quota
	emit          operators.Emit

	kept, spare buffer
	// pruneAt is the number of rows at which kept is next pruned.
	pruneAt int
	// useless says that pruning dropped too few rows to pay.
	useless bool

	// thresholds holds only key columns, which keyOrder orders.
	thresholds *vector.BatchBuilder
	keyColumns []int
	keyOrder   sortkey.Order
	// slots maps the high bits of a group's hash to a threshold: its own, unless another group took the slot.
	slots []uint32
}

func newLeaders(op *operators.Context, shape Shape, quota Quota, emit operators.Emit) *leaders {
	l := &leaders{budget: op.Budget.Child("leaders", 0), query: op.Query.Budget, shape: shape, quota: quota, emit: emit}
	l.kept, l.spare = newBuffer(op, l.budget, shape.Types), newBuffer(op, l.budget, shape.Types)
	l.kept.limit, l.spare.limit = l.kept.limit/2, l.spare.limit/2
	l.pruneAt = int(min(quota.Rows, maxBufferBytes))*2 + vector.BatchRows/4
	var keyTypes []types.Type
	l.keyColumns, keyTypes, l.keyOrder = shape.Keys(shape.Order)
	l.thresholds = vector.NewBatchBuilder(l.budget, keyTypes)
	return l
}

func (l *leaders) add(d *operators.Driver, b *vector.Batch) error {
	a := d.Arena
	if l.thresholds.Len() > 0 {
		if b = b.Filter(a, l.contenders(a, b.Project(l.keyColumns))); b.Len == 0 {
			return nil
		}
	}
	return l.kept.inParts(a, b, func(part *vector.Batch, bytes int) error {
		if l.useless {
			return l.emit(d, part)
		}
		if full := !l.kept.fits(part.Len, bytes) || !l.kept.mayGrow(part.Len, bytes); full || l.kept.Len() >= l.pruneAt {
			if err := l.prune(d, full); err != nil {
				return err
			}
		}
		l.kept.add(a, part, bytes)
		return nil
	})
}

// contenders returns the rows, given as their keys, that no threshold rules out.
func (l *leaders) contenders(a *vector.Arena, b *vector.Batch) []uint32 {
	groups, bars := l.quota.GroupKeys, &vector.Batch{Len: b.Len}
	if groups == 0 {
		for _, v := range l.thresholds.Batch().Columns {
			bars.Columns = append(bars.Columns, vector.Repeat(a, v, b.Len))
		}
	} else {
		found := l.slotsOf(a, b)
		simd.Gather(found, l.slots, found)
		bars = l.thresholds.Batch().Select(a, found)
	}
	flags, worst := l.keyOrder[groups:].CompareRows(a, b, bars), simd.Flag(l.quota.Peers)
	for i, otherGroup := range l.keyOrder[:groups].CompareRows(a, b, bars) {
		flags[i] = simd.Flag(flags[i] < worst) | otherGroup&1
	}
	return vector.FlaggedRows(a, flags)
}

func (l *leaders) slotsOf(a *vector.Arena, b *vector.Batch) []uint32 {
	return keys.Partition(a, keys.Hash(a, b.Columns[:l.quota.GroupKeys], b.Len), len(l.slots), 0)
}

// prune drops the rows outside the quota. If kept is full and stays so, it passes the others on.
func (l *leaders) prune(d *operators.Driver, full bool) error {
	a, before := d.Arena, l.kept.Len()
	rows := l.firsts(a)
	if rows != nil {
		l.setThresholds(a, l.kept.Batch().Project(l.keyColumns).Select(a, rows))
	} else {
		rows, _ = sortkey.Sort(a, l.budget, l.shape.Order, l.kept.Batch())
		rows = l.applyQuota(a, rows)
	}
	defer memory.Release(l.budget, rows)
	if full && (3*len(rows) > before || !l.budget.MayGrow(int64(l.kept.bytes/3))) {
		l.useless = 4*len(rows) > 3*before && before > vector.BatchRows
		defer l.spare.release()
		defer l.kept.release()
		return l.kept.inOrder(a, rows, func(b *vector.Batch) error { return l.emit(d, b) })
	}
	if l.pruneAt = max(l.pruneAt, 3*len(rows)); len(rows) == before {
		return nil
	}
	err := l.kept.inOrder(a, rows, func(b *vector.Batch) error {
		l.spare.add(a, b, b.Footprint())
		return nil
	})
	l.kept, l.spare = l.spare, l.kept
	l.spare.reset()
	return err
}

// applyQuota narrows sorted rows of kept to the wanted ones, in place, and takes new thresholds from them.
func (l *leaders) applyQuota(a *vector.Arena, rows []uint32) []uint32 {
	defer a.Rewind(a.Mark())
	all := l.kept.Batch().Project(l.keyColumns)
	lasts := memory.Make[uint32](a, int(int64(len(rows))/l.quota.Rows))[:0]
	wanted, rank, before := rows[:0], int64(0), &vector.Batch{}
	previous, admitted := memory.Make[uint32](a, 1), false
	for part := range slices.Chunk(rows, vector.BatchRows) {
		mark, b := a.Mark(), all.Select(a, part)
		if rank > 0 {
			before = all.Select(a, previous)
		}
		newGroup, newPeers := l.keyOrder[:l.quota.GroupKeys].Changes(a, before, b), []int8(nil)
		if l.quota.Peers {
			newPeers = l.keyOrder[l.quota.GroupKeys:].Changes(a, before, b)
		}
		for i, row := range part {
			if rank = rank*int64(1-newGroup[i]) + 1; rank == l.quota.Rows {
				lasts = append(lasts, row)
			}
			if admitted = rank <= l.quota.Rows || admitted && l.quota.Peers && newPeers[i] == 0; admitted {
				wanted = append(wanted, row)
			}
			previous[0] = row
		}
		a.Rewind(mark)
	}
	if len(lasts) > 0 {
		l.setThresholds(a, all.Select(a, lasts))
	}
	return wanted
}

func (l *leaders) setThresholds(a *vector.Arena, b *vector.Batch) {
	if l.quota.Cutoff != nil {
		l.quota.Cutoff.Store(new(b.Columns[0].Value(0)))
	}
	l.thresholds.Reset()
	l.slots = memory.Extend(l.budget, l.slots[:0], min(64<<bits.Len(uint(b.Len)), max(4*b.Len, 1<<14)))
	_ = b.Split(a, vector.BatchRows, func(part *vector.Batch) error { // which never fails
		for i, slot := range l.slotsOf(a, part) {
			l.slots[slot] = uint32(l.thresholds.Len() + i)
		}
		l.thresholds.Append(a, part)
		return nil
	})
}

// finish passes on the rows that are left.
func (l *leaders) finish(d *operators.Driver) error {
	defer l.budget.Close()
	return l.kept.Batch().Split(d.Arena, vector.BatchRows, func(b *vector.Batch) error { return l.emit(d, b) })
}
