package worker

import (
	"context"
	"fmt"
	"net"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/storage/keyed"
)

// retryDelay is the pause between attempts to reach a coordinator.
const retryDelay = 100 * time.Millisecond

// Serve offers the worker's output on listener, and runs the tasks of whichever
// coordinator leads, until ctx ends. Any one of coordinators is enough to find it.
func (w *Worker) Serve(ctx context.Context, listener net.Listener, coordinators []string) error {
	server := w.peers.Credentials.NewServer(w.log)
	rpc.RegisterShuffleServer(server, &w.outputs)
	rpc.RegisterUsageServer(server, usageService{worker: w})
	rpc.RegisterCacheServer(server, cache.Service{Store: w.cache})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return rpc.Serve(ctx, server, listener) })
	group.Go(func() error { return w.stayAttached(ctx, coordinators) })
	return group.Wait()
}

// Attached reports whether the worker is registered with a coordinator.
func (w *Worker) Attached() bool { return w.attached.Load() }

func (w *Worker) stayAttached(ctx context.Context, coordinators []string) error {
	router, err := w.peers.Credentials.NewDirectRouter(coordinators...)
	if err != nil {
		return err
	}
	defer func() { _ = router.Close() }()
	for first := true; ; first = false {
		cause := status.Convert(router.Try(ctx, rpc.Patience, func(ctx context.Context, leader *rpc.Route) error {
			w.ReadDocumentsFrom(keyed.Remote{Leader: leader})
			return w.attach(ctx, rpc.NewClusterClient(leader))
		}))
		// The next leader knows nothing of what this one had cached.
		w.cache.Clear()
		wasAttached := w.attached.Swap(false)
		switch {
		case ctx.Err() != nil:
			return nil
		case rpc.Refused(cause.Err()):
			return fmt.Errorf("the coordinator at %v refuses this worker: %s", coordinators, cause.Message())
		case first || wasAttached:
			w.log.Warn("waiting for a coordinator", "addresses", coordinators, "cause", cause.Message())
		}
		rpc.Pause(ctx, retryDelay)
	}
}
