package sort

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/sortkey"
)

const (
	// The merges that may run at once take about this share of the memory limit.
	mergesPerLimit = 4
	maxFanIn       = 256
)

// Sorted gives the rows of sorters in order. It lasts until one of them closes.
type Sorted struct {
	// A single run is read as it is. Several have a layout, and are merged: ahead, or else by merger as they are read.
	single  *runReader
	layout  *sortkey.Layout
	ahead   *ahead
	merger  *merger
	sorters []*Sorter
}

// Merge returns the rows of finished sorters of one shape. If their runs are
// more than memory lets it read at once, it first merges them into fewer.
// merges is how many merges may be sharing that memory.
func Merge(a *vector.Arena, merges int, sorters ...*Sorter) (*Sorted, error) {
	if len(sorters) == 0 {
		return &Sorted{single: &runReader{}}, nil
	}
	s := sorters[0]
	for _, other := range sorters[1:] {
		s.ranges.Include(other.ranges)
		s.runs, s.rows, s.widest = append(s.runs, other.runs...), s.rows+other.rows, max(s.widest, other.widest)
	}
	if len(s.runs) == 0 {
		return Merge(a, merges)
	}
	layout := s.ranges.Layout()
	// Merging neighbours keeps peers in order. The last pass merges no more than it must.
	for at, fanIn := 0, s.fanIn(merges); len(s.runs) > fanIn; at, fanIn = at+1, s.fanIn(merges) {
		if at+2 > len(s.runs) {
			at = 0
		}
		end := min(at+min(fanIn, len(s.runs)-fanIn+1), len(s.runs))
		merged, err := s.mergeRuns(a, layout, s.runs[at:end])
		if err != nil {
			return nil, err
		}
		s.runs = slices.Replace(s.runs, at, end, merged)
		s.op.Note("merged runs in several passes")
	}
	if len(s.runs) == 1 {
		return &Sorted{single: s.runs[0].open(), sorters: sorters}, nil
	}
	return &Sorted{layout: layout, sorters: sorters}, nil
}

// fanIn returns how many runs there is memory to read at once.
func (s *Sorter) fanIn(merges int) int {
	if len(s.runs) <= 2 {
		return 2
	}
	page := spill.PageBytes(s.budget)
	batchRows := min(vector.BatchRows, 2*page/max(s.widest, 1)+1)
	perRun := int64(max(page, s.widest) + 2*batchRows*(s.widest+8*mergeWords))
	fanIn := min(s.budget.Limit()/mergesPerLimit/int64(merges)/perRun, maxFanIn, int64(len(s.runs)))
	for fanIn > 2 && !s.budget.MayGrow(fanIn*perRun) {
		fanIn /= 2
	}
	return int(max(fanIn, 2))
}

func (s *Sorter) mergeRuns(a *vector.Arena, layout *sortkey.Layout, runs []run) (run, error) {
	m, merged := newMerger(s.budget, layout, openAll(runs)), s.newRun()
	defer m.close()
	mark := a.Mark()
	for left := s.top; left > 0; a.Rewind(mark) {
		b, err := m.next(a)
		if b == nil || s.op.Ctx.Err() != nil {
			return merged, cmp.Or(err, s.op.Cancelled())
		}
		if err := s.writer.WriteTo(a, b, merged.partition); err != nil {
			return run{}, err
		}
		left -= int64(b.Len)
	}
	return merged, nil
}

// Next returns the next rows, or nil at the end. They are valid until the next call, or until a is rewound.
func (s *Sorted) Next(a *vector.Arena) (*vector.Batch, error) {
	switch {
	case s.single != nil:
		return s.single.next(a)
	case s.ahead != nil:
		return s.ahead.next(a)
	case s.merger == nil:
		s.merger = newMerger(s.sorters[0].budget, s.layout, openAll(s.sorters[0].runs))
	}
	return s.merger.next(a)
}

// Again returns a second reader of all the rows, or nil if they would have to be merged again.
func (s *Sorted) Again() *Sorted {
	if s.single == nil {
		return nil
	}
	return &Sorted{single: s.single.run.open()}
}

// Close closes the sorters.
func (s *Sorted) Close() {
	for _, sorter := range s.sorters {
		sorter.Close()
	}
}

// runReader gives the rows of one run.
type runReader struct {
	run     run
	spooled *spill.Reader
	given   int
	// later has further parts of a run that is not spooled.
	later []run
}

func (r run) open() *runReader {
	if r.spool == nil {
		return &runReader{run: r}
	}
	return &runReader{run: r, spooled: r.spool.NewReader(r.partition)}
}

func openAll(runs []run) (readers []*runReader) {
	for _, r := range runs {
		readers = append(readers, r.open())
	}
	return readers
}

func (r *runReader) next(a *vector.Arena) (*vector.Batch, error) {
	if r.spooled != nil {
		return r.spooled.Next(a)
	}
	part := r.nextPart()
	if len(part.rows) == 0 {
		return nil, nil
	}
	return part.batch.Select(a, part.rows), nil
}

// nextPart returns up to a batch of a run that is not spooled, and no rows at the end.
func (r *runReader) nextPart() run {
	if r.given == len(r.run.rows) && len(r.later) > 0 {
		r.run, r.later, r.given = r.later[0], r.later[1:], 0
	}
	rows := r.run.rows[r.given:min(r.given+vector.BatchRows, len(r.run.rows))]
	r.given += len(rows)
	return run{batch: r.run.batch, rows: rows}
}

// drop frees a spooled run that will not be read again.
func (r *runReader) drop() {
	if r.spooled != nil {
		r.spooled.Close()
		r.run.spool.Drop(r.run.partition)
	}
}
