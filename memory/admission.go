package memory

import (
	"cmp"
	"context"
	"slices"
)

const (
	// workingRoomPerThread is kept free for each thread of a running task, for
	// what it cannot spill: pages being read, batches in flight, spilling itself.
	workingRoomPerThread = 16 << 20
	// All running tasks' working room is at most this share of a limit. Others wait.
	workingShare = 0.6

	// MinimumLimit is the least budget in which every query is meant to finish.
	MinimumLimit = 16 << 20
	// leastPerThread is the least share of a limit with which a thread is worth running.
	leastPerThread = 8 << 20
)

// Threads returns how many of the threads on offer a task in b should use.
func (b *Budget) Threads(offered int) int {
	return int(max(min(int64(offered), b.limit/leastPerThread), 1))
}

// Applicant is a task that asks to run.
type Applicant struct {
	// Ctx ends any wait for memory, before or after admission.
	Ctx     context.Context
	Threads int
	// Applicants with a higher Priority are admitted first, and equal ones in order of asking.
	Priority int
	// Await, if not nil, makes the running task's waits, and lets others use its threads meanwhile.
	Await func(wait func() error) error
}

// ticket is an applicant in the queue or running. Its fields are guarded by tree.mu.
type ticket struct {
	Applicant
	query *Budget
	room  int64
	// stalled counts its goroutines that wait at a hard limit.
	stalled int
}

// Admit waits until a task of the query whose budget is b has working room in
// every budget above, and keeps that room free until leave is called. A task
// that waits holds nothing that cannot be spilled, so none waits for ever.
func (b *Budget) Admit(applicant Applicant) (leave func(), err error) {
	t := b.tree
	me := &ticket{Applicant: applicant, query: b}
	me.room = min(int64(applicant.Threads)*workingRoomPerThread, b.limit-b.soft)
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.queue, func(other *ticket) bool { return other.Priority < me.Priority })
	if at < 0 {
		at = len(t.queue)
	}
	t.queue = slices.Insert(t.queue, at, me)
	defer func() {
		t.queue = slices.DeleteFunc(t.queue, func(other *ticket) bool { return other == me })
		t.rebalance()
		t.announce()
	}()
	for full := me.obstacle(); full != nil; full = me.obstacle() {
		t.rebalance()
		changed := t.nextChange()
		t.mu.Unlock()
		full.reclaimDownTo(full.softLimit())
		err := waitFor(applicant.Ctx, changed)
		if t.mu.Lock(); err != nil {
			return nil, err
		}
	}
	t.running = append(t.running, me)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running = slices.DeleteFunc(t.running, func(other *ticket) bool { return other == me })
		t.rebalance()
		t.announce()
	}, nil
}

// obstacle returns the budget that keeps a queued ticket waiting, or nil.
func (k *ticket) obstacle() *Budget {
	for _, ahead := range k.query.tree.queue {
		full := ahead.lacksRoom()
		if ahead == k {
			return full
		}
		// Nobody overtakes one that is about to go in, or that waits for a budget which they share.
		if full == nil || k.query.isUnder(full) {
			return cmp.Or(full, k.query.parent)
		}
	}
	return nil
}

func (k *ticket) lacksRoom() *Budget {
	for a := k.query.parent; a != nil; a = a.parent {
		room, others := a.workingRoom()
		if room += k.room; others > 0 && (a.isCrowded(room) || a.Used()+room > a.limit) {
			return a
		}
	}
	return nil
}

func (b *Budget) isCrowded(room int64) bool { return float64(room) > float64(b.limit)*workingShare }

func (b *Budget) isUnder(ancestor *Budget) bool {
	for ; b != nil && b != ancestor; b = b.parent {
	}
	return b != nil
}

// workingRoom returns the room kept for the tasks that run under b, and their number.
func (b *Budget) workingRoom() (room int64, tasks int) {
	for _, k := range b.tree.running {
		if k.query.isUnder(b) {
			room, tasks = room+k.room, tasks+1
		}
	}
	return room, tasks
}

// rebalance lowers each shared budget's soft limit by the room of the tasks
// that run in it and of the next in line, so that holders spill to make way.
func (t *tree) rebalance() {
	for _, a := range t.lowered {
		a.keptFree.Store(0)
	}
	t.lowered = t.lowered[:0]
	for _, k := range t.running {
		for a := k.query.parent; a != nil; a = a.parent {
			if a.keptFree.Add(k.room) == k.room {
				t.lowered = append(t.lowered, a)
			}
		}
	}
	for _, a := range t.lowered {
		next := slices.IndexFunc(t.queue, func(k *ticket) bool { return k.query.isUnder(a) })
		if next >= 0 && !a.isCrowded(a.keptFree.Load()+t.queue[next].room) {
			a.keptFree.Add(t.queue[next].room)
		}
	}
}

// softLimit is the point past which b's holders spill.
func (b *Budget) softLimit() int64 { return min(b.soft, b.limit-b.keptFree.Load()) }

// stall waits, with tree.mu held before and after, for another task under full
// to free memory. It reports false at once if every other is waiting too.
func (b *Budget) stall(full *Budget) (bool, error) {
	t := b.tree
	var me *ticket
	hopeful := false
	for _, k := range t.running {
		if b.isUnder(k.query) {
			me = k
		} else if k.stalled == 0 && k.query.isUnder(full) {
			hopeful = true
		}
	}
	if me == nil || !hopeful {
		return false, nil
	}
	me.stalled++
	changed := t.nextChange()
	t.mu.Unlock()
	wait := func() error { return waitFor(me.Ctx, changed) }
	var err error
	if me.Await != nil {
		err = me.Await(wait)
	} else {
		err = wait()
	}
	t.mu.Lock()
	me.stalled--
	return true, err
}

// nextChange returns a channel that closes when memory is next freed, or a task comes or goes.
func (t *tree) nextChange() <-chan struct{} {
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	return t.changed
}

func (t *tree) announce() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

func waitFor(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
