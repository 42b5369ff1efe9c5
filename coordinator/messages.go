package coordinator

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// Message returns the request as it is sent, without a session.
func (r Request) Message() *rpc.ExecuteRequest {
	message := &rpc.ExecuteRequest{Sql: []byte(r.SQL), Start: rpc.NewPlace(r.Start), Encoding: rpc.Encoding(r.Encoding), RequestId: r.ID}
	for _, p := range r.Parameters {
		message.Parameters = append(message.Parameters, &rpc.Parameter{Name: p.Name, Type: p.Type, Value: []byte(p.Value)})
	}
	return message
}

func requestFrom(message *rpc.ExecuteRequest) Request {
	request := Request{SQL: string(message.GetSql()), Start: message.GetStart().Pos(), Encoding: Encoding(message.GetEncoding()), ID: message.GetRequestId()}
	for _, p := range message.GetParameters() {
		request.Parameters = append(request.Parameters, Parameter{Name: p.GetName(), Type: p.GetType(), Value: string(p.GetValue())})
	}
	return request
}

// MessageSink returns a sink that gives a result to send as messages, one at a time.
func MessageSink(send func(*rpc.ExecuteResponse) error) Sink { return &messageSink{send: send} }

type messageSink struct {
	send    func(*rpc.ExecuteResponse) error
	sending sync.Mutex
}

func (s *messageSink) Start(header Header) error {
	message := &rpc.ResultHeader{ArrowSchema: arrowbridge.MarshalSchema(header.Schema), RowsAffected: header.RowsAffected, Notices: validTexts(header.Notices)}
	for _, column := range header.Columns {
		message.Columns = append(message.Columns, &rpc.Column{Name: rpc.ValidText(column.Name), Type: rpc.ValidText(column.Type)})
	}
	return s.send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Header{Header: message}})
}

func (s *messageSink) Rows(record arrow.RecordBatch) error {
	rows, err := arrowbridge.Marshal(record)
	if err != nil {
		return err
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_Rows{Rows: rows}})
}

// Notify implements LateSink.
func (s *messageSink) Notify(notices []string) error {
	return s.send(&rpc.ExecuteResponse{Part: &rpc.ExecuteResponse_LateNotices{LateNotices: &rpc.LateNotices{Notices: validTexts(notices)}}})
}

func validTexts(texts []string) (valid []string) {
	for _, text := range texts {
		valid = append(valid, rpc.ValidText(text))
	}
	return valid
}

// Pass undoes MessageSink. It returns a failure as its error.
func Pass(response *rpc.ExecuteResponse, sink Sink) error {
	switch part := response.Part.(type) {
	case *rpc.ExecuteResponse_Header:
		schema, err := arrowbridge.UnmarshalSchema(part.Header.ArrowSchema)
		if err != nil {
			return err
		}
		header := Header{Schema: schema, Notices: part.Header.Notices, RowsAffected: part.Header.RowsAffected}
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
	case *rpc.ExecuteResponse_LateNotices:
		return Notify(sink, part.LateNotices.GetNotices())
	}
	return response.GetFailure().Err()
}
