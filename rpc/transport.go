// Package rpc is the protocol between clients, coordinators and workers, which
// its .proto files document, and the gRPC transport that carries it.
package rpc

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.76.0 generate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"runtime/debug"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/internal/stack"
)

const (
	// ProtocolVersion changes with the meaning of any message, plan or block.
	ProtocolVersion = "3"
	// ProtocolKey is the metadata key that carries it.
	ProtocolKey = "spillway-protocol"

	// StreamWindow is how many bytes a stream's receiver may hold unread.
	StreamWindow     = 1 << 20
	connectionWindow = 16 << 20
	socketBuffer     = 256 << 10
	maxHeaderBytes   = 64 << 10

	// A peer that is silent for a ping's interval and then its timeout is lost.
	serverPingInterval = 2 * time.Second
	clientPingInterval = 10 * time.Second
	pingTimeout        = 10 * time.Second
)

// Listen listens on a loopback address.
func Listen(address string) (net.Listener, error) { return (*Credentials)(nil).Listen(address) }

// Listen listens on address. Without credentials it refuses one that other machines could reach.
func (c *Credentials) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if c == nil && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("refusing to listen on %s: beyond loopback (127.0.0.1), give --credentials, which `spillway credentials` makes", address)
	}
	return net.Listen("tcp", resolved.String())
}

// NewServer returns a server that checks the token and the protocol version, survives its
// handlers' panics, and waits for its handlers when it stops. Chained
// interceptors among options see only the calls that pass those checks.
// Its services are for nodes only, unless forClients has them.
func (c *Credentials) NewServer(log *slog.Logger, options ...grpc.ServerOption) *grpc.Server {
	// guard surrounds every call, unary or streaming.
	guard := func(method string, handle func() error) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("call panicked", "method", method, "cause", cause, "stack", string(debug.Stack()))
				err = status.Errorf(codes.Internal, "the server failed unexpectedly: %v", cause)
			}
		}()
		stack.Grow()
		return handle()
	}
	return grpc.NewServer(append(options,
		grpc.Creds(c.transport()), grpc.InTapHandle(c.admit), grpc.ConnectionTimeout(pingTimeout), grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ForceServerCodecV2(newCodec()), grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(StreamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.WriteBufferSize(socketBuffer), grpc.ReadBufferSize(socketBuffer),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: serverPingInterval, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: clientPingInterval / 2, PermitWithoutStream: true}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, call *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return guard(call.FullMethod, func() error { return handle(service, stream) })
		}),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, call *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
			err = guard(call.FullMethod, func() (err error) {
				response, err = handle(ctx, request)
				return err
			})
			return response, err
		}),
	)...)
}

// Serve serves on listener until ctx ends, and then cancels the calls under way.
func Serve(ctx context.Context, server *grpc.Server, listener net.Listener) error {
	defer server.Stop()
	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// Dial returns a connection that is made at its first call.
func (c *Credentials) Dial(address string) (*grpc.ClientConn, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, err
	}
	fixed := manual.NewBuilderWithScheme("spillway")
	fixed.InitialState(resolver.State{Addresses: []resolver.Address{{Addr: address}}})
	return grpc.NewClient("spillway:///"+serverName,
		grpc.WithResolvers(fixed), grpc.WithNoProxy(), grpc.WithTransportCredentials(c.transport()),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(newCodec()), grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithStaticStreamWindowSize(StreamWindow), grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithWriteBufferSize(socketBuffer), grpc.WithReadBufferSize(socketBuffer),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: clientPingInterval, Timeout: pingTimeout}),
		// The default backoff would hide a restarted server for up to two minutes.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: pingTimeout,
		}),
		grpc.WithStreamInterceptor(func(ctx context.Context, kind *grpc.StreamDesc, connection *grpc.ClientConn, method string,
			open grpc.Streamer, options ...grpc.CallOption,
		) (grpc.ClientStream, error) {
			stream, err := open(c.introduce(ctx), kind, connection, method, options...)
			return stream, c.explain(err)
		}),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, response any, connection *grpc.ClientConn,
			invoke grpc.UnaryInvoker, options ...grpc.CallOption,
		) error {
			return c.explain(invoke(c.introduce(ctx), method, request, response, connection, options...))
		}),
	)
}

// ReceiveAll takes what a streaming call returns, and gives its messages, or none if it fails.
func ReceiveAll[Message any](stream grpc.ServerStreamingClient[Message], err error) (all []*Message, _ error) {
	for err == nil {
		var message *Message
		if message, err = stream.Recv(); errors.Is(err, io.EOF) {
			return all, nil
		}
		all = append(all, message)
	}
	return nil, err
}
