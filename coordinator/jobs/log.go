package jobs

import (
	"encoding/gob"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/coordinator/consensus"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

// Machine is the name under which a Log is replicated.
const Machine = "jobs"

// record is a job as it is replicated. It never changes: a command replaces it.
type record struct {
	ID string
	// Digest tells a repeated request from another with the same id.
	Digest string
	// Sequence orders the jobs as they were submitted.
	Sequence          uint64
	Summary, Workload string
	Statements        int
	Submitted         time.Time
	// Script is dropped when the job finishes.
	Script   string
	Progress progress
}

// progress is what a job has done for good, and so where a new leader goes on.
type progress struct {
	// Done counts the statements that have succeeded, and Rows their results' rows.
	Done int
	Rows int64
	// Session is the encoded state of the job's session after them. A command leaves it out if it is unchanged.
	Session []byte
	Results []segment
	// Term is the latest in which the job was submitted or run, and Resumed counts the new leaders that have tried its next statement.
	Term    uint64
	Resumed int
	// Outcome is unspecified until the job finishes.
	Outcome  rpc.JobState
	Failure  *sqlerr.Error
	Finished time.Time
}

func (r *record) finished() bool { return r.Progress.Outcome != rpc.JobState_JOB_STATE_UNSPECIFIED }

func (r *record) size() int { return len(r.Script) + len(r.Progress.Session) }

// command carries the leader's limits and clock, since every member must decide alike.
type command struct {
	Limits Limits
	// Submit adds a job, unless it is there.
	Submit *record
	// Advance replaces the progress of the unfinished job ID.
	ID      string
	Advance *progress
	// ForgetUpTo drops the jobs that had finished by then.
	ForgetUpTo time.Time
}

// Log is the replicated list of jobs: a consensus.Machine. No command's cost grows with its history.
type Log struct {
	mu   sync.Mutex
	byID map[string]*record
	// unfinished holds ids as they were submitted, and history as they finished.
	unfinished, history []string
	unfinishedBytes     int
	// changed has a channel for each unfinished job, which is closed at the job's next change.
	changed map[string]chan struct{}
}

// NewLog returns an empty log.
func NewLog() *Log { return &Log{byID: map[string]*record{}, changed: map[string]chan struct{}{}} }

// Apply implements consensus.Machine.
func (l *Log) Apply(index uint64, encoded []byte) error {
	c, err := consensus.Decode[command](encoded)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.Submit != nil {
		if known, err := l.admit(c.Submit, c.Limits); known || err != nil {
			return err
		}
		c.Submit.Sequence = index
		l.add(c.Submit)
	}
	if job := l.byID[c.ID]; job != nil && !job.finished() {
		l.advance(job, *c.Advance)
	}
	for len(l.history) > c.Limits.History || len(l.history) > 0 && !l.byID[l.history[0]].Progress.Finished.After(c.ForgetUpTo) {
		delete(l.byID, l.history[0])
		l.history = l.history[1:]
	}
	return nil
}

// admit reports whether job is already in the log, or else why it cannot be added.
func (l *Log) admit(job *record, limits Limits) (known bool, err error) {
	switch earlier := l.byID[job.ID]; {
	case earlier != nil && earlier.Digest != job.Digest:
		return false, sqlerr.New(RequestIDReused, "The request id already belongs to the job %s, which has other SQL, settings or workload.", job.ID)
	case earlier != nil:
		return true, nil
	case len(l.unfinished) >= limits.Queue:
		return false, sqlerr.New(QueueFull, "The cluster has %d unfinished jobs, which is its limit. Submit this one later.", len(l.unfinished))
	case l.unfinishedBytes+job.size() > maxQueueBytes:
		return false, sqlerr.New(QueueFull, "The unfinished jobs may hold %s of SQL together. Submit this one later.", humanize.IBytes(maxQueueBytes))
	}
	return false, nil
}

// check is admit for a job that has not been proposed.
func (l *Log) check(job *record, limits Limits) (known bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.admit(job, limits)
}

func (l *Log) add(job *record) {
	if l.byID[job.ID] = job; job.finished() {
		l.history = append(l.history, job.ID)
		return
	}
	l.unfinished, l.changed[job.ID] = append(l.unfinished, job.ID), make(chan struct{})
	l.unfinishedBytes += job.size()
}

func (l *Log) advance(job *record, to progress) {
	next := *job
	if next.Progress = to; to.Session == nil {
		next.Progress.Session = job.Progress.Session
	}
	close(l.changed[job.ID])
	if next.finished() {
		next.Script, next.Progress.Session = "", nil
		at := slices.Index(l.unfinished, job.ID)
		l.unfinished, l.history = slices.Delete(l.unfinished, at, at+1), append(l.history, job.ID)
		delete(l.changed, job.ID)
	} else {
		l.changed[job.ID] = make(chan struct{})
	}
	l.byID[job.ID] = &next
	l.unfinishedBytes += next.size() - job.size()
}

// get returns a job or nil, and a channel that is closed when an unfinished job changes.
func (l *Log) get(id string) (*record, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id], l.changed[id]
}

// list returns the unfinished jobs as they were submitted, after the others if they are wanted.
func (l *Log) list(finishedToo bool) (jobs []*record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids := l.unfinished
	if finishedToo {
		ids = slices.Concat(l.history, ids)
	}
	for _, id := range ids {
		jobs = append(jobs, l.byID[id])
	}
	return jobs
}

// Snapshot implements consensus.Machine.
func (l *Log) Snapshot() func(*gob.Encoder) error {
	jobs := l.list(true)
	return func(to *gob.Encoder) error { return to.Encode(jobs) }
}

// Restore implements consensus.Machine.
func (l *Log) Restore(from *gob.Decoder) error {
	var jobs []*record
	if err := from.Decode(&jobs); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, changed := range l.changed {
		close(changed)
	}
	clear(l.byID)
	clear(l.changed)
	l.unfinished, l.history, l.unfinishedBytes = nil, nil, 0
	for _, job := range jobs {
		l.add(job)
	}
	return nil
}
