package keys

import (
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// Spread calls work for each number below count, perhaps on several threads, each with an arena of its own.
type Spread func(count int, work func(a *vector.Arena, item int)) error

// On returns the Spread of one thread.
func On(a *vector.Arena) Spread {
	return func(count int, work func(*vector.Arena, int)) error {
		for item := range count {
			work(a, item)
		}
		return nil
	}
}

// NewIndex indexes the flat columns of build, in memory from budget. A NULL
// matches nothing, except in a column for which nullsEqual is true.
func NewIndex(budget *memory.Budget, spread Spread, build *vector.Batch, nullsEqual []bool, collide bool) (*Index, error) {
	x := &Index{nullsEqual: nullsEqual, collide: collide}
	if !collide {
		x.planPacking(build)
	}
	rows := uint64(build.Len)
	direct := x.domain <= max(min(smallArray, spareBytes(budget)/4), rows*arrayPerRow)
	ranked := x.domain <= min(max(min(smallRanks, spareBytes(budget)*4), rows*ranksPerRow), 1<<36)
	switch {
	case x.Exact() && direct:
		// Such keys usually come in order, so sorting them by region would cost more than it saved.
		return x, spread(1, func(a *vector.Arena, _ int) { x.fillArray(budget, a, build) })
	case x.Exact() && ranked:
		return x, x.fillRanks(budget, spread, build)
	}
	return x, x.fillTable(budget, spread, build)
}

func (x *Index) planPacking(build *vector.Batch) {
	ranges, stride := make([]keyRange, 0, len(build.Columns)), uint64(1)
	for _, v := range build.Columns {
		if v.Physical > types.Int64 {
			return
		}
		lo, hi, ok := Bounds(v)
		if !ok {
			lo, hi = 0, 0
		}
		size := uint64(hi-lo) + 1
		// The place after the last value is NULL's.
		overflow, product := bits.Mul64(stride, size+1)
		if size == 0 || size >= 1<<63 || overflow != 0 || product >= 1<<63 {
			return
		}
		ranges, stride = append(ranges, keyRange{lo, size, stride}), product
	}
	x.ranges, x.domain = ranges, stride+1
}

// eachPart passes on the rows of build from from up to to, a batch at a time.
func eachPart(a *vector.Arena, build *vector.Batch, from, to int, use func(from int, part *vector.Batch)) {
	for mark := a.Mark(); from < to; from += vector.BatchRows {
		use(from, build.Slice(a, from, min(vector.BatchRows, to-from)))
		a.Rewind(mark)
	}
}

// fillArray chains the rows of build from heads at their words.
func (x *Index) fillArray(budget *memory.Budget, a *vector.Arena, build *vector.Batch) {
	x.heads = memory.Zeroed[uint32](budget, int(x.domain))
	heads, links := x.heads, x.newLinker(budget, build.Len)
	eachPart(a, build, 0, build.Len, func(from int, part *vector.Batch) {
		// Each row's place gives way to the entry that it displaces.
		displaced := memory.Make[uint32](a, part.Len)
		x.locate(a, displaced, part)
		var anyDisplaced uint32
		for i, place := range displaced {
			head := simd.At(heads, place)
			displaced[i], anyDisplaced = *head, anyDisplaced|*head
			*head = uint32(from+i+1) & -uint32(simd.Flag(place != 0))
		}
		if anyDisplaced != 0 {
			copy(links.open()[from:], displaced)
		}
	})
}

// linker is one thread's means of writing an index's chains, which the first repeated key makes.
type linker struct {
	index  *Index
	budget *memory.Budget
	rows   int
	next   []uint32
}

func (x *Index) newLinker(budget *memory.Budget, rows int) *linker {
	return &linker{index: x, budget: budget, rows: rows}
}

// link makes displaced, unless it is 0, follow entry.
func (l *linker) link(entry, displaced uint32) {
	if displaced == 0 {
		return
	}
	if l.next == nil {
		l.open()
	}
	*simd.At(l.next, entry-1) = displaced
}

func (l *linker) open() []uint32 {
	x := l.index
	x.makingNext.Lock()
	defer x.makingNext.Unlock()
	if x.next == nil {
		x.next = memory.Zeroed[uint32](l.budget, l.rows)
	}
	l.next = x.next
	return l.next
}
