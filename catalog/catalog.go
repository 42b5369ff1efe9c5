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
	// Options are the format's, by their names in lower case.
	Options map[string]string
	// TimeZone is the session's, for formats that hold timestamps as text. Empty means UTC.
	TimeZone string
	// Declared says that CREATE TABLE made the table, so that its files do not decide its columns.
	Declared bool
	// Partitioning is how many of the last Columns are in no file, but have one
	// value for all rows of a file.
	Partitioning int
	// Details has an entry for each file, or is nil if all would be zero.
	Details []Detail
	// Layouts are the columns that the table had before each ALTER that files have outlived.
	Layouts []Layout
	// Keyed is set, in place of Files, if Format is KeyedFormat.
	Keyed *Keyed
	// Cached is set if workers are to keep the rows that they read.
	Cached *Cached
}

// Cached says under which names workers keep a table's rows.
type Cached struct {
	// ID is greater for each CACHE or REFRESH than for those before.
	ID uint64
	// Shape is a hash of what gives the table's files their meaning.
	Shape uint64
	// Versions has a hash for each file, even one that the query does not read, or one for rows that
	// are computed. What is kept under any other is stale. Version is a hash of them all.
	Versions []uint64
	Version  uint64
}

// Detail is what a table knows of one of its files.
type Detail struct {
	// Partition holds the values of the partitioning columns.
	Partition []vector.Value
	// Layout counts from 1 in Table.Layouts. It is 0 for a file with today's columns.
	Layout int
}

// Layout is how older files hold a table's columns.
type Layout struct {
	// Columns are as they were declared then.
	Columns []types.Field
	// Names gives the name there of each of today's stored columns, or "" if it has none.
	Names []string
}

// Stored returns the columns that lie in the files.
func (t *Table) Stored() []types.Field { return t.Columns[:len(t.Columns)-t.Partitioning] }

// IsView reports whether the table stands for the cached rows of a view.
func (t *Table) IsView() bool { return t.Format == "" }

// Ordinals returns the position of each column.
func (t *Table) Ordinals() []int {
	ordinals := make([]int, len(t.Columns))
	for i := range ordinals {
		ordinals[i] = i
	}
	return ordinals
}

// File is one version of a file. Its path means the same on every node.
type File struct {
	Path string
	Size int64
	// Version changes whenever the contents do.
	Version string
	// Retired, if not empty, is where the file goes if it is replaced while a query reads it.
	Retired string
	// Notes, if not empty, is what its format found by reading all of it, so that no other node has to.
	Notes string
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
	// Column describes table.Column(column).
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
}
