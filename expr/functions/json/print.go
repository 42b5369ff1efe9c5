package json

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
)

// The text of documents and of scalars, for the paths and for the Writer.

// appendText writes a string's contents, or any other value as JSON.
func (d *document) appendText(dst []byte, i int) []byte {
	if d.nodes[i].kind == text {
		return append(dst, d.nodes[i].text...)
	}
	return d.appendValue(dst, i)
}

// appendValue writes a value without spaces, and its numbers as Java would.
func (d *document) appendValue(dst []byte, i int) []byte {
	switch n := d.nodes[i]; n.kind {
	case text:
		return appendQuoted(dst, n.text)
	case float:
		x, _ := record.ParseFloat(n.text, 64)
		return appendFloat(dst, x)
	case integer:
		digits := strings.TrimLeft(n.text, "-0")
		if digits != "" && n.text[0] == '-' {
			dst = append(dst, '-')
		}
		return append(dst, cmp.Or(digits, "0")...)
	case array:
		dst = append(dst, '[')
		for child := range d.children(i) {
			dst = d.appendValue(separate(dst), child)
		}
		return append(dst, ']')
	case object:
		dst = append(dst, '{')
		for child := range d.children(i) {
			dst = d.appendValue(append(appendQuoted(separate(dst), d.nodes[child-1].text), ':'), child)
		}
		return append(dst, '}')
	default:
		return append(dst, n.text...)
	}
}

// separate adds a comma unless dst is at the start of the text, of an array or of an object.
func separate(dst []byte) []byte {
	if n := len(dst); n > 0 && dst[n-1] != '[' && dst[n-1] != '{' {
		return append(dst, ',')
	}
	return dst
}

func appendFloat[T float32 | float64](dst []byte, x T) []byte {
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return append(kernel.AppendFloat(append(dst, '"'), x), '"')
	}
	return kernel.AppendFloat(dst, x)
}

// appendQuotedView is appendQuoted, without loops or calls for a short, plain value.
func appendQuotedView(dst []byte, v *vector.View) []byte {
	n := v.Len()
	if n > vector.MaxInline {
		return appendQuoted(dst, v.Text())
	}
	// The zeros that pad the value are its first stop if it is plain.
	first, second := v.Head>>32|v.Tail<<32, v.Tail>>32
	if plain := bits.TrailingZeros64(stops(first)) >> 3; plain+plain>>3*(bits.TrailingZeros64(stops(second))>>3) < n {
		return appendQuoted(dst, v.Text())
	}
	end := len(dst) + 1 + n
	dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(dst, '"'), first), second)
	return append(dst[:end], '"')
}

// appendQuoted escapes only what JSON requires.
func appendQuoted(dst []byte, s string) []byte {
	plain := PlainRun(s)
	dst = append(append(dst, '"'), s[:plain]...)
	for _, c := range kernel.AsBytes(s[plain:]) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if at := strings.IndexByte(escaped, c); at >= 0 {
			dst = append(dst, '\\', escapeLetters[at])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}
