package vector

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/types"
)

// Builder is a flat column that grows and owns a copy of all that is appended.
type Builder struct {
	from memory.Allocator
	// strings holds long values. It is nil if they are shared with the source.
	strings  *memory.Arena
	column   Vector
	children []*Builder
}

// NewBuilder returns an empty column that draws on budget.
func NewBuilder(budget *memory.Budget, t types.Type) *Builder {
	return newBuilder(budget, memory.NewArena(budget), t)
}

func newBuilder(from memory.Allocator, strings *memory.Arena, t types.Type) *Builder {
	b := &Builder{from: from, strings: strings, column: Vector{Type: t, Physical: t.Physical()}}
	for _, field := range t.Fields {
		child := newBuilder(from, strings, field.Type)
		b.children = append(b.children, child)
		b.column.Children = append(b.column.Children, &child.column)
	}
	return b
}

// Concat returns the rows of vs, one vector after another, as a flat vector of
// type t. Strings are shared, not copied.
func Concat(a *Arena, t types.Type, vs ...*Vector) *Vector {
	b, total := newBuilder(a, nil, t), 0
	for _, v := range vs {
		total += v.Len
	}
	b.Reserve(total)
	for _, v := range vs {
		b.Append(a, v)
	}
	return b.Vector()
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.column.Len }

// Vector returns the rows, flat and never narrow. It is valid until b next changes.
func (b *Builder) Vector() *Vector { return &b.column }

// Reserve makes room for rows rows in all.
func (b *Builder) Reserve(rows int) {
	c := &b.column
	c.Data = memory.Resize(b.from, c.Data, max(len(c.Data), rows*c.Physical.Width()))[:len(c.Data)]
}

// Append copies the rows of v, which may have any form, using a for scratch.
func (b *Builder) Append(a *Arena, v *Vector) {
	c, start := &b.column, b.column.Len
	v = Flatten(a, v)
	c.Len += v.Len
	c.Data = memory.Resize(b.from, c.Data, c.Len*c.Physical.Width())
	added := c.Data[start*c.Physical.Width():]
	copy(added, v.Data)
	b.appendValidity(v, start)
	switch c.Physical {
	case types.Views:
		if b.strings != nil {
			b.ownStrings(memory.Cast[View](added), v.Valid)
		}
	case types.Spans:
		b.appendElements(a, memory.Cast[Span](added), v)
	case types.Fields:
		for i, child := range b.children {
			child.Append(a, v.Children[i])
		}
	}
}

func (b *Builder) appendValidity(v *Vector, start int) {
	c := &b.column
	if c.Valid == nil {
		if v.Valid.CountValid(v.Len) == v.Len {
			return
		}
		c.Valid = NewBitmap(b.from, start, true)
	}
	c.Valid = memory.Resize(b.from, c.Valid, Words(c.Len))
	CopyBits(c.Valid, start, v.Valid, 0, v.Len)
}

func (b *Builder) ownStrings(views []View, valid Bitmap) {
	for i := range valid.Nulls(len(views)) {
		views[i] = View{}
	}
	for i := range views {
		if view := &views[i]; view.Len() > MaxInline {
			stored := b.strings.AllocPacked(view.Len())
			copy(stored, view.Bytes())
			*view = ViewOf(stored)
		}
	}
}

// appendElements copies the elements that spans use, and points spans at the copies.
func (b *Builder) appendElements(a *Arena, spans []Span, v *Vector) {
	for i := range v.Valid.Nulls(v.Len) {
		spans[i] = Span{}
	}
	total := 0
	for _, span := range spans {
		total += int(span.Len)
	}
	rows := memory.Make[uint32](a, total)[:0]
	for i, span := range spans {
		spans[i].Offset = uint32(b.children[0].Len() + len(rows))
		for k := range span.Len {
			rows = append(rows, span.Offset+k)
		}
	}
	for i, child := range b.children {
		child.Append(a, Select(a, v.Children[i], rows))
	}
}

// Reset empties the column and keeps its memory for reuse.
func (b *Builder) Reset() {
	c := &b.column
	memory.Release(b.from, c.Valid)
	c.Len, c.Data, c.Valid, c.Identity = 0, c.Data[:0], nil, 0
	b.strings.Rewind(memory.Mark{})
	for _, child := range b.children {
		child.Reset()
	}
}

// Release empties the column and frees its memory. The builder stays usable.
func (b *Builder) Release() {
	b.Reset()
	b.from.Free(b.column.Data)
	b.column.Data = nil
	b.strings.Release()
	for _, child := range b.children {
		child.Release()
	}
}

// BatchBuilder is a Builder for each column of a batch.
type BatchBuilder struct {
	columns []*Builder
	batch   Batch
}

// NewBatchBuilder returns an empty batch that draws on budget.
func NewBatchBuilder(budget *memory.Budget, columns []types.Type) *BatchBuilder {
	b, strings := &BatchBuilder{}, memory.NewArena(budget)
	for _, t := range columns {
		column := newBuilder(budget, strings, t)
		b.columns = append(b.columns, column)
		b.batch.Columns = append(b.batch.Columns, column.Vector())
	}
	return b
}

// Len returns the number of rows.
func (b *BatchBuilder) Len() int { return b.batch.Len }

// Batch returns the rows. It is valid until b next changes.
func (b *BatchBuilder) Batch() *Batch { return &b.batch }

// Reserve makes room for rows rows in all.
func (b *BatchBuilder) Reserve(rows int) {
	for _, column := range b.columns {
		column.Reserve(rows)
	}
}

// Append copies the rows of batch, using a for scratch.
func (b *BatchBuilder) Append(a *Arena, batch *Batch) {
	mark := a.Mark()
	for i, column := range b.columns {
		column.Append(a, batch.Columns[i])
		a.Rewind(mark)
	}
	b.batch.Len += batch.Len
}

// Reset empties the batch and keeps its memory for reuse.
func (b *BatchBuilder) Reset() { b.empty((*Builder).Reset) }

// Release empties the batch and frees its memory. The builder stays usable.
func (b *BatchBuilder) Release() { b.empty((*Builder).Release) }

func (b *BatchBuilder) empty(emptyColumn func(*Builder)) {
	for _, column := range b.columns {
		emptyColumn(column)
	}
	b.batch.Len = 0
}
