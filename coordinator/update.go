package coordinator

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
)

// Update runs a statement once for each row of parameters, drops its rows, and returns
// how many it wrote. An INSERT of one row of VALUES runs just once, for all the rows.
func (s *Session) Update(ctx context.Context, sql string, rows [][]Parameter) (affected int64, err error) {
	parsed, markers, err := parser.ParseWithMarkers(sql)
	if err != nil {
		return 0, err
	}
	var counter rowCounter
	if insert, ok := parsed.(*ast.Insert); ok && len(rows) > 1 {
		if all, parameters := repeatValues(insert, markers, rows); all != nil {
			err := s.within(ctx, Request{SQL: sql, Parameters: parameters}, func(ctx context.Context, run *statement) error {
				return run.respond(ctx, all, &counter)
			})
			return counter.total, err
		}
	}
	for i, row := range rows {
		if err := s.Execute(ctx, Request{SQL: sql, Parameters: row}, &counter); err != nil && i > 0 {
			failure := *sqlerr.From(err)
			failure.Message += " The statement has taken effect for the earlier rows of parameters."
			return counter.total, &failure
		} else if err != nil {
			return 0, err
		}
	}
	return counter.total, nil
}

// repeatValues returns the INSERT with a row of VALUES for each row of parameters, and the
// values of its markers. It returns nil unless each marker is a whole cell of the only row.
func repeatValues(n *ast.Insert, markers []*ast.Parameter, rows [][]Parameter) (_ *ast.Insert, parameters []Parameter) {
	values, ok := n.Query.Body.(*ast.Values)
	if !ok || len(values.Rows) != 1 || n.Overwrite || n.IfNotExists || n.Query.Limit != nil || n.Query.Offset != nil {
		return nil, nil
	}
	cells := values.Rows
	if tuple, ok := cells[0].(*ast.Row); ok {
		cells = tuple.Items
	}
	repeated := &ast.Values{Place: values.Place}
	for _, row := range rows {
		tuple, first := &ast.Row{Place: values.Place, Items: slices.Clone(cells)}, len(parameters)
		for c, cell := range cells {
			marker, ok := cell.(*ast.Parameter)
			if !ok {
				continue
			}
			at := marker.Index
			if marker.Name != "" {
				at = slices.IndexFunc(row, func(p Parameter) bool { return p.Name == marker.Name })
			}
			if at < 0 || at >= len(row) {
				return nil, nil
			}
			tuple.Items[c], parameters = &ast.Parameter{Place: marker.Place, Index: len(parameters)}, append(parameters, row[at])
			parameters[len(parameters)-1].Name = ""
		}
		if len(parameters)-first != len(markers) {
			return nil, nil
		}
		repeated.Rows = append(repeated.Rows, tuple)
	}
	all, query := *n, *n.Query
	all.Query, query.Body = &query, repeated
	return &all, parameters
}

// rowCounter is a Sink that adds up the rows that statements affect.
type rowCounter struct{ total int64 }

func (c *rowCounter) Start(header Header) error {
	if c.total == UnknownRows || header.RowsAffected == UnknownRows {
		c.total = UnknownRows
	} else {
		c.total += header.RowsAffected
	}
	return nil
}

func (*rowCounter) Rows(arrow.RecordBatch) error { return nil }
