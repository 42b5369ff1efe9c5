package collection

import (
	"slices"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Arrays of integers without NULLs are the commonest, and are compared without vector.Compare's look at types.

// integersOf returns the values of a flat vector that is stored as integers and has no NULLs; otherwise nil.
func integersOf(a *vector.Arena, v *vector.Vector) []int64 {
	if v.Physical > types.Int64 || v.Valid.CountValid(v.Len) < v.Len {
		return nil
	}
	return keys.Integers(a, v)
}

// shortArray is the longest array for which comparing every pair, without branches, is the quickest way.
const shortArray = 24

// addSorted adds the first argument's elements in a stable order: ascending for a direction of 1, and descending for -1.
func (c *cursor) addSorted(direction int) {
	span := c.span(0)
	if span.Len > shortArray || c.integers() == nil {
		c.AddSpan(span)
		slices.SortStableFunc(c.Open(), func(x, y uint32) int { return direction * c.compare(x, y) })
		return
	}
	values, rows := c.integers()[span.Offset:][:span.Len], c.Extend(int(span.Len))
	var places [shortArray]uint8
	for i, x := range values {
		var place uint8
		for j, y := range values[:i] {
			before := uint8(simd.Flag(x < y))
			place, places[j] = place+1-before, places[j]+before
		}
		places[i] = place
	}
	for i := range values {
		rows[places[i]] = span.Offset + uint32(i)
	}
	if direction < 0 {
		slices.Reverse(rows) // Equal integers cannot be told apart.
	}
}

// addDistinctIntegers adds the first of each value among the first argument's integers.
func (c *cursor) addDistinctIntegers() {
	span := c.span(0)
	values, rows, kept := c.integers()[span.Offset:][:span.Len], c.Extend(int(span.Len)), 0
	for i, x := range values {
		isNew := 1
		for _, y := range values[:i] {
			isNew &= int(simd.Flag(x != y))
		}
		rows[kept], kept = span.Offset+uint32(i), kept+isNew
	}
	c.Truncate(kept)
}

// integers is integersOf the pool.
func (c *cursor) integers() []int64 {
	if !c.widened {
		c.wide, c.widened = integersOf(c.Arena, c.pool[0]), true
	}
	return c.wide
}
