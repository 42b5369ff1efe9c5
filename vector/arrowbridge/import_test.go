package arrowbridge_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// through imports a column and exports it again, and returns its SQL type and values, or the error's condition.
func through(t *testing.T, column arrow.Array) (text string, batches int) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: column.DataType(), Nullable: true}}, nil)
	reader, err := array.NewRecordReader(schema, []arrow.RecordBatch{array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))})
	if err != nil {
		t.Fatal(err)
	}
	arena, release := arrowbridge.Scratch()
	defer release()
	columns, _ := arrowbridge.Columns(schema)
	var cells []string
	err = arrowbridge.ImportAll(arena, reader, func(b *vector.Batch) error {
		batches++
		return arrowbridge.Export(arena, arrowbridge.Schema(columns), b, func(record arrow.RecordBatch) error {
			for i := range b.Len {
				cells = append(cells, record.Column(0).ValueStr(i))
			}
			return nil
		})
	})
	if err != nil {
		return sqlerr.From(err).Condition, batches
	}
	return columns[0].Type.String() + " " + strings.Join(cells, " "), batches
}

func fromJSON(t *testing.T, of arrow.DataType, values string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values))
	if err != nil {
		t.Fatal(of, err)
	}
	return column
}

func TestImportedTypes(t *testing.T) {
	p, b, f := arrow.PrimitiveTypes, arrow.BinaryTypes, arrow.FixedWidthTypes
	words := &arrow.DictionaryType{IndexType: p.Uint8, ValueType: b.String}
	for _, test := range []struct {
		of           arrow.DataType
		values, want string
	}{
		{f.Boolean, `true, false, true`, "boolean false true"},
		{p.Int8, `0, -128`, "tinyint -128"},
		{p.Uint16, `0, 65535`, "int 65535"},
		{p.Uint32, `0, 4294967295`, "bigint 4294967295"},
		{p.Uint64, `0, 18446744073709551615`, "decimal(20,0) 18446744073709551615"},
		{f.Float16, `0, 1.5`, "float 1.5"},
		{b.LargeString, `"a", "longer than twelve bytes"`, "string longer than twelve bytes"},
		{b.StringView, `"a", "b", "longer than twelve bytes"`, "string b longer than twelve bytes"},
		{b.BinaryView, `"", "AAE="`, "binary AAE="},
		{b.LargeBinary, `"", "AAE="`, "binary AAE="},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `"AAA=", "AAE="`, "binary AAE="},
		{f.Date64, `0, -1`, "date 1969-12-31"},
		{f.Timestamp_ns, `0, -1`, "timestamp 1969-12-31T23:59:59.999999Z"},
		{&arrow.TimestampType{Unit: arrow.Second}, `0, 1`, "timestamp_ntz 1970-01-01T00:00:01"},
		{f.Timestamp_s, `0, 10000000000000`, "ARITHMETIC_OVERFLOW"},
		{f.Duration_ms, `0, -2`, "interval day to second -2000us"},
		{f.DayTimeInterval, `null, {"days":1,"milliseconds":1}`, "interval day to second 86400001000us"},
		{f.MonthDayNanoInterval, `null, {"months":-1,"days":-2,"nanoseconds":-3000}`, `interval {"months":-1,"days":-2,"nanoseconds":-3000}`},
		{&arrow.Decimal32Type{Precision: 5, Scale: 2}, `"0", "-1.25"`, "decimal(5,2) -1.25"},
		{&arrow.Decimal256Type{Precision: 38}, `"0", "-12345678901234567890123"`, "decimal(38,0) -12345678901234567890123"},
		{&arrow.Decimal256Type{Precision: 39}, `"0"`, "UNSUPPORTED_ARROWTYPE"},
		{arrow.ListOf(f.Time64us), `[]`, "UNSUPPORTED_ARROWTYPE"},
		{words, `"a", "b", "a"`, "string b a"},
		{arrow.RunEndEncodedOf(p.Int32, b.String), `"a", "a", "b"`, "string a b"},
		{arrow.LargeListOf(words), `["a"], ["b", null], []`, `array<string> ["b",null] []`},
		{arrow.ListViewOf(p.Int32), `[1], [2, 3]`, `array<int> [2,3]`},
		{arrow.FixedSizeListOf(2, p.Float64), `[1, 2], [3, null]`, `array<double> [3,null]`},
		{arrow.MapOf(b.String, arrow.ListOf(p.Int8)), `[{"key":"a","value":[]}], [{"key":"b","value":[1]}]`, `map<string,array<tinyint>> [{"key":"b","value":[1]}]`},
		{arrow.StructOf(arrow.Field{Name: "a", Type: p.Int64, Nullable: true}), `{"a":1}, {"a":2}, {}`, `struct<a:bigint> {"a":2} {"a":null}`},
	} {
		// The first value is sliced off, and a NULL comes last.
		whole := fromJSON(t, test.of, "["+test.values+", null]")
		if got, _ := through(t, array.NewSlice(whole, 1, int64(whole.Len()))); got != test.want+" (null)" && (got != test.want || strings.Contains(got, " ")) {
			t.Errorf("%s gives %s, want %s", test.of, got, test.want)
		}
	}
}

func TestImportChecksAndBoundsWhatComes(t *testing.T) {
	wide := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	long := fromJSON(t, wide.ValueType, `["`+strings.Repeat("x", 1<<20+1)+`"]`)
	if _, batches := through(t, array.NewDictionaryArray(wide, fromJSON(t, wide.IndexType, "[0, 0, 0, 0]"), long)); batches != 4 {
		t.Errorf("four long strings came in %d batches", batches)
	}
	if got, _ := through(t, array.NewDictionaryArray(wide, fromJSON(t, wide.IndexType, "[1]"), long)); got != "INVALID_ARROW_DATA" {
		t.Errorf("an index past the dictionary gives %.40s", got)
	}
	unscaled := fromJSON(t, arrow.PrimitiveTypes.Int64, "[100]").Data()
	narrow := array.MakeFromData(array.NewData(&arrow.Decimal64Type{Precision: 2}, 1, unscaled.Buffers(), nil, 0, 0))
	if got, _ := through(t, narrow); got != "ARITHMETIC_OVERFLOW" && got != "INVALID_ARROW_DATA" {
		t.Errorf("100 as a decimal(2,0) gives %s", got)
	}
}

func TestADamagedStreamIsAnError(t *testing.T) {
	column := fromJSON(t, arrow.BinaryTypes.String, `["a", null, "c"]`)
	record := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "c", Type: column.DataType(), Nullable: true}}, nil), []arrow.Array{column}, 3)
	stream, err := arrowbridge.Marshal(record)
	if err != nil {
		t.Fatal(err)
	}
	if reader, err := ipc.NewReader(bytes.NewReader(stream)); err != nil || !reader.Next() || !array.RecordEqual(reader.RecordBatch(), record) || reader.Next() {
		t.Errorf("Arrow's own reader does not find the record (%v)", err)
	}
	// The last 8 bytes only mark the end.
	for size := range len(stream) - 8 {
		if _, err := arrowbridge.Unmarshal(stream[:size]); err == nil {
			t.Errorf("%d of %d bytes passed for a stream", size, len(stream))
		}
	}
}
