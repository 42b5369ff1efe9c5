package encoding

import (
	"math"
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	zoneRows = 4096
	// deltaRows is the distance between the anchors of a Delta chunk, and so bounds the sum that finds one row.
	deltaRows = 32
	// Differences are slower to read than packed values, so they must be deltaGain times narrower.
	deltaGain = 4
	// A Packed chunk lists its range, for filters to test once, if that has at most
	// maxListed values, and listedShare times fewer than the chunk has rows.
	maxListed, listedShare = 4096, 16
	// Numbers that pack into dictionaryWidth bits are not worth hashing.
	dictionaryWidth = 16
)

// bounds are the least and the greatest of some integers. lo exceeds hi if there are none.
type bounds struct{ lo, hi int64 }

func boundsOf(values []int64) bounds {
	lo, hi := simd.MinMax(values)
	return bounds{lo, hi}
}

func (b bounds) span() uint64 { return uint64(b.hi - b.lo) }

func (b bounds) summary() source.Summary {
	return source.Summary{Bounded: b.lo <= b.hi, OnlyNulls: b.lo > b.hi, Min: vector.Value{Int: b.lo}, Max: vector.Value{Int: b.hi}}
}

// encodeNumbers encodes what fits in 64 bits. Floating-point numbers count as the integers with their bits.
func (c *Chunk) encodeNumbers(a *vector.Arena, v *vector.Vector) {
	exact := source.AsBits(a, v)
	values := withoutGaps(a, exact)
	all := boundsOf(values)
	switch v.Physical {
	case types.Float32:
		c.Summary = floatExtremes[float32](v)
	case types.Float64:
		c.Summary = floatExtremes[float64](v)
	default:
		c.Summary, c.zones = all.summary(), zonesOf(a, exact, all)
	}
	if c.tryRuns(a, v, runEnds(a, values, v.Valid, equal[int64])) {
		return
	}
	if v.Type.Kind == types.KindBoolean {
		c.encodeBits(a, v)
		return
	}
	last, plainWidth := all.span(), 8*v.Physical.Width()
	if v.Valid != nil && last < math.MaxUint64 {
		last++
	}
	width := bits.Len64(last)
	if width > maxPackedWidth && width <= 32 {
		width = 32
	} else if width > 32 {
		width = plainWidth
	}
	switch width = min(width, plainWidth); {
	case c.tryDelta(a, values, width/deltaGain):
		c.valid = v.Valid
	case width > dictionaryWidth && c.tryDictionary(a, v, min(v.Len/4, 1<<min(width/2, dictionaryWidth))):
	case width < plainWidth:
		c.encodePacked(a, values, v.Valid, all.lo, uint32(last), width)
	default:
		c.values = *v
	}
}

// withoutGaps returns the values of v, which has some, with a neighbour's in place of each NULL.
func withoutGaps(a *vector.Arena, v *vector.Vector) []int64 {
	values := keys.Integers(a, v)
	if v.Valid == nil {
		return values
	}
	values = append(memory.Make[int64](a, v.Len)[:0], values...)
	first := 0
	for !v.Valid.Get(first) {
		first++
	}
	for i := range v.Valid.Nulls(v.Len) {
		values[i] = values[max(i-1, first)]
	}
	return values
}

func floatExtremes[T float32 | float64](v *vector.Vector) source.Summary {
	return extremes(v, func(x *T) bool { return math.IsNaN(float64(*x)) }, func(x, y *T) bool { return *x < *y })
}

// zonesOf returns nil unless the values are clustered, so that filters can rule zones out.
func zonesOf(a *vector.Arena, v *vector.Vector, all bounds) []bounds {
	zones, covered := memory.Make[bounds](a, (v.Len+zoneRows-1)/zoneRows), 0.0
	for i := range zones {
		lo, hi, some := keys.Bounds(vector.Slice(a, v, i*zoneRows, min(zoneRows, v.Len-i*zoneRows)))
		if zones[i] = (bounds{lo, hi}); some {
			covered += float64(zones[i].span())
		}
	}
	if covered >= float64(len(zones))*float64(all.span())/2 {
		return nil
	}
	return zones
}

// tryDelta succeeds if the differences between neighbours pack into so many bits.
func (c *Chunk) tryDelta(a *vector.Arena, values []int64, most int) bool {
	if len(values) < deltaRows {
		return false
	}
	steps := bounds{math.MaxInt64, math.MinInt64}
	for i := 1; i < len(values); i++ {
		step := values[i] - values[i-1]
		if steps = (bounds{min(steps.lo, step), max(steps.hi, step)}); bits.Len64(steps.span()) > most {
			return false
		}
	}
	if c.Kind, c.base, c.anchors = Delta, steps.lo, append(memory.Make[int64](a, 1)[:0], values[0]); steps.span() == 0 {
		return true
	}
	codes := memory.Make[uint32](a, len(values))
	c.anchors = memory.Make[int64](a, (len(values)+deltaRows-1)/deltaRows)
	for i, value := range values {
		if i%deltaRows == 0 {
			codes[i], c.anchors[i/deltaRows] = 0, value
		} else {
			codes[i] = uint32(value - values[i-1] - steps.lo)
		}
	}
	c.codes = pack(a, codes, bits.Len64(steps.span()))
	return true
}

// encodePacked holds values as their distances from lo. last is the greatest code, which is NULL's if there are any.
func (c *Chunk) encodePacked(a *vector.Arena, values []int64, valid vector.Bitmap, lo int64, last uint32, width int) {
	codes := memory.Make[uint32](a, len(values))
	simd.Offsets(codes, values, lo, last)
	for i := range valid.Nulls(len(values)) {
		codes[i] = last
	}
	c.Kind, c.valid, c.base, c.null, c.codes = Packed, valid, lo, last, pack(a, codes, width)
	if int64(last) >= int64(min(maxListed, len(values)/listedShare)) {
		return
	}
	listed := c.rebased(a, vector.Sequence(a, 0, int(last)+1))
	if valid != nil {
		listed.SetNull(a, int(last))
	}
	c.values = *listed
	c.values.Identity = vector.NewIdentity()
}
