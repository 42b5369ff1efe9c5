package operators

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
)

// Driver is one thread of a pipeline.
type Driver struct {
	// Index is below Task.Threads, and keys per-thread state; see Local.
	Index int
	// Arena is scratch memory, shared by the whole pipeline. An operator that
	// emits in a loop rewinds it after each batch.
	Arena *vector.Arena

	// The time since since is charged to running.
	running *Context
	since   time.Duration
}

// Parallel calls work for each number below count, in order of starting, on
// as many drivers as the task has threads. It stops at the first error.
// The arena is rewound after each call. It must not be called inside an Emit.
func (op *Context) Parallel(count int, work func(d *Driver, item int) error) error {
	return op.ParallelOn(op.Threads, count, work)
}

// ParallelOn is Parallel on at most so many drivers, for work that needs much memory on each.
func (op *Context) ParallelOn(drivers, count int, work func(d *Driver, item int) error) error {
	var next atomic.Int64
	var first atomic.Pointer[error]
	// Drivers of an enclosing pipeline may be waiting for these, which must then keep going.
	outermost := op.pipelines.Add(1) == 1
	defer op.pipelines.Add(-1)
	drive := func(index int) {
		err := op.drive(index, func(d *Driver) error {
			mark := d.Arena.Mark()
			for item := int(next.Add(1) - 1); item < count && first.Load() == nil; item = int(next.Add(1) - 1) {
				if err := op.Cancelled(); err != nil {
					return err
				}
				if err := work(d, item); err != nil {
					return err
				}
				d.Arena.Rewind(mark)
				if outermost && next.Load() < int64(count) {
					running := d.enter(nil)
					op.Slots.takeTurns(op.Ctx, op.priority())
					d.enter(running)
				}
			}
			return nil
		})
		if err != nil {
			first.CompareAndSwap(nil, &err)
		}
	}
	var others sync.WaitGroup
	allTaken := make(chan struct{})
	for index := 1; index < min(count, drivers, op.Threads); index++ {
		others.Go(func() {
			if op.Slots.acquire(op.priority(), 0, allTaken) {
				defer op.Slots.release()
				drive(index)
			}
		})
	}
	drive(0)
	close(allTaken)
	_ = op.Slots.Await(func() error { others.Wait(); return nil })
	if err := first.Load(); err != nil {
		return *err
	}
	return nil
}

// Drivers returns how many drivers a source may use: one if its rows must keep their order.
func (op *Context) Drivers(inOrder bool) int {
	if inOrder {
		return 1
	}
	return op.Threads
}

// Serial calls work on one driver.
func (op *Context) Serial(work func(d *Driver) error) error { return op.drive(0, work) }

func (op *Context) drive(index int, work func(d *Driver) error) (err error) {
	defer recoverInto(&err)
	defer memory.Recover(&err)
	scratch := op.Query.Budget.Child("batches", 0)
	defer scratch.Close()
	d := &Driver{Index: index, Arena: vector.NewArena(scratch)}
	d.enter(op)
	defer d.enter(nil)
	// A stray off-heap address then fails this task, not the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	return work(d)
}

// EmitAll passes b to emit in batches of the configured size.
func (op *Context) EmitAll(d *Driver, b *vector.Batch, emit Emit) error {
	return b.Split(d.Arena, op.Query.Settings.BatchRows, func(part *vector.Batch) error { return emit(d, part) })
}

// PanicError is a fault in the engine. Its stack is for logs, not for users.
type PanicError struct {
	Cause string
	Stack []byte
}

func (e *PanicError) Error() string { return "a task failed unexpectedly: " + e.Cause }

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = &PanicError{fmt.Sprint(cause), debug.Stack()}
	}
}
