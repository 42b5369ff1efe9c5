package catalog

import (
	"slices"
	"sync"
	"testing"
)

func TestConcurrentUpdatesAreNeverLost(t *testing.T) {
	const counters, writers = Kind[int]("counter"), 50
	var store MemoryStore
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			err := Update(t.Context(), &store, func(tx *Transaction) error {
				count, err := counters.Get(tx, "n")
				if err != nil {
					return err
				}
				if count == nil {
					count = new(0)
				}
				counters.Delete(tx, "absent")
				return counters.Put(tx, "n", new(*count+1))
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	tx, _ := Begin(t.Context(), &store)
	if count, err := counters.Get(tx, "n"); err != nil || *count != writers || !slices.Equal(counters.Names(tx), []string{"n"}) {
		t.Errorf("got %v, %v among %v", count, err, counters.Names(tx))
	}
}
