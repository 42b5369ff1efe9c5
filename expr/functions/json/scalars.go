package json

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/spillway-sql/spillway/vector/simd"
)

// The tokens of a document, other than its punctuation.

// plainString returns the length, with its double quotes, of a string without escapes at the start of s; or 0.
func plainString(s string) int {
	if s == "" || s[0] != '"' {
		return 0
	}
	// Most end within two words, which are searched without a branch.
	n := 1
	if len(s) > 16 {
		first, second := bits.TrailingZeros64(stops(wordAt(s, 1)))>>3, bits.TrailingZeros64(stops(wordAt(s, 9)))>>3
		if n += first + first>>3*second; n <= 16 && s[n] == '"' {
			return n + 1
		}
	}
	if n += PlainRun(s[n:]); n < len(s) && s[n] == '"' {
		return n + 1
	}
	return 0
}

// plainInteger returns the length of a positive integer at the start of s that a comma or a bracket follows; or 0.
func plainInteger(s string) int {
	for n := range len(s) {
		if c := s[n]; c-'0' > 9 {
			return n * int(simd.Flag(s[0] != '0' && (c == ',' || c|0x20 == '}')))
		}
	}
	return 0
}

func (d *document) key() bool {
	if d.atString() {
		return d.quoted()
	}
	word := d.word()
	return d.bareKeys && word != "" && d.add(text, word)
}

// word reads what is neither quoted nor punctuation.
func (d *document) word() string {
	s, n := d.rest, 0
	for n < len(s) && (s[n]-'0' <= 9 || s[n]|0x20-'a' < 26 || s[n] >= utf8.RuneSelf || s[n] == '.' || s[n] == '-' || s[n] == '+' || s[n] == '_' || s[n] == '$') {
		n++
	}
	d.rest = s[n:]
	return s[:n]
}

func isNonNumber(word string) bool {
	switch word {
	case "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF":
		return true
	}
	return false
}

func (d *document) numberKind(word string) (kind, bool) {
	s, k := strings.TrimPrefix(word, "-"), integer
	digits := func() bool {
		before := len(s)
		for s != "" && s[0]-'0' <= 9 {
			s = s[1:]
		}
		return len(s) < before
	}
	if len(s) > 1 && s[0] == '0' && s[1]-'0' <= 9 && !d.leadingZeros || !digits() {
		return float, d.nonNumbers && isNonNumber(word)
	}
	if s != "" && s[0] == '.' {
		if s, k = s[1:], float; !digits() {
			return k, false
		}
	}
	if s != "" && s[0]|0x20 == 'e' {
		if s = s[1:]; s != "" && (s[0] == '+' || s[0] == '-') {
			s = s[1:]
		}
		return float, digits() && s == ""
	}
	return k, s == ""
}

const (
	escapeLetters = `"\/bfnrt'`
	escaped       = "\"\\/\b\f\n\r\t'"
)

func (d *document) quoted() bool {
	quote, s, start := d.rest[0], d.rest[1:], len(d.resolved)
	for n := 0; n < len(s); n++ {
		if quote == '"' {
			if n += PlainRun(s[n:]); n == len(s) {
				break
			}
		}
		switch c := s[n]; {
		case c == quote:
			if d.rest = s[n+1:]; len(d.resolved) == start {
				return d.add(text, s[:n])
			}
			d.resolved = append(d.resolved, s[:n]...)
			return d.add(text, unsafe.String(&d.resolved[start], len(d.resolved)-start))
		case c < ' ' && !d.controlCharacters:
			d.rest = s[n:]
			return false
		case c == '\\':
			r, size := d.unescape(s[n+1:])
			if size == 0 {
				d.rest = s[n:]
				return false
			}
			d.resolved, s, n = utf8.AppendRune(append(d.resolved, s[:n]...), r), s[n+1+size:], -1
		}
	}
	d.rest = ""
	return false
}

// stops marks the top bit of each of eight bytes that is a double quote, a backslash or a control character.
// A borrow can mark a byte wrongly, but only after one that is marked rightly.
func stops(w uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	return ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones)) &^ w & tops
}

// wordAt returns eight bytes of s, which must have them.
func wordAt(s string, at int) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), at))
}

// PlainRun returns the length of the start of s that has no double quote, backslash or control character.
func PlainRun(s string) int {
	n := 0
	for ; n+8 <= len(s); n += 8 {
		if found := stops(wordAt(s, n)); found != 0 {
			return n + bits.TrailingZeros64(found)>>3
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}

// unescape reads what follows a backslash. Its size is 0 if it is malformed.
func (d *document) unescape(s string) (r rune, size int) {
	r, size = utf8.DecodeRuneInString(s)
	if at := strings.IndexRune(escapeLetters, r); at >= 0 {
		return rune(escaped[at]), 1
	}
	if r != 'u' {
		return r, size * int(simd.Flag(d.anyEscape))
	}
	first, ok := codeUnit(s, "u")
	switch {
	case !ok:
		return 0, 0
	case !utf16.IsSurrogate(first):
		return first, 5
	}
	second, _ := codeUnit(s[5:], `\u`)
	if r = utf16.DecodeRune(first, second); r == utf8.RuneError {
		return '?', 5
	}
	return r, 11
}

func codeUnit(s, prefix string) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < 4 {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[:4], 16, 16)
	return rune(unit), err == nil
}
