package arrowbridge

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// valueOf reads a cell through Arrow's own accessors.
func valueOf(column arrow.Array, i int) (v vector.Value) {
	if column.DataType().ID() == arrow.NULL || column.IsNull(i) {
		return vector.Value{Null: true}
	}
	switch column := column.(type) {
	case *array.Boolean:
		if column.Value(i) {
			v.Int = 1
		}
	case *array.Int8:
		v.Int = int64(column.Value(i))
	case *array.Int16:
		v.Int = int64(column.Value(i))
	case *array.Int32:
		v.Int = int64(column.Value(i))
	case *array.Int64:
		v.Int = column.Value(i)
	case *array.Date32:
		v.Int = int64(column.Value(i))
	case *array.Timestamp:
		v.Int = int64(column.Value(i))
	case *array.Duration:
		v.Int = int64(column.Value(i))
	case *array.MonthInterval:
		v.Int = int64(column.Value(i))
	case *array.MonthDayNanoInterval:
		x := column.Value(i)
		v = vector.Int128Value(decimal.Int128{Lo: uint64(x.Nanoseconds / 1000), Hi: int64(x.Months)<<32 | int64(uint32(x.Days))})
	case *array.Float32:
		v.Float = float64(column.Value(i))
	case *array.Float64:
		v.Float = column.Value(i)
	case *array.Decimal128:
		v = vector.Int128Value(decimal.Int128{Lo: column.Value(i).LowBits(), Hi: column.Value(i).HighBits()})
	case *array.String:
		v.Text = column.Value(i)
	case *array.Binary:
		v.Text = string(column.Value(i))
	case *array.Map:
		for from, to := column.ValueOffsets(i); from < to; from++ {
			v.Parts = append(v.Parts, valueOf(column.Keys(), int(from)), valueOf(column.Items(), int(from)))
		}
	case *array.List:
		for from, to := column.ValueOffsets(i); from < to; from++ {
			v.Parts = append(v.Parts, valueOf(column.ListValues(), int(from)))
		}
	case *array.Struct:
		for f := range column.NumField() {
			v.Parts = append(v.Parts, valueOf(column.Field(f), i))
		}
	}
	return v
}

// roundTrip checks v after a trip through Export and IPC, and returns the size of each message.
func roundTrip(t rapid.TB, a *vector.Arena, v *vector.Vector) (sizes []int) {
	schema, row := Schema([]types.Field{{Name: "c", Type: v.Type}}), 0
	err := Export(a, schema, &vector.Batch{Columns: []*vector.Vector{v}, Len: v.Len}, func(record arrow.RecordBatch) error {
		stream, err := Marshal(record)
		if err != nil {
			return err
		}
		if record, err = Unmarshal(stream); err != nil {
			return err
		}
		for i := range int(record.NumRows()) {
			if got, want := valueOf(record.Column(0), i), v.Value(row); !got.Identical(want) {
				t.Fatalf("row %d of %v is %v, want %v", row, v.Type, got, want)
			}
			row++
		}
		sizes = append(sizes, len(stream))
		return nil
	})
	if err != nil || row != v.Len {
		t.Fatalf("%d of %d rows: %v", row, v.Len, err)
	}
	return sizes
}

func TestEveryTypeAndForm(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		roundTrip(t, a, vectortest.Vector(t, a, vectortest.Type(t, 2), rapid.IntRange(1, 100).Draw(t, "rows")))
	})
}

func TestMapsAndCalendarIntervals(t *testing.T) {
	a, null := vectortest.Arena(t), vector.Value{Null: true}
	entries := vector.Value{Parts: []vector.Value{{Text: "a"}, {Int: 1}, {Text: "a key that is not inline"}, null}}
	roundTrip(t, a, vector.FromValues(a, types.Map(types.String, types.Int), []vector.Value{entries, null, {}, entries}))
	interval := vector.Int128Value(decimal.Int128{Lo: 5, Hi: -3<<32 | 7})
	roundTrip(t, a, vector.FromValues(a, types.CalendarInterval, []vector.Value{null, interval}))
}

func TestWideBatchesAreSplit(t *testing.T) {
	a := vectortest.Arena(t)
	for _, size := range roundTrip(t, a, vector.NewConstant(a, types.String, vector.Value{Text: strings.Repeat("x", 100_000)}, 100)) {
		if size > recordBytes+4096 {
			t.Errorf("a record batch has %d bytes", size)
		}
	}
}
