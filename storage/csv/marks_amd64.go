package csv

import "github.com/spillway-sql/spillway/vector/simd"

// findAVX2 searches whole blocks of 64 bytes, and returns how many places it wrote.
//
//go:noescape
func findAVX2(places *uint32, data *byte, from, to int, separator, quote byte) int

// find is findPortable for data that is followed by text.Padding.
func (m *marks) find(data []byte, from, to int, separator, quote byte) []uint32 {
	if !simd.Enabled() {
		return m.findPortable(data, from, to, separator, quote)
	}
	n := findAVX2(&m[0], &data[0], from, to, separator, quote)
	for n > 0 && int(m[n-1]) >= to {
		n--
	}
	return m[:n]
}
