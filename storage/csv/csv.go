// Package csv reads and writes CSV files, on top of storage/text:
//
//	marks   the places of punctuation, 64 bytes at a time
//	split   rows and fields
//	detect  the separator and the header, from the head of a file
//	layout  rows that are no data: group names, units, a total
//	numbers thousands separators
//	survey  the passes over a file, and what the user is told of them
//	infer   the types of columns, from all their values
package csv

import (
	"io"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	line "github.com/spillway-sql/spillway/expr/functions/csv"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Format is the source.Format of CSV.
type Format struct{ text.Table }

// Extensions implements source.Format.
func (Format) Extensions() []string { return text.Extensions(".csv", ".tsv") }

// Suffix implements source.Format.
func (f Format) Suffix() string { return f.Table.Suffix(".csv") }

// Configure implements source.Format.
func (f Format) Configure(d source.Declaration) (source.Format, error) {
	if err := f.Table.Configure(d); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(d.Columns, func(c types.Field) bool { return c.Type.IsNested() }); i >= 0 {
		return nil, sqlerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "CSV cannot hold the column `%s` of type %s.", d.Columns[i].Name, strings.ToUpper(d.Columns[i].Type.String()))
	}
	for _, name := range []string{"quote", "escape", "comment"} {
		if len(f.Options.Text(name, "")) > 1 {
			return nil, sqlerr.New("INVALID_OPTIONS", "The option %s must be one ASCII character.", name)
		}
	}
	if dialect := line.DialectOf(f.Options, false); strings.ContainsAny(dialect.Separator, "\r\n\x00"+dialect.Quote) {
		return nil, sqlerr.New("INVALID_OPTIONS", "The separator %q must hold no line break and no quote.", dialect.Separator)
	}
	if strings.Trim(f.Options.Text("lineSep", ""), "\r\n") != "" {
		return nil, sqlerr.New("INVALID_OPTIONS", "The option lineSep must be a line break.")
	}
	return f, nil
}

// Describe implements source.Format.
func (f Format) Describe(version catalog.File) (source.File, error) {
	return f.Table.Describe(version, f.survey)
}

// width returns how many fields a row has, when the column for malformed records is left out.
func (f Format) width(columns []types.Field) (width, corrupt int) {
	if corrupt = f.Options.CorruptField(types.Struct(columns...)); corrupt >= 0 && f.Columns != nil {
		return len(columns) - 1, corrupt
	}
	return len(columns), len(columns)
}

// NewReader implements source.Format.
func (f Format) NewReader(budget *memory.Budget) source.Reader {
	return f.Table.NewReader(budget, func(file *text.File, _ []int) text.Decoder {
		width, corrupt := f.width(file.Fields)
		return &decoder{splitter: newSplitter(f.Options.With(file.Found), width), Table: &f.Table, corrupt: corrupt, thousands: file.Found[thousandsOption]}
	})
}

// decoder is the text.Decoder of CSV.
type decoder struct {
	*splitter
	*text.Table
	corrupt   int
	thousands string
	scratch   []byte
}

// Slot implements text.Decoder.
func (d *decoder) Slot(column int) int {
	if column > d.corrupt {
		return column - 1
	}
	return column
}

// Tidy implements text.Decoder.
func (d *decoder) Tidy(data []byte, cells []text.Cell) {
	if d.tidy(data, cells, 1); d.thousands != "." {
		return
	}
	// 12.000 must not pass for a plain fraction.
	for i, c := range cells {
		if c.Start < c.End && isGrouped(text.String(data[c.Start:c.End]), ".") {
			cells[i].Start |= text.Odd
		}
	}
}

// Show implements text.Decoder.
func (d *decoder) Show(data []byte, c text.Cell) string { return d.value(data, c, &d.scratch) }

// Set implements text.Decoder.
func (d *decoder) Set(a *vector.Arena, v *vector.Vector, i int, data []byte, c text.Cell) bool {
	value := d.Show(data, c)
	if v.Physical == types.Views {
		// Spark takes "" for NULL, and a lone field has no other way to say it.
		return value == d.Null && (!d.Detect || d.width == 1) || record.SetText(a, v, i, value, d.Times)
	}
	if d.Detect {
		if value = strings.TrimSpace(value); v.Type.IsNumeric() {
			value = ungroup(value, d.thousands)
		}
		if v.Type.IsFloating() && hasDecimalComma(d.Separator, d.thousands) {
			value = strings.Replace(value, ",", ".", 1)
		}
	}
	return value == "" || record.SetText(a, v, i, value, d.Times)
}

// NewWriter implements source.Format.
func (f Format) NewWriter(budget *memory.Budget, _ int64, out io.Writer) (source.Writer, error) {
	env := *f.Env
	env.Budget = budget
	w, err := line.NewWriter(f.WriterOptions(), &env)
	if err != nil {
		return nil, err
	}
	var header []byte
	if f.Options.Flag("header", false) {
		for _, column := range f.Columns {
			header = append(w.AppendField(header, column.Name), w.Separator...)
		}
		header = append(header[:max(0, len(header)-len(w.Separator))], '\n')
	}
	appendRow := func(dst []byte, i int) []byte {
		start := len(dst)
		if dst = w.AppendRow(dst, i); len(f.Columns) == 1 && strings.TrimSpace(text.String(dst[start:])) == "" {
			// Readers skip a blank line.
			return append(slices.Insert(dst, start, w.Quote[0]), w.Quote[0])
		}
		return dst
	}
	return f.Table.NewWriter(budget, out, header, func(a *vector.Arena, columns []*vector.Vector, _ int) (func([]byte, int) []byte, error) {
		return appendRow, w.Load(a, columns)
	})
}
