package spillway

import (
	"context"
	"errors"
	"io"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// Connect returns an engine for the cluster whose coordinator is at one of
// addresses, each host:port. Its first session makes the connection.
func Connect(addresses ...string) (*Engine, error) { return ConnectWith("", addresses...) }

// ConnectWith is Connect over TLS, with the client's credentials in folder.
func ConnectWith(folder string, addresses ...string) (*Engine, error) {
	credentials, err := rpc.ClientCredentials(folder)
	if err != nil {
		return nil, err
	}
	connection, err := credentials.Dial(addresses...)
	if err != nil {
		return nil, err
	}
	return newEngine(func(lifetime context.Context) (executor, error) {
		session := &remoteSession{client: rpc.NewSqlClient(connection), where: strings.Join(addresses, ", ")}
		return session, session.open(lifetime)
	}, connection.Close), nil
}

type remoteSession struct {
	client    rpc.SqlClient
	where, id string
}

func (s *remoteSession) open(lifetime context.Context) error {
	stream, err := s.client.OpenSession(lifetime, &rpc.OpenSessionRequest{})
	if err != nil {
		return s.broken(err)
	}
	opened, err := stream.Recv()
	if err != nil {
		return s.broken(err)
	}
	s.id = opened.Session
	return nil
}

func (s *remoteSession) broken(err error) error {
	return sqlerr.New("CONNECTION_FAILED", "The coordinator at %s cannot be used: %s.", s.where, status.Convert(err).Message())
}

func (s *remoteSession) Execute(ctx context.Context, request coordinator.Request, sink coordinator.Sink) error {
	message := &rpc.ExecuteRequest{
		Session: s.id, Sql: []byte(request.SQL), Start: rpc.NewPlace(request.Start), Encoding: rpc.Encoding(request.Encoding),
	}
	for _, p := range request.Parameters {
		message.Parameters = append(message.Parameters, &rpc.Parameter{Name: p.Name, Type: p.Type, Value: []byte(p.Value)})
	}
	stream, err := s.client.Execute(ctx, message)
	if err != nil {
		return s.broken(err)
	}
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.broken(err)
		}
		if err := pass(response, sink); err != nil {
			return err
		}
	}
}

func pass(response *rpc.ExecuteResponse, sink coordinator.Sink) error {
	switch part := response.Part.(type) {
	case *rpc.ExecuteResponse_Header:
		schema, err := arrowbridge.UnmarshalSchema(part.Header.ArrowSchema)
		if err != nil {
			return err
		}
		header := coordinator.Header{Schema: schema, Notices: part.Header.Notices}
		for _, column := range part.Header.Columns {
			header.Columns = append(header.Columns, Column{Name: column.Name, Type: column.Type})
		}
		return sink.Start(header)
	case *rpc.ExecuteResponse_Rows:
		record, err := arrowbridge.Unmarshal(part.Rows)
		if err != nil {
			return err
		}
		return sink.Rows(record)
	}
	return response.GetFailure().Err()
}
