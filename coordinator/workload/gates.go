package workload

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// readerPatience is how long a query keeps its seat while its client reads nothing.
const readerPatience = time.Second

// Gates holds each workload to its concurrency and queue length. The zero Gates is usable.
type Gates struct {
	mu     sync.Mutex
	byName map[string]*gate
}

type gate struct {
	// concurrency is the latest that the workload was seen to have.
	concurrency, running int
	queue                []chan struct{}
}

func (g *gate) hasRoom() bool { return g.concurrency == 0 || g.running < g.concurrency }

// change edits a workload's gate, and lets in those for whom there is then room.
func (g *Gates) change(name string, edit func(*gate)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byName == nil {
		g.byName = map[string]*gate{}
	}
	own := g.byName[name]
	if own == nil {
		own = &gate{}
		g.byName[name] = own
	}
	for edit(own); len(own.queue) > 0 && own.hasRoom(); own.running++ {
		close(own.queue[0])
		own.queue = own.queue[1:]
	}
	if own.running == 0 {
		delete(g.byName, name)
	}
}

// Adjust applies a change in w's concurrency to the queries that wait.
func (g *Gates) Adjust(w Workload) {
	g.change(w.Name, func(own *gate) { own.concurrency = w.Concurrency })
}

// Load returns how many of a workload's queries run, and how many wait.
func (g *Gates) Load(name string) (running, queued int) {
	g.change(name, func(own *gate) { running, queued = own.running, len(own.queue) })
	return running, queued
}

// Enter waits, first come first served, until w may run one more query. If its queue is full, it fails at once.
func (g *Gates) Enter(ctx context.Context, w Workload) (_ *Seat, err error) {
	turn := make(chan struct{})
	g.change(w.Name, func(own *gate) {
		if own.concurrency = w.Concurrency; !own.hasRoom() && len(own.queue) >= w.QueueLength {
			err = sqlerr.New("WORKLOAD_QUEUE_FULL", "The workload `%s` has %d queries running and %d waiting. "+
				"Try again later, or raise its concurrency or queue_length.", w.Name, own.running, len(own.queue))
			return
		}
		own.queue = append(own.queue, turn)
	})
	if err != nil {
		return nil, err
	}
	select {
	case <-turn:
		return &Seat{gates: g, workload: w}, nil
	case <-ctx.Done():
	}
	g.change(w.Name, func(own *gate) {
		if at := slices.Index(own.queue, turn); at >= 0 {
			own.queue = slices.Delete(own.queue, at, at+1)
		} else {
			own.running--
		}
	})
	return nil, context.Cause(ctx)
}

// Seat is one query's place among those that a workload runs.
type Seat struct {
	gates    *Gates
	workload Workload
	left     sync.Once
}

// Leave gives the seat to the next in the queue. It may be called again.
func (s *Seat) Leave() {
	s.left.Do(func() { s.gates.change(s.workload.Name, func(own *gate) { own.running-- }) })
}

// Await calls wait, which may block on a client. A query whose client stops
// reading loses its seat, and goes on without one.
func (s *Seat) Await(wait func() error) error {
	if s.workload.Concurrency > 0 {
		defer time.AfterFunc(readerPatience, s.Leave).Stop()
	}
	return wait()
}
