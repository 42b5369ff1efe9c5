package sortkey

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// Past these lengths, comparing the few rows that still tie costs less than more bits would.
	maxTextBytes = 56
	maxKeyBits   = 1536
)

// Layout makes normalized keys for the rows that some Ranges cover.
type Layout struct {
	// Bits is the length of every key.
	Bits int
	// rest, a suffix of order, orders rows whose keys are equal. It is empty if those are peers.
	order, rest Order
	fields      []field
}

// source is the values of the key at a position in the order, or the parts of them that a path leads to.
type source struct {
	Key
	position int
	path     []int
}

// field is some bits of a key, taken from one source: up to 64, unless they are text.
type field struct {
	*source
	kind        fieldKind
	start, bits int
	// lo is subtracted from a number or a length. offset is where a field of text starts in its string.
	lo     decimal.Int128
	offset int
}

type fieldKind uint8

const (
	nullFlag fieldKind = iota
	lowWord
	highWord
	textBytes
	textLength
	partCount
)

// Layout returns the shortest keys for the rows observed so far.
func (r *Ranges) Layout() *Layout {
	l := &Layout{order: r.order}
	for i, key := range r.order {
		if !l.add(source{key, i, nil}, r.keys[i]) {
			l.rest = r.order[i:]
			break
		}
	}
	return l
}

// add adds the fields of some values, and reports whether they tell all of those apart.
func (l *Layout) add(of source, r valueRange) bool {
	add := func(kind fieldKind, width, offset int) {
		if width > 0 {
			l.fields = append(l.fields, field{&of, kind, l.Bits, width, r.lo, offset})
			l.Bits += width
		}
	}
	if !r.values {
		return true
	}
	if l.Bits > maxKeyBits {
		return false
	}
	if r.nulls {
		add(nullFlag, 1, 0)
	}
	span := r.hi.Sub(r.lo)
	switch {
	case r.physical == types.Views:
		longest := int(r.hi.Lo)
		end := min(longest, len(r.prefix)+maxTextBytes)
		add(textBytes, 8*(end-len(r.prefix)), len(r.prefix))
		if end < longest {
			return false
		}
		// Strings are padded with zeros, so the length tells "a" from "a\x00".
		add(textLength, bits.Len64(span.Lo), 0)
	case r.physical > types.Views:
		for k, part := range r.parts {
			// Inside a value, NULL is the least. Values are padded with it, as strings are with zeros.
			part.nulls = part.nulls || k >= int(r.lo.Lo)
			if !l.add(source{Key{of.Column, of.Descending, !of.Descending}, of.position, append(slices.Clip(of.path), k)}, part) {
				return false
			}
		}
		if len(r.parts) < int(r.hi.Lo) {
			return false
		}
		add(partCount, bits.Len64(span.Lo), 0)
	case span.Hi != 0:
		add(highWord, bits.Len64(uint64(span.Hi)), 0)
		add(lowWord, 64, 0)
	default:
		add(lowWord, bits.Len64(span.Lo), 0)
	}
	return true
}

// Encode sets the highest count bits of dst[i] to the bits of row i's key that
// start at from, padded with zeros. It leaves the other bits, and takes those to be clear.
func (l *Layout) Encode(a *vector.Arena, dst []uint64, b *vector.Batch, from, count int) {
	defer a.Rewind(a.Mark())
	var flat *vector.Vector
	var last *source
	words := memory.Make[uint64](a, b.Len)
	mark := a.Mark()
	for i := range l.fields {
		f := &l.fields[i]
		for start, end := max(f.start, from), min(f.start+f.bits, from+count); start < end; {
			if f.source != last {
				a.Rewind(mark)
				flat, last = partOf(a, b.Columns[f.Column], f.path...), f.source
			}
			word := f.wordAt(start)
			upTo := min(end, word.start+word.bits)
			// Move the wanted bits to where they go, and mask off the field's others.
			mask := ^uint64(0) >> (64 - (upTo - start)) << (64 - (upTo - from))
			word.encode(a, dst[:b.Len], words, flat, 64-(word.start+word.bits-from), mask)
			start = upTo
		}
	}
}

// wordAt returns the field; or, of text, the 64 bits from the byte that has the given bit of the key.
func (f field) wordAt(bit int) field {
	if f.kind == textBytes {
		skipped := (bit - f.start) / 8
		f.start, f.bits, f.offset = f.start+8*skipped, 64, f.offset+skipped
	}
	return f
}

// encode sets the bits of mask in dst from the field of each row of v, rotated by turn.
func (f *field) encode(a *vector.Arena, dst, scratch []uint64, v *vector.Vector, turn int, mask uint64) {
	source, subtract := f.words(a, scratch, v)
	flip := uint64(0)
	if f.kind == nullFlag && f.NullsFirst || f.kind != nullFlag && f.Descending {
		flip = mask
	}
	for i, word := range source[:len(dst)] {
		dst[i] |= bits.RotateLeft64(word-subtract, turn)&mask ^ flip
	}
	if f.kind != nullFlag {
		for i := range v.Valid.Nulls(v.Len) {
			dst[i] &^= mask
		}
	}
}

// words returns the field of each row, in ascending sense, plus subtract. It may use scratch.
func (f *field) words(a *vector.Arena, scratch []uint64, v *vector.Vector) (words []uint64, subtract uint64) {
	switch {
	case f.kind == nullFlag:
		clear(scratch)
		for i := range v.Valid.Nulls(v.Len) {
			scratch[i] = 1
		}
		return scratch, 0
	case f.kind == highWord:
		for i, x := range vector.Values[decimal.Int128](vector.Flatten(a, v)) {
			scratch[i] = uint64(x.Sub(f.lo).Hi)
		}
		return scratch, 0
	case f.kind == textBytes:
		textWords(scratch, vector.Values[vector.View](v), f.offset)
		return scratch, 0
	case f.kind == textLength:
		for i, view := range vector.Values[vector.View](v) {
			scratch[i] = uint64(view.Len())
		}
	case f.kind == partCount:
		scratch = memory.Cast[uint64](memory.Bytes(partCounts(a, v)))
	case v.Physical == types.Int128:
		for i, x := range vector.Values[decimal.Int128](v) {
			scratch[i] = x.Lo
		}
	default:
		scratch = memory.Cast[uint64](memory.Bytes(Ordinals(a, v)))
	}
	return scratch, f.lo.Lo
}

// textWords reads 8 bytes of each string, starting at an offset.
func textWords(out []uint64, views []vector.View, offset int) {
	out = out[:len(views)]
	for i := range views {
		// Lengths vary too much for a branch, and reading past a value is safe off-heap.
		view := &views[i]
		isInline := uint64(int64(view.Len()-vector.MaxInline-1) >> 63)
		address := view.Tail&^isInline | uint64(uintptr(unsafe.Pointer(view))+4)&isInline
		left := view.Len() - offset
		left &^= left >> 63
		text := *(*unsafe.Pointer)(unsafe.Pointer(&address))
		out[i] = bits.ReverseBytes64(*(*uint64)(unsafe.Add(text, view.Len()-left))) &^ (^uint64(0) >> (8 * uint(left)))
	}
}

// After returns what orders rows whose keys are equal in their first count bits.
func (l *Layout) After(count int) Order {
	for _, f := range l.fields {
		if f.start+f.bits > count {
			return l.order[f.position:]
		}
	}
	return l.rest
}
