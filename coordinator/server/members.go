package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/spillway-sql/spillway/coordinator/consensus"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

const (
	probePatience = 2 * time.Second
	unreachable   = "unreachable"
)

type members struct {
	rpc.UnimplementedMembersServer
	*Server
}

// probe asks the coordinator at address whom it takes for the leader.
func (m members) probe(ctx context.Context, address string, options ...grpc.CallOption) (*rpc.Leadership, error) {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	connection, err := m.peers.To(address)
	if err != nil {
		return nil, err
	}
	stream, err := rpc.NewElectionClient(connection).Watch(ctx, &rpc.WatchElectionRequest{}, options...)
	if err != nil {
		return nil, err
	}
	return stream.Recv()
}

func (m members) survey(ctx context.Context) (all []*rpc.Member) {
	var probes sync.WaitGroup
	defer probes.Wait()
	for _, address := range m.Node.Members() {
		member := &rpc.Member{Address: address, Role: "leader"}
		if all = append(all, member); address == m.address {
			continue
		}
		probes.Go(func() {
			switch leadership, err := m.probe(ctx, address); {
			case err != nil:
				member.Role = unreachable
			case leadership.Leader == "":
				member.Role = "candidate"
			default:
				member.Role = "follower"
			}
		})
	}
	return all
}

// Describe implements rpc.MembersServer.
func (m members) Describe(ctx context.Context, _ *rpc.DescribeClusterRequest) (*rpc.ClusterStatus, error) {
	view, err := m.Node.Verify()
	if err != nil {
		return nil, refusal(err)
	}
	queued, running := m.Jobs.Load()
	return &rpc.ClusterStatus{
		Term: view.Term, Coordinators: m.survey(ctx), Workers: int32(m.Scheduler.Workers()), QueuedJobs: int32(queued), RunningJobs: int32(running),
	}, nil
}

// Add implements rpc.MembersServer.
func (m members) Add(ctx context.Context, request *rpc.MemberRequest) (*rpc.MemberChanged, error) {
	if !slices.Contains(m.Node.Members(), request.Address) {
		// A vote that is never cast, or is cast in another cluster, could cost this one its majority.
		leadership, err := m.probe(ctx, request.Address, grpc.WaitForReady(true))
		if err != nil {
			return nil, refusal(sqlerr.New(consensus.MemberRefused, "No coordinator answers at %s. Start it with --join first.", request.Address))
		}
		if leadership.Leader != "" {
			return nil, refusal(sqlerr.New(consensus.MemberRefused,
				"The coordinator at %s is already in a cluster, led by %s. Start it with --join and an empty --home.", request.Address, leadership.Leader))
		}
	}
	return &rpc.MemberChanged{}, refusal(m.Node.Add(request.Address))
}

// Remove implements rpc.MembersServer.
func (m members) Remove(ctx context.Context, request *rpc.MemberRequest) (*rpc.MemberChanged, error) {
	staying, up := 0, 0
	for _, member := range m.survey(ctx) {
		if member.Address != request.Address {
			if staying++; member.Role != unreachable {
				up++
			}
		}
	}
	if 2*up <= staying {
		return nil, refusal(sqlerr.New(consensus.MemberRefused,
			"Without %s, %d of %d coordinators would be up, which is no majority.", request.Address, up, staying))
	}
	return &rpc.MemberChanged{}, refusal(m.Node.Remove(request.Address))
}

func refusal(err error) error { return rpc.Status(codes.InvalidArgument, err) }
