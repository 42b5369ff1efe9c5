package sortkey

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// A key covers the first maxElements of an array, and a quarter as many of each array inside it.
const maxElements = 8

// partOf follows a path into the nested values of v. Each step is the number of a part, in the order in which parts
// are compared: a struct's fields, an array's elements, or a map's keys and values in turn.
// The result is flat, and NULL where the path meets a NULL or passes a value's end.
func partOf(a *vector.Arena, v *vector.Vector, path ...int) *vector.Vector {
	if len(path) == 0 {
		return vector.FlattenNarrow(a, v)
	}
	whole, rows := v, memory.Make[uint32](a, v.Len)
	for i := range rows {
		var row int
		v, row = whole.Row(i)
		rows[i] = uint32(row)
	}
	for _, part := range path {
		if v.Valid != nil {
			for i, row := range rows {
				if row != vector.NoRow && !v.Valid.Get(int(row)) {
					rows[i] = vector.NoRow
				}
			}
		}
		if v.Physical == types.Spans {
			spans, element := vector.Values[vector.Span](v), uint32(part/len(v.Children))
			for i, row := range rows {
				if row != vector.NoRow {
					// Lengths vary too much for a branch. NoRow has every bit set.
					rows[i] = (spans[row].Offset + element) | -uint32(simd.Flag(element >= spans[row].Len))
				}
			}
		}
		v = v.Children[part%len(v.Children)]
	}
	return vector.TakeOrNull(a, v, rows)
}

// partCounts returns how many parts each value of a flat, nested vector has.
func partCounts(a *vector.Arena, v *vector.Vector) []int64 {
	counts := memory.Make[int64](a, v.Len)
	vector.Fill(counts, int64(len(v.Children)))
	if v.Physical == types.Spans {
		for i, span := range vector.Values[vector.Span](v) {
			counts[i] *= int64(span.Len)
		}
	}
	return counts
}
