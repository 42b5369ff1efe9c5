//go:build !amd64

package csv

func (m *marks) find(data []byte, from, to int, separator, quote byte) []uint32 {
	return m.findPortable(data, from, to, separator, quote)
}
