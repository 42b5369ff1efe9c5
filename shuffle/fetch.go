package shuffle

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/rpc"
)

// streamBytes is what gRPC may hold on the heap for one fetch: its window and a message.
const streamBytes = rpc.StreamWindow + 256<<10

// Peers holds one connection to each other worker, which all fetches share. The zero Peers has none.
type Peers struct {
	Credentials *rpc.Credentials

	mu          sync.Mutex
	connections map[string]*grpc.ClientConn
}

func (p *Peers) connect(address string) (connection *grpc.ClientConn, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if connection = p.connections[address]; connection != nil {
		return connection, nil
	}
	if connection, err = p.Credentials.Dial(address); err != nil {
		return nil, err
	}
	if p.connections == nil {
		p.connections = map[string]*grpc.ClientConn{}
	}
	p.connections[address] = connection
	return connection, nil
}

// forget drops a broken connection, so that a new worker at its address is tried at once.
func (p *Peers) forget(address string, broken *grpc.ClientConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.connections[address] == broken {
		delete(p.connections, address)
		_ = broken.Close()
	}
}

// Close closes the connections.
func (p *Peers) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, connection := range p.connections {
		err = errors.Join(err, connection.Close())
		delete(p.connections, address)
	}
	return err
}

// Fetch is a partition that another worker sends. Several drivers may share it.
// Its stream is open from the first Next to the last, or until its context ends.
type Fetch struct {
	ctx     context.Context
	peers   *Peers
	budget  *memory.Budget
	address string
	request *rpc.FetchRequest

	mu         sync.Mutex
	connection *grpc.ClientConn
	stream     grpc.ClientStream
	// err is why the fetch has ended: io.EOF if it is complete.
	err error
}

// Fetch prepares to read a partition of source, charging the transport's buffers to budget.
func (p *Peers) Fetch(ctx context.Context, budget *memory.Budget, query uint64, source Source, partition int) *Fetch {
	request := &rpc.FetchRequest{Query: query, Tasks: source.Tasks, Partition: int32(partition)}
	return &Fetch{ctx: ctx, peers: p, budget: budget, address: source.Address, request: request}
}

// Next waits for about a page of encoded rows. It returns io.EOF at the end.
func (f *Fetch) Next(blocks *rpc.IncomingBlocks) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil && f.stream == nil {
		f.err = f.open()
	}
	if f.err == nil {
		if f.err = f.explain(f.stream.RecvMsg(blocks)); f.err != nil {
			f.budget.Refund(streamBytes)
		}
	}
	return f.err
}

func (f *Fetch) open() (err error) {
	if err := f.budget.Charge(streamBytes); err != nil {
		return err
	}
	if f.connection, err = f.peers.connect(f.address); err == nil {
		f.stream, err = rpc.NewShuffleClient(f.connection).Fetch(f.ctx, f.request)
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
		if failure, ok := detail.(*rpc.Failure); ok {
			return failure.Err()
		}
	}
	if cause.Code() == codes.Unavailable {
		f.peers.forget(f.address, f.connection)
	}
	return sqlerr.New(rpc.WorkerLost, "Rows kept by the worker at %s cannot be read: %s. Run the query again.", f.address, cause.Message())
}
