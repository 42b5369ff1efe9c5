package kernel

import (
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Picks builds a batch's arrays or maps, of any element type, out of the rows of other vectors.
type Picks struct {
	arena *vector.Arena
	spans []vector.Span
	rows  []uint32
	start int
}

// NewPicks returns a builder of n arrays, all empty so far.
func NewPicks(a *vector.Arena, n int) *Picks {
	return &Picks{arena: a, spans: memory.Zeroed[vector.Span](a, n), rows: memory.Make[uint32](a, n)[:0]}
}

// Extend adds n elements to the open array, and returns their rows for the caller to fill in.
func (p *Picks) Extend(n int) []uint32 {
	p.rows = memory.Resize(p.arena, p.rows, len(p.rows)+n)
	return p.rows[len(p.rows)-n:]
}

// Add adds a row to the open array. vector.NoRow adds a NULL.
func (p *Picks) Add(row uint32) { p.Extend(1)[0] = row }

// AddSpan adds the rows of span to the open array.
func (p *Picks) AddSpan(span vector.Span) {
	rows := p.Extend(int(span.Len))
	for k := range rows {
		rows[k] = span.Offset + uint32(k)
	}
}

// Open returns the rows of the open array, which the caller may change.
func (p *Picks) Open() []uint32 { return p.rows[p.start:] }

// Truncate keeps the first n elements of the open array.
func (p *Picks) Truncate(n int) { p.rows = p.rows[:p.start+n] }

// End makes the open array the batch's row i, and opens another.
func (p *Picks) End(i int) {
	p.spans[i] = vector.Span{Offset: uint32(p.start), Len: uint32(len(p.rows) - p.start)}
	p.start = len(p.rows)
}

// Rows returns the rows of all the arrays.
func (p *Picks) Rows() []uint32 { return p.rows }

// Vector returns the arrays or maps, with a child picked from each of sources.
func (p *Picks) Vector(t types.Type, valid vector.Bitmap, sources ...*vector.Vector) *vector.Vector {
	take := vector.Take
	if slices.Contains(p.rows, vector.NoRow) {
		take = vector.TakeOrNull
	}
	children := make([]*vector.Vector, len(sources))
	for i, source := range sources {
		children[i] = take(p.arena, source, p.rows)
	}
	return p.arena.Wrap(vector.Vector{Type: t, Physical: types.Spans, Len: len(p.spans), Data: memory.Bytes(p.spans), Valid: valid, Children: children})
}

// Field returns a field of a flat vector of structs, NULL where the struct is.
func Field(a *vector.Arena, structs *vector.Vector, index int) *vector.Vector {
	child := structs.Children[index]
	if structs.Valid == nil {
		return child
	}
	field := a.Wrap(*child)
	field.Valid, field.Identity = BothValid(a, structs, child), 0
	return field
}
