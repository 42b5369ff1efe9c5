package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/coordinator/consensus"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/sql/parser"
)

const (
	// workerLosses is how often a statement starts again because the scheduler could not recover it.
	workerLosses = 5
	// Of the jobs that so many leaders have resumed in vain, one runs at a time, so that a fatal one takes no other with it.
	suspectAfter = 3
	retryPause   = 100 * time.Millisecond
)

var (
	errCancelled = sqlerr.New(Cancelled, "The job was cancelled.")
	errAbandoned = sqlerr.New(Abandoned, "The leader was lost more than %d times while it ran this statement, which may be the cause. "+
		"A change that the statement makes may have taken effect.", rpc.LeaderLosses)
)

// attempt is one leader's run of a job.
type attempt struct {
	workload string
	suspect  bool
	cancel   context.CancelCauseFunc
	done     chan struct{}
	// rows counts the job's result rows, those of the running statement too.
	rows atomic.Int64
}

// Run runs the jobs whenever the node leads, until it is closed.
func (s *Service) Run() {
	for {
		view, err := s.Node.Await(context.Background(), func(v *consensus.View) bool { return v.Leading })
		if err != nil {
			return
		}
		s.lead(view)
	}
}

func (s *Service) lead(view *consensus.View) {
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	sweeping.Go(func() { s.keepSweeping(view) })
	for s.AwaitWorkers(); view.Context.Err() == nil; {
		s.dispatch(view)
		select {
		case <-s.wake:
		case <-view.Context.Done():
		}
	}
	s.mu.Lock()
	ending := slices.Collect(maps.Values(s.attempts))
	s.mu.Unlock()
	for _, a := range ending {
		<-a.done
	}
}

// dispatch starts the oldest waiting jobs of each workload that has room.
func (s *Service) dispatch(view *consensus.View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	running, suspectRuns := map[string]int{}, false
	for _, a := range s.attempts {
		running[a.workload]++
		suspectRuns = suspectRuns || a.suspect
	}
	for _, job := range s.Jobs.list(false) {
		if running[job.Workload] < s.Limits.Running && s.attempts[job.ID] == nil && (!suspectRuns || !job.suspect()) {
			running[job.Workload]++
			suspectRuns = suspectRuns || job.suspect()
			s.start(view, job, nil)
		}
	}
}

func (r *record) suspect() bool { return r.Progress.Resumed >= suspectAfter }

// start begins an attempt, which is cancelled from the outset if cause is not nil. The caller holds mu.
func (s *Service) start(view *consensus.View, job *record, cause error) {
	ctx, cancel := context.WithCancelCause(view.Context)
	if cause != nil {
		cancel(cause)
	}
	a := &attempt{workload: job.Workload, suspect: job.suspect(), cancel: cancel, done: make(chan struct{})}
	a.rows.Store(job.Progress.Rows)
	s.attempts[job.ID] = a
	go func() {
		if err := s.run(ctx, view, job, a); err != nil {
			s.Log.Info("job interrupted", "job", job.ID, "cause", err)
			rpc.Pause(view.Context, retryPause)
		}
		cancel(nil)
		s.mu.Lock()
		delete(s.attempts, job.ID)
		s.mu.Unlock()
		close(a.done)
		s.notify()
	}()
}

func (s *Service) notify() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Service) attemptAt(id string) *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.attempts[id]
}

// stop cancels a job's attempt, or starts a cancelled one. Either records the outcome, after the job's last commit.
func (s *Service) stop(view *consensus.View, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := s.attempts[id]; a != nil {
		a.cancel(errCancelled)
	} else if job, _ := s.Jobs.get(id); job != nil && !job.finished() {
		s.start(view, job, errCancelled)
	}
}

