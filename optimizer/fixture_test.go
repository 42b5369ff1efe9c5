package optimizer_test

import (
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// shop is a catalog, and its statistics, without files. Its columns are BIGINT, and count from 0 to below distinct.
type shop map[string]shopTable

type shopTable struct {
	rows     int64
	columns  string
	distinct []int64
}

var tables = shop{
	"sales":     {10_000_000, "day customer item amount", []int64{1000, 100_000, 10_000, 500}},
	"returns":   {1_000_000, "day customer item amount", []int64{1000, 100_000, 10_000, 500}},
	"customers": {100_000, "id city name", []int64{100_000, 100, 90_000}},
	"items":     {10_000, "id brand", []int64{10_000, 50}},
	"cities":    {100, "id country", []int64{100, 10}},
}

func (s shop) Table(name string) (*catalog.Table, error) {
	if s[name].rows == 0 {
		return nil, nil
	}
	table := &catalog.Table{Format: "parquet", Name: name}
	for column := range strings.FieldsSeq(s[name].columns) {
		table.Columns = append(table.Columns, types.Field{Name: column, Type: types.BigInt})
	}
	return table, nil
}

func (shop) TableNames() ([]string, error)              { return nil, nil }
func (shop) Path(_, _ string) (*catalog.Table, error)   { return nil, nil }
func (s shop) Rows(table *catalog.Table) (int64, error) { return s[table.Name].rows, nil }

func (s shop) Column(table *catalog.Table, column int) (catalog.ColumnStatistics, error) {
	distinct := s[table.Name].distinct[column]
	return catalog.ColumnStatistics{Max: vector.Value{Int: distinct - 1}, Distinct: distinct}, nil
}

func (s shop) Sample(a *vector.Arena, table *catalog.Table, columns []int) (*vector.Batch, error) {
	batch := &vector.Batch{Len: int(min(s[table.Name].rows, 1000))}
	for _, column := range columns {
		v := vector.New(a, types.BigInt, batch.Len)
		for i := range vector.Values[int64](v) {
			// Multiplying by a prime spreads the rows over the values.
			vector.Values[int64](v)[i] = int64(i) * []int64{7919, 104_729, 611_953, 1_299_709}[column] % s[table.Name].distinct[column]
		}
		batch.Columns = append(batch.Columns, v)
	}
	return batch, nil
}

func analyze(sql string, env *expr.Env) (*plan.Query, error) {
	statement, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	return analyzer.Analyze(statement.(*ast.Query), analyzer.Env{Expr: env, Catalog: tables})
}
