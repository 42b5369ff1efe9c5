// Package scheduler keeps the list of workers, and runs a query's stages on
// them, each as soon as the stages that it reads are finished.
//
// A run works back from the result: a stage is wanted while a wanted stage lacks
// its output (run.go). So recovery only has to forget what was lost (recover.go).
// Each try at a task is an attempt, of which one is accepted (attempt.go). Idle workers
// take the tasks that are ready (lanes.go), which are cut to the measured sizes (shares.go).
package scheduler

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// workerPatience is how long a query waits for a cluster's first worker.
const workerPatience = 10 * time.Second

// Scheduler is the set of live workers. It is safe for concurrent use.
type Scheduler struct {
	mu      sync.Mutex
	members []*member
	// changed is closed, and replaced, whenever a worker comes, drains or goes.
	changed chan struct{}
	// turn spreads the queries' single tasks over the workers.
	turn int
}

type member struct {
	Worker
	// alive ends, with the reason, when the worker is lost.
	alive context.Context
	// draining is guarded by the scheduler's lock.
	draining bool
}

// New returns a scheduler without workers.
func New() *Scheduler { return &Scheduler{changed: make(chan struct{})} }

// Add makes w available, to running queries too. Calling remove withdraws it: its
// work is done again elsewhere, and a query for which that is too late fails with cause.
func (s *Scheduler) Add(w Worker) (remove func(cause error)) {
	alive, lose := context.WithCancelCause(context.Background())
	added := &member{Worker: w, alive: alive}
	s.change(func() { s.members = append(s.members, added) })
	return func(cause error) {
		s.change(func() {
			s.members = slices.DeleteFunc(s.members, func(m *member) bool { return m == added })
			lose(cause)
		})
	}
}

// Drain keeps new queries off w, and new tasks too while there is another worker.
func (s *Scheduler) Drain(w Worker) {
	s.change(func() {
		for _, m := range s.members {
			m.draining = m.draining || m.Worker == w
		}
	})
}

func (s *Scheduler) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Workers returns the number of live workers.
func (s *Scheduler) Workers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.members)
}

// Live returns the workers that are there now.
func (s *Scheduler) Live() (workers []Worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		workers = append(workers, m.Worker)
	}
	return workers
}

// Crew returns the workers for one query, once there are at least count of them.
func (s *Scheduler) Crew(ctx context.Context, count int) (Crew, error) {
	for {
		willing, _, changed := s.roll()
		if len(willing) >= count {
			return Crew{scheduler: s, members: willing}, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Crew{}, context.Cause(ctx)
		case <-time.After(workerPatience):
			return Crew{}, noWorkers(len(willing), workerPatience)
		}
	}
}

func noWorkers(count int, waited time.Duration) error {
	return sqlerr.New("NO_WORKERS", "The cluster has %d workers, and none joined within %v. "+
		"Start one with: worker --coordinator ADDR", count, waited)
}

// roll returns the workers, and a channel that closes when that is out of date.
func (s *Scheduler) roll() (willing, draining []*member, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if m.draining {
			draining = append(draining, m)
		} else {
			willing = append(willing, m)
		}
	}
	return willing, draining, s.changed
}

func (s *Scheduler) nextTurn() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn++
	return s.turn
}

// Crew is the workers for which a query is planned. It runs on whichever there are at the time.
type Crew struct {
	// Replanner, if not nil, may change the query's stages as it runs.
	Replanner Replanner
	// Query is the name under which it runs. If it is 0, Run chooses one.
	Query QueryID
	// Observer may be nil. A Direct crew tells it nothing.
	Observer Observer

	scheduler *Scheduler
	members   []*member
}

// Size returns the number of workers.
func (c Crew) Size() int { return len(c.members) }

// Memory returns the smallest of their budgets.
func (c Crew) Memory() int64 {
	least := c.members[0].Memory()
	for _, m := range c.members {
		least = min(least, m.Memory())
	}
	return least
}
