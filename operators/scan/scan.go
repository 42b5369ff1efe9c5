// Package scan reads tables of any format, and does as little of that as their filters allow.
//
// A morsel is a part of a file, or a slice of one if there are too few for the threads. Parts, and zones within them, that no row can
// pass are ruled out from their summaries (prune.go). The rest is read a window
// at a time: each filter in turn (order.go) reads its columns at the rows that
// are left (filter.go), and the other columns are read only at those that pass all.
//
// A cached table is read in the same way, from the segments of storage/cache. A scan that
// misses a part makes it, from its file (cached.go) or from the plan of a view (computed.go).
package scan

import (
	"slices"
	"sync/atomic"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
)

const (
	// A window is up to this many batches long, so that its survivors fill one.
	maxWindowBatches = 16
	// windowShare bounds all threads' decoded windows, as one part in so many of the memory limit.
	windowShare = 16
)

// Run runs a plan.Scan.
func Run(op *operators.Context, node *plan.Scan, emit operators.Emit) error {
	if node.Source != nil {
		return runComputed(op, node, emit)
	}
	all, err := storage.PartsAt(source.NewPace(op.Ctx, op.Budget, op.Threads), node.Table, node.Ordinals)
	if err != nil {
		return err
	}
	// Tasks share the parts out before pruning, since their key filters may differ.
	var cached *cachedFiles
	var mine []bool
	if node.Table.Cached != nil {
		cached, mine = openCachedFiles(op, node, all)
	} else {
		mine = inTurns(op, node, 0, len(all))
	}
	terms, share := termsOf(op, node), 0
	var numbers []int
	for i := range all {
		if !mine[i] {
			continue
		}
		if share++; !rulesOut(terms, all[i]) {
			numbers = append(numbers, i)
		} else {
			op.Cover(all[i].Rows())
		}
	}
	if cutoffs := cutoffsOf(op, node); len(cutoffs) > 0 {
		cutoffs[0].promisingFirst(all, numbers)
	}
	parts := make([]storage.Part, len(numbers))
	for i, number := range numbers {
		parts[i] = all[number]
	}
	var skipped atomic.Int64
	skipped.Store(int64(share - len(parts)))
	scanners := operators.NewLocal(op, func() (*scanner, error) { return newScanner(op, node, terms) })
	readers := operators.NewLocal(op, func() (*storage.Reader, error) { return storage.NewReader(op.Budget, node.Table) })
	defer func() {
		for _, reader := range readers.All() {
			op.Notify(reader.Notices())
			reader.Close()
		}
		if skipped.Load() > 0 {
			op.Note("skipped %d of %d parts", skipped.Load(), share)
		}
	}()
	drivers := 1
	if !node.Serial {
		drivers = affordableDrivers(op, parts, len(node.Output))
	}
	morsels := morselsOf(op, node, parts, drivers)
	return op.ParallelOn(drivers, len(morsels), func(d *operators.Driver, i int) error {
		s, err := scanners.Get(d)
		if err != nil {
			return err
		}
		m := morsels[i]
		s.uncovered, s.outside = m.rows, m.outside
		var done, ruledOut bool
		if cached != nil {
			done, ruledOut, err = cached.read(d, s, numbers[m.part], emit)
		}
		if err == nil && !done {
			ruledOut, err = s.scanFile(d, readers, parts[m.part], emit)
		}
		if op.Cover(s.uncovered); ruledOut && m.first && err == nil {
			skipped.Add(1)
		}
		return err
	})
}

// inTurns returns which of so many parts, which follow so many others, are op's to read if tasks take turns.
func inTurns(op *operators.Context, node *plan.Scan, before, parts int) []bool {
	mine := make([]bool, parts)
	for i := range mine {
		mine[i] = node.Whole || (before+i)%op.Partitions == op.Env.Partition
	}
	return mine
}

// part is rows that are read together, from a file or from the cache.
type part interface {
	Rows() int64
	Summary(column int) source.Summary
}

// reader is a source.Reader that has started on a part.
type reader interface {
	Next(limit int) (int, error)
	Read(a *vector.Arena, column int, rows []uint32, coded bool) (*vector.Vector, error)
	Dictionary(a *vector.Arena, column int) (source.Dictionary, error)
	Zones(column int) ([]source.Zone, error)
	MayContain(column int, values []vector.Value) (bool, error)
}

