package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// maxWrittenNesting keeps a file within what the reader takes, and its levels within a byte.
	maxWrittenNesting = maxNesting/2 - 1
	maxInt32Precision = 9
)

func storable(t types.Type, depth int) bool {
	if t.IsNested() {
		return depth > 0 && len(t.Fields) > 0 && !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !storable(f.Type, depth-1) })
	}
	return t.Kind != types.KindNull && t.Kind != types.KindCalendarInterval
}

// collectionNames are the standard names of a collection's repeated group, and then of its fields.
var collectionNames = map[types.Kind][]string{types.KindArray: {"list", "element"}, types.KindMap: {"key_value", "key", "value"}}

func schemaOf(columns []types.Field) []format.SchemaElement {
	schema := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}}
	for _, column := range columns {
		schema = appendSchema(schema, column.Name, column.Type, format.Optional)
	}
	return schema
}

func appendSchema(schema []format.SchemaElement, name string, t types.Type, repetition format.FieldRepetitionType) []format.SchemaElement {
	e := annotated(t)
	e.Name, e.RepetitionType = name, thrift.New(repetition)
	fields, names := thrift.New(int32(len(t.Fields))), collectionNames[t.Kind]
	switch {
	case names != nil:
		e.NumChildren.Set(1)
		schema = append(schema, e)
		e = format.SchemaElement{Name: names[0], RepetitionType: thrift.New(format.Repeated), NumChildren: fields}
	case t.IsNested():
		e.NumChildren = fields
	default:
		e.Type.Set(physicalOf(t))
	}
	schema = append(schema, e)
	for i, field := range t.Fields {
		if repetition = format.Optional; t.Kind == types.KindMap && i == 0 {
			repetition = format.Required
		}
		if names != nil {
			field.Name = names[i+1]
		}
		schema = appendSchema(schema, field.Name, field.Type, repetition)
	}
	return schema
}

// annotated returns an element with t's logical type, and the older name for that.
// As in Spark, an interval is a plain number.
func annotated(t types.Type) (e format.SchemaElement) {
	as := func(converted deprecated.ConvertedType, logical format.LogicalTypeValue) {
		e.ConvertedType, e.LogicalType.Value = thrift.New(converted), logical
	}
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	switch t.Kind {
	case types.KindTinyInt:
		as(deprecated.Int8, &format.IntType{BitWidth: 8, IsSigned: true})
	case types.KindSmallInt:
		as(deprecated.Int16, &format.IntType{BitWidth: 16, IsSigned: true})
	case types.KindDecimal:
		e.Scale, e.Precision = thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
		if as(deprecated.Decimal, &format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}); t.Physical() == types.Int128 {
			e.TypeLength.Set(16)
		}
	case types.KindString:
		as(deprecated.UTF8, &format.StringType{})
	case types.KindDate:
		as(deprecated.Date, &format.DateType{})
	case types.KindTimestamp:
		as(deprecated.TimestampMicros, &format.TimestampType{IsAdjustedToUTC: true, Unit: micros})
	case types.KindTimestampNTZ:
		e.LogicalType.Value = &format.TimestampType{Unit: micros}
	case types.KindArray:
		as(deprecated.List, &format.ListType{})
	case types.KindMap:
		as(deprecated.Map, &format.MapType{})
	}
	return e
}

func physicalOf(t types.Type) format.Type {
	switch physical := t.Physical(); {
	case t.Kind == types.KindBoolean:
		return format.Boolean
	case physical <= types.Int32, t.Kind == types.KindDecimal && t.Precision <= maxInt32Precision:
		return format.Int32
	case physical == types.Int64:
		return format.Int64
	case physical == types.Int128:
		return format.FixedLenByteArray
	case physical == types.Float32:
		return format.Float
	case physical == types.Float64:
		return format.Double
	}
	return format.ByteArray
}

// leaf is a column of a row group as Parquet stores it: entries with levels, of
// which those that are fully defined have a value.
type leaf struct {
	path    []string
	entries int
	// definition is nil if all are defined, and repetition if depth is 0.
	definition, repetition []uint8
	defined, depth         uint8
	// values is flat and has no NULLs.
	values *vector.Vector
}

// shredColumn passes each leaf of a flat column to write.
func shredColumn(a *vector.Arena, name string, v *vector.Vector, write func(*leaf) error) error {
	l := leaf{path: []string{name}, entries: v.Len}
	if v.Type.IsNested() {
		l.definition, l.repetition = memory.Zeroed[uint8](a, v.Len), memory.Zeroed[uint8](a, v.Len)
		return l.descend(a, v, vector.Sequence(a, 0, v.Len), true, write)
	}
	if l.defined, l.values = 1, v; v.Valid.CountValid(v.Len) < v.Len {
		l.definition = memory.Bytes(v.Valid.Flags(a, v.Len))
		l.values = vector.Take(a, v, v.Valid.SetRows(a, v.Len))
	}
	return write(&l)
}

// descend goes into v, in which rows has the row of each entry that is defined so far.
func (l leaf) descend(a *vector.Arena, v *vector.Vector, rows []uint32, optional bool, write func(*leaf) error) error {
	defer a.Rewind(a.Mark())
	if optional {
		l.definition = append(memory.Make[uint8](a, l.entries)[:0], l.definition...)
		for i, row := range rows {
			if l.definition[i] == l.defined && v.Valid.IsValid(int(row)) {
				l.definition[i]++
			}
		}
		l.defined++
	}
	if !v.Type.IsNested() {
		present := memory.Make[uint32](a, l.entries)[:0]
		for i, row := range rows {
			if l.definition[i] == l.defined {
				present = append(present, row)
			}
		}
		l.values = vector.Take(a, v, present)
		return write(&l)
	}
	names := collectionNames[v.Type.Kind]
	if names != nil {
		l.path, rows = append(slices.Clip(l.path), names[0]), l.expand(a, vector.Values[vector.Span](v), rows)
	}
	for i, child := range v.Children {
		inner, name := l, v.Type.Fields[i].Name
		if names != nil {
			name = names[i+1]
		}
		inner.path = append(slices.Clip(l.path), name)
		if err := inner.descend(a, child, rows, v.Type.Kind != types.KindMap || i > 0, write); err != nil {
			return err
		}
	}
	return nil
}

// expand makes an entry of each element of the collections, and returns their rows.
func (l *leaf) expand(a *vector.Arena, spans []vector.Span, rows []uint32) []uint32 {
	n := 0
	for i, row := range rows {
		if n++; l.definition[i] == l.defined {
			n += max(int(spans[row].Len), 1) - 1
		}
	}
	definition, repetition, elements := memory.Make[uint8](a, n), memory.Make[uint8](a, n), memory.Make[uint32](a, n)
	at := 0
	for i, row := range rows {
		definition[at], repetition[at], elements[at] = l.definition[i], l.repetition[i], 0
		if l.definition[i] != l.defined || spans[row].Len == 0 {
			at++
			continue
		}
		first := at
		for k := range spans[row].Len {
			definition[at], repetition[at], elements[at] = l.defined+1, l.depth+1, spans[row].Offset+k
			at++
		}
		repetition[first] = l.repetition[i]
	}
	l.entries, l.definition, l.repetition, l.defined, l.depth = n, definition, repetition, l.defined+1, l.depth+1
	return elements
}
