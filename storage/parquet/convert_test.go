package parquet

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func TestLogicalTypes(t *testing.T) {
	converted := func(physical format.Type, c deprecated.ConvertedType) format.SchemaElement {
		return format.SchemaElement{Type: thrift.New(physical), ConvertedType: thrift.New(c)}
	}
	logical := func(physical format.Type, width int32, l format.LogicalTypeValue) format.SchemaElement {
		return format.SchemaElement{Type: thrift.New(physical), TypeLength: thrift.New(width), LogicalType: format.LogicalType{Value: l}}
	}
	number := func(n int64, width int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n))[:width] }
	int96 := func(year int) []byte {
		return append(number(1000, 8), number(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix()/86400+2440588, 4)...)
	}
	nanos := &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.NanoSeconds{}}}
	for _, c := range []struct {
		element   format.SchemaElement
		stored    []byte
		typ, want string
	}{
		{converted(format.Int32, deprecated.Int8), number(-128, 4), "tinyint", "-128"},
		{converted(format.Int32, deprecated.Uint8), number(255, 4), "smallint", "255"},
		{converted(format.Int32, deprecated.Uint16), number(65535, 4), "int", "65535"},
		{converted(format.Int32, deprecated.Uint32), number(-1, 4), "bigint", "4294967295"},
		{converted(format.Int64, deprecated.Uint64), number(-1, 8), "decimal(20,0)", "18446744073709551615"},
		{converted(format.Int64, deprecated.TimestampMillis), number(-1, 8), "timestamp", "1969-12-31 23:59:59.999"},
		{converted(format.Int64, deprecated.TimestampMillis), number(1<<62, 8), "timestamp", errTimestampTooLarge.Error()},
		{logical(format.Int64, 0, nanos), number(-1, 8), "timestamp", "1969-12-31 23:59:59.999999"},
		{logical(format.Int96, 0, nil), int96(1600), "timestamp", "1600-01-01 00:00:00.000001"},
		{logical(format.Int96, 0, nil), int96(9999), "timestamp", "9999-01-01 00:00:00.000001"},
		{logical(format.FixedLenByteArray, 2, &format.Float16Type{}), number(0xC100, 2), "float", "-2.5"},
		{logical(format.FixedLenByteArray, 2, &format.Float16Type{}), number(0x7C00, 2), "float", "+Inf"},
		{logical(format.FixedLenByteArray, 3, &format.DecimalType{Precision: 6, Scale: 2}), []byte{0xFF, 0xFF, 0x06}, "decimal(6,2)", "-2.50"},
		{logical(format.FixedLenByteArray, 9, &format.DecimalType{Precision: 21}), append([]byte{0xFF}, number(0, 8)...), "decimal(21,0)", "-18446744073709551616"},
		{logical(format.FixedLenByteArray, 9, &format.DecimalType{Precision: 5}), append([]byte{1}, number(0, 8)...), "decimal(5,0)", errDecimalTooLarge.Error()},
	} {
		typ, stored, err := leafType(&c.element)
		must(t, err)
		a := vectortest.Arena(t)
		v, err := (&node{typ: typ, stored: stored}).vectorOf(a, append(a.Alloc(len(c.stored))[:0], c.stored...), 1)
		got := show(typ, v.Value(0))
		if err != nil {
			got = err.Error()
		}
		if typ.String() != c.typ || got != c.want {
			t.Errorf("%x is %s %s, want %s %s", c.stored, typ, got, c.typ, c.want)
		}
	}
}

func TestWideDecimalsThatFitAreNarrow(t *testing.T) {
	a, leaf := vectortest.Arena(t), &node{typ: types.Decimal(38, 0), stored: storedType{format.FixedLenByteArray, 16, asBigEndian}}
	stored := a.Alloc(32)
	clear(stored)
	stored[15], stored[31] = 1, 2
	v, err := leaf.vectorOf(a, stored, 2)
	if must(t, err); v.Physical != types.Int64 || v.Value(0).Int != 1 || v.Value(1).Int != 2 {
		t.Errorf("got %+v", v)
	}
}
