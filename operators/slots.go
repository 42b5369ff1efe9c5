package operators

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// stallPatience is how long a driver may wait for the outside before its slot goes to another.
const stallPatience = time.Millisecond

// Slots bounds the drivers that run at once across a worker's tasks. A task
// holds one for its first driver, and takes more for the others as they come
// free. Drivers take turns between items of work. A nil *Slots bounds nothing.
//
// A driver waits for a slot only where no other can be waiting for it. Elsewhere
// it borrows one, and the debt is paid when any driver next finishes an item.
type Slots struct {
	mu      sync.Mutex
	free    int
	waiting []chan struct{}
	// contended says that drivers wait or slots are owed.
	contended atomic.Bool
}

// NewSlots returns count free slots.
func NewSlots(count int) *Slots { return &Slots{free: count} }

// acquire waits its turn for a slot. It reports false, and holds none, if stop closes first.
func (s *Slots) acquire(stop <-chan struct{}) bool {
	if s == nil {
		return true
	}
	turn := make(chan struct{})
	s.change(func() { s.waiting = append(s.waiting, turn) })
	select {
	case <-turn:
		return true
	case <-stop:
	}
	s.change(func() {
		if at := slices.Index(s.waiting, turn); at >= 0 {
			s.waiting = slices.Delete(s.waiting, at, at+1)
		} else {
			s.free++
		}
	})
	return false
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
		close(s.waiting[0])
		s.waiting = s.waiting[1:]
	}
	s.contended.Store(s.free < 0 || len(s.waiting) > 0)
}

// takeTurns lets the drivers that wait go first.
func (s *Slots) takeTurns(ctx context.Context) {
	if s == nil || !s.contended.Load() {
		return
	}
	s.release()
	if !s.acquire(ctx.Done()) {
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
