package format

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// printJSON writes an object a line.
func (p *Printer) printJSON(result *spillway.Result, _ time.Time) error {
	columns := result.Columns()
	keys, quoted := make([][]byte, len(columns)), make([]bool, len(columns))
	for c, column := range columns {
		keys[c] = append(appendJSONString(nil, column.Name), ':')
		quoted[c] = !isNumeric(column) && column.Type != "boolean" && !strings.HasSuffix(column.Type, ">")
	}
	var line []byte
	for row := range result.TextRows() {
		line = append(line[:0], '{')
		for c, cell := range row {
			if c > 0 {
				line = append(line, ',')
			}
			switch line = append(line, keys[c]...); {
			case !cell.Valid:
				line = append(line, "null"...)
			case quoted[c] || cell.String == "NaN" || strings.HasSuffix(cell.String, "Infinity"):
				line = appendJSONString(line, cell.String)
			default:
				line = append(line, cell.String...)
			}
		}
		line = append(line, "}\n"...)
		if err := p.write(line); err != nil {
			return err
		}
	}
	return nil
}

// printReport writes one line for the whole statement, and so holds its rows until it ends.
func (p *Printer) printReport(result *spillway.Result, started time.Time) error {
	columns, err := json.Marshal(append([]spillway.Column{}, result.Columns()...))
	if err != nil {
		return err
	}
	line := fmt.Appendf(nil, `{"columns":%s,"rows":[`, columns)
	opening := "["
	for row := range result.TextRows() {
		line, opening = append(line, opening...), ",["
		for c, cell := range row {
			if c > 0 {
				line = append(line, ',')
			}
			if cell.Valid {
				line = appendJSONString(line, cell.String)
			} else {
				line = append(line, "null"...)
			}
		}
		line = append(line, ']')
	}
	if result.Err() != nil {
		return nil
	}
	return p.endReport(append(line, ']'), started)
}

// PrintError reports whether the format has its own way to show a failed statement, and uses it.
func (p *Printer) PrintError(err error, started time.Time) bool {
	if p.name != "report" {
		return false
	}
	failure := sqlerr.From(err)
	message := strings.TrimPrefix(failure.Error(), "["+failure.Condition+"] ")
	line := fmt.Appendf(nil, `{"error":{"condition":%s,"message":%s}`,
		appendJSONString(nil, failure.Condition), appendJSONString(nil, message))
	return p.endReport(line, started) == nil && !p.Broken()
}

func (p *Printer) endReport(line []byte, started time.Time) error {
	return p.write(fmt.Appendf(line, `,"seconds":%.6f}`+"\n", time.Since(started).Seconds()))
}

func appendJSONString(to []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			escaped, _ := json.Marshal(text) // A string always has a JSON form.
			return append(to, escaped...)
		}
	}
	return append(append(append(to, '"'), text...), '"')
}
