package operators

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// clock is the time that the drivers with one Index have spent in an operator.
// It has a cache line to itself, since they add to it at every batch.
type clock struct {
	nanos atomic.Int64
	_     cpu.CacheLinePad
}

var clockStart = time.Now()

// enter charges the time from now on to op, and returns who was charged before.
func (d *Driver) enter(op *Context) *Context {
	now, before := time.Since(clockStart), d.running
	if before != nil && before.clocks != nil {
		before.clocks[d.Index].nanos.Add(int64(now - d.since))
	}
	d.running, d.since = op, now
	return before
}

func (op *Context) time() (total time.Duration) {
	for i := range op.clocks {
		total += time.Duration(op.clocks[i].nanos.Load())
	}
	return total
}
