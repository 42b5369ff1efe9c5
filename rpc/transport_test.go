package rpc

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/vector/vectortest"
)

var payload = bytes.Repeat([]byte("0123456789"), 10_000)

// blockServer sends the first Partition bytes of payload, and panics if there are not so many.
type blockServer struct{ UnimplementedShuffleServer }

func (blockServer) Fetch(request *FetchRequest, stream Shuffle_FetchServer) error {
	return stream.SendMsg(OutgoingBlocks(payload[:request.Partition]))
}

// plain is the lack of credentials.
var plain *Credentials

func serve(t *testing.T) (address string) {
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := plain.NewServer(slog.New(slog.DiscardHandler))
	RegisterShuffleServer(server, blockServer{})
	go func() { _ = Serve(t.Context(), server, listener) }()
	return listener.Addr().String()
}

func fetch(t *testing.T, ctx context.Context, connection *grpc.ClientConn, size int32, into any) error {
	stream, err := NewShuffleClient(connection).Fetch(ctx, &FetchRequest{Partition: size})
	if err != nil {
		t.Fatal(err)
	}
	return stream.RecvMsg(into)
}

func TestBlocksSurviveTheTripAndTheServerAPanic(t *testing.T) {
	connection, err := plain.Dial(serve(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	if err := fetch(t, t.Context(), connection, -1, &Blocks{}); status.Code(err) != codes.Internal {
		t.Errorf("a panic gives %v", err)
	}
	for _, size := range []int32{8, 128, 4096, 100_000} {
		var blocks IncomingBlocks
		if err := fetch(t, t.Context(), connection, size, &blocks); err != nil {
			t.Fatal(err)
		}
		if got, err := blocks.Take(vectortest.Arena(t)); err != nil || !bytes.Equal(got, payload[:size]) {
			t.Errorf("%d bytes came out as %d: %v", size, len(got), err)
		}
	}
}

func TestPlainClientNeedsTheVersion(t *testing.T) {
	connection, err := grpc.NewClient(serve(t), grpc.WithNoProxy(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	var blocks Blocks
	err = fetch(t, metadata.AppendToOutgoingContext(t.Context(), ProtocolKey, "0"), connection, 8, &blocks)
	if status.Code(err) != codes.FailedPrecondition || !strings.Contains(err.Error(), `"0"`) {
		t.Errorf("another version gives %v", err)
	}
	err = fetch(t, metadata.AppendToOutgoingContext(t.Context(), ProtocolKey, ProtocolVersion), connection, 300, &blocks)
	if err != nil || !bytes.Equal(blocks.Data, payload[:300]) {
		t.Errorf("the short cut is not protobuf: %v", err)
	}
}

func TestOnlyLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Listen(address); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("Listen(%q): %v", address, err)
		}
	}
}
