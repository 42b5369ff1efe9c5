package arrowbridge

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// Marshal returns an Arrow IPC stream of schema and records.
func Marshal(schema *arrow.Schema, records ...arrow.RecordBatch) ([]byte, error) {
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return stream.Bytes(), err
}

// UnmarshalSchema returns the schema of an Arrow IPC stream.
func UnmarshalSchema(stream []byte) (*arrow.Schema, error) {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, fmt.Errorf("reading a result's schema: %w", err)
	}
	return reader.Schema(), nil
}

// Unmarshal returns the first record batch of an Arrow IPC stream.
func Unmarshal(stream []byte) (arrow.RecordBatch, error) {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err == nil && !reader.Next() {
		err = cmp.Or(reader.Err(), io.ErrUnexpectedEOF)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a result's rows: %w", err)
	}
	return reader.RecordBatch(), nil
}
