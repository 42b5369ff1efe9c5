// Package text is what the formats CSV and JSON share.
//
// Their files record neither their types nor where a record starts. So each is
// surveyed once, in parallel, before it is read:
//
//	input, buffer  a file as UTF-8 text, whatever its compression
//	survey         where its parts start, and their rows; formats infer types on the way
//	file           the result, as a source.File
//	reader         a source.Reader, and what becomes of malformed records
//	decode, words  cells as vectors, eight bytes at a time
//	output         text as a file, for writers
//
// A format supplies a Splitter, which finds the cells of records.
package text

import (
	"fmt"
	"strings"

	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
)

// Cell is a value's place in the data, from Start up to End. It is NULL if they are equal.
// If Start has the bit Odd, the rest means what its format likes.
type Cell struct{ Start, End uint32 }

// Odd marks a Cell whose value is not just its bytes.
const Odd = 1 << 31

// maxCells bounds the cells of a Rows that has more than one row.
const maxCells = 1 << 16

// Rows are some neighbouring records.
type Rows struct {
	// Cells has Width for each row, and room for Limit rows.
	Cells        []Cell
	Width, Limit int
	// Records has the place of each row.
	Records []Cell
	// Faults lists the malformed rows in order. What is missing from them is NULL.
	Faults []Fault
}

// Reset empties r and makes room for limit rows, or fewer if they are wide.
func (r *Rows) Reset(from memory.Allocator, width, limit int) {
	r.Width, r.Limit = width, max(1, min(limit, maxCells/(width+1)))
	r.Cells, r.Records, r.Faults = memory.Resize(from, r.Cells, r.Limit*width), memory.Resize(from, r.Records, r.Limit)[:0], r.Faults[:0]
}

// NewRows returns empty rows on the Go heap.
func NewRows(width, limit int) *Rows {
	var r Rows
	r.Reset(heap{}, width, limit)
	return &r
}

// Splitter finds records. It is for one goroutine.
type Splitter interface {
	// Width returns the number of cells in a row.
	Width() int
	// Split adds to rows, which are empty, the whole records at the start of data that begin
	// before stop. It returns the bytes used, which include what lies before the
	// next record. data is followed by Padding, and by more text unless final is set.
	// A fault that is returned cannot be passed.
	Split(data []byte, stop int, final bool, rows *Rows) (used int, fault *Fault)
}

// Mode says what becomes of a malformed record.
type Mode uint8

// Spark's modes.
const (
	FailFast Mode = iota
	Permissive
	DropMalformed
)

// modeOf reads the option mode.
func modeOf(options record.Options) (Mode, error) {
	switch name := options.Text("mode", "PERMISSIVE"); strings.ToUpper(name) {
	case "FAILFAST":
		return FailFast, nil
	case "PERMISSIVE":
		return Permissive, nil
	case "DROPMALFORMED":
		return DropMalformed, nil
	default:
		return 0, sqlerr.New("INVALID_OPTIONS", "The mode %q is unknown. The modes are FAILFAST, PERMISSIVE and DROPMALFORMED.", name)
	}
}

// Extensions returns the given endings, also as compressed files have them.
func Extensions(plain ...string) (all []string) {
	for _, ending := range plain {
		all = append(all, ending, ending+".gz", ending+".zst", ending+".zstd")
	}
	return all
}

// Excerpt quotes the start of some text, for a message.
func Excerpt[S string | []byte](s S) string {
	const most = 40
	if len(s) > most {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(string(s[:most]), ""))
	}
	return fmt.Sprintf("%q", s)
}
