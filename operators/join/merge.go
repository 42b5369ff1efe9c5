package join

import (
	"fmt"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/sort"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// mergeBatches is how many right batches, and the rest of their last key, make one table.
const mergeBatches = 8

// merge walks two sorted inputs in step, joining one range of keys at a time.
func (j *joiner) merge() error {
	right, err := j.openSorted(j.node.Right, &j.right)
	if err != nil {
		return err
	}
	defer right.cursor.Close()
	left, err := j.openSorted(j.node.Left, &j.left)
	if err != nil {
		return err
	}
	defer left.cursor.Close()
	// last is the greatest key of the range being joined.
	last := vector.NewBatchBuilder(j.op.Budget, right.keyTypes())
	for more := true; more && err == nil; {
		last.Reset()
		err = j.join(func(emit operators.Emit) error {
			return j.op.Serial(func(d *operators.Driver) error { return right.nextRange(d, last, emit) })
		}, func(emit operators.Emit) error {
			return j.op.Serial(func(d *operators.Driver) error { return left.upTo(d, last.Batch(), emit) })
		}, j.sortedTable)
		// The round without right rows takes all the left rows that remain.
		more = last.Len() > 0
	}
	return err
}

// sortedInput reads one side in key order.
type sortedInput struct {
	*side
	cursor *sort.Cursor
	// The rows of current from position on are unread. They lie in arena.
	arena    *vector.Arena
	current  *vector.Batch
	position int
	ended    bool
}

func (j *joiner) openSorted(input plan.Node, s *side) (*sortedInput, error) {
	sorted, ok := input.(*plan.Sort)
	if !ok {
		return nil, fmt.Errorf("a sort-merge join reads a %T, not a sort", input)
	}
	cursor, err := sort.Open(j.op, sorted)
	return &sortedInput{side: s, cursor: cursor, arena: vector.NewArena(j.op.Budget), current: &vector.Batch{}}, err
}

func (in *sortedInput) keyTypes() []types.Type {
	var keyTypes []types.Type
	for _, at := range in.keys {
		keyTypes = append(keyTypes, in.types[at])
	}
	return keyTypes
}

// fill makes current have unread rows, unless the input has ended.
func (in *sortedInput) fill(d *operators.Driver) error {
	for !in.ended && in.position == in.current.Len {
		in.arena.Rewind(vector.Mark{})
		b, err := in.cursor.Next(in.arena)
		if in.ended = b == nil; in.ended || err != nil {
			return err
		}
		in.position = 0
		if in.current, err = in.lay(&operators.Driver{Index: d.Index, Arena: in.arena}, b); err != nil {
			return err
		}
	}
	return nil
}

// take emits the unread rows of current up to end.
func (in *sortedInput) take(d *operators.Driver, end int, emit operators.Emit) error {
	from := in.position
	if in.position = end; from == end {
		return nil
	}
	defer d.Arena.Rewind(d.Arena.Mark())
	return emit(d, in.current.Slice(d.Arena, from, end-from))
}

// nextRange emits the rows of the next few keys, and puts the greatest of them in last.
func (in *sortedInput) nextRange(d *operators.Driver, last *vector.BatchBuilder, emit operators.Emit) error {
	for range mergeBatches {
		if err := in.fill(d); err != nil || in.ended {
			return err
		}
		last.Reset()
		last.Append(d.Arena, in.current.Project(in.keys).Slice(d.Arena, in.current.Len-1, 1))
		if err := in.take(d, in.current.Len, emit); err != nil {
			return err
		}
	}
	return in.upTo(d, last.Batch(), emit)
}

// upTo emits the rows whose key is at most last's one row; all rows if it has none.
func (in *sortedInput) upTo(d *operators.Driver, last *vector.Batch, emit operators.Emit) error {
	for {
		if err := in.fill(d); err != nil || in.ended {
			return err
		}
		end, key := in.current.Len, in.current.Project(in.keys)
		for last.Len > 0 && end > in.position && compareKeys(key, end-1, last, 0) > 0 {
			end--
		}
		if err := in.take(d, end, emit); err != nil || end < in.current.Len {
			return err
		}
	}
}

func compareKeys(x *vector.Batch, i int, y *vector.Batch, k int) int {
	for c, column := range x.Columns {
		if order := vector.Compare(column, i, y.Columns[c], k); order != 0 {
			return order
		}
	}
	return 0
}

// sortedFinder finds keys in sorted rows by walking them in step with probes that ascend too.
type sortedFinder struct {
	keys       *vector.Batch
	nullsEqual []bool
	next       []uint32
	position   int
}

func (j *joiner) sortedTable(budget *memory.Budget, a *vector.Arena, rows *vector.Batch) *table {
	f := &sortedFinder{keys: rows.Project(j.right.keys), nullsEqual: j.nullsEqual, next: memory.Zeroed[uint32](budget, rows.Len)}
	mark := a.Mark()
	for from := 0; from < rows.Len-1; from += vector.BatchRows {
		n := min(vector.BatchRows, rows.Len-1-from)
		for i, same := range keys.Equal(a, f.keys.Slice(a, from, n), f.keys.Slice(a, from+1, n)) {
			f.next[from+i] = uint32(from+i+2) * uint32(same)
		}
		a.Rewind(mark)
	}
	return j.newTable(budget, rows, f)
}

func (f *sortedFinder) Exact() bool    { return true }
func (f *sortedFinder) Next() []uint32 { return f.next }

func (f *sortedFinder) First(a *vector.Arena, probe *vector.Batch) []uint32 {
	entries := memory.Zeroed[uint32](a, probe.Len)
	for i := 0; i < probe.Len && f.position < f.keys.Len; {
		order := compareKeys(f.keys, f.position, probe, i)
		if order < 0 {
			f.position++
			continue
		}
		entries[i] = uint32(f.position+1) * uint32(simd.Flag(order == 0))
		i++
	}
	for c, column := range probe.Columns {
		if !f.nullsEqual[c] {
			for i := range vector.FlattenNarrow(a, column).Valid.Nulls(probe.Len) {
				entries[i] = 0
			}
		}
	}
	return entries
}
