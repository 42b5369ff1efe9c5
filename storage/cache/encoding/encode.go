package encoding

import (
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// minRun is the average length from which runs are as quick to read as packed codes.
	minRun = 32
	// maxBoundBytes is the length of the longest string that is kept as a bound, on the Go heap.
	maxBoundBytes = 64
)

// Encode returns the rows of the flat vector v. Until it is moved, the chunk refers to memory of a and v.
// Encodings that save little are passed over for those that are quicker to read.
func Encode(a *vector.Arena, v *vector.Vector) *Chunk {
	c, nulls := &Chunk{Len: v.Len}, v.Len-v.Valid.CountValid(v.Len)
	v = a.Wrap(*vector.Narrow(a, v))
	if v.Identity = 0; nulls == 0 {
		v.Valid = nil
	} else {
		v.Valid = v.Valid[:vector.Words(v.Len)]
	}
	c.values = vector.Vector{Type: v.Type, Physical: v.Physical}
	switch c.PlainBytes = plainBytes(v); {
	case v.Len == 0: // the children of empty arrays, which are never read
	case v.Type.IsNested():
		c.encodeNested(a, v)
	case nulls == v.Len:
		c.Kind, c.values = Constant, *vector.NewNulls(a, v.Type, 1)
	case v.Physical == types.Views:
		c.encodeWide(a, v, runEnds(a, vector.Values[vector.View](v), v.Valid, (*vector.View).Equal))
	case v.Physical == types.Int128:
		c.encodeWide(a, v, runEnds(a, vector.Values[decimal.Int128](v), v.Valid, equal[decimal.Int128]))
	default:
		c.encodeNumbers(a, v)
	}
	c.Summary.Nulls, c.Summary.NoNulls, c.Summary.OnlyNulls = int64(nulls), nulls == 0, nulls == v.Len
	return c
}

func plainBytes(v *vector.Vector) int {
	const offsetBytes = 4
	bytes := 8 * len(v.Valid)
	switch {
	case v.Type.Kind == types.KindBoolean:
		return bytes + (v.Len+7)/8
	case v.Type.Kind == types.KindDecimal:
		return bytes + v.Len*types.Int128.Width()
	case v.Physical == types.Views, v.Physical == types.Spans:
		return bytes + v.Len*offsetBytes + stringBytes(v, 0)
	}
	return bytes + len(v.Data)
}

func (c *Chunk) encodeNested(a *vector.Arena, v *vector.Vector) {
	if c.Kind, c.valid = Nested, v.Valid; v.Physical == types.Spans {
		// In a copy, each row's elements follow those of the row before.
		v = vector.Concat(a, v.Type, v)
		offsets := vector.New(a, types.BigInt, v.Len+1)
		starts := vector.Values[int64](offsets)
		starts[0] = 0
		for i, span := range vector.Values[vector.Span](v) {
			starts[i+1] = starts[i] + int64(span.Len)
		}
		c.offsets = Encode(a, offsets)
	}
	for _, child := range v.Children {
		encoded := Encode(a, child)
		c.children, c.PlainBytes = append(c.children, encoded), c.PlainBytes+encoded.PlainBytes
	}
}

// encodeWide encodes strings and 128-bit numbers.
func (c *Chunk) encodeWide(a *vector.Arena, v *vector.Vector, ends []uint32) {
	if !c.tryRuns(a, v, ends) && !c.tryDictionary(a, v, v.Len*2/3) {
		c.values = *v
	}
	if v.Physical == types.Views {
		c.Summary = extremes(&c.values, nil, func(x, y *vector.View) bool { return x.Compare(y) < 0 })
	} else if v.Type.Kind == types.KindDecimal {
		c.Summary = extremes(&c.values, nil, func(x, y *decimal.Int128) bool { return x.Cmp(*y) < 0 })
	}
}

func equal[T comparable](x, y *T) bool { return *x == *y }

// runEnds returns the row after each run of equal values or of NULLs, or nil if the runs are too short to pay.
func runEnds[T any](a *vector.Arena, values []T, validity vector.Bitmap, same func(x, y *T) bool) []uint32 {
	most := max(1, len(values)/minRun)
	ends := memory.Make[uint32](a, most)[:0]
	for i := 1; i < len(values); i++ {
		if valid := validity.IsValid(i); valid != validity.IsValid(i-1) || valid && !same(&values[i], &values[i-1]) {
			if ends = append(ends, uint32(i)); len(ends) == most {
				return nil
			}
		}
	}
	return append(ends, uint32(len(values)))
}

func (c *Chunk) tryRuns(a *vector.Arena, v *vector.Vector, ends []uint32) bool {
	if ends == nil {
		return false
	}
	last := memory.Make[uint32](a, len(ends))
	for i, end := range ends {
		last[i] = end - 1
	}
	if c.Kind, c.values = Constant, *vector.FlattenNarrow(a, vector.Select(a, v, last)); len(ends) > 1 {
		c.Kind, c.ends, c.values.Identity = RunLength, ends, vector.NewIdentity()
	}
	return true
}

// tryDictionary succeeds if v has at most so many distinct values.
func (c *Chunk) tryDictionary(a *vector.Arena, v *vector.Vector, most int) bool {
	values, codes := source.Distinct(a, v, func(values, _ int) bool { return values > most })
	if values == nil {
		return false
	}
	c.Kind, c.values, c.codes = Dictionary, *values, pack(a, codes, bits.Len(uint(values.Len-1)))
	c.values.Identity = vector.NewIdentity()
	return true
}

// extremes bounds the values of v that are not NULL, nor ignored if that is not nil.
func extremes[T any](v *vector.Vector, ignored func(*T) bool, less func(x, y *T) bool) source.Summary {
	values, lo, hi := vector.Values[T](v), -1, -1
	for i := range values {
		switch value := &values[i]; {
		case !v.Valid.IsValid(i) || ignored != nil && ignored(value):
		case lo < 0:
			lo, hi = i, i
		case less(value, &values[lo]):
			lo = i
		case less(&values[hi], value):
			hi = i
		}
	}
	if lo < 0 {
		return source.Summary{}
	}
	least, greatest := v.Value(lo), v.Value(hi)
	if max(len(least.Text), len(greatest.Text)) > maxBoundBytes {
		return source.Summary{}
	}
	return source.Summary{Bounded: true, Min: least, Max: greatest}
}

func (c *Chunk) encodeBits(a *vector.Arena, v *vector.Vector) {
	flags, set := memory.Make[int8](a, v.Len), vector.NewBitmap(a, v.Len, false)
	for i, flag := range vector.Values[int8](v) {
		flags[i] = flag & 1 // what lies under a NULL is arbitrary
	}
	simd.FlagsToBits(set, flags)
	c.Kind, c.valid, c.codes = Bits, v.Valid, packed{memory.Bytes(set), 1}
}
