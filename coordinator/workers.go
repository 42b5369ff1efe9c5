package coordinator

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
)

// usagePatience is how long a worker has to tell of its memory.
const usagePatience = 2 * time.Second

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
	log := s.log.With("address", registration.Address)
	log.Info("worker joined", "memory", humanize.IBytes(uint64(registration.MemoryBytes)), "threads", registration.Threads)
	return s.Scheduler.Employ(stream.Context(), registration, stream, log)
}

// workerUsage has no budgets if the worker did not answer.
type workerUsage struct {
	address string
	limit   int64
	budgets []*rpc.BudgetUsage
}

func (u workerUsage) queries() int {
	return len(slices.DeleteFunc(slices.Clone(u.budgets), func(b *rpc.BudgetUsage) bool { return b.Query == "" }))
}

func (c *Coordinator) usage(ctx context.Context) []workerUsage {
	ctx, cancel := context.WithTimeout(ctx, usagePatience)
	defer cancel()
	workers := c.Scheduler.Live()
	all := make([]workerUsage, len(workers))
	var asking sync.WaitGroup
	for i, w := range workers {
		all[i] = workerUsage{address: cmp.Or(w.Address(), "embedded"), limit: w.Memory()}
		asking.Go(func() {
			var err error
			if all[i].budgets, err = c.usageOf(ctx, w); err != nil {
				c.log.Warn("a worker did not tell of its memory", "address", w.Address(), "cause", err)
			}
		})
	}
	asking.Wait()
	return all
}

func (c *Coordinator) usageOf(ctx context.Context, w scheduler.Worker) ([]*rpc.BudgetUsage, error) {
	if local, ok := w.(scheduler.UsageReporter); ok {
		return local.Usage(), nil
	}
	connection, err := c.credentials.Dial(w.Address())
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	return rpc.ReceiveAll(rpc.NewUsageClient(connection).Budgets(ctx, &rpc.BudgetsRequest{}))
}
