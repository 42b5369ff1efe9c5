package storage

import (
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
	types  []types.Type
	stored []int
	// asStored marks the columns that the file has with the table's type.
	asStored []bool
}

// Parts cuts the given columns of a table into parts, always in the same order.
// Parts and readers name a column by its position in columns.
func Parts(table *catalog.Table, columns []int) ([]Part, error) {
	wanted := make([]types.Type, len(columns))
	for i, column := range columns {
		wanted[i] = table.Columns[column].Type
	}
	var parts []Part
	for i := range table.Files {
		file, err := describe(table, i)
		if err != nil {
			return nil, err
		}
		l := &layout{file, wanted, make([]int, len(columns)), make([]bool, len(columns))}
		for k, column := range columns {
			l.stored[k] = locate(file.Columns(), table.Columns, column)
			l.asStored[k] = l.stored[k] != source.Absent && file.Columns()[l.stored[k]].Type.Equal(wanted[k])
		}
		for index := range file.Parts() {
			parts = append(parts, Part{l, index})
		}
	}
	return parts, nil
}

// Rows returns the part's size, which may be an estimate.
func (p Part) Rows() int64 { return p.file.Rows(p.index) }

// Summary returns what is known of a column without reading it.
func (p Part) Summary(column int) source.Summary {
	if p.stored[column] == source.Absent {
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
		return vector.Repeat(a, vector.NewNulls(a, r.part.types[column], 1), n), nil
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

// Close is source.Reader.Close.
func (r *Reader) Close() { r.format.Close() }
