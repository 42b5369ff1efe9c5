package operators

import (
	"runtime"
	"slices"
	"sync"
	"testing"
)

func TestSlotsGoByPriorityButStarveNobody(t *testing.T) {
	slots := NewSlots(0)
	var order []int
	var all sync.WaitGroup
	for i, priority := range append([]int{0}, slices.Repeat([]int{1}, maxOvertakes+2)...) {
		all.Go(func() {
			slots.acquire(priority, 0, nil)
			order = append(order, priority)
			slots.release()
		})
		for waiting := 0; waiting <= i; runtime.Gosched() {
			slots.change(func() { waiting = len(slots.waiting) })
		}
	}
	slots.release()
	if all.Wait(); slices.Index(order, 0) != maxOvertakes {
		t.Errorf("the order is %v", order)
	}
}
