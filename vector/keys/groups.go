package keys

import (
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// rehashStep leads a key whose hash another key has to a hash of its own.
const rehashStep = 0x9FB21C651E98DF25

// Groups gives each distinct key a dense number, in order of arrival, and keeps
// the keys in columns. NULL is a key like any other. It belongs to one goroutine.
type Groups struct {
	budget  *memory.Budget
	keys    *vector.BatchBuilder
	collide bool
	// packed numbers the keys while they are integers that fit in a word; then hashed does.
	packed *packedMap
	hashed wordMap
	memo   codeMemo
}

// NewGroups returns an empty table. With collide it keeps only a few bits of each hash.
func NewGroups(budget *memory.Budget, columns []types.Type, collide bool) *Groups {
	g := &Groups{budget: budget, keys: vector.NewBatchBuilder(budget, columns), collide: collide}
	if !collide && !slices.ContainsFunc(columns, func(t types.Type) bool { return !isInteger(t) }) {
		g.packed = newPackedMap(budget, len(columns))
	}
	return g
}

func isInteger(t types.Type) bool { return t.Physical() <= types.Int64 }

// Expect sizes an empty table for about so many groups, which saves growing it step by step.
func (g *Groups) Expect(groups int) {
	if g.keys.Reserve(groups); g.packed != nil {
		g.packed.expected = groups
	} else {
		g.hashed.reserve(g.budget, groups)
	}
}

// Len returns the number of groups.
func (g *Groups) Len() int { return g.keys.Len() }

// Keys returns each group's key. It is valid until g next changes.
func (g *Groups) Keys() *vector.Batch { return g.keys.Batch() }

// InArray reports whether keys index a plain array, which stays quick at sizes
// at which a hash table does not.
func (g *Groups) InArray() bool { return g.packed != nil && g.packed.array != nil }

// Assign returns the number of each row's group, making groups as needed.
func (g *Groups) Assign(a *vector.Arena, b *vector.Batch) []uint32 {
	ids := memory.Make[uint32](a, b.Len)
	defer a.Rewind(a.Mark())
	if g.packed != nil {
		if g.assignPacked(a, ids, b) {
			return ids
		}
		g.unpack(a)
	}
	if !g.memo.assign(a, g, ids, b) {
		g.assignHashed(a, ids, b)
	}
	return ids
}

func (g *Groups) assignPacked(a *vector.Arena, ids []uint32, b *vector.Batch) bool {
	columns := make([]bounded, len(b.Columns))
	flat := &vector.Batch{Columns: make([]*vector.Vector, len(b.Columns)), Len: b.Len}
	for c, v := range b.Columns {
		columns[c] = withBounds(a, v)
		flat.Columns[c] = columns[c].Vector
	}
	fresh, ok := g.packed.assign(a, ids, columns)
	if len(fresh) > 0 {
		g.keys.Append(a, flat.Filter(a, fresh))
	}
	return ok
}

// unpack moves the groups from the packed map to the hashed one.
func (g *Groups) unpack(a *vector.Arena) {
	g.packed.release()
	g.packed = nil
	g.hashed.reserve(g.budget, g.Len())
	mark := a.Mark()
	for from := 0; from < g.Len(); from += vector.BatchRows {
		for i, hash := range g.hash(a, g.Keys().Slice(a, from, min(vector.BatchRows, g.Len()-from))) {
			for g.hashed.slot(hash).entry != 0 {
				hash += rehashStep
			}
			g.hashed.put(hash, uint32(from+i+1))
		}
		a.Rewind(mark)
	}
}

func (g *Groups) hash(a *vector.Arena, b *vector.Batch) []uint64 {
	hashes := Hash(a, b.Columns, b.Len)
	if g.collide {
		collide(hashes)
	}
	return hashes
}

func (g *Groups) assignHashed(a *vector.Arena, ids []uint32, b *vector.Batch) {
	hashes, rows := g.hash(a, b), vector.Sequence(a, 0, b.Len)
	g.hashed.reserve(g.budget, g.Len()+b.Len)
	mark := a.Mark()
	// Each round settles the rows whose hash leads to their own key: all of
	// them, unless two keys share all 64 bits.
	for len(rows) > 0 {
		pending, found := b.Filter(a, rows), memory.Make[uint32](a, len(rows))
		fresh := g.hashed.assign(found, memory.Make[uint32](a, len(rows)), hashes, uint32(g.Len()))
		if len(fresh) > 0 {
			g.keys.Append(a, pending.Filter(a, fresh))
		}
		for i, row := range rows {
			ids[row] = found[i]
		}
		left := 0
		if len(fresh) < len(rows) {
			for i, same := range Equal(a, pending, g.Keys().Select(a, found)) {
				if same == 0 {
					rows[left], hashes[left] = rows[i], hashes[i]+rehashStep
					left++
				}
			}
		}
		rows, hashes = rows[:left], hashes[:left]
		a.Rewind(mark)
	}
}

// IndexBytes returns the memory that finds the groups, as opposed to holding their keys.
func (g *Groups) IndexBytes() int64 {
	return int64(len(memory.Bytes(g.hashed.slots))+len(memory.Bytes(g.memo.groups))) + g.packed.bytes() + g.memo.codes.bytes()
}
