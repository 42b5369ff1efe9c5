package window_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func TestManySpillingWindowsShareOneBudget(t *testing.T) {
	const queries, n = 32, 200_000
	worker, slots := vectortest.Budget(t, 64<<20), operators.NewSlots(2)
	var group sync.WaitGroup
	for i := range queries {
		task := operatortest.NewTask(t, 1<<20)
		task.Query.Budget, task.Slots = worker.Child("query", 0), slots
		node := overNumbers(task, n, 50, call(t, task, running, "sum", numbered[0].Ref()))
		if i%2 == 0 {
			node.PartitionBy = nil
		}
		group.Go(func() {
			defer task.Query.Budget.Close()
			var count atomic.Int64
			err := task.Execute(node, func(_ *operators.Driver, b *vector.Batch) error {
				count.Add(int64(b.Len))
				return nil
			})
			if err != nil || count.Load() != n {
				t.Errorf("query %d: %d rows, error %v", i, count.Load(), err)
			}
		})
	}
	group.Wait()
}
