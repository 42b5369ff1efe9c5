package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // `name`
	stringToken
	numberToken
	symbolToken
	// unclosedToken is a string, name or comment that runs to the end of the text.
	unclosedToken
)

type token struct {
	// key is a word in upper case, or a symbol; it is empty for other kinds.
	key        string
	start, end int
	pos        sqlerr.Pos
	// closer is the index of the ) that matches a (, or 0.
	closer int32
	kind   tokenKind
}

// scanner cuts text into tokens. It never fails: the parser reports what it
// cannot use.
type scanner struct {
	text   string
	offset int
	// pos is the place of the byte at counted.
	pos     sqlerr.Pos
	counted int
	inHint  bool
}

// longSymbols lists each symbol before its prefixes.
var longSymbols = []string{"<=>", ">>>", "<=", ">=", "<>", "!=", "!<", "!>", "==", "<<", ">>", "||", "|>", "::", "->", "=>"}

func (s *scanner) next() token {
	s.skipBlanks()
	for _, r := range s.text[s.counted:s.offset] {
		if s.pos.Column++; r == '\n' {
			s.pos = sqlerr.Pos{Line: s.pos.Line + 1, Column: 1}
		}
	}
	s.counted = s.offset
	kind, size := s.measure(s.text[s.offset:])
	t := token{kind: kind, start: s.offset, end: s.offset + size, pos: s.pos}
	if kind == wordToken || kind == symbolToken {
		t.key = strings.ToUpper(s.text[t.start:t.end])
	}
	s.offset = t.end
	return t
}

func (s *scanner) skipBlanks() {
	for {
		rest := strings.TrimLeftFunc(s.text[s.offset:], func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		s.offset = len(s.text) - len(rest)
		size := commentSize(rest)
		if size == 0 {
			return
		}
		s.offset += size
	}
}

// commentSize is 0 unless text starts with a whole comment.
func commentSize(text string) int {
	if strings.HasPrefix(text, "--") {
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
		return len(text)
	}
	if !strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "/*+") {
		return 0
	}
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func (s *scanner) measure(text string) (tokenKind, int) {
	switch {
	case text == "":
		return endToken, 0
	case text[0] == '`':
		return measureQuoted(text, 0, quotedToken, false)
	case isQuote(text[0]):
		return measureQuoted(text, 0, stringToken, true)
	case text[0]|0x20 == 'r' && len(text) > 1 && isQuote(text[1]):
		return measureQuoted(text, 1, stringToken, false)
	case strings.HasPrefix(text, "/*+"):
		s.inHint = true
		return symbolToken, 3
	case strings.HasPrefix(text, "/*"):
		return unclosedToken, len(text)
	case s.inHint && strings.HasPrefix(text, "*/"):
		s.inHint = false
		return symbolToken, 2
	}
	// The longer reading wins, so that 1a is a name and t.1a a qualified one.
	word, number := wordSize(text), numberSize(text)
	if number > 0 && number >= word && wordSize(text[number:]) == 0 {
		return numberToken, number
	}
	if word > 0 {
		return wordToken, word
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(text, symbol) {
			return symbolToken, len(symbol)
		}
	}
	_, size := utf8.DecodeRuneInString(text)
	return symbolToken, size
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func measureQuoted(text string, open int, kind tokenKind, backslashes bool) (tokenKind, int) {
	quote, raw := text[open], open > 0
	for i := open + 1; i < len(text); i++ {
		switch {
		case backslashes && text[i] == '\\':
			i++
		case text[i] != quote:
		case !raw && i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return kind, i + 1
		}
	}
	return unclosedToken, len(text)
}

func wordSize(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
	}))
}

func digitsEnd(text string, from int) int {
	for from < len(text) && '0' <= text[from] && text[from] <= '9' {
		from++
	}
	return from
}

func numberSize(text string) int {
	end := digitsEnd(text, 0)
	integer := end
	if end < len(text) && text[end] == '.' {
		end = digitsEnd(text, end+1)
	}
	if integer == 0 && end <= 1 {
		return 0
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		digits := end + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if after := digitsEnd(text, digits); after > digits {
			end = after
		}
	}
	suffix := text[end : end+wordSize(text[end:])]
	switch strings.ToUpper(suffix) {
	case "D", "F", "BD":
		return end + len(suffix)
	case "Y", "S", "L":
		if end == integer {
			return end + len(suffix)
		}
	}
	return end
}
