package flightsql

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/proto"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/sql/parser"
)

const (
	catalogName  = coordinator.CatalogName
	systemSchema = "system"

	systemKind    = "SYSTEM TABLE"
	tableKind     = "TABLE"
	temporaryKind = "TEMPORARY VIEW"
	viewKind      = "VIEW"
)

// listing is the answer to a command about the catalog.
type listing struct {
	builder *array.RecordBuilder
	err     error
}

func newListing(schema *arrow.Schema) *listing {
	return &listing{builder: array.NewRecordBuilder(memory.DefaultAllocator, schema)}
}

// add takes a row's cells as text. Those that it lacks are NULL.
func (l *listing) add(cells ...string) *listing {
	for i, column := range l.builder.Fields() {
		switch column := column.(type) {
		case *array.BinaryBuilder:
			column.AppendString(cells[i])
		default:
			if i >= len(cells) {
				column.AppendNull()
			} else if text, ok := column.(*array.StringBuilder); ok && cells[i] != null {
				text.Append(cells[i])
			} else {
				l.err = cmp.Or(l.err, column.AppendValueFromString(cells[i]))
			}
		}
	}
	return l
}

// null is the cell of a listing that is NULL.
const null = array.NullValueStr

// GetFlightInfo implements flight.FlightServer. It answers the commands about the catalog, all in one way.
func (s service) GetFlightInfo(ctx context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	l, err := s.list(ctx, unpack(descriptor.Cmd))
	if err != nil {
		return nil, err
	} else if l == nil {
		return s.FlightServer.GetFlightInfo(ctx, descriptor)
	}
	var result kept
	if err := cmp.Or(l.err, result.Rows(l.builder.NewRecordBatch())); err != nil {
		return nil, err
	}
	return s.issue(&ticket{l.builder.Schema(), result.replay}, result.bytes, descriptor)
}

// list returns nil for a command of another kind.
func (s *server) list(ctx context.Context, command proto.Message) (*listing, error) {
	switch command := command.(type) {
	case *pb.CommandGetCatalogs:
		return newListing(schema_ref.Catalogs).add(catalogName), nil
	case *pb.CommandGetTableTypes:
		return newListing(schema_ref.TableTypes).add(systemKind).add(tableKind).add(temporaryKind).add(viewKind), nil
	case *pb.CommandGetDbSchemas:
		return inSession(ctx, s, func(session *coordinator.Session) (*listing, error) {
			names, err := schemas(ctx, session, command.Catalog, command.DbSchemaFilterPattern)
			l := newListing(schema_ref.DBSchemas)
			for _, name := range names {
				l.add(catalogName, name)
			}
			return l, err
		})
	case *pb.CommandGetTables:
		return inSession(ctx, s, func(session *coordinator.Session) (*listing, error) { return s.listTables(ctx, session, command) })
	case *pb.CommandGetXdbcTypeInfo:
		return listTypes(command.DataType), nil
	case *pb.CommandGetPrimaryKeys:
		return newListing(schema_ref.PrimaryKeys), nil
	case *pb.CommandGetImportedKeys, *pb.CommandGetExportedKeys, *pb.CommandGetCrossReference:
		return newListing(schema_ref.ImportedExportedKeysAndCrossReference), nil
	}
	return nil, nil
}

func schemas(ctx context.Context, session *coordinator.Session, catalog, pattern *string) (names []string, err error) {
	if catalog != nil && !strings.EqualFold(*catalog, catalogName) {
		return nil, nil
	}
	rows, err := ask(ctx, session, "SHOW DATABASES")
	matches := like(pattern)
	for _, row := range append(rows, []string{systemSchema}) {
		if matches(row[0]) {
			names = append(names, row[0])
		}
	}
	slices.Sort(names)
	return names, err
}

func (s *server) listTables(ctx context.Context, session *coordinator.Session, command *pb.CommandGetTables) (*listing, error) {
	l, matches := newListing(schema_ref.Tables), like(command.TableNameFilterPattern)
	if command.IncludeSchema {
		l = newListing(schema_ref.TablesWithIncludedSchema)
	}
	databases, err := schemas(ctx, session, command.Catalog, command.DbSchemaFilterPattern)
	if err != nil {
		return nil, err
	}
	for _, database := range databases {
		kinds, err := s.tablesIn(ctx, session, database)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(kinds)) {
			if !matches(name) || len(command.TableTypes) > 0 && !slices.Contains(command.TableTypes, kinds[name]) {
				continue
			}
			row, source := []string{catalogName, database, name, kinds[name]}, parser.Quote(name)
			if kinds[name] != temporaryKind {
				source = parser.Quote(database) + "." + source
			}
			if command.IncludeSchema {
				// One table that cannot be read must not hide the others.
				columns := arrow.NewSchema(nil, nil)
				if header, err := session.Describe(ctx, coordinator.Request{SQL: "SELECT * FROM " + source}); err == nil {
					columns = labelled(header)
				}
				row = append(row, string(serialize(columns)))
			}
			l.add(row...)
		}
	}
	return l, context.Cause(ctx)
}

// tablesIn returns the kind of each table in a database. Temporary views count as being in the current one.
func (s *server) tablesIn(ctx context.Context, session *coordinator.Session, database string) (map[string]string, error) {
	kinds := map[string]string{}
	if database == systemSchema {
		for name := range s.coordinator.System {
			kinds[name] = systemKind
		}
		return kinds, nil
	}
	for _, kind := range []string{tableKind, viewKind} {
		rows, err := ask(ctx, session, "SHOW "+kind+"S IN "+parser.Quote(database))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if name, temporary := row[1], row[2] == "true"; !temporary {
				kinds[name] = kind
			} else if database == session.Settings().Database {
				kinds[name] = temporaryKind
			}
		}
	}
	return kinds, nil
}

// ask returns a command's rows as text.
func ask(ctx context.Context, session *coordinator.Session, sql string) (rows [][]string, err error) {
	var result kept
	err = session.Execute(ctx, coordinator.Request{SQL: sql}, &result)
	for _, record := range result.records {
		for i := range int(record.NumRows()) {
			var row []string
			for _, column := range record.Columns() {
				row = append(row, column.ValueStr(i))
			}
			rows = append(rows, row)
		}
	}
	return rows, err
}

// like returns the test for a filter, in which % is any text, _ is any character and \ escapes. Nil lets all pass.
func like(pattern *string) (matches func(string) bool) {
	if pattern == nil {
		return func(string) bool { return true }
	}
	translated := regexp.MustCompile(`(?s)\\?.`).ReplaceAllStringFunc(*pattern, func(part string) string {
		switch {
		case part == "%":
			return ".*"
		case part == "_":
			return "."
		case len(part) > 1:
			part = strings.TrimPrefix(part, `\`)
		}
		return regexp.QuoteMeta(part)
	})
	compiled, err := regexp.Compile("(?is)^" + translated + "$")
	return func(name string) bool { return err == nil && compiled.MatchString(name) }
}
