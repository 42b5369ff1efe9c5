package vector

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Value is one value on the Go heap, for literals, statistics and rare paths.
// Its type is kept beside it, and that type's physical type picks the field.
type Value struct {
	Null bool
	// Int holds every integer physical type, and the low half of a 128-bit one.
	Int int64
	// High is zero whenever the value fits in Int; see Int128.
	High  int64
	Float float64
	Text  string
	// Parts holds a struct's fields, an array's elements, or a map's keys and values in turn.
	Parts []Value
}

// Int128Value returns x as a Value.
func Int128Value(x decimal.Int128) Value {
	return Value{Int: int64(x.Lo), High: x.Hi ^ int64(x.Lo)>>63}
}

// Int128 returns any integer or unscaled decimal value in 128 bits.
func (v Value) Int128() decimal.Int128 {
	return decimal.Int128{Lo: uint64(v.Int), Hi: v.High ^ v.Int>>63}
}

// Identical reports whether v and w are the same bit for bit.
func (v Value) Identical(w Value) bool {
	return v.Null == w.Null && v.Int == w.Int && v.High == w.High && v.Text == w.Text &&
		math.Float64bits(v.Float) == math.Float64bits(w.Float) && slices.EqualFunc(v.Parts, w.Parts, Value.Identical)
}

// Value copies row i to the Go heap.
func (v *Vector) Value(i int) Value {
	v, i = v.Row(i)
	if !v.Valid.IsValid(i) {
		return Value{Null: true}
	}
	var parts []Value
	switch v.Physical {
	case types.Int128:
		return Int128Value(Values[decimal.Int128](v)[i])
	case types.Float32, types.Float64:
		return Value{Float: v.floatAt(i)}
	case types.Views:
		return Value{Text: string(Values[View](v)[i].Bytes())}
	case types.Spans, types.Fields:
		span := v.spanAt(i)
		for k := range span.Len {
			for _, child := range v.Children {
				parts = append(parts, child.Value(int(span.Offset+k)))
			}
		}
		return Value{Parts: parts}
	}
	return Value{Int: v.intAt(i)}
}

func (v *Vector) intAt(i int) int64 {
	switch v.Physical {
	case types.Int8:
		return int64(Values[int8](v)[i])
	case types.Int16:
		return int64(Values[int16](v)[i])
	case types.Int32:
		return int64(Values[int32](v)[i])
	}
	return Values[int64](v)[i]
}

func (v *Vector) floatAt(i int) float64 {
	if v.Physical == types.Float32 {
		return float64(Values[float32](v)[i])
	}
	return Values[float64](v)[i]
}

// spanAt returns the children's rows that make up row i of a nested vector.
func (v *Vector) spanAt(i int) Span {
	if v.Physical == types.Fields {
		return Span{uint32(i), 1}
	}
	return Values[Span](v)[i]
}

// NewConstant returns value, n times. A decimal that fits in 64 bits is narrow.
func NewConstant(a *Arena, t types.Type, value Value, n int) *Vector {
	if t.Kind == types.KindDecimal && value.High == 0 && !value.Null {
		base := NewPhysical(a, t, types.Int64, 1)
		Values[int64](base)[0] = value.Int
		return Repeat(a, base, n)
	}
	return Repeat(a, FromValues(a, t, []Value{value}), n)
}

// FromValues returns values as a flat vector.
func FromValues(a *Arena, t types.Type, values []Value) *Vector {
	v := New(a, t, len(values))
	parts := make([][]Value, len(t.Fields))
	for i := range values {
		value := &values[i]
		if value.Null {
			v.SetNull(a, i)
		}
		switch v.Physical {
		case types.Int8:
			Values[int8](v)[i] = int8(value.Int)
		case types.Int16:
			Values[int16](v)[i] = int16(value.Int)
		case types.Int32:
			Values[int32](v)[i] = int32(value.Int)
		case types.Int64:
			Values[int64](v)[i] = value.Int
		case types.Int128:
			Values[decimal.Int128](v)[i] = value.Int128()
		case types.Float32:
			Values[float32](v)[i] = float32(value.Float)
		case types.Float64:
			Values[float64](v)[i] = value.Float
		case types.Views:
			Values[View](v)[i] = NewView(a, value.Text)
		case types.Spans:
			Values[Span](v)[i] = Span{uint32(len(parts[0])), uint32(len(value.Parts) / len(parts))}
		case types.Fields:
			for k := len(value.Parts); k < len(parts); k++ {
				parts[k] = append(parts[k], Value{Null: true})
			}
		}
		for k, part := range value.Parts {
			parts[k%len(parts)] = append(parts[k%len(parts)], part)
		}
	}
	for k, field := range t.Fields {
		v.Children = append(v.Children, FromValues(a, field.Type, parts[k]))
	}
	return v
}
