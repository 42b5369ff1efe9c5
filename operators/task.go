package operators

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
)

// Emit takes a batch of an operator's output. Drivers call it concurrently,
// but never two with one Index; rows that are in order all come from one.
// The batch, and all that the callee allocates from d.Arena, last only until
// it returns. The callee changes neither the batch nor its vectors.
// An error stops the producer, which returns it.
type Emit func(d *Driver, b *vector.Batch) error

// Task is one run of a plan, or of one partition of a fragment, on a worker.
type Task struct {
	// Ctx cancels the task.
	Ctx context.Context
	// Query holds the settings, the task's budget and its partition.
	Query *expr.Env
	// Partitions is the number of tasks in the stage.
	Partitions int
	Threads    int
	Slots      *Slots
	Store      *spill.Store
	Cache      *cache.Store
	// Homes is the fragment's. Visiting says that the cached parts which the task reads belong on other workers.
	Homes    []string
	Visiting bool
	// Covered, if not nil, counts the rows that sources have read or ruled out; see Cover.
	Covered *atomic.Int64
	// Dispatch runs the operator for a node; see operators/execute.
	Dispatch func(op *Context, node plan.Node, emit Emit) error

	// KeyFilters holds the runtime filters that joins have published, by ID.
	KeyFilters Registry[*keys.Set]
	// Cutoffs holds the values that sorts and joins have published, by ID.
	Cutoffs Registry[*atomic.Pointer[vector.Value]]
	// Shared holds a function that gives the rows of each running With or Recursive node, by ID.
	Shared Registry[func(reader *Context, emit Emit) error]

	// pipelines counts the calls of Parallel under way.
	pipelines atomic.Int32
	// top runs the plan's root.
	top      *Context
	mu       sync.Mutex
	profiles map[int]plan.Profile
}

// Execute runs a whole plan. A panic in it becomes the error.
func (t *Task) Execute(root plan.Node, emit Emit) (err error) {
	defer t.Slots.enrol(t.priority())()
	if !t.Slots.acquire(t.priority(), 0, t.Ctx.Done()) {
		return context.Cause(t.Ctx)
	}
	defer t.Slots.release()
	defer recoverInto(&err)
	defer memory.Recover(&err)
	t.top = &Context{Task: t}
	return t.top.Run(root, emit)
}

// Cover is how a source tells of its progress.
func (t *Task) Cover(rows int64) {
	if t.Covered != nil {
		t.Covered.Add(rows)
	}
}

func (t *Task) priority() int { return t.Query.Settings.Limits.Priority }

// Cancelled returns why the task was cancelled, or nil. Run and Parallel check
// it; so must a loop that can go long without emitting.
func (t *Task) Cancelled() error {
	if t.Ctx.Err() == nil {
		return nil
	}
	return context.Cause(t.Ctx)
}

// Run pushes the rows of input, never in an empty batch, into emit.
func (op *Context) Run(input plan.Node, emit Emit) error {
	child, pacers := op.Open(input), make([]pacer, op.Threads)
	defer func() {
		var rows int64
		for i := range pacers {
			rows += pacers[i].passed
		}
		child.Close(rows)
	}()
	return op.Dispatch(child, input, func(d *Driver, b *vector.Batch) error {
		if b.Len == 0 {
			return nil
		}
		defer d.enter(d.enter(op))
		return pacers[d.Index].pass(op, d, b, emit)
	})
}

// Open returns the context for a run of node. Run calls it; so does an
// operator that pulls from its input, which must then call Close.
func (t *Task) Open(node plan.Node) *Context {
	env := *t.Query
	env.Budget = t.Query.Budget.Child(reflect.TypeOf(node).Elem().Name(), 0)
	env.Sequences = &expr.Sequences{}
	return &Context{Task: t, Budget: env.Budget, Env: &env, node: node, clocks: make([]clock, t.Threads)}
}

// Close frees the operator's memory and records its profile.
func (op *Context) Close(rows int64) {
	op.Budget.Close()
	op.recordModel()
	t, id := op.Task, op.node.Info().ID
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.profiles == nil {
		t.profiles = map[int]plan.Profile{}
	}
	profile := t.profiles[id]
	profile.Add(plan.Profile{
		Rows: rows, Time: op.time(),
		PeakBytes: op.Budget.Peak(), SpilledBytes: op.Spilled.Load(), Notes: op.notes, Notices: op.notices,
	})
	t.profiles[id] = profile
}

// Profiles returns what each node took, by node ID, once Execute has returned.
func (t *Task) Profiles() map[int]plan.Profile { return t.profiles }

// Registry passes values between the operators of a task.
type Registry[T any] struct{ values sync.Map }

// Set publishes value under id, until the function that it returns is called.
func (r *Registry[T]) Set(id int, value T) (withdraw func()) {
	r.values.Store(id, value)
	return func() { r.values.Delete(id) }
}

// Get returns the value under id.
func (r *Registry[T]) Get(id int) (value T, ok bool) {
	stored, _ := r.values.Load(id)
	value, ok = stored.(T)
	return value, ok
}
