package arrowbridge

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
)

// In an IPC stream, each message has this marker, its header's length, its header and its body.
// The library's own streams are not used, since they would copy each body twice more.
const (
	continuation = 0xFFFFFFFF
	prefixBytes  = 8
)

func framed(header []byte) []byte {
	padding := -len(header) & 7
	frame := binary.LittleEndian.AppendUint32(make([]byte, 0, prefixBytes+len(header)+padding), continuation)
	frame = append(binary.LittleEndian.AppendUint32(frame, uint32(len(header)+padding)), header...)
	return frame[:len(frame)+padding]
}

// SchemaMessage returns the header of a schema's IPC message, which has no body.
func SchemaMessage(schema *arrow.Schema) []byte {
	payload := ipc.GetSchemaPayload(schema, arrowmemory.DefaultAllocator)
	return payload.Meta().Bytes()
}

// MarshalSchema returns an Arrow IPC stream of no record batches.
func MarshalSchema(schema *arrow.Schema) []byte {
	return append(framed(SchemaMessage(schema)), framed(nil)...)
}

// Marshal returns an Arrow IPC stream of one record batch, which has no dictionaries.
func Marshal(record arrow.RecordBatch) ([]byte, error) {
	stream, err := Stream(record)
	return bytes.Join(stream, nil), err
}

// Stream is Marshal in pieces, which share the record's memory.
func Stream(record arrow.RecordBatch) ([][]byte, error) {
	if r, ok := record.(*received); ok {
		return [][]byte{r.stream}, nil
	}
	header, body, err := Message(record)
	return slices.Concat([][]byte{framed(SchemaMessage(record.Schema())), framed(header)}, body, [][]byte{framed(nil)}), err
}

// messages is an ipc.MessageReader whose messages share the stream's memory.
type messages struct {
	rest []byte
	// header and body are those of the last message.
	header, body []byte
}

func (*messages) Retain()  {}
func (*messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	if len(m.rest) < prefixBytes || binary.LittleEndian.Uint32(m.rest) != continuation {
		return nil, io.ErrUnexpectedEOF
	}
	size, rest := int(binary.LittleEndian.Uint32(m.rest[4:])), m.rest[prefixBytes:]
	if size == 0 {
		return nil, io.EOF
	} else if size > len(rest) {
		return nil, io.ErrUnexpectedEOF
	}
	m.header, rest = rest[:size], rest[size:]
	body := ipc.NewMessage(buffer(m.header), buffer(nil)).BodyLen()
	if body < 0 || body > int64(len(rest)) {
		return nil, io.ErrUnexpectedEOF
	}
	m.body, m.rest = rest[:body:body], rest[body:]
	return ipc.NewMessage(buffer(m.header), buffer(m.body)), nil
}

// received is a record batch that still has the stream in which it came, and so is passed on without being encoded again.
type received struct {
	arrow.RecordBatch
	stream, header, body []byte
}

// UnmarshalSchema returns the schema of an Arrow IPC stream.
func UnmarshalSchema(stream []byte) (*arrow.Schema, error) {
	reader, err := ipc.NewReaderFromMessageReader(&messages{rest: stream})
	if err != nil {
		return nil, fmt.Errorf("reading a schema: %w", err)
	}
	return reader.Schema(), nil
}

// Unmarshal returns the record batch of an Arrow IPC stream of one, which must never change.
func Unmarshal(stream []byte) (arrow.RecordBatch, error) {
	from := &messages{rest: stream}
	reader, err := ipc.NewReaderFromMessageReader(from)
	if err == nil && !reader.Next() {
		err = cmp.Or(reader.Err(), io.ErrUnexpectedEOF)
	}
	if err != nil {
		return nil, fmt.Errorf("reading rows: %w", err)
	}
	return &received{reader.RecordBatch(), stream, from.header, from.body}, nil
}

// keeper is a writer that keeps the very slices that it is given.
type keeper [][]byte

func (k *keeper) Write(data []byte) (int, error) {
	*k = append(*k, data)
	return len(data), nil
}

// Message returns the two parts of a record batch's IPC message. The body shares the batch's memory.
func Message(record arrow.RecordBatch) (header []byte, body [][]byte, err error) {
	if r, ok := record.(*received); ok {
		return r.header, [][]byte{r.body}, nil
	}
	payload, err := ipc.GetRecordBatchPayload(record)
	if err == nil {
		header, err = payload.Meta().Bytes(), payload.SerializeBody((*keeper)(&body))
	}
	return header, body, err
}
