package flightsql

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/stack"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// The numbers of FlightData's fields.
const (
	dataHeaderField = 2
	dataBodyField   = 1000
)

var errCancelled = status.Error(codes.Canceled, "the query was cancelled")

// ticketName returns that under which issue shelved a ticket, or "" for a ticket of another kind.
func ticketName(t *flight.Ticket) string {
	command, _ := unpack(t.GetTicket()).(*pb.TicketStatementQuery)
	return string(command.GetStatementHandle())
}

// DoGet implements flight.FlightServer. Unlike the library's, it copies no rows.
func (s service) DoGet(request *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	name := ticketName(request)
	if name == "" {
		return s.FlightServer.DoGet(request, stream)
	}
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	errGone := status.Error(codes.NotFound, "the ticket has been fetched, was cancelled or has expired; run the statement again")
	if _, fetching := s.fetches.LoadOrStore(name, cancel); fetching {
		return errGone
	}
	defer s.fetches.Delete(name)
	t, found := s.tickets.take(name)
	if !found {
		return errGone
	}
	// The query has a goroutine of its own, so that it can be cancelled while a send is stuck.
	messages := make(chan rpc.Pieces, 1)
	var outcome, broken error
	go func() {
		defer close(messages)
		stack.Grow()
		outcome = t.produce(ctx, fetchSink{ctx, t.schema, messages})
	}()
	// The schema waits for the first rows, since clients report an early failure better without it.
	message, more := <-messages
	if more || outcome == nil {
		broken = stream.Send(&flight.FlightData{DataHeader: arrowbridge.SchemaMessage(t.schema)})
	}
	for ; more; message, more = <-messages {
		if broken == nil {
			broken = stream.SendMsg(message)
		}
		if broken != nil {
			cancel(broken)
		}
	}
	return refusal(cmp.Or(context.Cause(ctx), outcome, broken))
}

// fetchSink turns a result into FlightData messages.
type fetchSink struct {
	ctx      context.Context
	schema   *arrow.Schema
	messages chan<- rpc.Pieces
}

func (s fetchSink) Start(header coordinator.Header) error {
	if !slices.EqualFunc(header.Schema.Fields(), s.schema.Fields(), func(a, b arrow.Field) bool { return arrow.TypeEqual(a.Type, b.Type) }) {
		return status.Error(codes.Aborted, "the query's columns are not those that were announced for it; run it again")
	}
	return nil
}

func (s fetchSink) Rows(record arrow.RecordBatch) error {
	header, body, err := arrowbridge.Message(record)
	if err != nil {
		return err
	}
	select {
	case s.messages <- append(rpc.Field(dataHeaderField, header), rpc.Field(dataBodyField, body...)...):
		return nil
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

// CancelFlightInfo implements flightsql.Server.
func (s *server) CancelFlightInfo(_ context.Context, request *flight.CancelFlightInfoRequest) (flight.CancelFlightInfoResult, error) {
	for _, endpoint := range request.GetInfo().GetEndpoint() {
		name := ticketName(endpoint.GetTicket())
		if _, waiting := s.tickets.take(name); waiting {
			return flight.CancelFlightInfoResult{Status: flight.CancelStatusCancelled}, nil
		}
		if cancel, fetching := s.fetches.Load(name); fetching {
			cancel.(context.CancelCauseFunc)(errCancelled)
			return flight.CancelFlightInfoResult{Status: flight.CancelStatusCancelling}, nil
		}
	}
	return flight.CancelFlightInfoResult{}, status.Error(codes.NotFound, "the query is unknown, or has ended")
}
