package sortkey

import (
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// Fewer rows than this do not pay for a hash table.
	minRankedRows = 4 * vector.BatchRows
	// Nor do strings that differ in fewer bytes than this.
	minRankedBytes = 5
	// The ranks and the distinct strings of one sort take about this share of the memory limit, at most.
	ranksPerLimit = 64
)

// rankStrings returns b with the ranks of strings in the place of each key column in which they
// repeat. A rank takes a few bits of a key where its string would take several rounds of sorting.
// Ranks last as long as budget. It also returns the ranges of b's keys, and those of the result's.
func rankStrings(a *vector.Arena, budget *memory.Budget, order Order, b *vector.Batch) (ranked *vector.Batch, ranges, rankedRanges *Ranges) {
	ranked, ranges, rankedRanges = &vector.Batch{Columns: slices.Clone(b.Columns), Len: b.Len}, NewRanges(order), NewRanges(order)
	for i, key := range order {
		v := b.Columns[key.Column]
		if v.Physical == types.Views && b.Len >= minRankedRows && ranked.Columns[key.Column] == v {
			if ranks := rank(a, budget, v, &ranges.keys[i]); ranks != nil {
				ranked.Columns[key.Column] = ranks
				rankedRanges.keys[i].observe(a, ranks)
				continue
			}
		}
		// Ranks that an earlier key made leave nothing for this one to decide.
		if ranges.keys[i].observe(a, v); ranked.Columns[key.Column] == v {
			rankedRanges.keys[i] = ranges.keys[i]
		}
	}
	return ranked, ranges, rankedRanges
}

// rank returns the rank of each string of v among the distinct ones, and widens r
// to cover them. It returns nil instead if they are short, few repeat, or memory is short.
func rank(a *vector.Arena, budget *memory.Budget, v *vector.Vector, r *valueRange) *vector.Vector {
	room, first := budget.Limit()/ranksPerLimit, valueRange{}
	if first.observe(a, vector.Slice(a, v, 0, vector.BatchRows)); int(first.hi.Lo)-len(first.prefix) < minRankedBytes {
		return nil
	}
	if v.Form != vector.Flat || budget.Used()+int64(4*v.Len) > room || !budget.MayGrow(min(room, int64(v.Len)*64)) {
		return nil
	}
	table := budget.Child("distinct strings", 0)
	defer table.Close()
	groups, numbers := keys.NewGroups(table, []types.Type{v.Type}, false), memory.Make[uint32](budget, v.Len)
	mark := a.Mark()
	for from := 0; from < v.Len; a.Rewind(mark) {
		part := vector.Slice(a, v, from, min(vector.BatchRows, v.Len-from))
		from += copy(numbers[from:], groups.Assign(a, vector.BatchOf(part)))
		if distinct := groups.Len(); distinct > from/4+vector.BatchRows/2 || budget.Used() > room {
			memory.Release(budget, numbers)
			return nil
		}
	}
	r.observe(a, groups.Keys().Columns[0])
	ranks := memory.Make[uint32](table, groups.Len())
	for rank, number := range sortRows(a, table, groups.Keys(), &Ranges{Order{{}}, []valueRange{*r}}) {
		ranks[number] = uint32(rank)
	}
	simd.Gather(numbers, ranks, numbers)
	return &vector.Vector{Type: types.Int, Physical: types.Int32, Len: v.Len, Data: memory.Bytes(numbers), Valid: v.Valid}
}
