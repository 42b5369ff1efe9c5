package types

// Physical is the way in which a vector stores its values.
type Physical uint8

// The physical types.
const (
	Int8 Physical = iota
	Int16
	Int32
	Int64
	Int128
	Float32
	Float64
	Views  // strings and binaries
	Spans  // arrays and maps
	Fields // structs, which have no data of their own
)

var widths = [...]int{Int8: 1, Int16: 2, Int32: 4, Int64: 8, Int128: 16, Float32: 4, Float64: 8, Views: 16, Spans: 8, Fields: 0}

// Width returns the bytes that one value takes in a vector's data.
func (p Physical) Width() int { return widths[p] }

var physicals = [...]Physical{
	KindNull: Int8, KindBoolean: Int8, KindTinyInt: Int8, KindSmallInt: Int16, KindInt: Int32, KindBigInt: Int64,
	KindFloat: Float32, KindDouble: Float64, KindDecimal: Int64, KindString: Views, KindBinary: Views,
	KindDate: Int32, KindTimestamp: Int64, KindTimestampNTZ: Int64, KindYearMonthInterval: Int32,
	KindDayTimeInterval: Int64, KindCalendarInterval: Int128, KindArray: Spans, KindMap: Spans, KindStruct: Fields,
}

// Physical returns the physical type that holds every value of t.
func (t Type) Physical() Physical {
	if t.Kind == KindDecimal && t.Precision > MaxInt64Precision {
		return Int128
	}
	return physicals[t.Kind]
}
