package format

import (
	"database/sql"
	"strings"
	"time"

	"github.com/spillway-sql/spillway"
)

// printCSV writes RFC 4180 with a header. NULL is nothing and the empty string
// is "", a difference that encoding/csv cannot write.
func (p *Printer) printCSV(result *spillway.Result, _ time.Time) error {
	var names []sql.NullString
	for _, column := range result.Columns() {
		names = append(names, sql.NullString{String: column.Name, Valid: true})
	}
	line := appendCSVRow(nil, names)
	// The header waits for the first row, so that a query which fails at once prints nothing.
	for row := range result.TextRows() {
		line = appendCSVRow(line, row)
		if err := p.write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	if result.Err() != nil {
		return nil
	}
	return p.write(line)
}

func appendCSVRow(line []byte, row []sql.NullString) []byte {
	for c, cell := range row {
		if cell.Valid && needsQuotes(cell.String) {
			line = append(append(append(line, '"'), strings.ReplaceAll(cell.String, `"`, `""`)...), '"')
		} else {
			line = append(line, cell.String...)
		}
		if line = append(line, ','); c == len(row)-1 {
			line[len(line)-1] = '\n'
		}
	}
	return line
}

func needsQuotes(text string) bool {
	for i := range len(text) {
		if c := text[i]; c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r') {
			return true
		}
	}
	return text == ""
}