// run takes a job to its end, recording each statement. An error means that the job must be attempted again.
func (s *Service) run(ctx context.Context, view *consensus.View, job *record, a *attempt) error {
	results := &resultWriter{folder: s.folder(), name: job.ID + "." + rand.Text()[:8], room: s.Limits.ResultBytes}
	defer results.close()
	state, earlier := job.Progress, job.Progress.Results
	for _, kept := range earlier {
		results.room -= kept.Bytes
	}
	if state.Term != view.Term {
		// The count comes first, since the statement may end this process.
		state.Term, state.Resumed, state.Session = view.Term, state.Resumed+1, nil
		if err := s.propose(view, command{ID: job.ID, Advance: &state}); err != nil {
			return err
		}
	}
	pieces := parser.Split(job.Script)
	var session *coordinator.Session
	err := errAbandoned
	if state.Resumed <= rpc.LeaderLosses {
		session, err = s.Coordinator.RestoreSession(&rpc.SessionState{Encoded: job.Progress.Session})
	}
	if err == nil {
		defer session.Close()
	}
	for state.Outcome == rpc.JobState_JOB_STATE_UNSPECIFIED {
		var revision uint64
		if state.Session = nil; err == nil {
			revision = session.Revision()
			piece := pieces[state.Done]
			// The id is what keeps a statement from committing again if the leader dies before the next entry.
			request := coordinator.Request{
				SQL: piece.Text, Start: piece.Pos, Encoding: coordinator.Every, ID: fmt.Sprintf("job %s %d %d", job.ID, job.Sequence, state.Done),
				Job: job.ID,
			}
			err = execute(ctx, session, request, results, a)
		}
		switch {
		case view.Context.Err() != nil:
			return context.Cause(view.Context)
		case err == nil:
			if state.Done, state.Rows = state.Done+1, a.rows.Load(); session.Revision() != revision {
				state.Session = session.State().Encoded
			}
			state.Results, state.Resumed = append(slices.Clone(earlier), segment{results.name, results.kept}), 0
			if state.Done == len(pieces) {
				state.Outcome = rpc.JobState_JOB_STATE_SUCCEEDED
			}
		case errors.Is(context.Cause(ctx), errCancelled):
			state.Outcome, state.Failure = rpc.JobState_JOB_STATE_CANCELLED, sqlerr.From(errCancelled)
		case sqlerr.From(err).Condition == rpc.LeaderLost:
			return err
		default:
			failure := *sqlerr.From(sqlerr.Locate(err, pieces[state.Done].Pos))
			failure.Message = shorten(failure.Message, maxFailureRunes)
			state.Outcome, state.Failure = rpc.JobState_JOB_STATE_FAILED, &failure
		}
		if state.Outcome != rpc.JobState_JOB_STATE_UNSPECIFIED {
			state.Finished = time.Now()
		}
		if err := s.propose(view, command{ID: job.ID, Advance: &state}); err != nil {
			return err
		}
	}
	s.mu.Lock()
	s.outcomes[state.Outcome]++
	s.mu.Unlock()
	s.Log.Info("job finished", "job", job.ID, "state", state.Outcome.Name(), "workload", job.Workload, "seconds", time.Since(job.Submitted).Seconds())
	return nil
}

// execute runs a statement until its whole result is on disk, or it fails for a reason of its own.
func execute(ctx context.Context, session *coordinator.Session, request coordinator.Request, results *resultWriter, a *attempt) error {
	rows := a.rows.Load()
	for losses := 0; ; rpc.Pause(ctx, retryPause) {
		err := session.Execute(ctx, request, countingSink{coordinator.MessageSink(results.write), &a.rows})
		if err == nil {
			return results.keep()
		}
		a.rows.Store(rows)
		condition := sqlerr.From(err).Condition
		if condition == rpc.WorkerLost {
			losses++
		}
		again := condition == "NO_WORKERS" || condition == "WORKLOAD_QUEUE_FULL" || condition == rpc.WorkerLost && losses <= workerLosses
		if discardErr := results.discard(); !again || ctx.Err() != nil {
			return err
		} else if discardErr != nil {
			return discardErr
		}
	}
}

type countingSink struct {
	coordinator.Sink
	rows *atomic.Int64
}

func (s countingSink) Notify(notices []string) error { return coordinator.Notify(s.Sink, notices) }

func (s countingSink) Rows(record arrow.RecordBatch) error {
	s.rows.Add(record.NumRows())
	return s.Sink.Rows(record)
}

// shorten returns a copy of at most limit characters of text.
func shorten(text string, limit int) string {
	short := fmt.Sprintf("%.*s", limit, text)
	if len(short) < len(text) {
		short += "…"
	}
	return short
}
