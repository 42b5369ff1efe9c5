// Package operators is the contract between the operators in its subpackages.
//
// An operator is a function, Run(op *Context, node *plan.X, emit Emit) error,
// that pushes all its rows into emit and returns. It gets its own rows by
// calling op.Run on an input, with an Emit of its own. So a pipeline is a chain
// of nested Emit calls, and an operator that must see all its input first
// simply goes on after op.Run returns. Sources start a pipeline with
// op.Parallel, which gives each thread a Driver.
//
// All that an operator allocates from op.Budget is freed when it returns.
// Rows that it cannot hold go to a spill.Spool.
package operators

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// Context is one run of one operator.
type Context struct {
	*Task
	Budget *memory.Budget
	// Env is the task's, with the operator's budget.
	Env *expr.Env
	// Spilled counts the bytes that the operator writes to disk.
	Spilled atomic.Int64

	node           plan.Node
	clocks         []clock
	mu             sync.Mutex
	notes, notices []string

	// parent gets this run's model, as one of its inputs; see demand.go.
	parent *Context
	model  Model
	inputs Inputs
}

// Note records a choice made at run time, for EXPLAIN ANALYZE.
func (op *Context) Note(format string, args ...any) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(op.notes, note) {
		op.notes = append(op.notes, note)
	}
}

// Notify passes notices on to the statement's client.
func (op *Context) Notify(notices []string) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.notices = append(op.notices, notices...)
}

// Local holds a T for each driver, made at its first batch.
type Local[T any] struct {
	values []*T
	create func() (*T, error)
}

// NewLocal returns a Local whose values come from create.
func NewLocal[T any](op *Context, create func() (*T, error)) *Local[T] {
	return &Local[T]{make([]*T, op.Threads), create}
}

// Get returns d's value.
func (l *Local[T]) Get(d *Driver) (value *T, err error) {
	if l.values[d.Index] == nil {
		l.values[d.Index], err = l.create()
	}
	return l.values[d.Index], err
}

// All returns the values that were made. No driver may be running.
func (l *Local[T]) All() (made []*T) {
	for _, value := range l.values {
		if value != nil {
			made = append(made, value)
		}
	}
	return made
}

// Programs returns a program for each driver that computes exprs over the rows of input.
func Programs(op *Context, input plan.Node, exprs ...*expr.Expr) *Local[expr.Program] {
	columns := input.Columns()
	return NewLocal(op, func() (*expr.Program, error) { return expr.Compile(op.Env, columns, exprs...) })
}

// Eval runs d's program on b.
func Eval(programs *Local[expr.Program], d *Driver, b *vector.Batch) ([]*vector.Vector, error) {
	program, err := programs.Get(d)
	if err != nil {
		return nil, err
	}
	return program.Eval(d.Arena, b)
}
