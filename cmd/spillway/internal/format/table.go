package format

import (
	"fmt"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/cmd/internal/program"
)

// A table is aligned in memory, so a long result is printed as several.
const (
	pageRows  = 10_000
	pageBytes = 4 << 20
)

func (p *Printer) printTable(result *spillway.Result, _ time.Time) error {
	columns := result.Columns()
	page, rows, bytes := newPage(columns), 0, 0
	for cells := range result.TextRows() {
		// A plan is easier to read, and to copy, without a frame.
		if len(columns) == 1 && columns[0].Name == "plan" && strings.Contains(cells[0].String, "\n") && rows == 0 {
			if err := p.writeLine(program.Printable(strings.TrimSuffix(cells[0].String, "\n"))); err != nil {
				return err
			}
			page = nil
			continue
		}
		if page != nil && (page.Length() == pageRows || bytes > pageBytes) {
			if err := p.writeLine(page.Render()); err != nil {
				return err
			}
			page = nil
		}
		if page == nil {
			page, bytes = newPage(columns), 0
		}
		row := make(table.Row, len(cells))
		for c, cell := range cells {
			if row[c] = "NULL"; cell.Valid {
				row[c], bytes = program.Printable(cell.String), bytes+len(cell.String)
			}
		}
		page.AppendRow(row)
		rows++
	}
	if page == nil || len(columns) == 0 || result.Err() != nil {
		return nil
	}
	plural := "s"
	if rows == 1 {
		plural = ""
	}
	return p.writeLine(fmt.Sprintf("%s\n%d row%s", page.Render(), rows, plural))
}

func (p *Printer) writeLine(line string) error { return p.write([]byte(line + "\n")) }

func newPage(columns []spillway.Column) table.Writer {
	page := table.NewWriter()
	page.SetStyle(table.StyleLight)
	page.Style().Format.Header = text.FormatDefault
	header, configs := make(table.Row, len(columns)), make([]table.ColumnConfig, len(columns))
	for c, column := range columns {
		header[c], configs[c] = program.Printable(column.Name), table.ColumnConfig{Number: c + 1, Align: text.AlignLeft}
		if isNumeric(column) {
			configs[c].Align, configs[c].AlignHeader = text.AlignRight, text.AlignRight
		}
	}
	page.AppendHeader(header)
	page.SetColumnConfigs(configs)
	return page
}
