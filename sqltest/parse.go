// Package sqltest holds the SQL suite: files of statements with Spark's recorded
// answers, which its test runs in every configuration of the engine.
// docs/testing.md describes the format.
package sqltest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Record is one statement and what it must do.
type Record struct {
	// Line is the line of the record's header, counted from 1.
	Line int
	SQL  string
	// Condition is the error that the statement must raise, if any.
	Condition string
	// Types is nil unless the record is a query, whose Rows are rendered lines.
	Types   []string
	Rows    []string
	RowSort bool
}

// Parse reads the records of a suite file. Errors start with a line number.
func Parse(text string) ([]Record, error) {
	var records []Record
	lines := strings.Split(text, "\n")
	for at := 0; at < len(lines); at++ {
		if lines[at] == "" || lines[at][0] == '#' {
			continue
		}
		block := lines[at:]
		if end := slices.Index(block, ""); end >= 0 {
			block = block[:end]
		}
		record, err := parseRecord(strings.Fields(block[0]), block[1:])
		if err != nil {
			return nil, fmt.Errorf("%d: %w", at+1, err)
		}
		record.Line = at + 1
		records = append(records, record)
		at += len(block)
	}
	return records, nil
}

func parseRecord(header, body []string) (record Record, err error) {
	switch {
	case slices.Equal(header, []string{"statement", "ok"}):
	case len(header) == 3 && header[0] == "statement" && header[1] == "error":
		record.Condition = header[2]
	case len(header) >= 2 && header[0] == "query" && (len(header) == 2 || slices.Equal(header[2:], []string{"rowsort"})):
		divider := slices.Index(body, "----")
		if divider < 0 {
			return record, errors.New("the query has no ---- line")
		}
		record.Types, record.RowSort = splitTypes(header[1]), len(header) == 3
		body, record.Rows = body[:divider], body[divider+1:]
	default:
		return record, errors.New("this is no record's header; if the case is new, record its answer")
	}
	if len(body) == 0 {
		return record, errors.New("the record has no SQL")
	}
	record.SQL = strings.Join(body, "\n")
	return record, nil
}

// splitTypes splits at the commas outside () and <>.
func splitTypes(list string) []string {
	var types []string
	start, depth := 0, 0
	for i, c := range list {
		switch {
		case c == '(' || c == '<':
			depth++
		case c == ')' || c == '>':
			depth--
		case c == ',' && depth == 0:
			types, start = append(types, list[start:i]), i+1
		}
	}
	return append(types, list[start:])
}
