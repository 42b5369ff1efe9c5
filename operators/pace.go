package operators

import (
	"cmp"

	"golang.org/x/sys/cpu"

	"github.com/spillway-sql/spillway/vector"
)

const (
	// trialRows is the size of an operator's first batch, which shows what a row costs it.
	trialRows = 32
	// A batch should cost an operator at most this share of a thread's memory, up to maxBatchBytes.
	batchesPerBudget = 16
	maxBatchBytes    = 32 << 20
)

// pacer bounds batches in bytes on their way into an operator. A row's size
// does not tell what an expression will make of it, so the cost is measured.
type pacer struct {
	// rows is the most that the next batch may have, or 0 before the first.
	rows int
	// passed counts all rows.
	passed int64
	_      cpu.CacheLinePad
}

func (p *pacer) pass(op *Context, d *Driver, b *vector.Batch, emit Emit) error {
	a := d.Arena
	mark := a.Mark()
	p.passed += int64(b.Len)
	for from := 0; from < b.Len; a.Rewind(mark) {
		if err := op.Cancelled(); err != nil {
			return err
		}
		part := b
		if n := min(cmp.Or(p.rows, trialRows), b.Len-from); n < b.Len {
			part = b.Slice(a, from, n)
		}
		from += part.Len
		n, scratch, held := int64(part.Len), a.Allocated(), op.held()
		if err := emit(d, part); err != nil {
			return err
		}
		cost := int64(a.Allocated()-scratch) + max(op.held()-held, 0)
		allowed := min(op.Query.Budget.Limit()/int64(batchesPerBudget*op.Threads), maxBatchBytes)
		p.rows = int(allowed*n/(cost+1) + 1)
	}
	return nil
}

// held returns the operator's own memory. The caller of Execute is no operator, and has none.
func (op *Context) held() int64 {
	if op.Budget == nil {
		return 0
	}
	return op.Budget.Used()
}
