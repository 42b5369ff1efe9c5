// Package arrowbridge turns batches into Arrow record batches, the form in
// which results leave the engine.
package arrowbridge

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/vector/types"
)

// Schema returns the Arrow schema for columns. Timestamps are labelled UTC.
func Schema(columns []types.Field) *arrow.Schema { return arrow.NewSchema(fields(columns), nil) }

func fields(columns []types.Field) []arrow.Field {
	out := make([]arrow.Field, len(columns))
	for i, column := range columns {
		out[i] = arrow.Field{Name: column.Name, Type: dataType(column.Type), Nullable: true}
	}
	return out
}

func dataType(t types.Type) arrow.DataType {
	switch t.Kind {
	case types.KindBoolean:
		return arrow.FixedWidthTypes.Boolean
	case types.KindTinyInt:
		return arrow.PrimitiveTypes.Int8
	case types.KindSmallInt:
		return arrow.PrimitiveTypes.Int16
	case types.KindInt:
		return arrow.PrimitiveTypes.Int32
	case types.KindBigInt:
		return arrow.PrimitiveTypes.Int64
	case types.KindFloat:
		return arrow.PrimitiveTypes.Float32
	case types.KindDouble:
		return arrow.PrimitiveTypes.Float64
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.KindString:
		return arrow.BinaryTypes.String
	case types.KindBinary:
		return arrow.BinaryTypes.Binary
	case types.KindDate:
		return arrow.FixedWidthTypes.Date32
	case types.KindTimestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	case types.KindTimestampNTZ:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case types.KindYearMonthInterval:
		return arrow.FixedWidthTypes.MonthInterval
	case types.KindDayTimeInterval:
		return arrow.FixedWidthTypes.Duration_us
	case types.KindCalendarInterval:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	case types.KindArray:
		return arrow.ListOf(dataType(t.Element()))
	case types.KindMap:
		return arrow.MapOf(dataType(t.Fields[0].Type), dataType(t.Fields[1].Type))
	case types.KindStruct:
		return arrow.StructOf(fields(t.Fields)...)
	}
	return arrow.Null
}
