package worker

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
	"github.com/spillway-sql/spillway/vector/types"
)

// readerPatience is how long a task waits for its client before it makes way for others.
const readerPatience = 250 * time.Millisecond

// senderDelay lets a task that ends with its first rows send them itself, and so wake no other thread.
const senderDelay = 200 * time.Microsecond

// mergedBytes is the size up to which record batches that wait for their client go out as one, since
// each has a fixed cost on the way. Beyond it, copying them costs more than that.
const mergedBytes = 128 << 10

// outbox takes a task's result to its client, in order, on a goroutine of its own.
//
// A client that does not read holds the task back. But while other tasks wait for
// memory, the rows overflow into a spool instead, so that the task can end and make room.
type outbox struct {
	worker  *Worker
	run     *operators.Task
	columns []types.Type
	schema  *arrow.Schema
	deliver scheduler.Deliver
	start   sync.Once
	delay   *time.Timer
	sender  sync.WaitGroup

	mu sync.Mutex
	// changed is closed, and replaced, when any of the rest changes.
	changed chan struct{}
	// records go out before overflow, and replaying says that an earlier overflow is going out.
	records          []arrow.RecordBatch
	recordBytes      int
	overflow         *spill.Spool
	writer           *spill.Writer
	replaying, ended bool
	err              error
}

func (w *Worker) newOutbox(run *operators.Task, fragment *plan.Fragment, deliver scheduler.Deliver) *outbox {
	return &outbox{
		worker: w, run: run, deliver: deliver, changed: make(chan struct{}), columns: expr.ColumnTypes(fragment.Root.Columns()),
		schema: arrowbridge.Schema(plan.ResultFields(fragment.Root, fragment.Names)),
	}
}

// change makes an edit, and wakes all that wait.
func (o *outbox) change(edit func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edit()
	close(o.changed)
	o.changed = make(chan struct{})
}

// put is the task's operators.Emit.
func (o *outbox) put(d *operators.Driver, b *vector.Batch) error {
	o.start.Do(func() {
		o.sender.Add(1)
		o.delay = time.AfterFunc(senderDelay, o.send)
	})
	for impatient := false; ; {
		o.mu.Lock()
		free := (len(o.records) < o.run.Threads || o.recordBytes < mergedBytes) && o.overflow == nil && !o.replaying
		overflowing, changed, err := o.overflow != nil, o.changed, o.err
		o.mu.Unlock()
		switch {
		case err != nil:
			return err
		case free:
			return arrowbridge.Export(d.Arena, o.schema, b, func(record arrow.RecordBatch) error {
				o.change(func() {
					o.records, o.recordBytes = append(o.records, record), o.recordBytes+arrowbridge.Footprint(record)
				})
				return nil
			})
		case (impatient || overflowing) && o.worker.starved.Load() > 0:
			return o.spool(d, b)
		}
		if err := o.run.Slots.Await(func() error {
			select {
			case <-changed:
			case <-time.After(readerPatience):
				impatient = true
			case <-o.run.Ctx.Done():
			}
			return context.Cause(o.run.Ctx)
		}); err != nil {
			return err
		}
	}
}

func (o *outbox) spool(d *operators.Driver, b *vector.Batch) (err error) {
	o.change(func() {
		if o.overflow == nil {
			o.overflow = spill.NewSpool(o.run.Store, o.run.Query.Budget.Child("Result", 0), o.columns, 1, nil)
			o.writer = o.overflow.NewWriter()
		}
		if err = o.err; err == nil {
			err = o.writer.WriteTo(d.Arena, b, 0)
			o.err = err
		}
	})
	return err
}

func (o *outbox) send() {
	defer o.sender.Done()
	// A driver turns a lack of memory into an error.
	err := (&operators.Context{Task: o.run}).Serial(func(d *operators.Driver) error {
		for {
			records, overflow, err := o.next()
			switch {
			case records != nil:
				var merged arrow.RecordBatch
				if merged, err = arrowbridge.Merge(records); err == nil {
					err = o.deliver(merged)
				}
			case overflow != nil:
				err = o.replay(d, overflow)
			default:
				return err
			}
			if err != nil {
				return err
			}
		}
	})
	o.change(func() { o.err = cmp.Or(o.err, err) })
}

// next waits for what goes out next. It returns neither at the end.
func (o *outbox) next() (records []arrow.RecordBatch, overflow *spill.Spool, err error) {
	for {
		var ended bool
		o.change(func() {
			switch ended, err = o.ended, o.err; {
			case err != nil:
			case len(o.records) > 0:
				records = o.takeRecords()
			default:
				overflow, o.overflow, o.writer = o.overflow, nil, nil
			}
			o.replaying = overflow != nil
		})
		if records != nil || overflow != nil || ended || err != nil {
			return records, overflow, err
		}
		o.mu.Lock()
		idle, changed := len(o.records) == 0 && o.overflow == nil && !o.ended, o.changed
		o.mu.Unlock()
		if idle {
			<-changed
		}
	}
}

// takeRecords removes the first record, and as many more as fit in mergedBytes with it.
func (o *outbox) takeRecords() (taken []arrow.RecordBatch) {
	bytes := 0
	for _, record := range o.records {
		size := arrowbridge.Footprint(record)
		if taken != nil && bytes+size > mergedBytes {
			break
		}
		taken, bytes = append(taken, record), bytes+size
	}
	o.records, o.recordBytes = slices.Delete(o.records, 0, len(taken)), o.recordBytes-bytes
	return taken
}

func (o *outbox) replay(d *operators.Driver, overflow *spill.Spool) error {
	defer overflow.Close()
	return overflow.Read(d.Arena, 0, func(b *vector.Batch) error {
		return cmp.Or(o.run.Cancelled(), arrowbridge.Export(d.Arena, o.schema, b, o.deliver))
	})
}

// finish waits until the rows of a task that ended with err have gone out. Those of a failed task are dropped.
func (o *outbox) finish(err error) error {
	o.change(func() { o.ended, o.err = true, cmp.Or(err, o.err) })
	if o.delay != nil && o.delay.Stop() {
		o.send()
	}
	o.sender.Wait()
	if o.overflow != nil {
		o.overflow.Close()
	}
	return o.err
}
