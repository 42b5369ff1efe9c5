package join

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
)

// A dictionary's entries are looked up at once if they are at most this many, and one for so many bytes of the memory limit.
const mostLookedUp, limitPerEntry = 1 << 16, 1 << 12

// lookedUp remembers where the entries of a lasting dictionary lead in a table, so that no row of it is hashed.
type lookedUp struct {
	table    *table
	identity uint64
	// rows counts those that were looked up one by one. Waiting until they are as many as the entries at most doubles the work.
	rows   int
	firsts []uint32
	exact  bool
}

// first returns the entry of each left row's first candidate, and whether candidates surely have the row's key.
func (m *matcher) first(a *vector.Arena, t *table, left *vector.Batch) (entries []uint32, exact bool) {
	if t.Exact() || len(left.Columns) != 1 || left.Columns[0].Form != vector.Dictionary {
		return t.First(a, left), t.Exact()
	}
	known, base := &m.lookedUp, left.Columns[0].Base
	if known.table != t || known.identity != base.Identity {
		memory.Release(m.op.Budget, known.firsts)
		*known = lookedUp{table: t, identity: base.Identity}
	}
	if known.rows += left.Len; base.Identity == 0 || base.Len > min(known.rows, mostLookedUp, int(m.op.Budget.Limit()/limitPerEntry)) {
		return t.First(a, left), false
	}
	if known.firsts == nil {
		known.firsts = memory.Make[uint32](m.op.Budget, base.Len)
		known.exact = m.lookUp(a, t, vector.BatchOf(base), known.firsts)
	}
	onlyFirsts := t.Next() == nil || !m.node.Kind.GivesRight() && m.condition == nil && m.test == nil
	return vector.Pick(a, known.firsts, left.Columns[0].Codes), known.exact && onlyFirsts
}

// lookUp writes the first entry for each of values, and reports whether all those found have its key and not just its hash.
func (m *matcher) lookUp(a *vector.Arena, t *table, values *vector.Batch, firsts []uint32) bool {
	defer a.Rewind(a.Mark())
	entries := t.First(a, values)
	copy(firsts, entries)
	p := firstPairs(a, entries)
	if len(p.left) == 0 {
		return true
	}
	l, r := p.sides(a, values, []int{0}, t, m.right.keys)
	return simd.CountTrue(keys.Equal(a, l, r)) == len(p.left)
}
