package spillway

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// IfExists says what Upload does to a table that is there already.
type IfExists = coordinator.IfExists

const (
	// Refuse fails with TABLE_OR_VIEW_ALREADY_EXISTS.
	Refuse = coordinator.Refuse
	// Append adds the rows to it, matching columns by name.
	Append = coordinator.Append
	// Replace drops it once all the rows have come.
	Replace = coordinator.Replace
)

// Upload stores Arrow data as a managed Parquet table, named as in SQL, and returns
// the number of rows. The table gets all of them or none. The caller releases the reader.
func (s *Session) Upload(ctx context.Context, table string, rows array.RecordReader, ifExists IfExists) (count int64, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := s.use(cancel, func() (err error) {
		count, err = s.executor.Upload(ctx, coordinator.Upload{Table: table, IfExists: ifExists}, rows)
		return err
	}); err != nil {
		return 0, failureOf(ctx, err)
	}
	return count, nil
}

func (s *remoteSession) Upload(ctx context.Context, upload coordinator.Upload, rows array.RecordReader) (count int64, err error) {
	err = s.cluster.do(ctx, func(attempt context.Context, route *rpc.Route) error {
		seat, err := s.seatAt(attempt, route)
		if err != nil {
			return err
		}
		stream, err := rpc.NewUploadsClient(route).Upload(attempt)
		if err != nil {
			return err
		}
		// The end of the stream commits, so after a failure here the call is only cancelled.
		if err = sendRows(stream, &rpc.UploadRequest{Session: seat.id, Table: upload.Table, IfExists: rpc.IfExists(upload.IfExists)}, rows); err == nil ||
			errors.Is(err, errCallEnded) {
			var uploaded *rpc.Uploaded
			uploaded, err = stream.CloseAndRecv()
			count = uploaded.GetRows()
		}
		if code := status.Code(err); ctx.Err() == nil && (code == codes.Unavailable || code == codes.Canceled) {
			s.abandon(seat)
			return sqlerr.New(connectionFailed, "The leader was lost during the upload. The table has all of its rows or none.")
		}
		return err
	})
	return count, err
}

var errCallEnded = errors.New("the server has ended the call")

// sendRows sends rows in the engine's own Arrow types, as batches of a bounded size.
func sendRows(stream rpc.Uploads_UploadClient, first *rpc.UploadRequest, rows array.RecordReader) error {
	columns, err := arrowbridge.Columns(rows.Schema())
	if err != nil {
		return err
	}
	schema := arrowbridge.Schema(columns)
	send := func(message *rpc.UploadRequest) error {
		if err := stream.Send(message); !errors.Is(err, io.EOF) {
			return err
		}
		return errCallEnded
	}
	first.Data = arrowbridge.MarshalSchema(schema)
	if err := send(first); err != nil {
		return err
	}
	arena, release := arrowbridge.Scratch()
	defer release()
	return arrowbridge.ImportAll(arena, rows, func(b *vector.Batch) error {
		return arrowbridge.Export(arena, schema, b, func(record arrow.RecordBatch) error {
			data, err := arrowbridge.Marshal(record)
			if err != nil {
				return err
			}
			return send(&rpc.UploadRequest{Data: data})
		})
	})
}
