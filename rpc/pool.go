package rpc

import (
	"errors"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Pool keeps one connection for each address. The zero value is ready, and safe for concurrent use.
type Pool struct {
	// Credentials are those with which it dials.
	Credentials *Credentials

	mu          sync.Mutex
	connections map[string]*grpc.ClientConn
	closed      bool
}

// To returns the connection to address.
func (p *Pool) To(address string) (*grpc.ClientConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, status.Error(codes.Unavailable, "the server is stopping")
	}
	if connection := p.connections[address]; connection != nil {
		return connection, nil
	}
	connection, err := p.Credentials.Dial(address)
	if err != nil {
		return nil, err
	}
	if p.connections == nil {
		p.connections = map[string]*grpc.ClientConn{}
	}
	p.connections[address] = connection
	return connection, nil
}

// Forget drops a broken connection, so that a new server at its address is tried at once.
func (p *Pool) Forget(address string, broken *grpc.ClientConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if broken != nil && p.connections[address] == broken {
		delete(p.connections, address)
		_ = broken.Close() // Only a second Close fails.
	}
}

// Close ends all the connections.
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, connection := range p.connections {
		err = errors.Join(err, connection.Close())
	}
	p.connections, p.closed = nil, true
	return err
}
