package worker

import (
	"context"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/internal/stack"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// link is one stream to a coordinator, and the work that came over it.
type link struct {
	worker  *Worker
	stream  rpc.Cluster_AttachClient
	sending sync.Mutex
	// queries belongs to the goroutine that receives, which never waits for anything else.
	queries  map[uint64]*linkedQuery
	releases sync.WaitGroup
}

type linkedQuery struct {
	tasks   map[int32]linkedTask
	running sync.WaitGroup
	// briefings holds a function that decodes each, once.
	briefings map[int32]func() (*scheduler.Briefing, error)
}

type linkedTask struct {
	cancel context.CancelFunc
	// unacknowledged holds a token for each TaskRows that the coordinator has not yet credited.
	unacknowledged chan struct{}
}

// attach registers, and follows orders until the stream breaks. It leaves no work behind.
func (w *Worker) attach(ctx context.Context, client rpc.ClusterClient) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := client.Attach(ctx)
	if err != nil {
		return err
	}
	l := &link{worker: w, stream: stream, queries: map[uint64]*linkedQuery{}}
	l.send(&rpc.WorkerMessage{Event: &rpc.WorkerMessage_Registration{
		Registration: &rpc.Registration{Address: w.address, MemoryBytes: w.Memory(), Threads: int32(w.threads), Functions: w.Functions()},
	}})
	go l.beat(ctx)
	for {
		message, err := stream.Recv()
		if err != nil {
			for query := range l.queries {
				l.release(query)
			}
			l.releases.Wait()
			return err
		}
		l.obey(ctx, message)
	}
}

// send ignores errors: they mean that the stream is broken, and Recv tells why.
func (l *link) send(message *rpc.WorkerMessage) {
	l.sending.Lock()
	defer l.sending.Unlock()
	message.Memory = l.worker.memoryNews(message)
	_ = l.stream.Send(message)
}

func (l *link) obey(ctx context.Context, message *rpc.CoordinatorMessage) {
	switch order := message.Order.(type) {
	case *rpc.CoordinatorMessage_Welcome:
		l.worker.attached.Store(true)
		l.worker.log.Info("registered", "address", l.worker.address)
	case *rpc.CoordinatorMessage_Start:
		l.start(ctx, order.Start)
	case *rpc.CoordinatorMessage_Credit:
		if task, ok := l.task(order.Credit); ok {
			for range min(len(task.unacknowledged), cap(task.unacknowledged)/2) {
				<-task.unacknowledged
			}
		}
	case *rpc.CoordinatorMessage_Cancel:
		if task, ok := l.task(order.Cancel); ok {
			task.cancel()
		}
	case *rpc.CoordinatorMessage_Release:
		l.release(order.Release)
	}
}

func (l *link) task(id *rpc.TaskId) (task linkedTask, ok bool) {
	if query := l.queries[id.GetQuery()]; query != nil {
		task, ok = query.tasks[id.GetTask()]
	}
	return task, ok
}

func (l *link) start(ctx context.Context, order *rpc.StartTask) {
	query := l.queries[order.Id.GetQuery()]
	if query == nil {
		query = &linkedQuery{tasks: map[int32]linkedTask{}, briefings: map[int32]func() (*scheduler.Briefing, error){}}
		l.queries[order.Id.GetQuery()] = query
	}
	if query.briefings[order.Briefing] == nil {
		query.briefings[order.Briefing] = sync.OnceValues(func() (*scheduler.Briefing, error) { return scheduler.BriefingFrom(order) })
	}
	brief := query.briefings[order.Briefing]
	ctx, cancel := context.WithCancel(ctx)
	task := linkedTask{cancel, make(chan struct{}, max(2, order.Window))}
	query.tasks[order.Id.GetTask()] = task
	query.running.Go(func() {
		stack.Grow()
		// Nobody waits for a cancelled task, and a stopping worker must not pass its stop off as the task's fault.
		if outcome, err := l.run(ctx, order, brief, task); ctx.Err() == nil {
			l.send(&rpc.WorkerMessage{Event: &rpc.WorkerMessage_Ended{Ended: outcome.Message(order.Id, err)}})
		}
	})
}

func (l *link) run(ctx context.Context, order *rpc.StartTask, brief func() (*scheduler.Briefing, error), linked linkedTask,
) (_ scheduler.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a task could not start: %v", cause)
		}
	}()
	briefing, err := brief()
	if err != nil {
		return scheduler.Outcome{}, err
	}
	return l.worker.Run(ctx, scheduler.TaskFrom(order, briefing), func(record arrow.RecordBatch) error {
		rows, err := arrowbridge.Stream(record)
		if err != nil {
			return err
		}
		select {
		case linked.unacknowledged <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		l.sending.Lock()
		defer l.sending.Unlock()
		_ = l.stream.SendMsg(rpc.WorkerRows(order.Id, rows)) // As in send.
		return nil
	})
}

func (l *link) release(id uint64) {
	query := l.queries[id]
	if query == nil {
		return
	}
	delete(l.queries, id)
	for _, task := range query.tasks {
		task.cancel()
	}
	l.releases.Go(func() {
		query.running.Wait()
		l.worker.Release(scheduler.QueryID(id))
	})
}
