// Package shuffle keeps the output of a worker's finished tasks until their
// query ends, and moves it to the tasks that read it. Output too small to be
// worth a fetch goes through the coordinator instead; see Carry.
package shuffle

import (
	"errors"
	"fmt"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/spill"
)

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
		return nil, &Unreadable{tasks, fmt.Sprintf("no output of query %016x is kept", query)}
	}
	spools := make([]*spill.Spool, len(tasks))
	for i, task := range tasks {
		if spools[i] = kept.spools[task]; spools[i] == nil {
			return nil, &Unreadable{[]int32{task}, fmt.Sprintf("the output of task %d of query %016x is not kept", task, query)}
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
		return refusal(err)
	}
	out := newSender(stream)
	defer out.stop()
	for i, spool := range spools {
		if request.Partition < 0 || request.End < request.Partition || int(request.End) > spool.Partitions() {
			return status.Errorf(codes.InvalidArgument, "there are no partitions %d to %d", request.Partition, request.End)
		}
		if err := send(spool.NewRangeReader(int(request.Partition), int(request.End)), request.Tasks[i], out, kept.released); err != nil {
			return err
		}
	}
	return nil
}

// refusal returns a status from which the reader gets err back.
func refusal(err error) error {
	var detail protoadapt.MessageV1 = rpc.NewFailure(err)
	if unreadable, ok := errors.AsType[*Unreadable](err); ok {
		detail = unreadable.Message()
	}
	// Adding details fails only for the code OK.
	failed, _ := status.New(codes.Internal, rpc.ValidText(err.Error())).WithDetails(detail)
	return failed.Err()
}

func send(reader *spill.Reader, task int32, out *sender, released <-chan struct{}) error {
	defer reader.Close()
	for {
		select {
		case <-released:
			return status.Error(codes.NotFound, "the query is over")
		default:
		}
		blocks, err := reader.NextBlocks()
		if err != nil {
			return refusal(Blame(task, err))
		}
		if blocks == nil {
			return nil
		}
		if err := out.send(blocks); err != nil {
			return err
		}
	}
}
