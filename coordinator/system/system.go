// Package system turns Go values into the tables of the schema `system`.
//
// A table is read on the coordinator while a query is analyzed, and its rows
// travel in the plan, so it should have at most some thousands.
package system

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Schema holds tables by their names in lower case.
type Schema map[string]Table

// Table is made by NewTable.
type Table struct {
	columns []types.Field
	read    func(ctx context.Context) ([][]*expr.Expr, error)
}

// Reader returns the tables as one statement sees them: each as it was when first named.
func (s Schema) Reader(ctx context.Context) analyzer.SystemTables {
	seen := map[string][][]*expr.Expr{}
	return func(name string) (_ []types.Field, rows [][]*expr.Expr, err error) {
		table, exists := s[name]
		if !exists {
			return nil, nil, sqlerr.New("TABLE_OR_VIEW_NOT_FOUND", "There is no table `system`.`%s`. The system tables are %v.", name, slices.Sorted(maps.Keys(s)))
		}
		if _, read := seen[name]; !read {
			if seen[name], err = table.read(ctx); err != nil {
				return nil, nil, err
			}
		}
		for _, row := range seen[name] {
			rows = append(rows, slices.Clone(row))
		}
		return table.columns, rows, nil
	}
}

// NewTable returns a table with a row for each value that list gives.
func NewTable[Row any](list func(context.Context) ([]Row, error), columns ...Column[Row]) Table {
	table := Table{read: func(ctx context.Context) (rows [][]*expr.Expr, err error) {
		values, err := list(ctx)
		for _, value := range values {
			row := make([]*expr.Expr, len(columns))
			for i, column := range columns {
				row[i] = expr.Literal(column.Type, column.Cell(value))
			}
			rows = append(rows, row)
		}
		return rows, err
	}}
	for _, column := range columns {
		table.columns = append(table.columns, types.Field{Name: column.Name, Type: column.Type})
	}
	return table
}

// Column says how to get one cell from a Row.
type Column[Row any] struct {
	Name string
	Type types.Type
	Cell func(Row) vector.Value
}

// Where makes the column NULL in the rows for which known is false.
func (c Column[Row]) Where(known func(Row) bool) Column[Row] {
	return Column[Row]{c.Name, c.Type, func(row Row) vector.Value {
		if !known(row) {
			return vector.Value{Null: true}
		}
		return c.Cell(row)
	}}
}

// NullIfZero makes the column NULL in place of 0 or the empty string.
func (c Column[Row]) NullIfZero() Column[Row] {
	return c.Where(func(row Row) bool { return !c.Cell(row).Identical(vector.Value{}) })
}

// Text returns a STRING column.
func Text[Row any](name string, cell func(Row) string) Column[Row] {
	return Column[Row]{name, types.String, func(row Row) vector.Value { return vector.Value{Text: cell(row)} }}
}

// Integer returns a BIGINT column.
func Integer[Row any, Int ~int | ~int32 | ~int64](name string, cell func(Row) Int) Column[Row] {
	return Column[Row]{name, types.BigInt, func(row Row) vector.Value { return vector.Value{Int: int64(cell(row))} }}
}

// Real returns a DOUBLE column.
func Real[Row any](name string, cell func(Row) float64) Column[Row] {
	return Column[Row]{name, types.Double, func(row Row) vector.Value { return vector.Value{Float: cell(row)} }}
}

// Time returns a TIMESTAMP column, in which the zero time is NULL.
func Time[Row any](name string, cell func(Row) time.Time) Column[Row] {
	column := Column[Row]{name, types.Timestamp, func(row Row) vector.Value { return vector.Value{Int: cell(row).UnixMicro()} }}
	return column.Where(func(row Row) bool { return !cell(row).IsZero() })
}
