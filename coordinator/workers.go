package coordinator

import (
	"github.com/dustin/go-humanize"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/rpc"
)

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
