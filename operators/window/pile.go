package window

import (
	"cmp"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators/sort"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// byFirstColumn is the order of a pile.
var byFirstColumn = sortkey.Order{{}}

// pile gives rows back in the order of their first column, and peers in the order in which they came.
type pile struct {
	e      *evaluation
	sorter *sort.Sorter
	// Rows of numbers wait in staged, which has count of them.
	arena  *vector.Arena
	staged [][]int64
	count  int
	// err is the first failure of put, which drain returns.
	err error
}

// newPile returns a pile that lasts until it is drained, or the evaluation ends.
func (e *evaluation) newPile(columns ...types.Type) *pile {
	p := &pile{e: e, sorter: sort.NewSorter(e.op, sort.Shape{Types: columns, Order: byFirstColumn}, math.MaxInt64), arena: vector.NewArena(e.budget)}
	e.piles = append(e.piles, p)
	return p
}

// newNumberPile returns a pile for put.
func (e *evaluation) newNumberPile(width int) *pile {
	p := e.newPile(slices.Repeat([]types.Type{types.BigInt}, width)...)
	for range width {
		p.staged = append(p.staged, memory.Make[int64](p.arena, vector.BatchRows))
	}
	return p
}

func (p *pile) add(a *vector.Arena, columns ...*vector.Vector) error {
	return p.sorter.Add(a, &vector.Batch{Columns: columns, Len: columns[0].Len})
}

func (p *pile) put(row ...int64) {
	for c, number := range row {
		p.staged[c][p.count] = number
	}
	if p.count++; p.count == vector.BatchRows {
		p.flush()
	}
}

func (p *pile) flush() {
	defer p.arena.Rewind(p.arena.Mark())
	if p.count > 0 && p.err == nil {
		columns := make([]*vector.Vector, len(p.staged))
		for c, numbers := range p.staged {
			columns[c] = vector.FromSlice(p.arena, types.BigInt, numbers[:p.count], nil)
		}
		p.err = p.add(p.arena, columns...)
	}
	p.count = 0
}

// drain passes the rows to visit, a batch at a time, and frees the pile.
func (p *pile) drain(a *vector.Arena, visit func(*vector.Batch) error) error {
	defer p.sorter.Close()
	defer a.Rewind(a.Mark())
	if p.flush(); p.err != nil {
		return p.err
	}
	p.arena.Release()
	sorted, err := p.sorter.Sorted(a, p.e.op.Threads)
	p.e.measurePile(p.sorter.Load())
	for mark := a.Mark(); err == nil; a.Rewind(mark) {
		var b *vector.Batch
		if b, err = sorted.Next(a); b == nil {
			break
		}
		err = cmp.Or(visit(b), p.e.op.Cancelled())
	}
	return err
}

// numbers returns a BIGINT column of b.
func numbers(a *vector.Arena, b *vector.Batch, column int) []int64 {
	return vector.Values[int64](vector.Flatten(a, b.Columns[column]))
}
