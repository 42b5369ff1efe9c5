// Package parquettest has another implementation, parquet-go, write files in
// any of its layouts, to test the reader against.
package parquettest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	writtenGroupRows       = 128 << 10
	writtenDictionaryBytes = 256 << 10
	maxInt32Precision      = 9
)

// writer writes one Parquet file, a row at a time and with a row group on the Go heap.
type writer struct {
	file    *os.File
	writer  *pq.Writer
	columns []types.Field
	// leaves collects a row's values by leaf column, and row joins them.
	leaves [][]pq.Value
	row    [1]pq.Row
}

// create starts a file at path. Unless options say otherwise it has snappy
// pages, dictionaries where they stay small, and row groups of 131,072 rows.
func create(path string, columns []types.Field, options ...pq.WriterOption) (*writer, error) {
	root, err := nodeFor(types.Struct(columns...))
	if err != nil {
		return nil, err
	}
	schema := pq.NewSchema("schema", root)
	defaults := []pq.WriterOption{
		schema, pq.Compression(&pq.Snappy), pq.DataPageVersion(1),
		pq.MaxRowsPerRowGroup(writtenGroupRows), pq.DictionaryMaxBytes(writtenDictionaryBytes),
	}
	for _, kind := range []pq.Kind{pq.Int32, pq.Int64, pq.ByteArray} {
		defaults = append(defaults, pq.DefaultEncodingFor(kind, &pq.RLEDictionary))
	}
	config, err := pq.NewWriterConfig(append(defaults, options...)...)
	if err != nil {
		return nil, err
	}
	created, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &writer{file: created, writer: pq.NewWriter(created, config), columns: columns, leaves: make([][]pq.Value, len(schema.Columns()))}, nil
}

// WriteFile writes rows as a whole file.
func WriteFile(path string, columns []types.Field, rows [][]vector.Value, options ...pq.WriterOption) error {
	w, err := create(path, columns, options...)
	if err != nil {
		return err
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		err = w.Write(rows[i])
	}
	return errors.Join(err, w.Close())
}

// Write adds a row, which has a value for each column. It does not keep row.
func (w *writer) Write(row []vector.Value) error {
	leaf := 0
	for i := range w.columns {
		leaf = w.shred(&w.columns[i].Type, &row[i], leaf, position{}, true)
	}
	w.row[0] = w.row[0][:0]
	for i, values := range w.leaves {
		w.row[0], w.leaves[i] = append(w.row[0], values...), values[:0]
	}
	_, err := w.writer.WriteRows(w.row[:])
	return err
}

// Close finishes the file.
func (w *writer) Close() error { return errors.Join(w.writer.Close(), w.file.Close()) }

// position is where a value stands: its levels, and the number of collections around it.
type position struct{ repetition, definition, depth int }

var null = vector.Value{Null: true}

// shred adds v to the leaves from leaf on, and returns the leaf after its last.
func (w *writer) shred(t *types.Type, v *vector.Value, leaf int, at position, optional bool) int {
	if optional && !v.Null {
		at.definition++
	}
	if !t.IsNested() {
		w.leaves[leaf] = append(w.leaves[leaf], storedValue(t, v).Level(at.repetition, at.definition, leaf))
		return leaf + 1
	}
	if len(v.Parts) == 0 {
		for i := range t.Fields {
			leaf = w.shred(&t.Fields[i].Type, &null, leaf, at, true)
		}
		return leaf
	}
	if t.Kind != types.KindStruct {
		at.definition, at.depth = at.definition+1, at.depth+1
	}
	next := leaf
	for parts := range slices.Chunk(v.Parts, len(t.Fields)) {
		next = leaf
		for i := range parts {
			next = w.shred(&t.Fields[i].Type, &parts[i], next, at, t.Kind != types.KindMap || i > 0)
		}
		at.repetition = at.depth
	}
	return next
}

func storedValue(t *types.Type, v *vector.Value) pq.Value {
	switch physical := t.Physical(); {
	case v.Null:
		return pq.NullValue()
	case t.Kind == types.KindBoolean:
		return pq.BooleanValue(v.Int != 0)
	case physical <= types.Int32, t.Kind == types.KindDecimal && t.Precision <= maxInt32Precision:
		return pq.Int32Value(int32(v.Int))
	case physical == types.Int64:
		return pq.Int64Value(v.Int)
	case physical == types.Int128:
		x := v.Int128()
		return pq.FixedLenByteArrayValue(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(x.Hi)), x.Lo))
	case physical == types.Float32:
		return pq.FloatValue(float32(v.Float))
	case physical == types.Float64:
		return pq.DoubleValue(v.Float)
	}
	return pq.ByteArrayValue([]byte(v.Text))
}

func nodeFor(t types.Type) (pq.Node, error) {
	group := orderedGroup{Group: pq.Group{}}
	var children []pq.Node
	for _, field := range t.Fields {
		child, err := nodeFor(field.Type)
		if err != nil {
			return nil, err
		}
		children, group.Group[field.Name] = append(children, child), pq.Optional(child)
		group.fields = append(group.fields, pq.Group{field.Name: pq.Optional(child)}.Fields()...)
	}
	switch t.Kind {
	case types.KindBoolean:
		return pq.Leaf(pq.BooleanType), nil
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return pq.Int(8 * t.Physical().Width()), nil
	case types.KindFloat:
		return pq.Leaf(pq.FloatType), nil
	case types.KindDouble:
		return pq.Leaf(pq.DoubleType), nil
	case types.KindDecimal:
		if t.Physical() == types.Int128 {
			return pq.Decimal(int(t.Scale), int(t.Precision), pq.FixedLenByteArrayType(16)), nil
		}
		if t.Precision <= maxInt32Precision {
			return pq.Decimal(int(t.Scale), int(t.Precision), pq.Int32Type), nil
		}
		return pq.Decimal(int(t.Scale), int(t.Precision), pq.Int64Type), nil
	case types.KindString:
		return pq.String(), nil
	case types.KindBinary:
		return pq.Leaf(pq.ByteArrayType), nil
	case types.KindDate:
		return pq.Date(), nil
	case types.KindTimestamp, types.KindTimestampNTZ:
		return pq.TimestampAdjusted(pq.Microsecond, t.Kind == types.KindTimestamp), nil
	case types.KindArray:
		return pq.List(pq.Optional(children[0])), nil
	case types.KindMap:
		return pq.Map(children[0], pq.Optional(children[1])), nil
	case types.KindStruct:
		return group, nil
	}
	return nil, fmt.Errorf("a Parquet file cannot hold the type %s", t)
}

// orderedGroup keeps its fields in the order given; the library's sorts them.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

// Fields implements pq.Node.
func (g orderedGroup) Fields() []pq.Field { return g.fields }
