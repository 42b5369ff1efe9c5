package vector

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/simd"
)

// SourceRow names a row of one of several vectors.
type SourceRow struct{ Source, Row uint32 }

// Interleave returns one or more rows of flat vectors of one type and one physical
// type. Strings are shared, not copied. Sources that no row names may be nil.
func Interleave(a *Arena, sources []*Vector, rows []SourceRow) *Vector {
	first := sources[rows[0].Source]
	if first.Type.IsNested() {
		return interleaveNested(a, sources, rows)
	}
	out := NewPhysical(a, first.Type, first.Physical, len(rows))
	switch first.Physical.Width() {
	case 1:
		interleaveData[uint8](out, sources, rows)
	case 2:
		interleaveData[uint16](out, sources, rows)
	case 4:
		interleaveData[uint32](out, sources, rows)
	case 8:
		interleaveData[uint64](out, sources, rows)
	default:
		interleaveData[[2]uint64](out, sources, rows)
	}
	out.Valid = interleaveValidity(a, sources, rows)
	return out
}

func interleaveData[T any](out *Vector, sources []*Vector, rows []SourceRow) {
	values := Values[T](out)[:len(rows)]
	for i, row := range rows {
		values[i] = *simd.At(memory.Cast[T]((*simd.At(sources, row.Source)).Data), row.Row)
	}
}

func interleaveValidity(a *Arena, sources []*Vector, rows []SourceRow) Bitmap {
	nulls := false
	for _, source := range sources {
		nulls = nulls || source != nil && source.Valid != nil
	}
	if !nulls {
		return nil
	}
	valid := memory.Make[uint64](a, Words(len(rows)))
	for w := range valid {
		var word uint64
		for i, row := range rows[w*64 : min(w*64+64, len(rows))] {
			bit := uint64(1)
			if from := (*simd.At(sources, row.Source)).Valid; from != nil {
				bit = *simd.At(from, row.Row/64) >> (row.Row % 64) & 1
			}
			word |= bit << (i & 63)
		}
		valid[w] = word
	}
	return valid
}

func interleaveNested(a *Arena, sources []*Vector, rows []SourceRow) *Vector {
	// next counts each source's rows, and then says where its next one goes.
	next := memory.Zeroed[uint32](a, len(sources))
	for _, row := range rows {
		next[row.Source]++
	}
	grouped, codes := memory.Make[uint32](a, len(rows)), memory.Make[uint32](a, len(rows))
	var parts []*Vector
	start := uint32(0)
	for source, count := range next {
		if count > 0 {
			parts = append(parts, Select(a, sources[source], grouped[start:start+count]))
		}
		next[source], start = start, start+count
	}
	for i, row := range rows {
		codes[i], grouped[next[row.Source]] = next[row.Source], row.Row
		next[row.Source]++
	}
	return Take(a, Concat(a, parts[0].Type, parts...), codes)
}
