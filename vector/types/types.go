// Package types describes Spark SQL's data types and the few physical types that store them.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a SQL type without its parameters.
type Kind uint8

// The kinds, with the values that vectors hold for them.
const (
	KindNull              Kind = iota // int8, always NULL
	KindBoolean                       // int8, 0 or 1
	KindTinyInt                       // int8
	KindSmallInt                      // int16
	KindInt                           // int32
	KindBigInt                        // int64
	KindFloat                         // float32
	KindDouble                        // float64
	KindDecimal                       // the unscaled value: int64 up to 18 digits, else decimal.Int128
	KindString                        // vector.View
	KindBinary                        // vector.View
	KindDate                          // int32 days since 1970
	KindTimestamp                     // int64 microseconds since 1970 UTC
	KindTimestampNTZ                  // int64 microseconds since 1970 on the wall clock
	KindYearMonthInterval             // int32 months
	KindDayTimeInterval               // int64 microseconds
	KindCalendarInterval              // 128 bits: microseconds in Lo, months<<32 | uint32(days) in Hi
	KindArray                         // vector.Span into one child
	KindMap                           // vector.Span into two children, keys and values
	KindStruct                        // a child for each field
)

// Limits of the decimal type.
const (
	MaxPrecision      = 38
	MaxInt64Precision = 18
)

// Unit is a field of an interval.
type Unit uint8

// The units, largest first.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

func (u Unit) String() string {
	return [...]string{"year", "month", "day", "hour", "minute", "second"}[u]
}

// Type is a SQL type. The zero Type is that of an untyped NULL. Every type admits NULL.
type Type struct {
	Kind             Kind
	Precision, Scale uint8 // decimals
	From, To         Unit  // year-month and day-time intervals
	// Fields are a struct's fields, an array's element, or a map's key and value.
	Fields []Field
}

// Field is a named type: a table's column or a part of a nested type.
type Field struct {
	Name string
	Type Type
}

// The types without parameters.
var (
	Null             = Type{Kind: KindNull}
	Boolean          = Type{Kind: KindBoolean}
	TinyInt          = Type{Kind: KindTinyInt}
	SmallInt         = Type{Kind: KindSmallInt}
	Int              = Type{Kind: KindInt}
	BigInt           = Type{Kind: KindBigInt}
	Float            = Type{Kind: KindFloat}
	Double           = Type{Kind: KindDouble}
	String           = Type{Kind: KindString}
	Binary           = Type{Kind: KindBinary}
	Date             = Type{Kind: KindDate}
	Timestamp        = Type{Kind: KindTimestamp}
	TimestampNTZ     = Type{Kind: KindTimestampNTZ}
	CalendarInterval = Type{Kind: KindCalendarInterval}
)

// Decimal returns DECIMAL(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// Interval returns INTERVAL from TO to.
func Interval(from, to Unit) Type {
	if from <= Month {
		return Type{Kind: KindYearMonthInterval, From: from, To: to}
	}
	return Type{Kind: KindDayTimeInterval, From: from, To: to}
}

// Array returns ARRAY<element>.
func Array(element Type) Type {
	return Type{Kind: KindArray, Fields: []Field{{"element", element}}}
}

// Map returns MAP<key, value>.
func Map(key, value Type) Type {
	return Type{Kind: KindMap, Fields: []Field{{"key", key}, {"value", value}}}
}

// Struct returns STRUCT<fields>.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// Element returns an array's element type.
func (t Type) Element() Type { return t.Fields[0].Type }

// Equal reports whether t and u are the same type, field names included.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.From == u.From && t.To == u.To &&
		slices.EqualFunc(t.Fields, u.Fields, func(f, g Field) bool { return f.Name == g.Name && f.Type.Equal(g.Type) })
}

// IsIntegral reports whether t is one of TINYINT to BIGINT.
func (t Type) IsIntegral() bool { return t.Kind >= KindTinyInt && t.Kind <= KindBigInt }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is integral, floating or decimal.
func (t Type) IsNumeric() bool { return t.Kind >= KindTinyInt && t.Kind <= KindDecimal }

// IsNested reports whether t is an array, a map or a struct.
func (t Type) IsNested() bool { return t.Kind >= KindArray }

// IsOrderable reports whether values of t can be compared and sorted.
func (t Type) IsOrderable() bool {
	return !t.Holds(KindMap, KindCalendarInterval)
}

// Holds reports whether t, or a type nested in it, is of one of kinds.
func (t Type) Holds(kinds ...Kind) bool {
	return slices.Contains(kinds, t.Kind) || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Holds(kinds...) })
}

var kindNames = [...]string{
	KindNull: "void", KindBoolean: "boolean", KindTinyInt: "tinyint", KindSmallInt: "smallint", KindInt: "int",
	KindBigInt: "bigint", KindFloat: "float", KindDouble: "double", KindString: "string", KindBinary: "binary",
	KindDate: "date", KindTimestamp: "timestamp", KindTimestampNTZ: "timestamp_ntz", KindCalendarInterval: "interval",
	KindArray: "array", KindMap: "map", KindStruct: "struct",
}

// String returns Spark's simpleString, such as decimal(12,2) or array<int>.
func (t Type) String() string {
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case KindYearMonthInterval, KindDayTimeInterval:
		if t.From == t.To {
			return "interval " + t.From.String()
		}
		return fmt.Sprintf("interval %s to %s", t.From, t.To)
	case KindArray, KindMap, KindStruct:
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			if parts[i] = field.Type.String(); t.Kind == KindStruct {
				parts[i] = field.Name + ":" + parts[i]
			}
		}
		return kindNames[t.Kind] + "<" + strings.Join(parts, ",") + ">"
	}
	return kindNames[t.Kind]
}
