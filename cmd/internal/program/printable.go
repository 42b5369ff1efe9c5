package program

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes text safe for a terminal. Control characters other than the
// newline become \u escapes, and bytes that are not UTF-8 become U+FFFD.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return isControl(r) || r == utf8.RuneError }) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if isControl(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func isControl(r rune) bool {
	return r != '\n' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}
