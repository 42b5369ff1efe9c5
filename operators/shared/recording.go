package shared

import (
	"sync"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector"
)

// recording holds a node's rows, to be replayed in no order unless they are sorted. Batches whose
// strings come as dictionaries go to a spool of their own as codes, and come back as dictionaries.
type recording struct {
	op    *operators.Context
	node  plan.Node
	plain *operators.Partitions

	// The first batch decides whether there is a codebook, and so a spool of codes.
	first sync.Once
	book  *codebook
	coded *operators.Partitions
}

func newRecording(op *operators.Context, rows plan.Node) *recording {
	return &recording{op: op, node: rows, plain: op.NewPartitions(expr.ColumnTypes(rows.Columns()), 1, 0)}
}

// record writes the rows of input, and passes them to emit too unless that is nil.
func (r *recording) record(input plan.Node, emit operators.Emit) error {
	err := r.op.Run(input, func(d *operators.Driver, b *vector.Batch) error {
		if err := r.write(d, b); err != nil || emit == nil {
			return err
		}
		return emit(d, b)
	})
	for _, spool := range r.spools() {
		if err == nil {
			err = spool.FinishWriting()
		}
	}
	if r.book != nil {
		r.book.seal()
	}
	return err
}

func (r *recording) write(d *operators.Driver, b *vector.Batch) error {
	r.first.Do(func() {
		if rel.IsSorted(r.node) {
			return
		}
		if r.book = newCodebook(r.op.Budget, b, r.node.Info().Rows/float64(max(r.op.Partitions, 1))); r.book != nil {
			r.coded = r.op.NewPartitions(r.book.types, 1, 0)
		}
	})
	if r.book != nil {
		if codes := r.book.encode(d.Arena, b); codes != nil {
			return r.coded.Write(d, codes, nil)
		}
	}
	return r.plain.Write(d, b, nil)
}

func (r *recording) replay(reader *operators.Context, emit operators.Emit) error {
	plain, coded := r.plain.Split(0), []*spill.Reader(nil)
	if r.coded != nil {
		coded = r.coded.Split(0)
	}
	return reader.ParallelOn(reader.Drivers(rel.IsSorted(r.node)), len(coded)+len(plain), func(d *operators.Driver, i int) error {
		if i < len(coded) {
			return coded[i].Each(d.Arena, func(codes *vector.Batch) error { return emit(d, r.book.decode(d.Arena, codes)) })
		}
		return plain[i-len(coded)].Each(d.Arena, func(b *vector.Batch) error { return emit(d, b) })
	})
}

func (r *recording) spools() []*operators.Partitions {
	if r.coded == nil {
		return []*operators.Partitions{r.plain}
	}
	return []*operators.Partitions{r.plain, r.coded}
}

func (r *recording) isEmpty() bool {
	return r.plain.Rows(0) == 0 && (r.coded == nil || r.coded.Rows(0) == 0)
}

// demand returns about how much memory it takes to hold all the rows.
func (r *recording) demand() int64 {
	if r.book == nil {
		return r.plain.Demand()
	}
	return r.plain.Demand() + r.coded.Demand() + r.book.budget.Used()
}

func (r *recording) close() {
	for _, spool := range r.spools() {
		spool.Close()
	}
	if r.book != nil {
		r.book.budget.Close()
	}
}
