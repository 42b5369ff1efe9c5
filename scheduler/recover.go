package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/optimizer/fragment"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/shuffle"
	"github.com/spillway-sql/spillway/spill"
)

const (
	// maxFaults is how often a task may lose its worker while it runs, fail to spill or leave unreadable output.
	maxFaults = 5
	// desertedPatience is how long a query that has lost all its workers waits for another.
	desertedPatience = 30 * time.Second

	// A straggler has run for at least stragglerTime, and stragglerFactor times the mean of its stage's finished tasks.
	stragglerTime   = 2 * time.Second
	stragglerFactor = 4
	patrolInterval  = 250 * time.Millisecond
)

// recoverFrom deals with an attempt that failed, or whose worker is lost.
func (r *run) recoverFrom(a *attempt) {
	r.stale = true
	unreadable, isInput := errors.AsType[*shuffle.Unreadable](a.err)
	isLost := a.lane.alive.Err() != nil
	if isLost {
		a.err = context.Cause(a.lane.alive)
	}
	switch {
	case r.embedded || !isLost && !isInput && sqlerr.From(a.err).Condition != spill.Failed:
		r.fail(a.err)
	case r.result.speakerOf(a.task) == a:
		r.fail(tooLate(sqlerr.From(a.err).Message))
	case isInput && !isLost:
		for _, id := range unreadable.Tasks {
			// Other readers may have complained first.
			if output := r.kept[id]; output != nil {
				r.forget(output.task, "ran again: output was unreadable")
				r.blame(output, sqlerr.New(rpc.WorkerLost, "Rows between two stages were lost %d times: %s", maxFaults, unreadable.Cause))
			}
		}
	default:
		r.note(a.task.stage, "ran again: "+sqlerr.From(a.err).Condition)
		r.blame(a, a.err)
	}
}

func tooLate(cause string) error {
	return sqlerr.New(rpc.WorkerLost, "A part of the result was lost after rows had been sent, so the query must be run again. %s", cause)
}

// blame counts a fault against an attempt's task and worker. The last that is allowed fails the query with err.
func (r *run) blame(a *attempt, err error) {
	if a.task.faults++; a.task.faults >= maxFaults {
		r.fail(err)
	}
	r.shun(a.lane)
}

// lose forgets what a lost worker had. Nothing runs again unless it is still wanted.
func (r *run) lose(l *lane) {
	if l.queue = nil; l.current != nil {
		l.current.cancel(context.Cause(l.alive))
	}
	for _, output := range r.kept {
		if output.lane == l {
			r.forget(output.task, "lost output with its worker")
		}
	}
}

// forget drops the accepted attempt of t.
func (r *run) forget(t *task, why string) {
	s := t.stage
	delete(r.kept, t.accepted.id)
	t.accepted, r.stale = nil, true
	if s.missing++; s.missing == 1 {
		r.note(s, why)
		for _, reader := range r.readersOf(s) {
			reader.briefing = nil
		}
	}
}

func (r *run) readersOf(s *stage) (readers []*stage) {
	for _, other := range r.stages {
		if other.tasks != nil && slices.Contains(other.fragment.Inputs, s.number) {
			readers = append(readers, other)
		}
	}
	return readers
}

// protectReaders is called before tasks of s run. If they may give other rows than they did
// before, all that was made from the old ones is dropped, so that no answer mixes the two.
func (r *run) protectReaders(s *stage) {
	if s.read && !fragment.Repeatable(s.fragment) {
		r.rollBackReaders(s)
	}
}

func (r *run) rollBackReaders(s *stage) {
	if !s.read {
		return
	}
	s.read, r.stale = false, true
	for _, reader := range r.readersOf(s) {
		reader.briefing = nil
		for i := range reader.tasks {
			t := &reader.tasks[i]
			if !r.revokeAll(t) {
				r.fail(tooLate("It depends on rows that would differ if they were made again."))
			}
			if t.accepted != nil {
				r.forget(t, "ran again: input was made anew")
			}
		}
		r.rollBackReaders(reader)
	}
}

// patrol gives stragglers a second attempt on an idle worker, and gives up on a cluster that stays empty.
func (r *run) patrol() {
	if len(r.all) == 0 && time.Since(r.deserted) >= desertedPatience {
		r.fail(noWorkers(0, desertedPatience))
	}
	for _, l := range r.all {
		if len(r.idle) > 0 && l.current != nil && r.straggles(l.current) {
			t := l.current.task
			t.seconded = true
			r.note(t.stage, "gave a straggler a second attempt")
			r.start(t, pop(&r.idle))
		}
	}
}

func (r *run) straggles(a *attempt) bool {
	s := a.task.stage
	// A stage without a briefing has lost input.
	if a.revoked || a.task.seconded || s.briefing == nil || 2*s.measured < len(s.tasks) {
		return false
	}
	usual := s.took / time.Duration(s.measured)
	return time.Since(a.started) >= max(stragglerTime, stragglerFactor*usual) && r.result.speakerOf(a.task) == nil
}
