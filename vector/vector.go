// Package vector holds columns of values in off-heap memory, in Arrow's
// layouts: validity bitmaps, fixed-width data, 8-bit Booleans, string views,
// list views and dictionaries.
//
// A vector is never changed once it has been handed on, so vectors share
// buffers freely. Short-lived ones come from an Arena; rows that must outlast
// their batch are copied into a Builder.
package vector

import (
	"sync/atomic"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/types"
)

// Form says how a vector's rows are found.
type Form uint8

const (
	// Flat vectors hold their rows in Data, Valid and Children.
	Flat Form = iota
	// Constant vectors repeat row 0 of Base.
	Constant
	// Dictionary vectors have row Codes[i] of Base as their row i. This form
	// is also a selection, and a join's reference to its build side.
	Dictionary
)

// Vector is a column of Len values.
type Vector struct {
	Type types.Type
	// Physical is Type.Physical(), except that a decimal of more than 18 digits
	// is narrow, and stored as Int64, while its values fit. Flatten widens it.
	Physical types.Physical
	Form     Form
	Len      int

	// Data holds a flat vector's values. Under a NULL a number is arbitrary,
	// but a View or a Span must be safe to follow; zero is.
	Data []byte
	// Valid has a 1 for each row of a flat vector that is not NULL. Nil means all.
	Valid Bitmap
	// Children match Type.Fields, and are flat and never narrow. A struct's have
	// Len rows, arbitrary where the struct is NULL. An array's or a map's have
	// any number, which the spans may skip, share or use out of order.
	Children []*Vector

	// Base is flat, and alone records which rows are NULL.
	Base  *Vector
	Codes []uint32

	// Identity is not zero for a base that serves many batches, such as a Parquet
	// dictionary or a join's build column. Work done on its rows may be
	// remembered under this number, which no other contents ever have.
	Identity uint64
}

// Span is an array's or a map's rows in its vector's children.
type Span struct{ Offset, Len uint32 }

var lastIdentity atomic.Uint64

// NewIdentity returns a fresh value for Vector.Identity.
func NewIdentity() uint64 { return lastIdentity.Add(1) }

// Values returns a flat vector's data. T must match its physical type.
func Values[T any](v *Vector) []T {
	values := memory.Cast[T](v.Data)
	if memory.Invariants && (v.Form != Flat || len(values) != v.Len) {
		panic("vector: Values of a " + v.Type.String() + " vector that is not flat or has another width")
	}
	return values
}

// IsNullConstant reports whether v is a Constant that is NULL.
func (v *Vector) IsNullConstant() bool { return v.Form == Constant && v.IsNull(0) }

// Row returns the flat vector, and the position in it, that holds row i.
func (v *Vector) Row(i int) (*Vector, int) {
	switch v.Form {
	case Constant:
		return v.Base, 0
	case Dictionary:
		return v.Base, int(v.Codes[i])
	}
	return v, i
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool {
	flat, row := v.Row(i)
	return !flat.Valid.IsValid(row)
}

// MayHaveNulls is false only if no row is NULL.
func (v *Vector) MayHaveNulls() bool {
	return v.Valid != nil || v.Form != Flat && v.Base.Valid != nil
}

// SetNull makes row i of a flat vector NULL. Only the vector's maker may call
// it, and only if Valid is nil or the vector's own.
func (v *Vector) SetNull(a *Arena, i int) {
	if v.Valid == nil {
		v.Valid = NewBitmap(a, v.Len, true)
	}
	v.Valid.Clear(i)
}
