package coordinator

import (
	"context"
	"crypto/rand"
	"net"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// Serve serves clients and workers on listener until ctx ends.
func (c *Coordinator) Serve(ctx context.Context, listener net.Listener) error {
	server := c.credentials.NewServer(c.log)
	rpc.RegisterSqlServer(server, &sqlService{Coordinator: c, sessions: map[string]*Session{}})
	rpc.RegisterClusterServer(server, clusterService{Coordinator: c})
	return rpc.Serve(ctx, server, listener)
}

type sqlService struct {
	rpc.UnimplementedSqlServer
	*Coordinator

	mu       sync.Mutex
	sessions map[string]*Session
}

// OpenSession implements rpc.SqlServer.
func (s *sqlService) OpenSession(_ *rpc.OpenSessionRequest, stream rpc.Sql_OpenSessionServer) error {
	id := rand.Text()
	s.mu.Lock()
	s.sessions[id] = s.NewSession()
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sessions, id)
	}()
	if err := stream.Send(&rpc.SessionOpened{Session: id}); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}

// Execute implements rpc.SqlServer.
func (s *sqlService) Execute(message *rpc.ExecuteRequest, stream rpc.Sql_ExecuteServer) error {
	s.mu.Lock()
	session := s.sessions[message.Session]
	s.mu.Unlock()
	if session == nil {
		return status.Error(codes.NotFound, "the session is over")
	}
	if _, known := rpc.Encoding_name[int32(message.Encoding)]; !known {
		return status.Errorf(codes.InvalidArgument, "there is no encoding %d", message.Encoding)
	}
	request := Request{SQL: string(message.Sql), Start: message.Start.Pos(), Encoding: Encoding(message.Encoding)}
	for _, p := range message.Parameters {
		request.Parameters = append(request.Parameters, Parameter{Name: p.Name, Type: p.Type, Value: string(p.Value)})
	}
	sink := &streamSink{stream: stream}
	if err := session.Execute(stream.Context(), request, sink); err != nil {
		return sink.send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Failure{Failure: rpc.NewFailure(err)}})
	}
	return nil
}

// streamSink sends a result to a client, whose flow control holds the query back.
type streamSink struct {
	stream  rpc.Sql_ExecuteServer
	sending sync.Mutex
}

func (s *streamSink) send(response *rpc.ExecuteResponse) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.stream.Send(response)
}

func (s *streamSink) Start(header Header) error {
	schema, err := arrowbridge.Marshal(header.Schema)
	if err != nil {
		return err
	}
	message := &rpc.ResultHeader{ArrowSchema: schema}
	for _, column := range header.Columns {
		message.Columns = append(message.Columns, &rpc.Column{Name: rpc.ValidText(column.Name), Type: rpc.ValidText(column.Type)})
	}
	for _, notice := range header.Notices {
		message.Notices = append(message.Notices, rpc.ValidText(notice))
	}
	return s.send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Header{Header: message}})
}

func (s *streamSink) Rows(record arrow.RecordBatch) error {
	rows, err := arrowbridge.Marshal(record.Schema(), record)
	if err != nil {
		return err
	}
	return s.send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Rows{Rows: rows}})
}
