// Package scheduler keeps the list of workers, and runs a query's stages on
// them, each as soon as the stages that it reads are finished.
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
	// joined is closed, and replaced, whenever a worker is added.
	joined chan struct{}
	// turn spreads the queries' single tasks over the workers.
	turn int
}

type member struct {
	Worker
	// alive ends, with the reason, when the worker is lost.
	alive context.Context
}

// New returns a scheduler without workers.
func New() *Scheduler { return &Scheduler{joined: make(chan struct{})} }

// Add makes w available. Calling remove withdraws it, and fails the queries that use it with cause.
func (s *Scheduler) Add(w Worker) (remove func(cause error)) {
	alive, lose := context.WithCancelCause(context.Background())
	added := &member{w, alive}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members = append(s.members, added)
	close(s.joined)
	s.joined = make(chan struct{})
	return func(cause error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.members = slices.DeleteFunc(s.members, func(m *member) bool { return m == added })
		lose(cause)
	}
}

// Workers returns the number of live workers.
func (s *Scheduler) Workers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.members)
}

// Crew returns the workers for one query, once there are at least count of them.
func (s *Scheduler) Crew(ctx context.Context, count int) (Crew, error) {
	for {
		crew, joined := s.currentCrew()
		if crew.Size() >= count {
			return crew, nil
		}
		select {
		case <-joined:
		case <-ctx.Done():
			return Crew{}, context.Cause(ctx)
		case <-time.After(workerPatience):
			return Crew{}, sqlerr.New("NO_WORKERS", "The cluster has %d workers, and none joined within %v. "+
				"Start one with: worker --coordinator ADDR", crew.Size(), workerPatience)
		}
	}
}

func (s *Scheduler) currentCrew() (Crew, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = (s.turn + 1) % max(1, len(s.members))
	return Crew{slices.Concat(s.members[s.turn:], s.members[:s.turn])}, s.joined
}

// Crew is the workers for which a query is planned, and on which it runs.
type Crew struct{ members []*member }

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
