package storage

import (
	"fmt"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Part is a share of some columns of a table that one thread reads.
type Part struct {
	*layout
	index int
}

// layout says where one file has the columns.
type layout struct {
	file   source.File
	number int
	types  []types.Type
	stored []int
	// sequential says that a row is found only by reading those before it.
	sequential bool
	// asStored marks the columns that the file has with the table's type.
	asStored []bool
	// constants, if not nil, holds the values of the columns that the file lacks; else they are NULL.
	constants []vector.Value
}

// place finds the given columns of the table in its file number i. flat is nil unless some are fields.
func (l *layout) place(table *catalog.Table, i int, columns []int, flat []catalog.FlatColumn) error {
	detail, stored, found := detailOf(table, i), table.Stored(), l.file.Columns()
	var flatFound []catalog.FlatColumn
	if flat != nil {
		flatFound = catalog.Flatten(found)
	}
	var find func(column int) (at int, has types.Field, err error)
	find = func(column int) (at int, has types.Field, err error) {
		switch at = source.Absent; {
		case column >= len(table.Columns):
			field := flat[column]
			parent, holder, err := find(field.Parent)
			if parent == source.Absent || err != nil || holder.Type.Kind != types.KindStruct {
				return at, has, err
			}
			if index := locate(holder.Type.Fields, flat[field.Parent].Type.Fields, field.Index); index != source.Absent {
				return flatFound[parent].FirstField + index, holder.Type.Fields[index], nil
			}
		case column >= len(stored):
		case detail.Layout == 0:
			at = locate(found, stored, column)
		case table.Layouts[detail.Layout-1].Names[column] != "":
			at = locate(found, []types.Field{{Name: table.Layouts[detail.Layout-1].Names[column]}}, 0)
		}
		if at == source.Absent {
			return at, has, nil
		}
		if has = found[at]; !has.Type.Equal(stored[column].Type) && !readsAs(has.Type, stored[column].Type) {
			err = source.Failed(table.Files[i].Path, fmt.Errorf("its column `%s` is %s, which the table's %s cannot hold", has.Name, has.Type, stored[column].Type))
		}
		return at, has, err
	}
	if table.Partitioning > 0 {
		l.constants = make([]vector.Value, len(columns))
		vector.Fill(l.constants, vector.Value{Null: true})
	}
	for k, column := range columns {
		if column >= len(stored) && column < len(table.Columns) {
			l.constants[k] = detail.Partition[column-len(stored)]
		}
		at, has, err := find(column)
		if err != nil {
			return err
		}
		l.stored[k], l.asStored[k] = at, at != source.Absent && has.Type.Equal(l.types[k])
	}
	return nil
}

// constant returns the value of a column that the file lacks.
func (l *layout) constant(column int) vector.Value {
	if l.constants == nil {
		return vector.Value{Null: true}
	}
	return l.constants[column]
}

// Parts cuts the given columns of a table into parts, always in the same order.
// Parts and readers name a column by its position in columns.
func Parts(table *catalog.Table, columns []int) ([]Part, error) {
	return PartsAt(source.Pace{}, table, columns)
}

// PartsAt is Parts for a caller that may be the first in its process to meet the files.
func PartsAt(pace source.Pace, table *catalog.Table, columns []int) ([]Part, error) {
	wanted := make([]types.Type, len(columns))
	var flat []catalog.FlatColumn
	if len(columns) > 0 && slices.Max(columns) >= len(table.Columns) {
		flat = catalog.Flatten(table.Columns)
	}
	for i, column := range columns {
		if flat != nil {
			wanted[i] = flat[column].Type
		} else {
			wanted[i] = table.Columns[column].Type
		}
	}
	var parts []Part
	files, failures := describeAll(table, pace)
	for i, file := range files {
		if failures[i] != nil {
			return nil, failures[i]
		}
		surveyed, sequential := file.(source.Surveyed)
		if sequential {
			file = surveyed.As(table.Stored())
		}
		l := &layout{file: file, number: i, sequential: sequential, types: wanted, stored: make([]int, len(columns)), asStored: make([]bool, len(columns))}
		if err := l.place(table, i, columns, flat); err != nil {
			return nil, err
		}
		for index := range file.Parts() {
			parts = append(parts, Part{l, index})
		}
	}
	return parts, nil
}

// File returns the position of the part's file in the table, and how many parts that file has.
func (p Part) File() (number, parts int) { return p.number, p.file.Parts() }

// Sequential reports whether a row is found only by reading those before it.
func (p Part) Sequential() bool { return p.sequential }

// Rows returns the part's size, which may be an estimate.
func (p Part) Rows() int64 { return p.file.Rows(p.index) }

// Summary returns what is known of a column without reading it.
func (p Part) Summary(column int) source.Summary {
	if p.stored[column] == source.Absent {
		if value := p.constant(column); !value.Null {
			return source.Summary{Bounded: !math.IsNaN(value.Float), Min: value, Max: value, Exact: true, NoNulls: true, Distinct: 1}
		}
		return source.Summary{OnlyNulls: true, Nulls: p.Rows()}
	}
	summary := p.file.Summary(p.index, p.stored[column])
	summary.Bounded = summary.Bounded && p.asStored[column]
	return summary
}

// Reader is a source.Reader that gives every file the table's columns and types.
type Reader struct {
	format source.Reader
	part   Part
	window int
}

// NewReader returns a reader of the table's parts that draws on budget until that is closed.
func NewReader(budget *memory.Budget, table *catalog.Table) (*Reader, error) {
	format, err := FormatOf(table)
	if err != nil {
		return nil, err
	}
	return &Reader{format: format.NewReader(budget)}, nil
}

// Start is source.Reader.Start.
func (r *Reader) Start(part Part) error {
	r.part = part
	return r.format.Start(part.file, part.index, part.stored)
}

// Narrow is source.Narrower.Narrow, if the format can do that.
func (r *Reader) Narrow(column int, needed types.Type) {
	if narrower, ok := r.format.(source.Narrower); ok && r.part.stored[column] != source.Absent {
		narrower.Narrow(column, needed)
	}
}

// Next is source.Reader.Next.
func (r *Reader) Next(limit int) (n int, err error) {
	r.window, err = r.format.Next(limit)
	return r.window, err
}

// Read is source.Reader.Read.
func (r *Reader) Read(a *vector.Arena, column int, rows []uint32, coded bool) (*vector.Vector, error) {
	if r.part.stored[column] == source.Absent {
		n := r.window
		if rows != nil {
			n = len(rows)
		}
		return vector.NewConstant(a, r.part.types[column], r.part.constant(column), n), nil
	}
	v, err := r.format.Read(a, column, rows, coded)
	if err != nil || r.part.asStored[column] {
		return v, err
	}
	return widen(a, v, r.part.types[column]), nil
}

// Dictionary is source.Reader.Dictionary.
func (r *Reader) Dictionary(a *vector.Arena, column int) (source.Dictionary, error) {
	if !r.part.asStored[column] {
		return source.Dictionary{}, nil
	}
	return r.format.Dictionary(a, column)
}

// Zones is source.Reader.Zones.
func (r *Reader) Zones(column int) ([]source.Zone, error) {
	if !r.part.asStored[column] {
		return nil, nil
	}
	return r.format.Zones(column)
}

// MayContain is source.Reader.MayContain.
func (r *Reader) MayContain(column int, values []vector.Value) (bool, error) {
	if !r.part.asStored[column] {
		return true, nil
	}
	return r.format.MayContain(column, values)
}

// Notices returns what the user should hear of the values that have been read.
func (r *Reader) Notices() []string {
	if noticer, ok := r.format.(source.Noticer); ok {
		return noticer.Notices()
	}
	return nil
}

// Close is source.Reader.Close.
func (r *Reader) Close() { r.format.Close() }
