package sortkey

import (
	"bytes"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxPrefix is the longest prefix of a string column that is remembered as common to all its values.
const maxPrefix = 4 << 10

// Ranges records what values the keys of an order have had.
type Ranges struct {
	order Order
	keys  []valueRange
}

type valueRange struct {
	physical      types.Physical
	nulls, values bool
	// lo and hi bound the numbers' ordinals, the strings' lengths, or how many parts the nested values have.
	lo, hi decimal.Int128
	prefix []byte
	// parts has the ranges of the first of those parts.
	parts []valueRange
}

// NewRanges returns the ranges of no rows.
func NewRanges(order Order) *Ranges { return &Ranges{order, make([]valueRange, len(order))} }

// Observe widens r to cover the rows of b.
func (r *Ranges) Observe(a *vector.Arena, b *vector.Batch) {
	for i, key := range r.order {
		r.keys[i].observe(a, b.Columns[key.Column])
	}
}

func (r *valueRange) observe(a *vector.Arena, v *vector.Vector) {
	for mark, from := a.Mark(), 0; from < v.Len; from += vector.BatchRows {
		r.include(rangeOf(a, vector.FlattenNarrow(a, vector.Slice(a, v, from, min(vector.BatchRows, v.Len-from))), maxElements))
		a.Rewind(mark)
	}
}

// Include widens r to cover other, which has the same order.
func (r *Ranges) Include(other *Ranges) {
	for i := range r.keys {
		r.keys[i].include(other.keys[i])
	}
}

func (r *valueRange) include(other valueRange) {
	r.physical, r.nulls = max(r.physical, other.physical), r.nulls || other.nulls
	switch {
	case !other.values:
	case !r.values:
		r.values, r.lo, r.hi, r.prefix = true, other.lo, other.hi, bytes.Clone(other.prefix)
	default:
		r.widen(other.lo)
		r.widen(other.hi)
		r.prefix = commonPrefix(r.prefix, other.prefix)
	}
	for k, part := range other.parts {
		if k == len(r.parts) {
			r.parts = append(r.parts, valueRange{})
		}
		r.parts[k].include(part)
	}
}

func (r *valueRange) widen(x decimal.Int128) {
	if x.Cmp(r.lo) < 0 {
		r.lo = x
	} else if x.Cmp(r.hi) > 0 {
		r.hi = x
	}
}

func commonPrefix(prefix, text []byte) []byte {
	if bytes.HasPrefix(text, prefix) {
		return prefix
	}
	n := 0
	for n < len(text) && prefix[n] == text[n] {
		n++
	}
	return prefix[:n]
}

// rangeOf returns the range of a flat vector, with up to so many elements of its arrays. Its prefix points into v.
func rangeOf(a *vector.Arena, v *vector.Vector, elements int) valueRange {
	valid := v.Valid.CountValid(v.Len)
	r := valueRange{physical: v.Physical, nulls: valid < v.Len, values: valid > 0}
	if !r.values {
		return r
	}
	first := 0
	for !v.Valid.IsValid(first) {
		first++
	}
	switch v.Physical {
	case types.Int128:
		values := vector.Values[decimal.Int128](v)
		r.lo, r.hi = values[first], values[first]
		for i, x := range values {
			if v.Valid.IsValid(i) {
				r.widen(x)
			}
		}
	case types.Views:
		views := vector.Values[vector.View](v)
		shortest, longest := views[first].Len(), views[first].Len()
		r.prefix = views[first].Bytes()[:min(shortest, maxPrefix)]
		for i := range views {
			if views[i] != views[first] && v.Valid.IsValid(i) {
				shortest, longest = min(shortest, views[i].Len()), max(longest, views[i].Len())
				if len(r.prefix) > 0 {
					r.prefix = commonPrefix(r.prefix, views[i].Bytes())
				}
			}
		}
		r.lo, r.hi = decimal.FromInt64(int64(shortest)), decimal.FromInt64(int64(longest))
	case types.Spans, types.Fields:
		counts, parts := rangeOf(a, vector.FromSlice(a, types.BigInt, partCounts(a, v), v.Valid), 0), len(v.Children)
		if r.lo, r.hi = counts.lo, counts.hi; v.Physical == types.Spans {
			parts, elements = min(int(r.hi.Lo), parts*elements), elements/4
		}
		r.parts = make([]valueRange, parts)
		for k := range r.parts {
			mark := a.Mark()
			r.parts[k].include(rangeOf(a, partOf(a, v, k), elements))
			a.Rewind(mark)
		}
	default:
		if v.Type.IsFloating() {
			v = vector.FromSlice(a, types.BigInt, Ordinals(a, v), v.Valid)
		}
		lo, hi, _ := keys.Bounds(v)
		r.lo, r.hi = decimal.FromInt64(lo), decimal.FromInt64(hi)
	}
	return r
}
