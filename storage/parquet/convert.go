package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// meaning says how stored values become those of a SQL type.
type meaning uint8

const (
	asStored meaning = iota
	asBytes
	asInt8
	asInt16
	asSigned32
	asUnsigned32
	asUnsigned64
	asMillis
	asNanos
	asInt96
	asFloat16
	asBigEndian
)

const (
	julianDayOf1970 = 2440588
	microsPerDay    = 86_400_000_000
)

var (
	errDecimalTooLarge   = errors.New("a decimal is too large for its type")
	errTimestampTooLarge = errors.New("a timestamp is out of range")
)

// vectorOf returns n stored values as a flat vector, which may share their memory.
// Values whose sizes vary are given as views.
func (leaf *node) vectorOf(a *vector.Arena, stored []byte, n int) (*vector.Vector, error) {
	v := a.Wrap(vector.Vector{Type: leaf.typ, Physical: leaf.typ.Physical(), Len: n, Data: stored})
	if leaf.stored.meaning == asStored {
		v.Physical = narrow(v.Physical)
		return v, nil
	}
	if leaf.stored.meaning == asBytes && leaf.stored.width == 0 {
		return v, nil
	}
	var err error
	v.Data = a.Alloc(n * v.Physical.Width())
	v.Physical, err = leaf.stored.convert(v.Data, v.Physical, stored, n)
	v.Data = v.Data[:n*v.Physical.Width()]
	return v, err
}

func narrow(p types.Physical) types.Physical {
	if p == types.Int128 {
		return types.Int64
	}
	return p
}

// convert writes n values to dst, which has room for them in the physical type
// p, and returns the one it used: decimals are narrow if they all fit.
func (s storedType) convert(dst []byte, p types.Physical, src []byte, n int) (types.Physical, error) {
	wholes := memory.Cast[int64](dst)
	switch s.meaning {
	case asStored:
		copy(dst, src)
	case asBytes:
		for i, views := 0, memory.Cast[vector.View](dst); i < n; i++ {
			views[i] = vector.ViewOf(src[i*s.width:][:s.width])
		}
	case asInt8:
		castEach(memory.Cast[int8](dst), memory.Cast[int32](src))
	case asInt16:
		castEach(memory.Cast[int16](dst), memory.Cast[int32](src))
	case asSigned32:
		simd.Widen(wholes, memory.Cast[int32](src))
	case asUnsigned32:
		castEach(wholes, memory.Cast[uint32](src))
	case asUnsigned64:
		for i, value := range memory.Cast[uint64](src) {
			memory.Cast[decimal.Int128](dst)[i] = decimal.Int128{Lo: value}
		}
		return narrowIfFitting(dst, n), nil
	case asMillis:
		for i, millis := range memory.Cast[int64](src) {
			if wholes[i] = millis * 1000; wholes[i]/1000 != millis {
				return p, errTimestampTooLarge
			}
		}
	case asNanos:
		for i, nanos := range memory.Cast[int64](src) {
			wholes[i] = nanos/1000 + nanos%1000>>63
		}
	case asInt96:
		// This wraps as Spark's writer does, and so undoes it for the most distant years.
		for i := range n {
			nanos, day := int64(binary.LittleEndian.Uint64(src[12*i:])), int32(binary.LittleEndian.Uint32(src[12*i+8:]))
			wholes[i] = (int64(day)-julianDayOf1970)*microsPerDay + nanos/1000
		}
	case asFloat16:
		for i, half := range memory.Cast[uint16](src) {
			memory.Cast[float32](dst)[i] = fromFloat16(half)
		}
	case asBigEndian:
		return s.convertDecimals(dst, p, src, n)
	}
	return narrow(p), nil
}

func castEach[To, From int8 | int16 | int32 | uint32 | int64](to []To, from []From) {
	for i, value := range from {
		to[i] = To(value)
	}
}

func fromFloat16(half uint16) float32 {
	sign, rest := uint32(half&0x8000)<<16, uint32(half&0x7FFF)<<13
	if half&0x7C00 == 0x7C00 {
		return math.Float32frombits(sign | 0x7F800000 | rest)
	}
	// The factor is the difference of the exponents' biases.
	return math.Float32frombits(sign|rest) * 0x1p112
}

// convertDecimals may read 8 bytes from the start of a shorter value.
func (s storedType) convertDecimals(dst []byte, p types.Physical, src []byte, n int) (types.Physical, error) {
	wholes, wides := memory.Cast[int64](dst), memory.Cast[decimal.Int128](dst)
	if s.width >= 1 && s.width <= 8 {
		for i, shift := 0, uint(64-8*s.width)&63; i < n; i++ {
			wholes[i] = int64(binary.BigEndian.Uint64(wordAt(src, i*s.width)[:])) >> shift
		}
		return types.Int64, nil
	}
	for i := range n {
		digits := src[i*s.width:][:s.width]
		if s.width == 0 {
			digits = memory.Cast[vector.View](src)[i].Bytes()
		}
		value, ok := fromBigEndian(digits)
		switch {
		case ok && p == types.Int128:
			wides[i] = value
		case ok && value.FitsInt64():
			wholes[i] = int64(value.Lo)
		default:
			return p, errDecimalTooLarge
		}
	}
	if p == types.Int128 {
		return narrowIfFitting(dst, n), nil
	}
	return p, nil
}

// wordAt returns the 8 bytes from b[i] on, which may end past b if that is off-heap.
func wordAt(b []byte, i int) *[8]byte { return (*[8]byte)(unsafe.Pointer(simd.At(b, uint32(i)))) }

// fromBigEndian reads a two's complement number of any length, if it fits.
func fromBigEndian(b []byte) (x decimal.Int128, ok bool) {
	if n := len(b); n > 8 && n <= 16 {
		return decimal.Int128{Lo: binary.BigEndian.Uint64(b[n-8:]), Hi: int64(binary.BigEndian.Uint64(b)) >> (128 - 8*n)}, true
	}
	if len(b) > 0 {
		x = decimal.FromInt64(int64(int8(b[0])) >> 8)
	}
	for _, digit := range b {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = decimal.Int128{Lo: x.Lo<<8 | uint64(digit), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x, true
}

// narrowIfFitting packs n 128-bit values into 64 bits each, in place, if they all fit.
func narrowIfFitting(data []byte, n int) types.Physical {
	wides := memory.Cast[decimal.Int128](data)[:n]
	for _, value := range wides {
		if !value.FitsInt64() {
			return types.Int128
		}
	}
	for i, wholes := 0, memory.Cast[uint64](data); i < n; i++ {
		wholes[i] = wides[i].Lo
	}
	return types.Int64
}
