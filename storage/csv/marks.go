package csv

// markBytes is how much text is searched for punctuation at a time.
const markBytes = 4096

// marks has room for the places in markBytes of text, and for what the assembly writes past them.
type marks [markBytes + 64]uint32

// findPortable lists the places from data[from] up to data[to] that hold a line break, the separator or the quote.
func (m *marks) findPortable(data []byte, from, to int, separator, quote byte) []uint32 {
	var special [256]uint8
	special['\n'], special['\r'], special[separator], special[quote] = 1, 1, 1, 1
	n := 0
	for i, c := range data[from:to] {
		m[n] = uint32(from + i)
		n += int(special[c])
	}
	return m[:n]
}
