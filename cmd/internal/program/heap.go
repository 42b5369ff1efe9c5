package program

import (
	"os"
	"runtime/debug"
)

const (
	// Under a budget below tightBudget the Go heap is a good part of the process, and
	// is collected when it has grown by tightGCPercent in place of doubling.
	tightBudget    = 1 << 30
	tightGCPercent = 40
)

// fitHeap sets the garbage collector's pace for a memory budget, unless GOGC does.
func fitHeap(budget int64) {
	if budget < tightBudget && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(tightGCPercent)
	}
}
