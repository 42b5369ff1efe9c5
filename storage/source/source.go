// Package source is the interface behind which every table format sits.
//
// A file is cut into parts, such as Parquet's row groups, which are read
// independently. A Reader moves a window of rows through a part and decodes only
// the columns and rows that it is asked for. Formats know nothing of filters:
// they describe their data, and operators/scan draws the conclusions.
package source

import (
	"io"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Format is a way of storing tables.
type Format interface {
	// Extensions lists the endings of its files' names, in lower case and with the dot.
	Extensions() []string
	// Describe reads a file's metadata.
	Describe(file catalog.File) (File, error)
	// NewReader returns a reader that draws on budget until that is closed.
	NewReader(budget *memory.Budget) Reader
	// Configure returns the format as a table uses it, or says what is wrong with its
	// options or columns. It is cheap, and comes before Describe, NewReader and NewWriter.
	Configure(table Declaration) (Format, error)
	// Suffix ends the names of the files that NewWriter makes, such as ".csv.gz".
	Suffix() string
	// NewWriter starts a file of the declared columns in out. It draws on budget until
	// that is closed, and holds back at most about room bytes of rows.
	NewWriter(budget *memory.Budget, room int64, out io.Writer) (Writer, error)
}

// Columnar is a Format whose files take, wherever a column is named, the ordinal
// that catalog.Flatten gives to a field of a struct, and then read no other field.
type Columnar interface{ ReadsFields() }

// Narrower is a Reader that can leave fields inside nested columns unread.
type Narrower interface {
	// Narrow cuts a column's type down to the fields that are needed, until the next Start. The others are read as NULL.
	Narrow(column int, needed types.Type)
}

// Declaration is what a table tells its format.
type Declaration struct {
	// Options have their names in lower case.
	Options map[string]string
	// Columns are those of CREATE TABLE, without the partition columns, or nil if the
	// files are to tell. A file's columns are matched to the table's by name, so a format
	// that records none gives these. Files from before an ADD COLUMN lack the last ones.
	Columns []types.Field
	// Stored says that CREATE TABLE is making or has made the table, even if Columns is nil.
	// Options that are not given then have Spark's defaults, and are not found from the files.
	Stored bool
	// TimeZone is the session's, for formats that hold timestamps as text.
	TimeZone string
	// Pace is that of the statement, and changes nothing in what Describe returns.
	Pace Pace
}

// Writer makes one file. It is for one goroutine.
type Writer interface {
	// Write adds rows, whose vectors may have any form, using a for scratch.
	Write(a *vector.Arena, rows *vector.Batch) error
	// Finish writes all that is held back. A file that is given up gets no Finish.
	Finish(a *vector.Arena) error
}

// File is the metadata of one version of a file. It never changes, and holds nothing open.
type File interface {
	Columns() []types.Field
	Parts() int
	// Rows returns the size of a part, or an estimate if the format does not record it.
	Rows(part int) int64
	Summary(part, column int) Summary
	// Footprint is about how many bytes of the Go heap the metadata takes.
	Footprint() int
}

// Summary is what is known of some rows of a column without reading them.
// The zero Summary knows nothing.
type Summary struct {
	// If Bounded, all values but NULL and NaN lie from Min to Max, which need not occur.
	Bounded  bool
	Min, Max vector.Value
	// Exact says that, if Bounded, they are the least and the greatest value.
	Exact bool
	// NoNulls, OnlyNulls and NoNaN are certain when true.
	NoNulls, OnlyNulls, NoNaN bool
	// Nulls, Distinct and Bytes (the stored size before compression) are
	// estimates, and 0 if unknown.
	Nulls, Distinct, Bytes int64
}

// Zone summarises the rows of a part from where the zone before it ends, up to End.
type Zone struct {
	End int64
	Summary
}

// Dictionary lists the values of a column in one part.
type Dictionary struct {
	// Values is flat and has an Identity, or is nil if there is no dictionary.
	// It lasts until the next Start.
	Values *vector.Vector
	// Complete says that every row of the part, NULLs included, is among Values.
	Complete bool
}

// Absent is the column number that Reader.Start ignores.
const Absent = -1

// Reader reads parts, one after another. It is for one goroutine.
// Its methods name a column by its position in the list given to Start.
type Reader interface {
	// Start puts an empty window before the first row of a part.
	Start(file File, part int, columns []int) error
	// Next moves the window to the rows that follow it, at most limit of them, and
	// returns how many; 0 at the end. Rows that are never Read cost next to nothing.
	Next(limit int) (int, error)
	// Read returns the given ascending rows of the window, at least one, or all for
	// nil. It is called at most once for a column and a window, and the vector lasts
	// until Next. If coded is set, the vector has the part's Dictionary as its base
	// where it can; otherwise only strings and binaries do.
	Read(a *vector.Arena, column int, rows []uint32, coded bool) (*vector.Vector, error)
	// Dictionary returns a column's dictionary, using a for scratch.
	Dictionary(a *vector.Arena, column int) (Dictionary, error)
	// Zones returns summaries finer than the part's, if there are any.
	Zones(column int) ([]Zone, error)
	// MayContain is false only if none of values, which are not NULL, is in the part.
	MayContain(column int, values []vector.Value) (bool, error)
	// Close closes what the reader has open.
	Close()
}
