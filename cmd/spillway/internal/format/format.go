// Package format prints statements' results as tables, CSV or JSON.
package format

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/cmd/internal/program"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

const bufferBytes = 64 << 10

// Names lists the formats.
func Names() []string { return []string{"table", "csv", "json", "report"} }

// Printer prints results in one format.
type Printer struct {
	name     string
	out      *bufio.Writer
	terminal bool
	print    func(result *spillway.Result, started time.Time) error
}

// New returns a printer for a format. To a terminal, it sends no control characters.
func New(name string, out io.Writer, terminal bool) (*Printer, error) {
	p := &Printer{name: name, out: bufio.NewWriterSize(out, bufferBytes), terminal: terminal}
	p.print = map[string]func(*spillway.Result, time.Time) error{
		"table": p.printTable, "csv": p.printCSV, "json": p.printJSON, "report": p.printReport,
	}[name]
	if p.print == nil {
		return nil, fmt.Errorf("--format is one of %s, not %q.%s", strings.Join(Names(), ", "), name, sqlerr.Suggest(name, Names()))
	}
	return p, nil
}

// Encoding returns the form in which the printer needs its cells.
func (p *Printer) Encoding() spillway.Encoding {
	if p.name == "json" {
		return spillway.TextWithJSON
	}
	return spillway.Text
}

// Print reads result, of a statement submitted at started, to its end.
func (p *Printer) Print(result *spillway.Result, started time.Time) error {
	err := p.print(result, started)
	return cmp.Or(p.out.Flush(), err, result.Err())
}

// Broken reports whether the output can no longer be written.
func (p *Printer) Broken() bool { return p.out.Flush() != nil }

// write sends whole characters to the output.
func (p *Printer) write(text []byte) (err error) {
	if p.terminal {
		_, err = p.out.WriteString(program.Printable(string(text)))
	} else {
		_, err = p.out.Write(text)
	}
	return err
}

func isNumeric(c spillway.Column) bool {
	switch c.Type {
	case "tinyint", "smallint", "int", "bigint", "float", "double":
		return true
	}
	return strings.HasPrefix(c.Type, "decimal")
}
