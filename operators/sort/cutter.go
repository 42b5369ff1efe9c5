package sort

import (
	"cmp"
	"sort"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
)

// A stretch ends at about this many rows, or sooner if its copies of spooled rows take stretchBytes.
const stretchRows, stretchBytes = 32 << 10, 2 << 20

// cutter cuts runs into stretches: consecutive ranges of the merged order, each of which can be merged alone.
type cutter struct {
	budget *memory.Budget
	shape  Shape
	fronts []front
	// everyRow numbers the rows of a whole batch.
	everyRow []uint32
}

// front is the rest of a run's current batch. It has no rows before the first batch and after the last.
type front struct {
	run
	reader *runReader
	// copied holds the batch if the run is spooled, and takes bytes.
	copied *vector.BatchBuilder
	bytes  int
}

func newCutter(budget *memory.Budget, shape Shape, runs []run) *cutter {
	c := &cutter{budget: budget, shape: shape, everyRow: memory.Make[uint32](budget, vector.BatchRows)}
	vector.FillSequence(c.everyRow, 0)
	for _, r := range runs {
		c.fronts = append(c.fronts, front{reader: r.open()})
	}
	return c
}

// advance moves f on to its run's next batch.
func (c *cutter) advance(a *vector.Arena, f *front) error {
	if f.reader.spooled == nil {
		f.run = f.reader.nextPart()
		return nil
	}
	defer a.Rewind(a.Mark())
	b, err := f.reader.next(a)
	if *f = (front{reader: f.reader}); b == nil {
		f.reader.drop()
		return err
	}
	f.copied, f.bytes = vector.NewBatchBuilder(c.budget, c.shape.Types), b.Footprint()
	f.copied.Append(a, b)
	f.run = run{batch: f.copied.Batch(), rows: c.everyRow[:b.Len]}
	return nil
}

// cut returns the next stretch as a reader for each run that has rows in it; none at the end.
// No later stretch reads the copies that it returns as spent.
func (c *cutter) cut(a *vector.Arena) (readers []*runReader, spent []*vector.BatchBuilder, err error) {
	parts := make([][]run, len(c.fronts))
	// Whole batches are taken in the order of their last rows. The last one's ends the stretch.
	var end run
	var endRun int
	for rows, bytes := 0, 0; rows < stretchRows && bytes < stretchBytes; {
		r := c.firstToEnd()
		if r < 0 {
			break
		}
		f := &c.fronts[r]
		end, endRun, parts[r] = f.run, r, append(parts[r], f.run)
		if rows, bytes = rows+len(f.rows), bytes+f.bytes; f.copied != nil {
			spent = append(spent, f.copied)
		}
		if err := c.advance(a, f); err != nil {
			return nil, nil, err
		}
	}
	for r := range c.fronts {
		f := &c.fronts[r]
		if n := sort.Search(len(f.rows), func(i int) bool { return c.compare(f.batch, f.rows[i], r, end, endRun) >= 0 }); n > 0 {
			parts[r], f.rows = append(parts[r], run{batch: f.batch, rows: f.rows[:n]}), f.rows[n:]
		}
		if parts[r] != nil {
			readers = append(readers, &runReader{later: parts[r]})
		}
	}
	return readers, spent, nil
}

// firstToEnd returns the run whose front has the first last row, or -1 if all have ended.
func (c *cutter) firstToEnd() int {
	first := -1
	for r := range c.fronts {
		f := &c.fronts[r]
		if len(f.rows) > 0 && (first < 0 || c.compare(f.batch, f.rows[len(f.rows)-1], r, c.fronts[first].run, first) < 0) {
			first = r
		}
	}
	return first
}

// compare orders a row of run r and the last row of a part of partRun. Peers go by their runs.
func (c *cutter) compare(b *vector.Batch, row uint32, r int, part run, partRun int) int {
	return cmp.Or(c.shape.Order.Compare(b, int(row), part.batch, int(part.rows[len(part.rows)-1])), cmp.Compare(r, partRun))
}
