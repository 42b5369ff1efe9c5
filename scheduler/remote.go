package scheduler

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

const (
	// HeartbeatInterval is how often a worker must send something.
	HeartbeatInterval = time.Second
	// A worker is lost after so many intervals of silence in a row.
	silentIntervals = 4
	// resultWindow is how many record batches of one task may wait here for a slow client.
	resultWindow = 8
)

// Link is the coordinator's end of a worker's Attach stream.
type Link interface {
	Send(*rpc.CoordinatorMessage) error
	Recv() (*rpc.WorkerMessage, error)
}

// Employ welcomes a worker that has registered over link, and gives it tasks until
// it is lost or ctx ends. It returns why. The caller must then close link.
func (s *Scheduler) Employ(ctx context.Context, registration *rpc.Registration, link Link, log *slog.Logger) error {
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	w := &remoteWorker{registration: registration, posted: make(chan struct{}, 1), queries: map[uint64]*remoteQuery{}}
	w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Welcome{Welcome: &rpc.Welcome{}}})
	remove := s.Add(w)
	go func() { lose(w.receive(link, sync.OnceFunc(func() { s.Drain(w) }))) }()
	// Sending may block on a hung worker, so it has a goroutine that nothing else waits for.
	go func() { lose(w.forward(ctx, link)) }()
	err := w.watch(ctx)
	remove(sqlerr.New(rpc.WorkerLost, "The worker at %s was lost.", w.Address()))
	log.Warn("worker left", "cause", status.Convert(err).Message())
	return err
}

// remoteWorker is a Worker at the other end of a Link.
type remoteWorker struct {
	registration *rpc.Registration
	// silence counts the intervals since the last message.
	silence atomic.Int32
	// posted has a token when outbox may have orders.
	posted chan struct{}

	mu      sync.Mutex
	outbox  []*rpc.CoordinatorMessage
	queries map[uint64]*remoteQuery
}

type remoteQuery struct {
	observer Observer
	briefed  map[int32]bool
	// inboxes has room for all that each running task may send, so that one slow client holds up no other.
	inboxes map[int32]chan *rpc.WorkerMessage
}

func (w *remoteWorker) Address() string { return w.registration.Address }

func (w *remoteWorker) Memory() int64 { return w.registration.MemoryBytes }

// watch counts ticks and not time, so that a pause of this process condemns nobody.
func (w *remoteWorker) watch(ctx context.Context) error {
	ticker := time.NewTicker(HeartbeatInterval)
	defer ticker.Stop()
	for w.silence.Add(1) <= silentIntervals+1 {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return status.Errorf(codes.Unavailable, "the worker was silent for %v", silentIntervals*HeartbeatInterval)
}

func (w *remoteWorker) send(message *rpc.CoordinatorMessage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.post(message)
}

func (w *remoteWorker) post(message *rpc.CoordinatorMessage) {
	w.outbox = append(w.outbox, message)
	select {
	case w.posted <- struct{}{}:
	default:
	}
}

func (w *remoteWorker) forward(ctx context.Context, link Link) error {
	for {
		select {
		case <-w.posted:
		case <-ctx.Done():
			return nil
		}
		w.mu.Lock()
		orders := w.outbox
		w.outbox = nil
		w.mu.Unlock()
		for _, order := range orders {
			if err := link.Send(order); err != nil {
				return err
			}
		}
	}
}

func (w *remoteWorker) receive(link Link, drain func()) error {
	for {
		message, err := link.Recv()
		if err != nil {
			return err
		}
		if w.silence.Store(0); message.GetHeartbeat().GetDraining() {
			drain()
		}
		w.passOn(message.Memory)
		id := message.GetRows().GetId()
		if id == nil {
			id = message.GetEnded().GetId()
		}
		// There is no inbox for a heartbeat, or for a task that was cancelled.
		if inbox := w.inbox(id); inbox != nil {
			select {
			case inbox <- message:
			default:
				return status.Error(codes.ResourceExhausted, "the worker sent more rows than it had credit for")
			}
		}
	}
}

func (w *remoteWorker) passOn(memory map[uint64]*rpc.WorkerMemory) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, news := range memory {
		if query := w.queries[id]; query != nil {
			query.observer.Held(news)
		}
	}
}

func (w *remoteWorker) inbox(id *rpc.TaskId) chan *rpc.WorkerMessage {
	w.mu.Lock()
	defer w.mu.Unlock()
	if query := w.queries[id.GetQuery()]; query != nil {
		return query.inboxes[id.GetTask()]
	}
	return nil
}

// start posts a task's order, under the same lock that says whether it needs its briefing.
func (w *remoteWorker) start(task *Task, inbox chan *rpc.WorkerMessage) (id *rpc.TaskId, closeInbox func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	query := w.queries[uint64(task.Query)]
	if query == nil {
		query = &remoteQuery{task.observer, map[int32]bool{}, map[int32]chan *rpc.WorkerMessage{}}
		w.queries[uint64(task.Query)] = query
	}
	start, err := task.Message(query.briefed[task.Number])
	if err != nil {
		return nil, nil, err
	}
	start.Window, query.briefed[task.Number], query.inboxes[task.ID] = resultWindow, true, inbox
	w.post(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Start{Start: start}})
	return start.Id, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(query.inboxes, task.ID)
	}, nil
}

func (w *remoteWorker) Run(ctx context.Context, task *Task, deliver Deliver) (Outcome, error) {
	inbox := make(chan *rpc.WorkerMessage, resultWindow+1)
	id, closeInbox, err := w.start(task, inbox)
	if err != nil {
		return Outcome{}, err
	}
	defer closeInbox()
	for delivered := 1; err == nil; delivered++ {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case message := <-inbox:
			if ended := message.GetEnded(); ended != nil {
				return OutcomeFrom(ended)
			}
			if err = deliverRows(message.GetRows(), deliver); err == nil && delivered%(resultWindow/2) == 0 {
				w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Credit{Credit: id}})
			}
		}
	}
	w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Cancel{Cancel: id}})
	return Outcome{}, err
}

func deliverRows(rows *rpc.TaskRows, deliver Deliver) error {
	record, err := arrowbridge.Unmarshal(rows.GetRows())
	if err != nil {
		return err
	}
	return deliver(record)
}

func (w *remoteWorker) Release(query QueryID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.queries, uint64(query))
	w.post(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Release{Release: uint64(query)}})
}
