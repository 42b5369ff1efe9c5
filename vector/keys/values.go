package keys

import (
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// rehashStep leads a key whose hash another key has to a hash of its own.
const rehashStep = 0x9FB21C651E98DF25

// valueTable numbers distinct keys by their values, in order of arrival, and keeps them in flat columns.
type valueTable struct {
	budget  *memory.Budget
	keys    *vector.BatchBuilder
	collide bool
	// packed numbers the keys while they are numbers that fit in a word; then hashed does.
	packed *packedMap
	hashed wordMap
}

func newValueTable(budget *memory.Budget, columns []types.Type, collide bool) *valueTable {
	t := &valueTable{budget: budget, keys: vector.NewBatchBuilder(budget, columns), collide: collide}
	if !collide && !slices.ContainsFunc(columns, func(t types.Type) bool { return !isInteger(t) && !t.IsFloating() }) {
		t.packed = newPackedMap(budget, len(columns))
	}
	return t
}

func isInteger(t types.Type) bool { return t.Physical() <= types.Int64 }

func (t *valueTable) expect(groups int) {
	if t.keys.Reserve(groups); t.packed != nil {
		t.packed.expected = groups
	} else {
		t.hashed.reserve(t.budget, groups)
	}
}

// assign writes the number of each row's key to ids.
func (t *valueTable) assign(a *vector.Arena, ids []uint32, b *vector.Batch) {
	defer a.Rewind(a.Mark())
	if b.Len > 1 && !slices.ContainsFunc(b.Columns, func(v *vector.Vector) bool { return v.Form != vector.Constant }) {
		t.assign(a, ids[:1], b.Slice(a, 0, 1))
		vector.Fill(ids, ids[0])
		return
	}
	if t.packed != nil {
		if t.assignPacked(a, ids, b) {
			return
		}
		t.unpack(a)
	}
	t.assignHashed(a, ids, b)
}

func (t *valueTable) assignPacked(a *vector.Arena, ids []uint32, b *vector.Batch) bool {
	columns := make([]bounded, len(b.Columns))
	for c, v := range b.Columns {
		columns[c] = withBounds(a, v)
	}
	fresh, ok := t.packed.assign(a, ids, columns)
	if len(fresh) > 0 {
		t.keys.Append(a, b.Filter(a, fresh))
	}
	return ok
}

// unpack moves the groups from the packed map to the hashed one.
func (t *valueTable) unpack(a *vector.Arena) {
	t.packed.release()
	t.packed = nil
	t.hashed.reserve(t.budget, t.keys.Len())
	mark := a.Mark()
	for from := 0; from < t.keys.Len(); from += vector.BatchRows {
		for i, hash := range t.hash(a, t.keys.Batch().Slice(a, from, min(vector.BatchRows, t.keys.Len()-from))) {
			for t.hashed.entry(hash) != 0 {
				hash += rehashStep
			}
			t.hashed.put(hash, uint32(from+i+1))
		}
		a.Rewind(mark)
	}
}

func (t *valueTable) hash(a *vector.Arena, b *vector.Batch) []uint64 {
	hashes := Hash(a, b.Columns, b.Len)
	if t.collide {
		collide(hashes)
	}
	return hashes
}

func (t *valueTable) assignHashed(a *vector.Arena, ids []uint32, b *vector.Batch) {
	hashes, rows := t.hash(a, b), vector.Sequence(a, 0, b.Len)
	t.hashed.reserve(t.budget, t.keys.Len()+b.Len)
	mark := a.Mark()
	// Each round settles the rows whose hash leads to their own key: all of
	// them, unless two keys share all 64 bits.
	for len(rows) > 0 {
		pending, found := b.Filter(a, rows), memory.Make[uint32](a, len(rows))
		fresh := simd.NumberWords(found, memory.Make[uint32](a, len(rows)), hashes, t.hashed, uint32(t.keys.Len()))
		if len(fresh) > 0 {
			t.keys.Append(a, pending.Filter(a, fresh))
		}
		for i, row := range rows {
			ids[row] = found[i]
		}
		left := 0
		if len(fresh) < len(rows) {
			for i, same := range Equal(a, pending, t.keys.Batch().Select(a, found)) {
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

// find is assign for a table that does not change: a key that it lacks gets the number of keys.
func (t *valueTable) find(a *vector.Arena, ids []uint32, b *vector.Batch) {
	defer a.Rewind(a.Mark())
	count := uint32(t.keys.Len())
	switch {
	case count == 0:
		clear(ids)
	case t.packed != nil:
		t.packed.find(a, ids, b)
	default:
		t.findHashed(a, ids, b)
	}
	for i, entry := range ids {
		ids[i] = min(entry-1, count)
	}
}

// findHashed writes each row's entry, or 0.
func (t *valueTable) findHashed(a *vector.Arena, entries []uint32, b *vector.Batch) {
	hashes := t.hash(a, b)
	simd.FindWords(entries, hashes, t.hashed)
	for rows := vector.Sequence(a, 0, b.Len); ; {
		if rows = slices.DeleteFunc(rows, func(row uint32) bool { return entries[row] == 0 }); len(rows) == 0 {
			return
		}
		found := vector.Pick(a, entries, rows)
		for i := range found {
			found[i]--
		}
		others := rows[:0]
		for i, same := range Equal(a, b.Filter(a, rows), t.keys.Batch().Select(a, found)) {
			if row := rows[i]; same == 0 {
				hashes[row] += rehashStep
				entries[row], others = t.hashed.entry(hashes[row]), append(others, row)
			}
		}
		rows = others
	}
}

func (t *valueTable) indexBytes() int64 {
	return int64(len(memory.Bytes(t.hashed))) + t.packed.bytes()
}
