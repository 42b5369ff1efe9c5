package decimal

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The functions here make eight digits at once, several times faster than strconv.
// Those that append may change the spare capacity of dst past what they return.

const asciiZeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 1e8, one to a byte and the first lowest. Each step halves all lanes by a reciprocal.
func eightDigits(n uint64) uint64 {
	w := n/10000 | n%10000<<32
	hundreds := w * 10486 >> 20 & 0x0000007F0000007F
	w = hundreds | (w-100*hundreds)<<16
	tens := w * 103 >> 10 & 0x000F000F000F000F
	return tens | (w-10*tens)<<8
}

// ShortText returns the text of n, which is below 1e8, with its first byte lowest; and its length.
// Zeros pad it to width, which is from 1 to 8.
func ShortText(n uint64, width int) (text uint64, size int) {
	w := eightDigits(n)
	size = max(8-bits.TrailingZeros64(w)>>3, width)
	return (w | asciiZeros) >> ((64 - 8*size) & 63), size
}

func appendWord(dst []byte, text uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, text)[:len(dst)+size]
}

// AppendUint appends n, padded with zeros to at least width.
func AppendUint(dst []byte, n uint64, width int) []byte {
	if n >= 1e8 || width > 8 {
		return appendWord(AppendUint(dst, n/1e8, width-8), eightDigits(n%1e8)|asciiZeros, 8)
	}
	text, size := ShortText(n, max(width, 1))
	return appendWord(dst, text, size)
}

// AppendFraction appends n / 1e8, which lies between 0 and 1, from its point to its last digit that is not 0.
func AppendFraction(dst []byte, n uint64) []byte {
	w := eightDigits(n)
	return appendWord(append(dst, '.'), w|asciiZeros, 8-bits.LeadingZeros64(w)>>3)
}

// AppendInt appends n in base 10.
func AppendInt(dst []byte, n int64) []byte { return Append(dst, FromInt64(n), 0) }

// Append appends x, which has the given scale, in plain notation.
func Append(dst []byte, x Int128, scale int) []byte {
	sign := uint64(x.Hi)
	n := x.Lo ^ sign - sign
	if !x.FitsInt64() || n >= 1e8 || scale >= 8 {
		return appendLong(dst, x, scale)
	}
	dst = slices.Grow(dst, 24)
	room, end := dst[len(dst):len(dst)+24], int(sign&1)
	room[0] = '-'
	text, size := ShortText(n, scale+1)
	binary.LittleEndian.PutUint64(room[end:], text)
	if end += size; scale > 0 {
		binary.LittleEndian.PutUint64(room[end-scale:], text>>(8*(size-scale))<<8|'.')
		end++
	}
	return dst[:len(dst)+end]
}

func appendLong(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	dst = appendDigits(dst, x, scale+1)
	if scale > 0 {
		point := len(dst) - scale
		dst = append(dst[:point+1], dst[point:]...)
		dst[point] = '.'
	}
	return dst
}

// appendDigits appends the digits of x's magnitude, padded with zeros to at least width.
func appendDigits(dst []byte, x Int128, width int) []byte {
	m := magnitude(x)
	if m[1] == 0 {
		return AppendUint(dst, m[0], width)
	}
	high, low := m.divWord(uint64(Pow10[wordDigits]))
	return AppendUint(appendDigits(dst, Int128{high[0], int64(high[1])}, width-wordDigits), low, wordDigits)
}
