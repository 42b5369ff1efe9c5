package coordinator

import (
	"context"
	"sync"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// resultWindow is how many record batches of one task may wait here for a slow client.
const resultWindow = 8

type clusterService struct {
	rpc.UnimplementedClusterServer
	*Coordinator
}

// Attach implements rpc.ClusterServer.
func (s clusterService) Attach(stream rpc.Cluster_AttachServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	registration := first.GetRegistration()
	if registration.GetAddress() == "" || registration.GetMemoryBytes() <= 0 {
		return status.Error(codes.InvalidArgument, "a worker must first register its address and memory")
	}
	w := &remoteWorker{registration: registration, stream: stream, inboxes: map[taskKey]chan *rpc.WorkerMessage{}}
	defer w.detach()
	remove := s.Scheduler.Add(w)
	w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Welcome{Welcome: &rpc.Welcome{}}})
	s.log.Info("worker joined", "address", w.Address(), "memory", humanize.IBytes(uint64(w.Memory())), "threads", registration.Threads)

	err = w.receive()
	remove(sqlerr.New(rpc.WorkerLost, "The worker at %s was lost while the query ran. Run it again.", w.Address()))
	s.log.Warn("worker left", "address", w.Address(), "cause", status.Convert(err).Message())
	return err
}

// remoteWorker is a scheduler.Worker at the other end of an Attach stream.
type remoteWorker struct {
	registration *rpc.Registration
	stream       rpc.Cluster_AttachServer
	sending      sync.Mutex
	// detached says that the stream's handler has returned, and so that it must not be used.
	detached bool

	mu sync.Mutex
	// inboxes has room for all that each running task may send, so that one slow client holds up no other.
	inboxes map[taskKey]chan *rpc.WorkerMessage
}

type taskKey struct {
	query uint64
	task  int32
}

func keyOf(id *rpc.TaskId) taskKey { return taskKey{id.GetQuery(), id.GetTask()} }

func (w *remoteWorker) Address() string { return w.registration.Address }

func (w *remoteWorker) Memory() int64 { return w.registration.MemoryBytes }

// send ignores errors: they mean that the stream is broken, and so that the worker is about to be removed.
func (w *remoteWorker) send(message *rpc.CoordinatorMessage) {
	w.sending.Lock()
	defer w.sending.Unlock()
	if !w.detached {
		_ = w.stream.Send(message)
	}
}

func (w *remoteWorker) detach() {
	w.sending.Lock()
	defer w.sending.Unlock()
	w.detached = true
}

func (w *remoteWorker) receive() error {
	for {
		message, err := w.stream.Recv()
		if err != nil {
			return err
		}
		id := message.GetRows().GetId()
		if id == nil {
			id = message.GetEnded().GetId()
		}
		w.mu.Lock()
		inbox := w.inboxes[keyOf(id)]
		w.mu.Unlock()
		if inbox == nil {
			continue // The task was cancelled.
		}
		select {
		case inbox <- message:
		default:
			return status.Error(codes.ResourceExhausted, "the worker sent more rows than it had credit for")
		}
	}
}

func (w *remoteWorker) openInbox(id *rpc.TaskId) (inbox chan *rpc.WorkerMessage, closeInbox func()) {
	inbox = make(chan *rpc.WorkerMessage, resultWindow+1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inboxes[keyOf(id)] = inbox
	return inbox, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.inboxes, keyOf(id))
	}
}

func (w *remoteWorker) Run(ctx context.Context, task *scheduler.Task, deliver scheduler.Deliver) (scheduler.Profiles, error) {
	start, err := task.Message()
	if err != nil {
		return nil, err
	}
	inbox, closeInbox := w.openInbox(start.Id)
	defer closeInbox()
	start.Window = resultWindow
	w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Start{Start: start}})
	cancel := func() { w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Cancel{Cancel: start.Id}}) }
	for {
		select {
		case <-ctx.Done():
			cancel()
			return nil, context.Cause(ctx)
		case message := <-inbox:
			if ended := message.GetEnded(); ended != nil {
				return scheduler.ProfilesFrom(ended.Profiles), ended.Failure.Err()
			}
			record, err := arrowbridge.Unmarshal(message.GetRows().GetRows())
			if err == nil {
				err = deliver(record)
			}
			if err != nil {
				cancel()
				return nil, err
			}
			w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Credit{Credit: start.Id}})
		}
	}
}

func (w *remoteWorker) Release(query scheduler.QueryID) {
	w.send(&rpc.CoordinatorMessage{Order: &rpc.CoordinatorMessage_Release{Release: uint64(query)}})
}
