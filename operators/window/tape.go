package window

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// tape is rows that are written once and then read by position, quickest in rising order.
type tape struct {
	budget *memory.Budget
	types  []types.Type
	spool  *spill.Spool
	writer *spill.Writer
	// rowBytes is the most bytes per row that a batch has had.
	rowBytes int64

	// A tape that several functions can use has a purpose and the expressions that it was made from.
	purpose string
	exprs   []*expr.Expr
}

func (e *evaluation) newTape(columns []types.Type) *tape {
	spool := spill.NewSpool(e.op.Store, e.budget, columns, 1, &e.op.Spilled)
	t := &tape{budget: e.budget, types: columns, spool: spool, writer: spool.NewWriter()}
	e.tapes = append(e.tapes, t)
	return t
}

// record returns the tape for a purpose. If there is none yet, the first pass
// will call write with each batch of the values of exprs.
func (e *evaluation) record(purpose string, exprs []*expr.Expr, columns []types.Type, write func(*vector.Arena, *tape, *vector.Batch) error) *tape {
	for _, t := range e.tapes {
		if t.purpose == purpose && slices.EqualFunc(t.exprs, exprs, (*expr.Expr).Equal) {
			return t
		}
	}
	t := e.newTape(columns)
	t.purpose, t.exprs = purpose, exprs
	e.recorders = append(e.recorders, func(a *vector.Arena) (err error) {
		values := &vector.Batch{Columns: make([]*vector.Vector, len(exprs)), Len: e.batch.Len}
		for i, x := range exprs {
			if values.Columns[i], err = e.eval(a, x); err != nil {
				return err
			}
		}
		return write(a, t, values)
	})
	return t
}

// valuesTape returns the tape of the values of exprs at each row.
func (e *evaluation) valuesTape(exprs ...*expr.Expr) *tape {
	return e.record("values", exprs, expr.Types(exprs), func(a *vector.Arena, t *tape, b *vector.Batch) error { return t.write(a, b) })
}

func (t *tape) write(a *vector.Arena, b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	before := t.spool.Bytes(0)
	err := t.writer.WriteTo(a, b, 0)
	t.rowBytes = max(t.rowBytes, (t.spool.Bytes(0)-before)/int64(b.Len))
	return err
}

// writeValues adds off-heap numbers to a tape of one column.
func writeValues[T any](a *vector.Arena, t *tape, values []T) error {
	return t.write(a, &vector.Batch{Columns: []*vector.Vector{vector.FromSlice(a, t.types[0], values, nil)}, Len: len(values)})
}

// cursor holds one batch of a tape. It may be opened before the tape is written.
type cursor struct {
	tape   *tape
	reader *spill.Reader
	arena  *vector.Arena
	// batch has the rows from start to end.
	batch      *vector.Batch
	start, end int64
}

func (t *tape) open() *cursor { return &cursor{tape: t, arena: vector.NewArena(t.budget)} }

func (c *cursor) holds(position int64) bool { return position >= c.start && position < c.end }

// seek makes sure that the batch has a position, which must be on the tape.
func (c *cursor) seek(position int64) (err error) {
	if c.holds(position) {
		return nil
	}
	if c.reader == nil {
		c.reader = c.tape.spool.NewReader(0)
	}
	c.arena.Rewind(vector.Mark{})
	if c.batch, c.start, err = c.reader.At(c.arena, position); err != nil {
		return err
	}
	c.end = c.start + int64(c.batch.Len)
	return nil
}

// load replaces what into holds by the rows from from up to to of a tape of one column.
func (c *cursor) load(a *vector.Arena, into *vector.Builder, from, to int64) error {
	into.Reset()
	mark := a.Mark()
	for at := from; at < to; at = c.end {
		if err := c.seek(at); err != nil {
			return err
		}
		into.Append(a, vector.Slice(a, c.batch.Columns[0], int(at-c.start), int(min(to, c.end)-at)))
		a.Rewind(mark)
	}
	return nil
}

// numbersAt returns the numbers of a tape of one column, from start to end, once c holds position.
func numbersAt[T any](c *cursor, position int64) ([]T, error) {
	if err := c.seek(position); err != nil {
		return nil, err
	}
	c.batch.Columns[0] = vector.Flatten(c.arena, c.batch.Columns[0])
	return vector.Values[T](c.batch.Columns[0]), nil
}

// readValues returns n numbers of a tape of one column.
func readValues[T any](a *vector.Arena, c *cursor, from int64, n int) ([]T, error) {
	out := memory.Make[T](a, n)
	for done := 0; done < n; {
		values, err := numbersAt[T](c, from+int64(done))
		if err != nil {
			return nil, err
		}
		done += copy(out[done:], values[from+int64(done)-c.start:])
	}
	return out, nil
}

// lookUp returns the number at each of the positions of a tape of one column.
func lookUp[T any](a *vector.Arena, c *cursor, positions []int64) ([]T, error) {
	out := memory.Make[T](a, len(positions))
	for i := 0; i < len(out); {
		values, err := numbersAt[T](c, positions[i])
		if err != nil {
			return nil, err
		}
		for start := c.start; i < len(positions) && uint64(positions[i]-start) < uint64(len(values)); i++ {
			*simd.At(out, uint32(i)) = values[positions[i]-start]
		}
	}
	return out, nil
}
