package kernel

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/spillway-sql/spillway/vector/decimal"
)

// Saturate converts x as Java does: toward zero, to the nearest value of T, and NaN to 0.
func Saturate[T int32 | int64](x float64) T {
	switch least := Least[T](); {
	case math.IsNaN(x):
		return 0
	case x <= float64(least):
		return least
	case x >= float64(^least):
		return ^least
	}
	return T(x)
}

// AppendFloat appends x as Java's toString writes it: 1.0, 1.0E10, NaN, -Infinity.
func AppendFloat[T float32 | float64](dst []byte, x T) []byte {
	f, size := float64(x), 8*int(unsafe.Sizeof(x))
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 0):
		return append(dst, "Infinity"...)
	case f < 1e7 && f == math.Trunc(f):
		return append(decimal.AppendInt(dst, int64(f)), ".0"...)
	case f < 1e7 && T(f) >= 1e-3:
		return appendFraction(dst, f, size)
	}
	var room [32]byte
	text := strconv.AppendFloat(room[:0], f, 'e', -1, size)
	if text[1] != '.' {
		// There are always two digits, and they are the nearest two.
		text = strconv.AppendFloat(room[:0], f, 'e', 1, size)
	}
	if f < 1<<63 && f == math.Trunc(f) {
		return appendWhole(dst, uint64(f), size)
	}
	digits, exponent, _ := bytes.Cut(text, []byte{'e'})
	power, _ := strconv.Atoi(string(exponent))
	return strconv.AppendInt(append(append(dst, digits...), 'E'), int64(power), 10)
}

// appendWhole writes a large whole number as Java 17 does, which is not always
// in the fewest digits: it rounds off only those well below the last bit.
func appendWhole(dst []byte, n uint64, size int) []byte {
	significant := 53
	if size == 32 {
		significant = 24
	}
	dropped := 0
	for spare := uint64(1) << max(bits.Len64(n)-significant-2, 0); spare >= 10; spare /= 10 {
		dropped++
	}
	var room [20]byte
	unit := uint64(decimal.Pow10[dropped])
	digits := strconv.AppendUint(room[:0], (n+unit/2)/unit, 10)
	dst = append(append(dst, digits[0], '.'), digits[1:max(len(bytes.TrimRight(digits, "0")), 2)]...)
	return strconv.AppendInt(append(dst, 'E'), int64(len(digits)-1+dropped), 10)
}

// Murmur3 is the x86 32-bit hash with Spark's own ending: each byte past the last whole word is a signed word.
func Murmur3(data []byte, h uint32) uint32 {
	size := uint32(len(data))
	mix := func(word uint32) {
		h = bits.RotateLeft32(h^bits.RotateLeft32(word*0xCC9E2D51, 15)*0x1B873593, 13)*5 + 0xE6546B64
	}
	for ; len(data) >= 4; data = data[4:] {
		mix(binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		mix(uint32(int8(b)))
	}
	h ^= size
	h = (h ^ h>>16) * 0x85EBCA6B
	h = (h ^ h>>13) * 0xC2B2AE35
	return h ^ h>>16
}
