package shuffle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/rpc"
)

const (
	// streamBytes is what gRPC may hold on the heap for one fetch: its window and a message.
	streamBytes = rpc.StreamWindow + 256<<10
	// maxStreams bounds the fetches that a worker has open, over all its queries.
	maxStreams = 128
	// silencePatience is how long a peer may send nothing. One that is only slow sends empty messages.
	silencePatience = 5 * time.Second
)

// Peers holds one connection to each other worker, which all fetches share. The zero Peers has none.
type Peers struct {
	rpc.Pool

	first sync.Once
	// streams holds a token for each open fetch.
	streams chan struct{}
}

// admit waits until another stream may open.
func (p *Peers) admit(ctx context.Context) (leave func(), err error) {
	p.first.Do(func() { p.streams = make(chan struct{}, maxStreams) })
	select {
	case p.streams <- struct{}{}:
		return func() { <-p.streams }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Fetch is rows that another worker sends. Several drivers may share it.
// Its stream is open from the first Next to the last, or until Close.
type Fetch struct {
	ctx     context.Context
	peers   *Peers
	budget  *memory.Budget
	address string
	request *rpc.FetchRequest

	mu         sync.Mutex
	connection *grpc.ClientConn
	stream     grpc.ClientStream
	// silence cancels the stream, if it runs out.
	silence *time.Timer
	// end gives back what an open stream holds.
	end func()
	// err is why the fetch has ended: io.EOF if it is complete.
	err error
}

// Fetch prepares to read the partitions of source from first up to end, charging the transport's buffers to budget.
func (p *Peers) Fetch(ctx context.Context, budget *memory.Budget, query uint64, source Source, first, end int) *Fetch {
	request := &rpc.FetchRequest{Query: query, Tasks: source.Tasks, Partition: int32(first), End: int32(end)}
	return &Fetch{ctx: ctx, peers: p, budget: budget, address: source.Address, request: request}
}

// Next waits for about a page of encoded rows, or none. It returns io.EOF at the end.
func (f *Fetch) Next(blocks *rpc.IncomingBlocks) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil && f.stream == nil {
		f.err = f.open()
	}
	if f.err == nil {
		f.silence.Reset(silencePatience)
		f.err = f.explain(f.stream.RecvMsg(blocks))
		f.silence.Stop()
	}
	if f.err != nil {
		f.Close()
	}
	return f.err
}

// Close ends the stream. No driver may be in Next.
func (f *Fetch) Close() {
	if f.end != nil {
		f.end()
		f.end = nil
	}
}

func (f *Fetch) open() error {
	leave, err := f.peers.admit(f.ctx)
	if err != nil {
		return err
	}
	if err := f.budget.Charge(streamBytes); err != nil {
		leave()
		return err
	}
	ctx, cancel := context.WithCancel(f.ctx)
	f.silence = time.AfterFunc(silencePatience, cancel)
	f.end = func() {
		f.silence.Stop()
		cancel()
		f.budget.Refund(streamBytes)
		leave()
	}
	if f.connection, err = f.peers.To(f.address); err == nil {
		f.stream, err = rpc.NewShuffleClient(f.connection).Fetch(ctx, f.request)
	}
	return f.explain(err)
}

func (f *Fetch) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if f.ctx.Err() != nil {
		return context.Cause(f.ctx)
	}
	cause := status.Convert(err)
	for _, detail := range cause.Details() {
		switch detail := detail.(type) {
		case *rpc.Failure:
			return detail.Err()
		case *rpc.Unreadable:
			return UnreadableFrom(detail)
		}
	}
	text := cause.Message()
	if cause.Code() == codes.Canceled {
		text = fmt.Sprintf("it was silent for %v, or its connection was closed", silencePatience)
	}
	if cause.Code() == codes.Unavailable || cause.Code() == codes.Canceled {
		f.peers.Forget(f.address, f.connection)
	}
	return &Unreadable{f.request.Tasks, fmt.Sprintf("the worker at %s cannot be reached: %s", f.address, text)}
}
