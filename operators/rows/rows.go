// Package rows holds the operators that make or reshape rows a batch at a
// time, and keep none.
package rows

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// Filter runs a plan.Filter.
func Filter(op *operators.Context, node *plan.Filter, emit operators.Emit) error {
	columns := node.Input.Columns()
	predicates := operators.NewLocal(op, func() (*expr.Predicate, error) {
		return expr.CompilePredicate(op.Env, columns, node.Condition)
	})
	return op.Run(node.Input, func(d *operators.Driver, b *vector.Batch) error {
		predicate, err := predicates.Get(d)
		if err != nil {
			return err
		}
		passed, err := predicate.Select(d.Arena, b)
		if err != nil || len(passed) == 0 {
			return err
		}
		return emit(d, b.Filter(d.Arena, passed))
	})
}

// Project runs a plan.Project.
func Project(op *operators.Context, node *plan.Project, emit operators.Emit) error {
	return project(op, node.Input, [][]*expr.Expr{plan.BoundExprs(node.Bindings)}, emit)
}

// Expand runs a plan.Expand.
func Expand(op *operators.Context, node *plan.Expand, emit operators.Emit) error {
	return project(op, node.Input, node.Projections, emit)
}

func project(op *operators.Context, input plan.Node, projections [][]*expr.Expr, emit operators.Emit) error {
	programs := operators.Programs(op, input, slices.Concat(projections...)...)
	return op.Run(input, func(d *operators.Driver, b *vector.Batch) error {
		columns, err := operators.Eval(programs, d, b)
		if err != nil {
			return err
		}
		for _, projection := range projections {
			width := len(projection)
			if err := emit(d, &vector.Batch{Columns: columns[:width:width], Len: b.Len}); err != nil {
				return err
			}
			columns = columns[width:]
		}
		return nil
	})
}

// Limit runs a plan.Limit. It stops its input once it has enough.
func Limit(op *operators.Context, node *plan.Limit, emit operators.Emit) error {
	if node.Count == 0 {
		return nil
	}
	end := int64(math.MaxInt64)
	if node.Count != plan.NoLimit {
		end = node.Offset + min(node.Count, end-node.Offset)
	}
	// Each limit has its own signal, which passes through the limits below it.
	enough := errors.New("limit reached")
	var seen atomic.Int64
	var failure atomic.Pointer[error]
	err := op.Run(node.Input, func(d *operators.Driver, b *vector.Batch) error {
		after := seen.Add(int64(b.Len))
		before := after - int64(b.Len)
		if from, to := max(before, node.Offset), min(after, end); from < to {
			if err := emit(d, b.Slice(d.Arena, int(from-before), int(to-from))); err != nil {
				// Another driver's signal may overtake this error on the way up.
				failure.CompareAndSwap(nil, &err)
				return err
			}
		}
		if after >= end {
			return enough
		}
		return nil
	})
	if failed := failure.Load(); failed != nil {
		return *failed
	}
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// Union runs a plan.Union, one arm after another.
func Union(op *operators.Context, node *plan.Union, emit operators.Emit) error {
	for _, arm := range node.Arms {
		if err := op.Run(arm, emit); err != nil {
			return err
		}
	}
	return nil
}
