package coordinator

import (
	"crypto/rand"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator/profile"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// Register offers the services for clients' sessions, for monitors and for workers. Call it before the first statement.
func (c *Coordinator) Register(server *grpc.Server) {
	sql := &sqlService{Coordinator: c, sessions: map[string]*Session{}}
	rpc.RegisterSqlServer(server, sql)
	rpc.RegisterUploadsServer(server, sql)
	c.profiles = &profile.Archive{}
	rpc.RegisterMonitorServer(server, monitorService{c: c})
	rpc.RegisterClusterServer(server, clusterService{Coordinator: c})
}

type sqlService struct {
	rpc.UnimplementedSqlServer
	rpc.UnimplementedUploadsServer
	*Coordinator

	mu       sync.Mutex
	sessions map[string]*Session
}

// OpenSession implements rpc.SqlServer.
func (s *sqlService) OpenSession(request *rpc.OpenSessionRequest, stream rpc.Sql_OpenSessionServer) error {
	session, err := s.RestoreSession(request.State)
	if err != nil {
		return rpc.Status(codes.InvalidArgument, err)
	}
	defer session.Close()
	id := rand.Text()
	s.mu.Lock()
	s.sessions[id] = session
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

func (s *sqlService) session(id string) (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil {
		return session, nil
	}
	return nil, status.Error(codes.Unavailable, "the session is over")
}

// Upload implements rpc.UploadsServer.
func (s *sqlService) Upload(stream rpc.Uploads_UploadServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	session, err := s.session(first.Session)
	if err != nil {
		return err
	}
	schema, err := arrowbridge.UnmarshalSchema(first.Data)
	if err != nil {
		return rpc.Status(codes.InvalidArgument, err)
	}
	rows := array.ReaderFromIter(schema, func(yield func(arrow.RecordBatch, error) bool) {
		for more := true; more; {
			var record arrow.RecordBatch
			message, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return
			} else if err == nil {
				record, err = arrowbridge.Unmarshal(message.Data)
			}
			more = yield(record, err) && err == nil
		}
	})
	defer rows.Release()
	count, err := session.Upload(stream.Context(), Upload{Table: first.Table, IfExists: IfExists(first.IfExists)}, rows)
	if err != nil {
		return rpc.Status(codes.InvalidArgument, err)
	}
	return stream.SendAndClose(&rpc.Uploaded{Rows: count})
}

// Execute implements rpc.SqlServer.
func (s *sqlService) Execute(message *rpc.ExecuteRequest, stream rpc.Sql_ExecuteServer) error {
	session, err := s.session(message.Session)
	if err != nil {
		return err
	}
	if _, known := rpc.Encoding_name[int32(message.Encoding)]; !known {
		return status.Errorf(codes.InvalidArgument, "there is no encoding %d", message.Encoding)
	}
	revision := session.Revision()
	sink := &streamSink{stream: stream}
	sink.send = func(response *rpc.ExecuteResponse) error {
		if header := response.GetHeader(); header != nil && session.Revision() != revision {
			header.State = session.State()
		}
		return stream.Send(response)
	}
	// The client's flow control holds the query back.
	err = session.Execute(stream.Context(), requestFrom(message), sink)
	if err == nil || stream.Context().Err() != nil {
		return err
	}
	return stream.Send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Failure{Failure: rpc.NewFailure(err)}})
}

// streamSink is a messageSink that sends rows without copying them.
type streamSink struct {
	messageSink
	stream grpc.ServerStream
}

func (s *streamSink) Rows(record arrow.RecordBatch) error {
	rows, err := arrowbridge.Stream(record)
	if err != nil {
		return err
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.stream.SendMsg(rpc.ResultRows(rows))
}
