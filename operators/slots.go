package operators

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// stallPatience is how long a driver may wait for the outside before its slot goes to another.
	stallPatience = time.Millisecond
	// rankPatience is how long a driver waits while a task of lower priority runs. Then it borrows a slot.
	rankPatience = 5 * time.Millisecond
	// maxOvertakes is how often a waiting driver lets one of higher priority go first, so that none starves.
	maxOvertakes = 8
)

// Slots bounds the drivers that run at once across a worker's tasks. A task
// holds one for its first driver, and takes more for the others as they come
// free. Drivers take turns between items of work, by priority. A nil *Slots bounds nothing.
//
// A driver waits for a slot only where no other can be waiting for it. Elsewhere
// it borrows one, and the debt is paid when any driver next finishes an item.
type Slots struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter
	// tasks counts the tasks of each priority.
	tasks map[int]int
	// contended says that drivers wait or slots are owed.
	contended atomic.Bool
}

type waiter struct {
	turn                chan struct{}
	priority, overtaken int
}

// NewSlots returns count free slots.
func NewSlots(count int) *Slots { return &Slots{free: count, tasks: map[int]int{}} }

// enrol counts a task until leave is called.
func (s *Slots) enrol(priority int) (leave func()) {
	s.change(func() { s.tasks[priority]++ })
	return func() {
		s.change(func() {
			if s.tasks[priority]--; s.tasks[priority] == 0 {
				delete(s.tasks, priority)
			}
		})
	}
}

// acquire gives back so many slots, and waits its turn for one. It reports false, and holds none, if stop closes first.
func (s *Slots) acquire(priority, held int, stop <-chan struct{}) bool {
	if s == nil {
		return true
	}
	me := &waiter{turn: make(chan struct{}), priority: priority}
	var impatient <-chan time.Time
	s.change(func() {
		at := len(s.waiting)
		for ; at > 0 && s.waiting[at-1].priority < priority && s.waiting[at-1].overtaken < maxOvertakes; at-- {
			s.waiting[at-1].overtaken++
		}
		s.waiting, s.free = slices.Insert(s.waiting, at, me), s.free+held
		for other := range s.tasks {
			if other < priority && impatient == nil {
				// One item of that task's work may take minutes.
				impatient = time.After(rankPatience)
			}
		}
	})
	holds := false
	select {
	case <-me.turn:
		return true
	case <-impatient:
		holds = true
	case <-stop:
	}
	s.change(func() {
		if at := slices.Index(s.waiting, me); at >= 0 {
			s.waiting = slices.Delete(s.waiting, at, at+1)
		} else {
			s.free++
		}
		if holds {
			s.free--
		}
	})
	return holds
}

func (s *Slots) release() { s.change(func() { s.free++ }) }

func (s *Slots) borrow() { s.change(func() { s.free-- }) }

func (s *Slots) change(edit func()) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	for ; s.free > 0 && len(s.waiting) > 0; s.free-- {
		close(s.waiting[0].turn)
		s.waiting = s.waiting[1:]
	}
	s.contended.Store(s.free < 0 || len(s.waiting) > 0)
}

// takeTurns lets the drivers that wait go first, unless their priority is lower.
func (s *Slots) takeTurns(ctx context.Context, priority int) {
	if s == nil || !s.contended.Load() {
		return
	}
	if !s.acquire(priority, 1, ctx.Done()) {
		s.borrow()
	}
}

// Await calls wait, which may block on a client or the network. If it does,
// the calling driver's slot serves others meanwhile.
func (s *Slots) Await(wait func() error) error {
	stalled := time.AfterFunc(stallPatience, s.release)
	defer func() {
		if !stalled.Stop() {
			s.borrow()
		}
	}()
	return wait()
}
