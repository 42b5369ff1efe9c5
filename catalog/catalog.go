// Package catalog describes tables: their names, columns, files and statistics.
package catalog

import (
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Table is a table as one query sees it. It is plain data, and travels with the plan.
type Table struct {
	Name string
	// Format names the storage format, such as "parquet".
	Format  string
	Columns []types.Field
	Files   []File
}

// File is one version of a file. Its path means the same on every node.
type File struct {
	Path string
	Size int64
	// Version changes whenever the contents do.
	Version string
}

// Resolver finds the tables that a query names.
type Resolver interface {
	// Table returns the table with a name in any letter case, or nil if there is none.
	Table(name string) (*Table, error)
	// TableNames lists the tables, sorted.
	TableNames() ([]string, error)
	// Path returns the table that format.`path` stands for, or nil if format names none.
	Path(format, path string) (*Table, error)
}

// Statistics tells the planner about tables. Its figures are estimates and may
// be wrong or stale: no answer may depend on them.
type Statistics interface {
	Rows(table *Table) (int64, error)
	// Column describes table.Columns[column].
	Column(table *Table, column int) (ColumnStatistics, error)
	// Sample returns some thousands of rows of the columns, spread over the table;
	// all rows of a small one. It is in memory from a.
	Sample(a *vector.Arena, table *Table, columns []int) (*vector.Batch, error)
}

// ColumnStatistics describes one column's values.
type ColumnStatistics struct {
	// Min and Max are NULL if unknown.
	Min, Max vector.Value
	Nulls    int64
	// Distinct is 0 if unknown.
	Distinct int64
	// Width is the average size of a value in memory, in bytes.
	Width float64
}
