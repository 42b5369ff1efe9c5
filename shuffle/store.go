// Package shuffle keeps the output of a worker's finished tasks until their
// query ends, and moves it to the tasks that read it.
package shuffle

import (
	"fmt"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/spill"
)

// Source is the finished tasks of one stage whose output one worker keeps.
type Source struct {
	Stage   int
	Address string
	Tasks   []int32
}

// Store holds a worker's output, by query and task. The zero Store is empty.
type Store struct {
	rpc.UnimplementedShuffleServer

	mu      sync.Mutex
	queries map[uint64]*outputs
}

type outputs struct {
	spools  map[int32]*spill.Spool
	readers sync.WaitGroup
	// released tells the readers that serve other workers to stop.
	released chan struct{}
}

// Keep takes over a task's finished output.
func (s *Store) Keep(query uint64, task int32, output *spill.Spool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queries == nil {
		s.queries = map[uint64]*outputs{}
	}
	if s.queries[query] == nil {
		s.queries[query] = &outputs{spools: map[int32]*spill.Spool{}, released: make(chan struct{})}
	}
	s.queries[query].spools[task] = output
}

// Outputs returns what tasks have kept, for a running task of the same query.
func (s *Store) Outputs(query uint64, tasks []int32) ([]*spill.Spool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(query, tasks)
}

func (s *Store) find(query uint64, tasks []int32) ([]*spill.Spool, error) {
	kept := s.queries[query]
	if kept == nil {
		return nil, fmt.Errorf("no output of query %016x is kept", query)
	}
	spools := make([]*spill.Spool, len(tasks))
	for i, task := range tasks {
		if spools[i] = kept.spools[task]; spools[i] == nil {
			return nil, fmt.Errorf("the output of task %d of query %016x is not kept", task, query)
		}
	}
	return spools, nil
}

// Release frees a query's output, once the fetches under way have stopped.
func (s *Store) Release(query uint64) {
	s.mu.Lock()
	kept := s.queries[query]
	delete(s.queries, query)
	s.mu.Unlock()
	if kept == nil {
		return
	}
	close(kept.released)
	kept.readers.Wait()
	for _, spool := range kept.spools {
		spool.Close()
	}
}

// Fetch implements rpc.ShuffleServer.
func (s *Store) Fetch(request *rpc.FetchRequest, stream rpc.Shuffle_FetchServer) error {
	s.mu.Lock()
	kept := s.queries[request.Query]
	spools, err := s.find(request.Query, request.Tasks)
	if err == nil {
		kept.readers.Add(1)
		defer kept.readers.Done()
	}
	s.mu.Unlock()
	if err != nil {
		return status.Error(codes.NotFound, err.Error())
	}
	for _, spool := range spools {
		if request.Partition < 0 || int(request.Partition) >= spool.Partitions() {
			return status.Errorf(codes.InvalidArgument, "there is no partition %d", request.Partition)
		}
		if err := send(spool.NewReader(int(request.Partition)), stream, kept.released); err != nil {
			return err
		}
	}
	return nil
}

func send(reader *spill.Reader, stream rpc.Shuffle_FetchServer, released <-chan struct{}) error {
	defer reader.Close()
	for {
		select {
		case <-released:
			return status.Error(codes.NotFound, "the query is over")
		default:
		}
		blocks, err := reader.NextBlocks()
		if err != nil {
			// Adding details fails only for the code OK.
			failed, _ := status.New(codes.Internal, rpc.ValidText(err.Error())).WithDetails(rpc.NewFailure(err))
			return failed.Err()
		}
		if blocks == nil {
			return nil
		}
		if err := stream.SendMsg(rpc.OutgoingBlocks(blocks)); err != nil {
			return err
		}
	}
}
