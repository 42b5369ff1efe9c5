package codec

import (
	"encoding/binary"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Encoder makes blocks of any choice of one batch's rows. It lasts as long as
// the batch and the arena that it was made with.
type Encoder struct {
	arena   *vector.Arena
	columns []column
}

// column is a vector made ready for gathering.
type column struct {
	flat *vector.Vector
	// values are the packed numbers or lengths, less base.
	values *vector.Vector
	base   int64
	valid  vector.Bitmap
	// fields are a struct's. An array's elements are prepared only once chosen.
	fields []column
}

// NewEncoder prepares b, whose columns may have any form.
func NewEncoder(a *vector.Arena, b *vector.Batch) *Encoder {
	return &Encoder{a, prepareAll(a, b.Columns)}
}

// Encode returns all of b as one block, in memory from a.
func Encode(a *vector.Arena, b *vector.Batch) []byte {
	e, rows := NewEncoder(a, b), vector.Sequence(a, 0, b.Len)
	block := a.Alloc(e.Measure(rows).Size)
	e.Encode(block, rows)
	return block
}

func prepareAll(a *vector.Arena, vs []*vector.Vector) []column {
	columns := make([]column, len(vs))
	for i, v := range vs {
		c := &columns[i]
		c.flat = vector.FlattenNarrow(a, v)
		if c.flat.Valid.CountValid(v.Len) < v.Len {
			c.valid = c.flat.Valid
		}
		switch c.flat.Physical {
		case types.Views, types.Spans:
			c.values, c.base = pack(a, lengths(a, c.flat))
		case types.Fields:
			c.values, c.fields = c.flat, prepareAll(a, c.flat.Children)
		default:
			c.values, c.base = pack(a, c.flat)
		}
	}
	return columns
}

// lengths returns the length of each string, array or map, and 0 for NULL.
func lengths(a *vector.Arena, flat *vector.Vector) *vector.Vector {
	out := vector.New(a, types.Int, flat.Len)
	values := vector.Values[uint32](out)
	if flat.Physical == types.Views {
		for i, view := range vector.Values[vector.View](flat) {
			values[i] = uint32(view.Len())
		}
	} else {
		for i, span := range vector.Values[vector.Span](flat) {
			values[i] = span.Len
		}
	}
	for i := range flat.Valid.Nulls(flat.Len) {
		values[i] = 0
	}
	return out
}

// Measure returns the header that a block of the given rows would have.
func (e *Encoder) Measure(rows []uint32) Header { return e.write(nil, rows) }

// Encode writes the given rows to block, which is aligned to 8 bytes and has the size that Measure gave.
func (e *Encoder) Encode(block []byte, rows []uint32) { e.write(block, rows).put(block) }

func (e *Encoder) write(block []byte, rows []uint32) Header {
	w := writer{e.arena, block, Header{Rows: len(rows), Size: headerBytes}}
	w.columns(e.columns, rows)
	return w.Header
}

// writer lays out a block. Without one it only measures.
type writer struct {
	arena *vector.Arena
	block []byte
	Header
}

// next reserves n bytes, and returns them unless measuring.
func (w *writer) next(n int) []byte {
	start := w.Size
	w.Size += padded(n)
	if w.block == nil || n == 0 {
		return nil
	}
	clear(w.block[w.Size-8 : w.Size])
	return w.block[start : start+n]
}

func (w *writer) columns(columns []column, rows []uint32) {
	for i := range columns {
		c := &columns[i]
		width := c.values.Physical.Width()
		if head := w.next(16); head != nil {
			binary.LittleEndian.PutUint64(head, uint64(width)|uint64(simd.Flag(c.valid != nil))*hasValidity)
			binary.LittleEndian.PutUint64(head[8:], uint64(c.base))
		}
		if c.valid != nil {
			w.Footprint += 8 * vector.Words(len(rows))
			if valid := w.next(8 * vector.Words(len(rows))); valid != nil {
				simd.GatherBits(memory.Cast[uint64](valid), c.valid, rows)
			}
		}
		w.Footprint += len(rows) * c.flat.Type.Physical().Width()
		if values := w.next(len(rows) * width); values != nil {
			vector.GatherData(values, c.values, rows)
		}
		switch c.flat.Physical {
		case types.Views:
			w.strings(c, rows)
		case types.Spans:
			w.elements(c, rows)
		case types.Fields:
			w.columns(c.fields, rows)
		}
	}
}

func (w *writer) strings(c *column, rows []uint32) {
	views, total := vector.Values[vector.View](c.flat), 0
	var out []byte
	if w.block != nil {
		out = w.block[w.Size:]
	}
	for _, row := range rows {
		if !c.valid.IsValid(int(row)) {
			continue
		}
		view := simd.At(views, row)
		n := view.Len()
		switch {
		case n > vector.MaxInline:
			w.Footprint += n
			if out != nil {
				copy(out[total:], view.Bytes())
			}
		case total+vector.MaxInline <= len(out):
			// Whatever this writes past the value is overwritten by what follows it.
			short := out[total : total+vector.MaxInline]
			binary.LittleEndian.PutUint32(short, uint32(view.Head>>32))
			binary.LittleEndian.PutUint64(short[4:], view.Tail)
		case out != nil:
			copy(out[total:], view.Bytes())
		}
		total += n
	}
	if out != nil {
		clear(out[total:padded(total)])
	}
	w.Size += padded(total)
}

func (w *writer) elements(c *column, rows []uint32) {
	a := w.arena
	defer a.Rewind(a.Mark())
	spans, total := vector.Values[vector.Span](c.flat), 0
	for _, row := range rows {
		total += int(spans[row].Len)
	}
	used := memory.Make[uint32](a, total)[:0]
	for _, row := range rows {
		if span := spans[row]; c.valid.IsValid(int(row)) {
			for k := range span.Len {
				used = append(used, span.Offset+k)
			}
		}
	}
	elements := (&vector.Batch{Columns: c.flat.Children}).Select(a, used)
	w.columns(prepareAll(a, elements.Columns), vector.Sequence(a, 0, len(used)))
}
