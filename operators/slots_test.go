package operators_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/plan"
)

// runWith runs a task of four threads whose one operator is run.
func runWith(t *testing.T, ctx context.Context, slots *operators.Slots, run func(op *operators.Context) error) error {
	task := operatortest.NewTask(t, 64<<20)
	task.Ctx, task.Threads, task.Slots = ctx, 4, slots
	task.Dispatch = func(op *operators.Context, _ plan.Node, _ operators.Emit) error { return run(op) }
	return task.Execute(&plan.Values{}, nil)
}

func TestSlotsBoundDriversAcrossTasks(t *testing.T) {
	const limit, tasks, items = 2, 6, 200
	slots := operators.NewSlots(limit)
	var running, done atomic.Int32
	var all sync.WaitGroup
	for range tasks {
		all.Go(func() {
			err := runWith(t, t.Context(), slots, func(op *operators.Context) error {
				return op.Parallel(items, func(*operators.Driver, int) error {
					defer running.Add(-1)
					if running.Add(1) > limit {
						return errors.New("too many drivers run")
					}
					runtime.Gosched()
					done.Add(1)
					return nil
				})
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); done.Load() != tasks*items {
		t.Errorf("%d items were done", done.Load())
	}
}

func TestOneSlotServesNestedPipelines(t *testing.T) {
	var done atomic.Int32
	err := runWith(t, t.Context(), operators.NewSlots(1), func(op *operators.Context) error {
		return op.Parallel(3, func(*operators.Driver, int) error {
			return op.Parallel(3, func(*operators.Driver, int) error { done.Add(1); return nil })
		})
	})
	if err != nil || done.Load() != 9 {
		t.Errorf("%d items were done: %v", done.Load(), err)
	}
}

func TestEndlessTaskTakesTurns(t *testing.T) {
	slots, started, ended := operators.NewSlots(1), make(chan struct{}), make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		ended <- runWith(t, ctx, slots, func(op *operators.Context) error {
			close(started)
			return op.Parallel(1<<62, func(*operators.Driver, int) error { return nil })
		})
	}()
	<-started
	err := runWith(t, t.Context(), slots, func(*operators.Context) error { stop(); return nil })
	if endless := <-ended; err != nil || !errors.Is(endless, context.Canceled) {
		t.Errorf("got %v and %v", err, endless)
	}
}

func TestLongItemDoesNotHoldUpAHigherPriority(t *testing.T) {
	slots := operators.NewSlots(1)
	err := runWith(t, t.Context(), slots, func(*operators.Context) error {
		// This task keeps the only slot until the other has ended.
		urgent := operatortest.NewTask(t, 64<<20)
		urgent.Slots, urgent.Query.Settings.Limits.Priority = slots, 1
		urgent.Dispatch = func(op *operators.Context, _ plan.Node, _ operators.Emit) error {
			return op.Parallel(3, func(*operators.Driver, int) error { return nil })
		}
		return urgent.Execute(&plan.Values{}, nil)
	})
	if err != nil {
		t.Error(err)
	}
}
