package join

import (
	"math"
	"math/bits"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/sortkey"
)

// band finds the right rows that may pass two inequalities, as in x BETWEEN lo AND hi. Values
// become integers, inverted as needed, so that a match has start <= ceiling and end >= floor,
// where the right row gives start and end. A left row's chain begins at the greatest start
// under its ceiling among the rows of its key, and goes down until no end from there on reaches its floor.
type band struct {
	comparisons []plan.Comparison
	// starts is in order within each key, and entries has the row of each.
	starts  []int64
	entries []uint32
	// stretches has where a key's starts lie, at the first entry that the table's index gives for it.
	stretches []vector.Span
	// For each row: the entry with the start before its own, and the greatest end from it down.
	next  []uint32
	reach []int64
}

// bandOf picks one or two inequalities, of opposite directions if it can.
func bandOf(all []plan.Comparison) []plan.Comparison {
	all = slices.DeleteFunc(all, func(c plan.Comparison) bool { return c.Name == expr.Eq })
	if len(all) == 0 {
		return nil
	}
	if i := slices.IndexFunc(all, func(c plan.Comparison) bool { return c.LeftIsGreater() != all[0].LeftIsGreater() }); i >= 0 {
		return []plan.Comparison{all[0], all[i]}
	}
	return all[:min(2, len(all))]
}

// ordinals returns one side's integers for comparison number k.
func (b *band) ordinals(a *vector.Arena, v *vector.Vector, k int) []int64 {
	values := sortkey.RoughOrdinals(a, v)
	if b.comparisons[k].LeftIsGreater() == (k == 0) {
		return values
	}
	inverted := memory.Make[int64](a, len(values))
	for i, value := range values {
		inverted[i] = ^value
	}
	return inverted
}

// newBand takes the right side of each comparison, followed by the first entry of each row's key.
func newBand(a *vector.Arena, budget *memory.Budget, comparisons []plan.Comparison, right *vector.Batch) *band {
	n, last := right.Len, len(comparisons)-1
	b := &band{
		comparisons: comparisons, starts: memory.Make[int64](budget, n)[:0], entries: memory.Make[uint32](budget, n)[:0],
		stretches: memory.Zeroed[vector.Span](budget, n+1), next: memory.Make[uint32](budget, n), reach: memory.Make[int64](budget, n),
	}
	rows, _ := sortkey.Sort(a, budget, sortkey.Order{{Column: last + 1}, {Descending: !comparisons[0].LeftIsGreater()}}, right)
	defer memory.Release(budget, rows)
	heads, mark := vector.Values[uint32](right.Columns[last+1]), a.Mark()
	var before uint32
	var reach int64
	for some := range slices.Chunk(rows, vector.BatchRows) {
		first, second := vector.Take(a, right.Columns[0], some), vector.Take(a, right.Columns[last], some)
		starts, ends := b.ordinals(a, first, 0), b.ordinals(a, second, last)
		for i, row := range some {
			if heads[row] == 0 || !first.Valid.IsValid(i) || !second.Valid.IsValid(i) {
				continue
			}
			stretch := &b.stretches[heads[row]]
			if stretch.Len++; stretch.Len == 1 {
				stretch.Offset, before, reach = uint32(len(b.starts)), 0, math.MinInt64
			}
			reach = max(reach, ends[i])
			b.next[row], b.reach[row], before = before, reach, row+1
			b.starts, b.entries = append(b.starts, starts[i]), append(b.entries, row+1)
		}
		a.Rewind(mark)
	}
	return b
}

// first returns each left row's first candidate, and their floors, which are nil for a single inequality.
// It takes the first entries of the rows' keys, and overwrites them.
func (b *band) first(a *vector.Arena, left []*vector.Vector, entries []uint32) (p pairs, floors []int64) {
	flat := make([]*vector.Vector, len(left))
	for k, v := range left {
		flat[k] = vector.Flatten(a, v)
	}
	for i := range vector.AllValid(a, flat...).Nulls(len(entries)) {
		entries[i] = 0
	}
	stretches := vector.Pick(a, b.stretches, entries)
	for i, end := range endsUpTo(a, b.starts, stretches, b.ordinals(a, flat[0], 0)) {
		if entries[i] = 0; end > stretches[i].Offset {
			entries[i] = b.entries[end-1]
		}
	}
	if len(flat) > 1 {
		floors = b.ordinals(a, flat[1], 1)
	}
	return b.within(firstPairs(a, entries), floors), floors
}

// endsUpTo returns, for each value, where those of its stretch of sorted end that are at most that value.
// The searches go in step, and without branches.
func endsUpTo(a *vector.Arena, sorted []int64, stretches []vector.Span, values []int64) []uint32 {
	ends, longest := memory.Make[uint32](a, len(values)), uint32(0)
	for i, stretch := range stretches {
		ends[i], longest = stretch.Offset, max(longest, stretch.Len)
	}
	for round := range bits.Len32(longest) {
		for i, value := range values {
			step := (simd.At(stretches, uint32(i)).Len>>round + 1) / 2
			ends[i] += step & -uint32(simd.Flag(*simd.At(sorted, max(ends[i]+step, 1)-1) <= value))
		}
	}
	return ends
}

// within drops the pairs whose chains hold no more matches.
func (b *band) within(p pairs, floors []int64) pairs {
	if floors == nil {
		return p
	}
	n := uint32(0)
	for i, right := range p.right {
		left := p.left[i]
		*simd.At(p.left, n), *simd.At(p.right, n) = left, right
		n += uint32(simd.Flag(*simd.At(b.reach, right) >= *simd.At(floors, left)))
	}
	return pairs{p.left[:n], p.right[:n], p.everyLeft && int(n) == len(p.left)}
}
