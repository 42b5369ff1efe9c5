package codec

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Decode returns the rows of blocks as one batch of flat vectors, in which
// decimals are narrow if they fit. The blocks must lie off-heap, aligned to 8
// bytes. They are not changed, and the batch may point into them.
func Decode(a *vector.Arena, columns []types.Type, blocks []byte) (*vector.Batch, error) {
	d, b := decoder{arena: a}, &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	var counts []int
	for len(blocks) > 0 {
		h, err := Peek(blocks)
		if err != nil {
			return nil, err
		}
		d.rest, counts = append(d.rest, blocks[headerBytes:h.Size]), append(counts, h.Rows)
		blocks, b.Len = blocks[h.Size:], b.Len+h.Rows
	}
	d.pieces = make([]piece, len(counts))
	for i, t := range columns {
		if b.Columns[i] = d.column(t, counts); d.damaged {
			return nil, ErrDamaged
		}
	}
	if slices.ContainsFunc(d.rest, func(rest []byte) bool { return len(rest) > 0 }) {
		return nil, ErrDamaged
	}
	return b, nil
}

// decoder reads one column from all the blocks at a time.
type decoder struct {
	arena *vector.Arena
	// rest is the unread part of each block.
	rest    [][]byte
	pieces  []piece
	damaged bool
}

// piece is one block's part of a column.
type piece struct {
	rows, width int
	base        int64
	valid       vector.Bitmap
	values      []byte
}

func (d *decoder) take(block, n int) []byte {
	rest := d.rest[block]
	if padded(n) > len(rest) {
		d.damaged = true
		return nil
	}
	d.rest[block] = rest[padded(n):]
	return rest[:n:n]
}

// column reads counts[i] rows from block i. It returns nil once d is damaged.
func (d *decoder) column(t types.Type, counts []int) *vector.Vector {
	v, nulls := d.arena.Wrap(vector.Vector{Type: t, Physical: t.Physical()}), false
	if t.Kind == types.KindDecimal {
		v.Physical = types.Int64
	}
	for i, rows := range counts {
		head := d.take(i, 16)
		if d.damaged {
			return nil
		}
		p := &d.pieces[i]
		*p = piece{rows: rows, width: int(head[0]), base: int64(binary.LittleEndian.Uint64(head[8:]))}
		if binary.LittleEndian.Uint64(head)&hasValidity != 0 {
			p.valid, nulls = memory.Cast[uint64](d.take(i, 8*vector.Words(rows))), true
		}
		if p.values = d.take(i, rows*p.width); p.width == 16 {
			v.Physical = t.Physical()
		}
		v.Len += rows
		d.damaged = d.damaged || !widthFits(t, p.width) || v.Len > math.MaxInt32
	}
	if d.damaged {
		return nil
	}
	if nulls {
		v.Valid = d.validity(v.Len)
	}
	switch v.Physical {
	case types.Views:
		d.strings(v)
	case types.Spans:
		d.children(v, d.spans(v))
	case types.Fields:
		d.children(v, counts)
	default:
		v.Data = d.values(v.Len, v.Physical.Width())
	}
	return v
}

func widthFits(t types.Type, width int) bool {
	full := t.Physical().Width()
	switch {
	case t.Physical() == types.Views || t.Physical() == types.Spans:
		full = 4
	case t.Physical() > types.Int64 && t.Kind != types.KindDecimal:
		return width == full
	}
	return width > 0 && width <= full && width&(width-1) == 0
}

func (d *decoder) validity(rows int) vector.Bitmap {
	if len(d.pieces) == 1 {
		return d.pieces[0].valid
	}
	valid, at := memory.Make[uint64](d.arena, vector.Words(rows)), 0
	for _, p := range d.pieces {
		vector.CopyBits(valid, at, p.valid, 0, p.rows)
		at += p.rows
	}
	return valid
}

func (d *decoder) values(rows, width int) []byte {
	if len(d.pieces) == 1 && d.pieces[0].width == width {
		return d.pieces[0].values
	}
	data := d.arena.Alloc(rows * width)
	out := data
	for _, p := range d.pieces {
		switch {
		case p.width == width:
			copy(out, p.values)
		case width == 16:
			// Unpack into the first half, then spread from the end.
			rebase(out, 8, p.values, p.width, p.base)
			narrow, wide := memory.Cast[int64](out), memory.Cast[decimal.Int128](out)
			for i := p.rows - 1; i >= 0; i-- {
				wide[i] = decimal.FromInt64(narrow[i])
			}
		default:
			rebase(out, width, p.values, p.width, p.base)
		}
		out = out[p.rows*width:]
	}
	return data
}

func (d *decoder) strings(v *vector.Vector) {
	v.Data = d.arena.Alloc(v.Len * v.Physical.Width())
	defer d.arena.Rewind(d.arena.Mark())
	views, lengths := vector.Values[vector.View](v), memory.Cast[uint32](d.values(v.Len, 4))
	for block, p := range d.pieces {
		text, at := d.rest[block], 0
		for i, length := range lengths[:p.rows] {
			end := at + int(length)
			if end > len(text) {
				d.damaged = true
				return
			}
			views[i], at = vector.ViewOf(text[at:end]), end
		}
		d.take(block, at)
		views, lengths = views[p.rows:], lengths[p.rows:]
	}
}

// spans fills in v's data, and returns how many elements each block has.
func (d *decoder) spans(v *vector.Vector) []int {
	v.Data = d.arena.Alloc(v.Len * v.Physical.Width())
	spans, lengths := vector.Values[vector.Span](v), memory.Cast[uint32](d.values(v.Len, 4))
	counts, at := make([]int, len(d.pieces)), uint32(0)
	for block, p := range d.pieces {
		for i, length := range lengths[:p.rows] {
			spans[i], at = vector.Span{Offset: at, Len: length}, at+length
			counts[block] += int(length)
		}
		d.damaged = d.damaged || counts[block] > math.MaxInt32
		spans, lengths = spans[p.rows:], lengths[p.rows:]
	}
	return counts
}

func (d *decoder) children(v *vector.Vector, counts []int) {
	for _, field := range v.Type.Fields {
		child := d.column(field.Type, counts)
		if d.damaged {
			return
		}
		v.Children = append(v.Children, vector.Flatten(d.arena, child))
	}
}
