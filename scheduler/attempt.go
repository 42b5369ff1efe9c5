package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/internal/stack"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

const (
	// holdBackBytes bounds the rows that a query keeps from its client, so that their tasks can be tried again unseen.
	holdBackBytes = 2 << 20
	// carriedBytes bounds the output of a stage that goes to its readers with their orders, counted for each
	// worker that may get it. For so few rows a fetch costs far more than the detour.
	carriedBytes = 512 << 10
)

var errRevoked = errors.New("another attempt has taken this one's place")

// attempt is one try at a task.
type attempt struct {
	id      int32
	try     int
	task    *task
	lane    *lane
	started time.Time
	cancel  context.CancelCauseFunc
	// revoked says that its outcome no longer matters. It is set under the result's lock.
	revoked bool

	outcome Outcome
	err     error
	// Output that has no rows, or that is carried, can be neither fetched nor lost.
	isEmpty bool
	carried [][]byte
}

func (r *run) start(t *task, l *lane) {
	r.lastID, t.tries = r.lastID+1, t.tries+1
	ctx, cancel := context.WithCancelCause(r.ctx)
	a := &attempt{id: r.lastID, try: t.tries, task: t, lane: l, started: time.Now(), cancel: cancel}
	order := &Task{Query: r.id, ID: a.id, Partition: t.number, Share: t.share, Briefing: r.brief(t.stage), observer: r.crew.Observer}
	order.CarryBytes = carriedBytes / int64(len(t.stage.tasks)*len(r.all))
	r.crew.Observer.Started(a.describe())
	t.live, l.current, l.used = append(t.live, a), a, true
	r.running++
	holdsBack := t.stage == r.last && !r.embedded
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				a.err = sqlerr.New(sqlerr.Internal, "a task failed unexpectedly: %v", cause)
			}
			cancel(nil)
			r.ended <- a
		}()
		if stack.Grow(); holdsBack {
			a.outcome, a.err = r.result.produce(ctx, a, order)
		} else {
			a.outcome, a.err = l.Run(ctx, order, r.result.deliver)
		}
	}()
}

// end takes in an attempt that has returned.
func (r *run) end(a *attempt) {
	t, l := a.task, a.lane
	r.running--
	l.current, r.woken = nil, append(r.woken, l)
	t.live = slices.DeleteFunc(t.live, func(other *attempt) bool { return other == a })
	switch {
	case a.revoked || r.ctx.Err() != nil || errors.Is(a.err, errRevoked):
		// If its rival speaks, that will be accepted or fail the query.
		a.err = ErrStopped
	case a.err == nil && (t.stage == r.last || l.alive.Err() == nil):
		r.accept(a)
	default:
		r.recoverFrom(a)
	}
	r.crew.Observer.Ended(a.describe(), a.err)
}

// revokeAll stops the attempts at t. It reports false if rows of one have gone to the client.
func (r *run) revokeAll(t *task) (unseen bool) {
	r.result.mu.Lock()
	defer r.result.mu.Unlock()
	for _, a := range t.live {
		a.revoked = true
		a.cancel(errRevoked)
	}
	t.live = nil
	if !t.seen {
		t.speaker = nil
	}
	return !t.seen
}

// result is the way to the client, which lets one attempt of each task through.
type result struct {
	deliver Deliver
	mu      sync.Mutex
	held    atomic.Int64
}

// produce runs an attempt of the last stage, and holds its rows back while there is room.
func (res *result) produce(ctx context.Context, a *attempt, order *Task) (Outcome, error) {
	var delivering sync.Mutex
	var held []arrow.RecordBatch
	var heldBytes int64
	defer func() { res.held.Add(-heldBytes) }()
	speaks := false
	flush := func() error {
		if speaks = speaks || res.claim(a, len(held) > 0); !speaks {
			return errRevoked
		}
		for len(held) > 0 {
			if err := res.deliver(pop(&held)); err != nil {
				return err
			}
		}
		res.held.Add(-heldBytes)
		held, heldBytes = nil, 0
		return nil
	}
	outcome, err := a.lane.Run(ctx, order, func(record arrow.RecordBatch) error {
		delivering.Lock()
		defer delivering.Unlock()
		bytes := int64(arrowbridge.Footprint(record))
		held, heldBytes = append(held, record), heldBytes+bytes
		if res.held.Add(bytes) <= holdBackBytes && !speaks {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return outcome, err
}

// claim reports whether a may send its task's rows, or else end it without any.
func (res *result) claim(a *attempt, hasRows bool) bool {
	res.mu.Lock()
	defer res.mu.Unlock()
	if a.task.speaker == nil && !a.revoked {
		a.task.speaker, a.task.seen = a, hasRows
	}
	return a.task.speaker == a
}

func (res *result) speakerOf(t *task) *attempt {
	res.mu.Lock()
	defer res.mu.Unlock()
	return t.speaker
}
