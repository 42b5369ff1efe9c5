// Package server is a coordinator as a member of a cluster: it joins the
// replicated catalog, the jobs and the sessions behind one gRPC port.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/coordinator/consensus"
	"github.com/spillway-sql/spillway/coordinator/jobs"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/storage"
)

// Config describes a server.
type Config struct {
	// Config's Catalog is replaced by the replicated one.
	coordinator.Config
	// Credentials close the server to callers without a token. It listens and dials with them.
	Credentials *rpc.Credentials
	// Home holds the replicated state, and the first leader's the warehouse unless another is given.
	Home string
	// Address, Peers, Join and ElectionTimeout are as in consensus.Config.
	Address         string
	Peers           []string
	Join            bool
	ElectionTimeout time.Duration
	Jobs            jobs.Limits
}

// Server is one coordinator of a cluster. Only the leader's has workers and sessions.
type Server struct {
	*coordinator.Coordinator
	Node *consensus.Node
	Jobs *jobs.Service

	address string
	peers   rpc.Pool
	log     *slog.Logger
}

// Open reads the state in the home, and starts taking part in elections. The caller must call Serve.
func Open(config Config) (_ *Server, err error) {
	s := &Server{address: config.Address, peers: rpc.Pool{Credentials: config.Credentials}, log: cmp.Or(config.Log, slog.Default())}
	own, err := storage.NewDirectory("").Locate(cmp.Or(config.Warehouse, filepath.Join(config.Home, "warehouse")))
	if err != nil {
		return nil, err
	}
	entries, jobLog, place := new(consensus.Catalog), jobs.NewLog(), new(warehousePlace)
	s.Node, err = consensus.Open(consensus.Config{
		Folder: filepath.Join(config.Home, "raft"), Address: config.Address, Peers: config.Peers, Join: config.Join,
		ElectionTimeout: config.ElectionTimeout, Connections: &s.peers, Log: s.log,
		Machines: map[string]consensus.Machine{consensus.CatalogMachine: entries, jobs.Machine: jobLog, warehouseMachine: place},
		Opening: func(member string) (string, []byte) {
			return warehouseMachine, consensus.Encode(warehouseClaim{Member: member, Folder: own, Given: config.Warehouse != ""})
		},
	})
	if err != nil {
		return nil, errors.Join(err, s.peers.Close())
	}
	config.Config.Credentials = config.Credentials
	config.Catalog, config.FindWarehouse = consensus.Store{Node: s.Node, Catalog: entries}, place.folder
	if s.Coordinator, err = coordinator.New(config.Config); err != nil {
		return nil, errors.Join(err, s.Node.Close(), s.peers.Close())
	}
	s.Jobs = jobs.NewService(jobs.Config{
		Limits: config.Jobs, Warehouse: place.folder, Coordinator: s.Coordinator, Node: s.Node, Jobs: jobLog,
		AwaitWorkers: s.awaitWorkers, Log: s.log,
	})
	return s, nil
}

// Ready reports whether a query would find a leader and, if that is this server, a worker.
func (s *Server) Ready() bool {
	view := s.Node.View()
	return view.Leader != "" && (!view.Leading || s.Scheduler.Workers() > 0)
}

// Serve serves clients, workers and the other coordinators until ctx ends or the disk fails. It closes the server.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := s.peers.Credentials.NewServer(s.log, grpc.ChainStreamInterceptor(s.routeStream), grpc.ChainUnaryInterceptor(s.routeUnary))
	s.Register(server)
	s.Node.Register(server)
	rpc.RegisterJobsServer(server, s.Jobs)
	rpc.RegisterMembersServer(server, members{Server: s})
	probes := health.NewServer()
	grpc_health_v1.RegisterHealthServer(server, probes)
	reflection.Register(server)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return rpc.Serve(ctx, server, listener) })
	group.Go(func() error {
		s.Jobs.Run()
		return nil
	})
	group.Go(func() error {
		s.reportHealth(probes)
		return nil
	})
	group.Go(func() error {
		select {
		case <-ctx.Done():
			return s.Node.Close()
		case <-s.Node.Lifetime().Done():
			// A hung disk would hang Close too.
			go func() { _ = s.Node.Close() }()
			return context.Cause(s.Node.Lifetime())
		}
	})
	return errors.Join(group.Wait(), s.peers.Close())
}

// reportHealth has the service Jobs serving while there is a leader.
func (s *Server) reportHealth(probes *health.Server) {
	for s.Node.Lifetime().Err() == nil {
		view, serving := s.Node.View(), grpc_health_v1.HealthCheckResponse_SERVING
		if view.Leader == "" {
			serving = grpc_health_v1.HealthCheckResponse_NOT_SERVING
		}
		probes.SetServingStatus(rpc.Jobs_ServiceDesc.ServiceName, serving)
		<-view.Context.Done()
	}
}