// scanner is one driver's state. It numbers columns as the node's Output does.
type scanner struct {
	task     *operators.Task
	node     *plan.Scan
	terms    []*term
	order    order
	cutoffs  []*cutoff
	segments cache.Reader
	// outputs lists the columns that are emitted.
	outputs              []int
	batchRows, maxWindow int
	// passRate is the recent share of rows that passed all filters.
	passRate float64

	// Of the current part: its size, and the stretches that no row of passes, in order.
	partRows int64
	gaps     []gap
	// outside is the stretches that are other morsels'.
	outside []gap
	// uncovered is how many of its rows have yet to count as progress.
	uncovered int64

	window window
	batch  vector.Batch
}

func newScanner(op *operators.Context, node *plan.Scan, terms []*term) (*scanner, error) {
	s := &scanner{task: op.Task, node: node, terms: terms, cutoffs: cutoffsOf(op, node), outputs: plan.Positions(node.Output, node.Columns()), batchRows: op.Env.Settings.BatchRows, passRate: 1}
	s.batch.Columns = make([]*vector.Vector, len(s.outputs))
	s.window = window{columns: make([]windowColumn, len(node.Output))}
	s.segments = cache.Reader{Columns: node.Ordinals, Decoded: !op.Env.Settings.WholeStage}
	rowBytes := 8
	for _, column := range node.Output {
		rowBytes += 8 + column.Type.Physical().Width()
	}
	affordable := int(op.Budget.Limit() / windowShare / int64(op.Threads*rowBytes))
	s.maxWindow = max(s.batchRows, min(maxWindowBatches*s.batchRows, affordable))
	for _, t := range terms {
		if err := s.order.add(op).set(t); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// scanFile is scan for a part of a file.
func (s *scanner) scanFile(d *operators.Driver, readers *operators.Local[storage.Reader], p storage.Part, emit operators.Emit) (ruledOut bool, err error) {
	r, err := readers.Get(d)
	if err == nil {
		err = r.Start(p)
	}
	if err != nil {
		return false, err
	}
	for i, column := range plan.Positions(s.node.Output, s.node.Narrowed) {
		r.Narrow(column, s.node.Narrowed[i].Type)
	}
	return s.scan(d, r, p, emit)
}

// scan emits the rows of a part that pass, unless a Bloom filter or a dictionary rules it out.
func (s *scanner) scan(d *operators.Driver, r reader, p part, emit operators.Emit) (ruledOut bool, err error) {
	if ruledOut, err := s.start(r, p); ruledOut || err != nil {
		return ruledOut, err
	}
	if s.summaryIsEnough(p) {
		return false, s.emitExtremes(d, p, emit)
	}
	mark := d.Arena.Mark()
	for position := int64(0); ; d.Arena.Rewind(mark) {
		for len(s.gaps) > 0 && s.gaps[0].to <= position {
			s.gaps = s.gaps[1:]
		}
		limit, inGap := int64(s.windowRows()), len(s.gaps) > 0 && s.gaps[0].from <= position
		if inGap {
			limit = s.gaps[0].to - position
		} else if len(s.gaps) > 0 {
			limit = min(limit, s.gaps[0].from-position)
		}
		n, err := r.Next(int(limit))
		if err != nil || n == 0 {
			return false, err
		}
		covered := min(int64(n), s.uncovered)
		s.task.Cover(covered)
		s.uncovered -= covered
		// Rows that the filters reject reach no operator, which would check.
		if err := s.task.Cancelled(); err != nil {
			return false, err
		}
		if position += int64(n); inGap {
			continue
		}
		s.window.reset(n)
		hopeless, err := s.order.apply(d.Arena, &s.window, s.partRows-position+int64(n))
		if err != nil || hopeless {
			return hopeless, err
		}
		s.passRate = (s.passRate + float64(s.window.left)/float64(n)) / 2
		if s.window.left > 0 {
			if err := s.emitWindow(d, emit); err != nil {
				return false, err
			}
		}
	}
}

// windowRows aims a little short of a full batch, so that few windows overflow into two.
func (s *scanner) windowRows() int {
	wanted := min(0.9*float64(s.batchRows)/s.passRate, float64(s.maxWindow))
	return max(s.batchRows, int(wanted)&^63)
}

func (s *scanner) emitWindow(d *operators.Driver, emit operators.Emit) (err error) {
	for i, column := range s.outputs {
		if s.batch.Columns[i], err = s.window.output(d.Arena, column, slices.Contains(s.node.Coded, s.node.Output[column].ID)); err != nil {
			return err
		}
	}
	n := s.window.left
	if s.batch.Len = n; n <= s.batchRows {
		return emit(d, &s.batch)
	}
	batches := (n + s.batchRows - 1) / s.batchRows
	return s.batch.Split(d.Arena, (n+batches-1)/batches, func(b *vector.Batch) error { return emit(d, b) })
}
