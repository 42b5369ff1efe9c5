package keys

import (
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// A memo that finds few repeats in memoTrialRows rows rests for memoRestBatches.
	memoTrialRows   = 1 << 17
	memoRestBatches = 1024
	maxMemoEntries  = 1 << 20
)

// codeMemo groups by dictionary codes in place of the values that they stand
// for, so that a string is hashed once for each combination of codes and not
// once a row. It holds for as long as the same dictionaries arrive.
type codeMemo struct {
	// sources tells what each key column stood on when the memo began.
	sources []codeSource
	codes   *packedMap
	// groups gives the group of each combination that codes has numbered.
	groups []uint32

	rows, misses, resting int
}

type codeSource struct {
	// identity is the dictionary's, or 0 for an integer column, which stands for itself.
	identity uint64
	// codes numbers the batch's distinct code vectors: a join's build columns share one.
	codes int
}

// assign fills in ids, or reports false if b is not made of lasting dictionaries and integers.
func (m *codeMemo) assign(a *vector.Arena, g *Groups, ids []uint32, b *vector.Batch) bool {
	if m.resting > 0 {
		m.resting--
		return false
	}
	sources, columns := codeColumns(a, b)
	if columns == nil {
		return false
	}
	if m.codes == nil || m.codes.count > maxMemoEntries || !slices.Equal(sources, m.sources) {
		m.forget(g.budget)
		m.sources, m.codes = sources, newPackedMap(g.budget, len(columns))
	}
	known := m.codes.count
	fresh, ok := m.codes.assign(a, ids, columns)
	if !ok {
		m.rest(g.budget)
		return false
	}
	if len(fresh) > 0 {
		m.groups = memory.Resize(g.budget, m.groups, m.codes.count)
		g.assignHashed(a, m.groups[known:], b.Filter(a, fresh))
	}
	simd.Gather(ids, m.groups, ids)
	if m.rows, m.misses = m.rows+b.Len, m.misses+len(fresh); m.rows >= memoTrialRows {
		if m.misses > m.rows*3/4 {
			m.rest(g.budget)
		}
		m.rows, m.misses = 0, 0
	}
	return true
}

func codeColumns(a *vector.Arena, b *vector.Batch) (sources []codeSource, columns []bounded) {
	var seen []*uint32
	for _, v := range b.Columns {
		if !isInteger(v.Type) && (v.Form != vector.Dictionary || v.Base.Identity == 0) {
			return nil, nil
		}
		if !isInteger(v.Type) && !slices.Contains(seen, &v.Codes[0]) {
			seen = append(seen, &v.Codes[0])
			codes := a.Wrap(vector.Vector{Type: types.Int, Physical: types.Int32, Len: v.Len, Data: memory.Bytes(v.Codes)})
			columns = append(columns, bounded{codes, 0, int64(v.Base.Len - 1)})
		}
	}
	if columns == nil {
		return nil, nil
	}
	for _, v := range b.Columns {
		source := codeSource{codes: -1}
		if v.Form == vector.Dictionary && v.Base.Identity != 0 {
			source.codes = slices.Index(seen, &v.Codes[0])
		}
		if source.codes < 0 {
			columns = append(columns, withBounds(a, v))
		} else {
			source.identity = v.Base.Identity
		}
		sources = append(sources, source)
	}
	return sources, columns
}

func (m *codeMemo) rest(budget *memory.Budget) {
	m.forget(budget)
	m.resting = memoRestBatches
}

func (m *codeMemo) forget(budget *memory.Budget) {
	if m.codes != nil {
		m.codes.release()
	}
	memory.Release(budget, m.groups)
	m.codes, m.groups = nil, nil
}
