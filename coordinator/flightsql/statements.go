package flightsql

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// ticket is a result that waits to be fetched.
type ticket struct {
	schema *arrow.Schema
	// produce passes the rows to a sink.
	produce func(context.Context, coordinator.Sink) error
}

// issue shelves a ticket of about the given size. Its endpoint has no location, so clients fetch it where they asked.
func (s *server) issue(t *ticket, bytes int, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	schema := serialize(t.schema)
	packed, err := flightsql.CreateStatementQueryTicket([]byte(s.tickets.add(t, bytes+len(schema))))
	return &flight.FlightInfo{
		FlightDescriptor: descriptor, Schema: schema, Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: packed}}},
		TotalRecords: -1, TotalBytes: -1, Ordered: true,
	}, err
}

func serialize(schema *arrow.Schema) []byte {
	return flight.SerializeSchema(schema, memory.DefaultAllocator)
}

// labelled returns a result's schema with the SQL types' names, which JDBC shows.
func labelled(header coordinator.Header) *arrow.Schema {
	fields := header.Schema.Fields()
	for i := range fields {
		labels := flightsql.NewColumnMetadataBuilder().TypeName(header.Columns[i].TypeName())
		if decimal, ok := fields[i].Type.(arrow.DecimalType); ok {
			labels.Precision(decimal.GetPrecision()).Scale(decimal.GetScale())
		}
		fields[i].Metadata = labels.Metadata()
	}
	return arrow.NewSchema(fields, nil)
}

// GetFlightInfoStatement implements flightsql.Server.
func (s *server) GetFlightInfoStatement(ctx context.Context, query flightsql.StatementQuery, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	if err := outsideTransactions(query); err != nil {
		return nil, err
	}
	return s.start(ctx, query.GetQuery(), binding{rows: noParameters}, descriptor)
}

// start returns the ticket for a statement's results for each row of parameters, one after another.
func (s *server) start(ctx context.Context, sql string, bound binding, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return inSession(ctx, s, func(session *coordinator.Session) (*flight.FlightInfo, error) {
		parsed, err := parser.Parse(sql)
		if err != nil {
			return nil, err
		}
		described, err := session.Describe(ctx, coordinator.Request{SQL: sql, Parameters: bound.sample()})
		if err != nil {
			return nil, err
		}
		schema := labelled(described)
		runAll := func(ctx context.Context, sink coordinator.Sink) (err error) {
			for i := 0; i < len(bound.rows) && err == nil; i++ {
				err = session.Execute(ctx, coordinator.Request{SQL: sql, Parameters: bound.rows[i]}, sink)
			}
			return err
		}
		if _, isQuery := parsed.(*ast.Query); isQuery {
			session = session.Snapshot()
			return s.issue(&ticket{schema, runAll}, len(sql)+bound.bytes, descriptor)
		}
		var result kept
		if len(described.Columns) > 0 {
			err = runAll(ctx, &result)
		} else {
			_, err = session.Update(ctx, sql, bound.rows)
		}
		if err != nil {
			return nil, err
		}
		return s.issue(&ticket{schema, result.replay}, result.bytes, descriptor)
	})
}

// kept is a coordinator.Sink that holds the small result of a command.
type kept struct {
	records []arrow.RecordBatch
	bytes   int
}

func (*kept) Start(coordinator.Header) error { return nil }

func (k *kept) Rows(record arrow.RecordBatch) error {
	if k.bytes += arrowbridge.Footprint(record); k.bytes > shelfBytes/4 {
		return status.Errorf(codes.ResourceExhausted, "the command's results take more than %d bytes", shelfBytes/4)
	}
	k.records = append(k.records, record)
	return nil
}

func (k *kept) replay(_ context.Context, sink coordinator.Sink) (err error) {
	for i := 0; i < len(k.records) && err == nil; i++ {
		err = sink.Rows(k.records[i])
	}
	return err
}

// GetSchemaStatement implements flightsql.Server.
func (s *server) GetSchemaStatement(ctx context.Context, query flightsql.StatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	return s.describe(ctx, coordinator.Request{SQL: query.GetQuery()})
}

func (s *server) describe(ctx context.Context, request coordinator.Request) (*flight.SchemaResult, error) {
	return inSession(ctx, s, func(session *coordinator.Session) (*flight.SchemaResult, error) {
		header, err := session.Describe(ctx, request)
		if err != nil {
			return nil, err
		}
		return &flight.SchemaResult{Schema: serialize(labelled(header))}, nil
	})
}

// DoPutCommandStatementUpdate implements flightsql.Server.
func (s *server) DoPutCommandStatementUpdate(ctx context.Context, update flightsql.StatementUpdate) (int64, error) {
	if err := outsideTransactions(update); err != nil {
		return 0, err
	}
	return s.update(ctx, update.GetQuery(), noParameters)
}

func (s *server) update(ctx context.Context, sql string, rows [][]coordinator.Parameter) (int64, error) {
	return inSession(ctx, s, func(session *coordinator.Session) (int64, error) { return session.Update(ctx, sql, rows) })
}

// DoPutCommandStatementIngest implements flightsql.Server.
func (s *server) DoPutCommandStatementIngest(ctx context.Context, ingest flightsql.StatementIngest, rows flight.MessageReader) (int64, error) {
	if err := outsideTransactions(ingest); err != nil {
		return 0, err
	}
	if ingest.GetTemporary() || len(ingest.GetOptions()) > 0 {
		return 0, status.Error(codes.Unimplemented, "ingestion makes no temporary tables, and takes no options")
	}
	if rows.Schema() == nil {
		return 0, status.Error(codes.InvalidArgument, "the data to ingest has no schema")
	}
	if catalog := ingest.GetCatalog(); catalog != "" && catalog != catalogName {
		return 0, status.Errorf(codes.NotFound, "there is no catalog %q; the only one is %s", catalog, catalogName)
	}
	options := ingest.GetTableDefinitionOptions()
	upload := coordinator.Upload{Table: parser.Quote(ingest.GetTable()), MustExist: options.GetIfNotExist() == flightsql.TableDefinitionOptionsTableNotExistOptionFail}
	if ingest.GetSchema() != "" {
		upload.Table = parser.Quote(ingest.GetSchema()) + "." + upload.Table
	}
	switch options.GetIfExists() {
	case flightsql.TableDefinitionOptionsTableExistsOptionAppend:
		upload.IfExists = coordinator.Append
	case flightsql.TableDefinitionOptionsTableExistsOptionReplace:
		upload.IfExists = coordinator.Replace
	}
	return inSession(ctx, s, func(session *coordinator.Session) (int64, error) { return session.Upload(ctx, upload, rows) })
}
