package vector

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Arena makes short-lived vectors. Whoever produces batches in a loop takes a
// Mark before each and rewinds to it after, so nothing is freed one by one.
// It is a memory.Allocator, for one goroutine.
type Arena struct {
	*memory.Arena
	// The Vector structs are recycled along with the memory.
	vectors []*Vector
	inUse   int
	// scratch is nil until it is borrowed, and borrowed is the most bytes that it then held.
	scratch  *Arena
	borrowed int
}

// Mark is a position in an arena.
type Mark struct {
	memory            memory.Mark
	vectors, borrowed int
}

// NewArena returns an empty arena that draws on budget.
func NewArena(budget *memory.Budget) *Arena { return &Arena{Arena: memory.NewArena(budget)} }

// Mark returns the current position, for Rewind.
func (a *Arena) Mark() Mark { return Mark{a.Arena.Mark(), a.inUse, a.borrowed} }

// Rewind takes back the memory and the vectors made since m.
func (a *Arena) Rewind(m Mark) {
	a.Arena.Rewind(m.memory)
	a.inUse, a.borrowed = m.vectors, m.borrowed
}

// Release takes back everything and returns the memory to the budget.
func (a *Arena) Release() {
	a.Arena.Release()
	a.inUse, a.borrowed = 0, 0
	if a.scratch != nil {
		a.scratch.Release()
	}
}

// Borrow lends a second arena, for values that die before others that are made
// meanwhile in a. Loans nest, and each ends by passing its mark to Return.
func (a *Arena) Borrow() (*Arena, Mark) {
	if a.scratch == nil {
		a.scratch = a.Sibling()
	}
	return a.scratch, a.scratch.Mark()
}

// Return takes back all that was made during a loan.
func (a *Arena) Return(m Mark) {
	a.borrowed = max(a.borrowed, a.scratch.Allocated())
	a.scratch.Rewind(m)
}

// Allocated returns the bytes up to the current position, with the largest loan on the way there.
func (a *Arena) Allocated() int { return a.Arena.Allocated() + a.borrowed }

// Wrap returns a copy of v that shares its buffers.
func (a *Arena) Wrap(v Vector) *Vector {
	if a.inUse == len(a.vectors) {
		a.vectors = append(a.vectors, new(Vector))
	}
	made := a.vectors[a.inUse]
	a.inUse++
	*made = v
	return made
}

// New returns a flat vector of n rows with no NULLs. The caller fills in every
// value and, for a nested type, Children.
func New(a *Arena, t types.Type, n int) *Vector { return NewPhysical(a, t, t.Physical(), n) }

// NewPhysical is New with a choice of physical type, for narrow decimals.
func NewPhysical(a *Arena, t types.Type, p types.Physical, n int) *Vector {
	return a.Wrap(Vector{Type: t, Physical: p, Len: n, Data: a.Alloc(n * p.Width())})
}

// FromSlice returns a flat vector that shares off-heap values, of t's physical type, and valid.
func FromSlice[T any](a *Arena, t types.Type, values []T, valid Bitmap) *Vector {
	return a.Wrap(Vector{Type: t, Physical: t.Physical(), Len: len(values), Data: memory.Bytes(values), Valid: valid})
}

// NewNulls returns a flat vector of n NULLs.
func NewNulls(a *Arena, t types.Type, n int) *Vector {
	v := New(a, t, n)
	clear(v.Data)
	v.Valid = NewBitmap(a, n, false)
	if v.Physical == types.Spans {
		n = 0
	}
	for _, field := range t.Fields {
		v.Children = append(v.Children, NewNulls(a, field.Type, n))
	}
	return v
}

// Repeat returns row 0 of the flat vector base, n times.
func Repeat(a *Arena, base *Vector, n int) *Vector {
	return a.Wrap(Vector{Type: base.Type, Physical: base.Physical, Form: Constant, Len: n, Base: base})
}

// Sequence returns the row numbers from, from+1, …, n in all.
func Sequence(a *Arena, from, n int) []uint32 {
	rows := memory.Make[uint32](a, n)
	FillSequence(rows, from)
	return rows
}

// FillSequence sets rows to from, from+1, ….
func FillSequence(rows []uint32, from int) {
	n := len(rows)
	for i := range min(n, 32) {
		rows[i] = uint32(from + i)
	}
	for done := 32; done < n; done *= 2 {
		simd.Add32(rows[done:], rows[:min(done, n-done)], uint32(done))
	}
}

// Sibling returns an empty arena on a's budget, which its user must release.
func (a *Arena) Sibling() *Arena { return NewArena(a.Budget()) }
