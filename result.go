package spillway

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/internal/stack"
)

// readAhead is how many record batches wait for a slow reader before the query does.
const readAhead = 4

// Column is a result column's name and SQL type, such as decimal(12,2).
type Column = coordinator.Column

// Result is a statement's rows, as they are computed. It is for one goroutine,
// which must read it to its end or close it.
type Result struct {
	header  coordinator.Header
	records chan arrow.RecordBatch
	current arrow.RecordBatch
	cancel  context.CancelCauseFunc
	// outcome is written before records is closed, and err takes it after.
	outcome, err error
	// late is written before records is closed, and the header's notices take it after.
	late []string
}

// resultSink is the writing end of a Result.
type resultSink struct {
	ctx     context.Context
	started chan coordinator.Header
	records chan<- arrow.RecordBatch
	late    *[]string
}

func (s resultSink) Start(header coordinator.Header) error {
	s.started <- header
	return nil
}

func (s resultSink) Rows(record arrow.RecordBatch) error {
	select {
	case s.records <- record:
		return nil
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}

func (s resultSink) Notify(notices []string) error {
	*s.late = notices
	return nil
}

func startResult(ctx context.Context, execute func(context.Context, context.CancelCauseFunc, coordinator.Sink) error) (*Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	r := &Result{records: make(chan arrow.RecordBatch, readAhead), cancel: cancel}
	sink := resultSink{ctx, make(chan coordinator.Header, 1), r.records, &r.late}
	go func() {
		stack.Grow()
		if err := execute(ctx, cancel, sink); err != nil {
			r.outcome = failureOf(ctx, err)
		}
		cancel(nil)
		close(r.records)
		close(sink.started)
	}()
	var started bool
	if r.header, started = <-sink.started; !started {
		return nil, r.outcome
	}
	return r, nil
}

// failureOf returns why ctx ended, if it has, and otherwise err as an *Error.
func failureOf(ctx context.Context, err error) error {
	return cmp.Or[error](context.Cause(ctx), sqlerr.From(err))
}

// Columns returns the names and SQL types. A statement such as CREATE has none.
func (r *Result) Columns() []Column { return r.header.Columns }

// Schema returns the schema of the record batches.
func (r *Result) Schema() *arrow.Schema { return r.header.Schema }

// Notices returns remarks for the user, such as that a setting has no effect.
// Those about values that did not fit their columns are added when Next returns false.
func (r *Result) Notices() []string { return r.header.Notices }

// RowsAffected returns how many rows the statement wrote, changed or deleted, or -1 if they were not counted.
func (r *Result) RowsAffected() int64 { return r.header.RowsAffected }

// Next waits for the next record batch. It returns false at the end; see Err.
func (r *Result) Next() bool {
	var more bool
	if r.current, more = <-r.records; !more {
		r.err, r.header.Notices, r.late = r.outcome, append(r.header.Notices, r.late...), nil
	}
	return more
}

// RecordBatch returns the current rows. They lie on the Go heap, and may be kept without Retain.
func (r *Result) RecordBatch() arrow.RecordBatch { return r.current }

// Err returns why the rows ended early, once Next has returned false: an
// *Error, ErrClosed, or the cause of the context's end.
func (r *Result) Err() error { return r.err }

func (r *Result) drain() error {
	for r.Next() {
	}
	return r.Err()
}

// Reader returns the remaining rows as Arrow's interface, which Session.Upload and
// Arrow's own packages take. Releasing it does nothing: the result is closed as ever.
func (r *Result) Reader() array.RecordReader { return recordReader{r} }

type recordReader struct{ *Result }

func (recordReader) Retain()                     {}
func (recordReader) Release()                    {}
func (r recordReader) Record() arrow.RecordBatch { return r.current }

// Close stops the statement if it still runs, and waits for that.
func (r *Result) Close() {
	r.cancel(ErrClosed)
	for range r.records {
	}
}

// TextRows iterates over the remaining rows of a statement whose Encoding is
// not Typed, reusing one slice. Check Err afterwards.
func (r *Result) TextRows() iter.Seq[[]sql.NullString] {
	return func(yield func([]sql.NullString) bool) {
		row, columns := make([]sql.NullString, len(r.Columns())), make([]*array.String, len(r.Columns()))
		for r.Next() {
			for c, column := range r.current.Columns() {
				if columns[c], _ = column.(*array.String); columns[c] == nil {
					r.Close()
					r.err = errors.New("spillway: TextRows needs a statement whose Encoding is Text")
					return
				}
			}
			for i := range int(r.current.NumRows()) {
				for c, column := range columns {
					row[c] = sql.NullString{String: column.Value(i), Valid: column.IsValid(i)}
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}
