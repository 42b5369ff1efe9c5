package simd

import (
	"encoding/binary"
	"unsafe"
)

// Packed returns number i of those that lie in src in width bits each, lowest
// bit first. width is at most 32. It may read 8 bytes past src.
func Packed(src []byte, width uint, i int) uint32 {
	bit := uint(i) * width
	word := (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), bit/8))
	return uint32(binary.LittleEndian.Uint64(word[:]) >> (bit % 8) & (1<<(width&63) - 1))
}

// Unpack sets dst[i] to Packed(src, width, i). It may write 8 elements past dst
// and read 64 bytes past src.
func Unpack(dst []uint32, src []byte, width uint) {
	for i := range dst {
		dst[i] = Packed(src, width, i)
	}
}

// UnpackRuns decodes runs of Parquet's hybrid of repeated and packed numbers. It
// stops before one that does not fit in dst or src, and may stop before any
// other. It may write 16 elements past dst and read 64 bytes past src.
func UnpackRuns(dst []uint32, src []byte, width uint) (written, read int) {
	return 0, 0
}

// AllBelow reports whether every one of values is less than limit.
func AllBelow(values []uint32, limit uint32) bool {
	for _, value := range values {
		if value >= limit {
			return false
		}
	}
	return true
}
