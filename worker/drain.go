package worker

import (
	"context"
	"time"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
)

// drainPatience is how long a stopping worker serves its queries. Docker kills a container after 10 s.
const drainPatience = 8 * time.Second

// DrainAfter returns the context for Serve. Once stop ends, the worker asks for no
// new tasks, and that context ends as soon as the queries that use it have, or patience runs out.
func (w *Worker) DrainAfter(stop context.Context) context.Context {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	context.AfterFunc(stop, func() {
		defer cancel()
		close(w.draining)
		w.log.Info("draining")
		for deadline := time.After(drainPatience); w.busy(); {
			select {
			case <-w.emptied:
			case <-deadline:
				return
			}
		}
	})
	return ctx
}

func (w *Worker) busy() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.queries) > 0
}

// beat tells the coordinator that the worker lives, and at once that it drains.
func (l *link) beat(ctx context.Context) {
	ticker := time.NewTicker(scheduler.HeartbeatInterval)
	defer ticker.Stop()
	for draining := l.worker.draining; ; {
		select {
		case <-ctx.Done():
			return
		case <-draining:
			draining = nil
		case <-ticker.C:
		}
		l.send(&rpc.WorkerMessage{Event: &rpc.WorkerMessage_Heartbeat{Heartbeat: &rpc.Heartbeat{Draining: draining == nil}}})
	}
}
