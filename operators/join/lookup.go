package join

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// lookup is a term of a join's condition that a hash table can answer: an equality, or array_contains with the array on either side.
type lookup struct{ term, left, right *expr.Expr }

// lookupsOf returns lookups of which a pair that passes term passes one at least, or nil if there are none such.
func lookupsOf(node *plan.Join, term *expr.Expr) (found []lookup) {
	switch {
	case term.Is(expr.Eq), term.Is(expr.ArrayContains):
		value := term.Args[1].Type
		if left, right, ok := node.Across(term); ok && !value.IsNested() && (term.Is(expr.ArrayContains) || left.Type.Equal(right.Type)) {
			return []lookup{{term, left, right}}
		}
	case term.Is(expr.And):
		for i := 0; i < len(term.Args) && found == nil; i++ {
			found = lookupsOf(node, term.Args[i])
		}
	case term.Is(expr.Or), term.Is(expr.In):
		for i, branch := range term.Args {
			if term.Is(expr.In) && i == 0 {
				continue
			} else if term.Is(expr.In) {
				branch = expr.NewCall(expr.Eq, types.Boolean, term.Args[0], branch)
			}
			more := lookupsOf(node, branch)
			if more == nil {
				return nil
			}
			found = append(found, more...)
		}
	}
	return found
}

// onlyLast returns the condition that a pair passes the last of lookups, and none before it.
func onlyLast(lookups []lookup) *expr.Expr {
	last := len(lookups) - 1
	terms := []*expr.Expr{lookups[last].term}
	for _, l := range lookups[:last] {
		terms = append(terms, expr.NewCall(expr.Not, types.Boolean, expr.NewCall(expr.Coalesce, types.Boolean, l.term, expr.Bool(false))))
	}
	return expr.Conjunction(terms...)
}

// lookupTable has chains of the right rows with each value of a lookup's right side.
type lookupTable struct {
	index *keys.Index
	// next gives the entry after each, and may be nil.
	next []uint32
	// If that side is arrays, index is of their elements, and chains have one entry for each array with the element.
	// firsts then turns the index's entries into theirs, and owners gives their rows.
	firsts, owners []uint32
}

func (j *joiner) newLookupTable(a *vector.Arena, budget *memory.Budget, right *vector.Vector) (*lookupTable, error) {
	values := right
	if right.Physical == types.Spans {
		values = right.Children[0]
	}
	index, err := keys.NewIndex(budget, keys.On(a), vector.BatchOf(values), []bool{false}, j.op.Env.Settings.CollideHashes)
	if err != nil {
		return nil, err
	}
	if values == right {
		return &lookupTable{index: index, next: index.Next()}, nil
	}
	n := values.Len
	t := &lookupTable{index, memory.Make[uint32](budget, n)[:0], memory.Zeroed[uint32](budget, n+1), memory.Make[uint32](budget, n)[:0]}
	return t, t.findElements(a, right, vector.BatchRows, func(p pairs) error {
		for i, element := range p.right {
			t.next, t.owners = append(t.next, t.firsts[element+1]), append(t.owners, p.left[i])
			t.firsts[element+1] = uint32(len(t.next))
		}
		return nil
	})
}

// valuesIn returns how many rows v has, and how many elements if they are arrays.
func valuesIn(a *vector.Arena, v *vector.Vector) int {
	count := v.Len
	if v.Physical == types.Spans {
		for _, span := range vector.Values[vector.Span](vector.Flatten(a, v)) {
			count += int(span.Len)
		}
	}
	return count
}

// findElements pairs each of arrays with the index's first row for each of its elements, once. It passes on up to size pairs at a time.
func (t *lookupTable) findElements(a *vector.Arena, arrays *vector.Vector, size int, use func(pairs) error) error {
	arrays = vector.Flatten(a, arrays)
	spans := vector.Values[vector.Span](arrays)
	length := func(row int) int { return int(spans[row].Len) * int(simd.Flag(arrays.Valid.IsValid(row))) }
	for mark, end := a.Mark(), 0; end < len(spans); a.Rewind(mark) {
		start, total := end, length(end)
		for end++; end < len(spans) && total+length(end) <= size; end++ {
			total += length(end)
		}
		positions := memory.Make[uint32](a, total)[:0]
		for row := start; row < end; row++ {
			for k := range length(row) {
				positions = append(positions, spans[row].Offset+uint32(k))
			}
		}
		entries := t.index.First(a, vector.BatchOf(vector.Select(a, arrays.Children[0], positions)))
		found := pairs{left: positions[:0], right: entries[:0]}
		for row := start; row < end; row++ {
			own := entries[:length(row)]
			entries = entries[len(own):]
			slices.Sort(own)
			for _, entry := range slices.Compact(own) {
				if entry != 0 {
					found.left, found.right = append(found.left, uint32(row)), append(found.right, entry-1)
				}
			}
		}
		for from := 0; from < len(found.left); from += size {
			to := min(from+size, len(found.left))
			if err := use(pairs{left: found.left[from:to], right: found.right[from:to]}); err != nil {
				return err
			}
		}
	}
	return nil
}

// matchByLookups is match for a table that has lookup tables, given the lookups' left sides.
func (m *matcher) matchByLookups(d *operators.Driver, t *table, left *vector.Batch, states []int8, sides []*vector.Vector) (err error) {
	defer func(whole *expr.Predicate) { m.condition, m.owners = whole, nil }(m.condition)
	for k := 0; k < len(sides) && err == nil; k++ {
		chains := t.lookups[k]
		m.condition, m.owners = m.alternatives[k], chains.owners
		walk := func(active pairs) error { return m.walkChains(d, t, left, states, active, chains.next) }
		if sides[k].Physical == types.Spans {
			err = chains.findElements(d.Arena, sides[k], m.op.Env.Settings.BatchRows, walk)
			continue
		}
		entries := chains.index.First(d.Arena, vector.BatchOf(sides[k]))
		if chains.firsts != nil {
			simd.Gather(entries, chains.firsts, entries)
		}
		err = walk(firstPairs(d.Arena, entries))
	}
	return err
}
