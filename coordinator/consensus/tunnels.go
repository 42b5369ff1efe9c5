package consensus

import (
	"bytes"
	"context"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"github.com/spillway-sql/spillway/rpc"
)

const tunnelChunk = 64 << 10

// tunnels carries Raft's connections as gRPC streams, so that they share the
// port and the checks of all other calls. It is a raft.StreamLayer.
type tunnels struct {
	rpc.UnimplementedRaftServer
	address     address
	connections *rpc.Pool
	accepted    chan net.Conn
	lifetime    context.Context
	end         context.CancelFunc
}

func newTunnels(lifetime context.Context, own string, connections *rpc.Pool) *tunnels {
	t := &tunnels{address: address(own), connections: connections, accepted: make(chan net.Conn)}
	t.lifetime, t.end = context.WithCancel(lifetime)
	return t
}

type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }

// Addr implements net.Listener.
func (t *tunnels) Addr() net.Addr { return t.address }

// Close implements net.Listener.
func (t *tunnels) Close() error {
	t.end()
	return nil
}

// Accept implements net.Listener.
func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case connection := <-t.accepted:
		return connection, nil
	case <-t.lifetime.Done():
		return nil, net.ErrClosed
	}
}

// Tunnel implements rpc.RaftServer.
func (t *tunnels) Tunnel(stream rpc.Raft_TunnelServer) error {
	near, far := net.Pipe()
	defer context.AfterFunc(t.lifetime, func() { _ = far.Close() })()
	select {
	case t.accepted <- near:
		relay(stream, far)
	case <-t.lifetime.Done():
	}
	return nil
}

// Dial implements raft.StreamLayer.
func (t *tunnels) Dial(to raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	connection, err := t.connections.To(string(to))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(t.lifetime)
	defer time.AfterFunc(timeout, cancel).Stop()
	stream, err := rpc.NewRaftClient(connection).Tunnel(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	near, far := net.Pipe()
	go func() {
		defer cancel()
		relay(stream, far)
	}()
	return near, nil
}

type tunnelStream interface {
	Send(*rpc.RaftBytes) error
	Recv() (*rpc.RaftBytes, error)
}

// relay copies between a stream and a pipe until either ends. The pipe gives Raft the deadlines that a stream lacks.
func relay(stream tunnelStream, pipe net.Conn) {
	defer func() { _ = pipe.Close() }()
	go func() {
		defer func() { _ = pipe.Close() }()
		for {
			message, err := stream.Recv()
			if err != nil {
				return
			}
			if _, err := pipe.Write(message.Data); err != nil {
				return
			}
		}
	}()
	buffer := make([]byte, tunnelChunk)
	for {
		size, err := pipe.Read(buffer)
		if err != nil || stream.Send(&rpc.RaftBytes{Data: bytes.Clone(buffer[:size])}) != nil {
			return
		}
	}
}
