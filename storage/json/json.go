// Package json reads and writes JSON files, on top of storage/text.
//
// A row is an object. Objects may stand on lines of their own, spread over
// several, or lie in an array. split.go finds their members, and leaves all
// but the commonest values to the parser of expr/functions/json.
package json

import (
	"errors"
	"fmt"
	"io"

	"github.com/spillway-sql/spillway/catalog"
	document "github.com/spillway-sql/spillway/expr/functions/json"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxFields bounds the different keys of a table, at all levels together.
const maxFields = 100_000

var errManyFields = fmt.Errorf("the objects have more than %d different keys; declare the columns, with a MAP where keys are data", maxFields)

// Format is the source.Format of JSON.
type Format struct{ text.Table }

// Extensions implements source.Format.
func (Format) Extensions() []string { return text.Extensions(".json", ".jsonl", ".ndjson") }

// Suffix implements source.Format.
func (f Format) Suffix() string { return f.Table.Suffix(".json") }

// Configure implements source.Format.
func (f Format) Configure(d source.Declaration) (source.Format, error) {
	err := f.Table.Configure(d)
	return f, err
}

// findings is what a survey learns: the type of the rows, and how many more arrays of rows open than close.
type findings struct {
	row  types.Type
	open int
}

// Findings implements text.Surveyor.
func (s *splitter) Findings() findings {
	var fields []types.Field
	for name, m := range s.members {
		fields = append(fields, types.Field{Name: name, Type: m.shape.Type()})
	}
	return findings{types.Struct(fields...), s.open}
}

// Observe implements text.Surveyor. Split has seen the types already.
func (s *splitter) Observe([]byte, *text.Rows, func(int) text.Place) *text.Fault {
	if s.infers && len(s.members)+s.parser.Fields > maxFields {
		return &text.Fault{Cause: errManyFields}
	}
	return nil
}

// Describe implements source.Format.
func (f Format) Describe(version catalog.File) (source.File, error) {
	return f.Table.Describe(version, func(in *text.Input, head text.Head, file *text.File) (_ source.File, err error) {
		all := findings{row: types.Struct()}
		survey := text.Survey[findings]{Input: in, Head: head, Mode: f.Mode, PartBytes: f.PartBytes, New: func() text.Surveyor[findings] {
			s := f.newSplitter()
			s.infers = file.Inferred
			return s
		}}
		file.Layout, err = survey.Run(func(more findings, _ int64) error {
			if all.open += more.open; file.Inferred {
				all.row = document.MergeStructs(all.row, more.row)
			}
			if len(all.row.Fields) > maxFields {
				return errManyFields
			}
			return nil
		})
		if err == nil && all.open != 0 {
			err = source.Failed(in.Path, errors.New("the brackets around its rows do not match; it may be cut short"))
		}
		if file.Remarks = survey.Notices; file.Inferred {
			file.Fields = all.row.Fields
		}
		return file, err
	})
}

// Infer implements source.Inferrer.
func (Format) Infer(files []source.Surveyed) ([]types.Field, []string, error) {
	row := types.Struct()
	for _, file := range files {
		row = document.MergeStructs(row, types.Struct(file.Columns()...))
	}
	row, _ = document.WithoutEmptyStructs(row)
	return nullsAsStrings(row).Fields, nil, nil
}

func nullsAsStrings(t types.Type) types.Type {
	if t.Kind == types.KindNull {
		return types.String
	}
	for i, field := range t.Fields {
		t.Fields[i].Type = nullsAsStrings(field.Type)
	}
	return t
}

// NewReader implements source.Format.
func (f Format) NewReader(budget *memory.Budget) source.Reader {
	return f.Table.NewReader(budget, func(file *text.File, columns []int) text.Decoder {
		d := &decoder{f.newSplitter(), map[int]int{}}
		for _, column := range columns {
			field := file.Fields[column]
			if d.members[field.Name] == nil {
				d.members[field.Name] = &member{slot: d.width, plain: plainKinds(field.Type)}
				d.width++
			}
			d.slots[column] = d.members[field.Name].slot
		}
		return d
	})
}

// plainKinds returns the kinds of values that a column reads from their bytes alone.
func plainKinds(t types.Type) kind {
	switch t.Kind {
	case types.KindString, types.KindDate, types.KindTimestamp, types.KindTimestampNTZ:
		return quoted
	case types.KindBoolean:
		return boolean
	}
	if t.IsNumeric() {
		return integer | fraction
	}
	return 0
}

// decoder is the text.Decoder of JSON.
type decoder struct {
	*splitter
	slots map[int]int
}

// Slot implements text.Decoder.
func (d *decoder) Slot(column int) int { return d.slots[column] }

// Tidy implements text.Decoder.
func (d *decoder) Tidy([]byte, []text.Cell) {}

// Set implements text.Decoder.
func (d *decoder) Set(a *vector.Arena, v *vector.Vector, i int, data []byte, c text.Cell) bool {
	if c.Start&text.Odd != 0 {
		return d.parser.Fill(a, v, i, int(c.End))
	}
	return d.parser.SetText(a, v, i, text.String(data[c.Start:c.End]))
}

// Show implements text.Decoder.
func (d *decoder) Show(data []byte, c text.Cell) string {
	if c.Start&text.Odd != 0 {
		return d.parser.Text(int(c.End))
	}
	return string(data[c.Start:c.End])
}

// NewWriter implements source.Format.
func (f Format) NewWriter(budget *memory.Budget, _ int64, out io.Writer) (source.Writer, error) {
	w, err := document.NewWriter(f.WriterOptions(), f.Env)
	if err != nil {
		return nil, err
	}
	return f.Table.NewWriter(budget, out, nil, func(a *vector.Arena, columns []*vector.Vector, n int) (func([]byte, int) []byte, error) {
		rows := vector.New(a, types.Struct(f.Columns...), n)
		rows.Children = columns
		return func(dst []byte, i int) []byte { return w.Append(dst, rows, i) }, nil
	})
}
