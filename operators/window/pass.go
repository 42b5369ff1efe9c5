package window

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/sort"
	"github.com/spillway-sql/spillway/vector"
)

const (
	// What one function copies for a batch takes at most this share of the memory limit.
	batchesPerLimit = 256
	maxBatchBytes   = 8 << 20
)

// function computes one call for the evaluation's current batch.
type function func(a *vector.Arena) (*vector.Vector, error)

// evaluation computes every call over one sorted sequence of whole partitions.
type evaluation struct {
	*window
	budget   *memory.Budget
	compiled *programs

	// The current batch, of either pass, and the position of its first row.
	batch             *vector.Batch
	first             int64
	partitions, peers *groups

	functions []function
	frames    []*frame
	tapes     []*tape
	piles     []*pile
	// recorders write the tapes, from each batch of the first pass. Without any, there is no such pass.
	recorders []func(a *vector.Arena) error
	// planners run after the first pass, and may make more passes over what again returns.
	planners []func(a *vector.Arena) error
	again    func() source
	// rowBytes tell, after the first pass, the most that each function may copy for a row.
	rowBytes []func() int64
}

// evaluate emits sorted rows with their calls' results.
func (w *window) evaluate(d *operators.Driver, sorted *sort.Sorted) (err error) {
	a, e := d.Arena, &evaluation{window: w, budget: w.op.Budget.Child("frames", 0)}
	defer e.close()
	if e.compiled, err = w.programs.Get(d); err != nil {
		return err
	}
	split := len(w.node.PartitionBy)
	e.partitions = e.newGroups(w.input.Order[:split], nil)
	e.peers = e.newGroups(w.input.Order[split:], e.partitions)
	for _, call := range w.node.Calls {
		f, err := e.newFunction(call)
		if err != nil {
			return err
		}
		e.functions = append(e.functions, f)
	}
	emit := func() error { return e.emitBatch(d) }
	if len(e.recorders) == 0 {
		return e.pass(a, sorted.Next, vector.BatchRows, emit)
	}
	if err := e.firstPass(a, sorted); err != nil {
		return err
	}
	for _, plan := range e.planners {
		if err := plan(a); err != nil {
			return err
		}
	}
	widest := int64(0)
	for _, bytes := range e.rowBytes {
		widest = max(widest, bytes())
	}
	return e.pass(a, e.again(), e.rowsWithin(widest), emit)
}

// rowsWithin returns how many rows of a given size to take at a time.
func (e *evaluation) rowsWithin(rowBytes int64) int {
	return int(min(max(min(e.budget.Limit()/batchesPerLimit, maxBatchBytes)/max(rowBytes, 1), 1), vector.BatchRows))
}

// source gives batches until it gives nil.
type source func(a *vector.Arena) (*vector.Batch, error)

// firstPass records the tapes, and sets again.
func (e *evaluation) firstPass(a *vector.Arena, sorted *sort.Sorted) error {
	var rows *tape
	if sorted.Again() != nil {
		e.again = func() source { return sorted.Again().Next }
	} else {
		rows = e.newTape(e.input.Types)
		e.recorders = append(e.recorders, func(a *vector.Arena) error { return rows.write(a, e.batch) })
	}
	e.partitions.startRecording()
	e.peers.startRecording()
	err := e.pass(a, sorted.Next, vector.BatchRows, func() error {
		mark := a.Mark()
		for _, record := range e.recorders {
			if err := record(a); err != nil {
				return err
			}
			a.Rewind(mark)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if rows != nil {
		sorted.Close()
		e.again = func() source { return rows.spool.NewReader(0).Next }
	}
	if err := e.partitions.stopRecording(a); err != nil {
		return err
	}
	return e.peers.stopRecording(a)
}

// passFrames is a pass, after the first, in which only f advances.
func (e *evaluation) passFrames(a *vector.Arena, f *frame, visit func() error) error {
	defer a.Rewind(a.Mark())
	return e.pass(a, e.again(), vector.BatchRows, func() error {
		if err := f.advance(a); err != nil {
			return err
		}
		return visit()
	})
}

// pass makes each batch of at most size rows current, and calls visit.
func (e *evaluation) pass(a *vector.Arena, next source, size int, visit func() error) error {
	e.first = 0
	for mark := a.Mark(); e.op.Ctx.Err() == nil; a.Rewind(mark) {
		b, err := next(a)
		if b == nil {
			return err
		}
		err = b.Split(a, size, func(part *vector.Batch) error {
			e.batch = part
			defer func() { e.first += int64(part.Len) }()
			if err := e.partitions.advance(a); err != nil {
				return err
			}
			if err := e.peers.advance(a); err != nil {
				return err
			}
			return visit()
		})
		if err != nil {
			return err
		}
	}
	return e.op.Cancelled()
}

func (e *evaluation) emitBatch(d *operators.Driver) error {
	for _, f := range e.frames {
		if err := f.advance(d.Arena); err != nil {
			return err
		}
	}
	columns := slices.Grow(slices.Clip(e.batch.Columns[:e.input.Width]), len(e.functions))
	for _, f := range e.functions {
		result, err := f(d.Arena)
		if err != nil {
			return err
		}
		columns = append(columns, result)
	}
	return e.op.EmitAll(d, &vector.Batch{Columns: columns, Len: e.batch.Len}, e.emit)
}

func (e *evaluation) close() {
	e.measureTapes(e.tapes)
	for _, t := range e.tapes {
		t.spool.Close()
	}
	for _, p := range e.piles {
		p.sorter.Close()
	}
	e.budget.Close()
}

// programs holds the program of each expression that one driver has evaluated.
type programs map[*expr.Expr]*expr.Program

// eval computes x for the current batch.
func (e *evaluation) eval(a *vector.Arena, x *expr.Expr) (*vector.Vector, error) {
	return e.evalOver(a, x, e.columns, e.batch)
}

func (e *evaluation) evalOver(a *vector.Arena, x *expr.Expr, columns []expr.Column, b *vector.Batch) (*vector.Vector, error) {
	program := (*e.compiled)[x]
	if program == nil {
		var err error
		if program, err = expr.Compile(e.op.Env, columns, x); err != nil {
			return nil, err
		}
		(*e.compiled)[x] = program
	}
	results, err := program.Eval(a, b)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}
