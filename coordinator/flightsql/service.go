// Package flightsql serves Arrow Flight SQL, through which JDBC, ADBC and BI tools run statements.
//
// GetFlightInfo only describes a query, which runs when its ticket is fetched, so
// a ticket that is abandoned holds no memory and no place in a workload. Any other
// statement runs in GetFlightInfo, since clients need not fetch what has no rows.
// Sessions, prepared statements and tickets live in the leader's memory, on shelves.
package flightsql

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

// How long what clients leave behind is kept after its last use, and how much of it.
const (
	sessionLife  = 8 * time.Hour
	preparedLife = 8 * time.Hour
	ticketLife   = 5 * time.Minute
	shelfItems   = 10_000
	shelfBytes   = 256 << 20
)

// server is the library's view of the service: a method for each command.
type server struct {
	flightsql.BaseServer
	coordinator *coordinator.Coordinator

	sessions *shelf[*coordinator.Session]
	prepared *shelf[*prepared]
	tickets  *shelf[*ticket]
	// fetches holds a context.CancelCauseFunc for each ticket that is being fetched.
	fetches sync.Map
}

// service is the library's dispatcher, but for the calls that are better made without it.
type service struct {
	flight.FlightServer
	*server
}

// Register offers Flight SQL on a coordinator's gRPC server, which must come from rpc.Credentials.NewServer.
func Register(c *coordinator.Coordinator, on *grpc.Server) {
	s := &server{
		coordinator: c, sessions: newShelf[*coordinator.Session](sessionLife),
		prepared: newShelf[*prepared](preparedLife), tickets: newShelf[*ticket](ticketLife),
	}
	s.sessions.swept = func(session *coordinator.Session) { go session.Close() }
	s.describeServer()
	flight.RegisterFlightServiceServer(on, service{flightsql.NewFlightServer(s), s})
}

// PollFlightInfo implements flight.FlightServer. Clients fall back to GetFlightInfo.
func (service) PollFlightInfo(context.Context, *flight.FlightDescriptor) (*flight.PollInfo, error) {
	return nil, status.Error(codes.Unimplemented, "use GetFlightInfo; polling is not supported")
}

// Handshake implements flight.FlightServer. The password, which has let the call in, is the token.
func (service) Handshake(stream flight.FlightService_HandshakeServer) error {
	headers, _ := metadata.FromIncomingContext(stream.Context())
	token := rpc.TokenIn(headers)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		token = "unneeded" // Only a server without credentials admits such a call.
	}
	return stream.SendHeader(metadata.Pairs("authorization", "Bearer "+token))
}

// unpack returns the Flight SQL command in a descriptor or a ticket, or nil.
func unpack(packed []byte) proto.Message {
	var envelope anypb.Any
	if proto.Unmarshal(packed, &envelope) != nil {
		return nil
	}
	command, _ := envelope.UnmarshalNew()
	return command
}

// refusal returns a statement's failure as a call's.
func refusal(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	code := codes.InvalidArgument
	switch condition := sqlerr.From(err).Condition; {
	case condition == sqlerr.Internal:
		code = codes.Internal
	case condition == rpc.WorkerLost:
		code = codes.Unavailable
	case strings.HasSuffix(condition, "_NOT_FOUND"):
		code = codes.NotFound
	case strings.HasSuffix(condition, "_ALREADY_EXISTS"):
		code = codes.AlreadyExists
	}
	return rpc.Status(code, err)
}

// outsideTransactions refuses a command that names a transaction, of which there are none.
func outsideTransactions(command interface{ GetTransactionId() []byte }) error {
	if len(command.GetTransactionId()) > 0 {
		return errNoTransactions
	}
	return nil
}

var errNoTransactions = status.Error(codes.Unimplemented, "transactions are not supported; each statement commits by itself")

// BeginTransaction implements flightsql.Server.
func (*server) BeginTransaction(context.Context, flightsql.ActionBeginTransactionRequest) ([]byte, error) {
	return nil, errNoTransactions
}
