package parser

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spillway-sql/spillway/sql/ast"
)

var units = []string{"YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND"}

// literal parses a constant, or returns nil.
func (p *parser) literal() ast.Expr {
	place, next := p.place(), p.peek(0)
	switch {
	case next.kind == stringToken:
		return &ast.Literal{Place: place, Kind: ast.String, Text: p.stringLiteral()}
	case next.kind == numberToken, next.is("-") && p.peek(1).kind == numberToken:
		sign := p.acceptOne("-")
		return &ast.Literal{Place: place, Kind: ast.Number, Text: sign + strings.ToUpper(p.source(p.advance()))}
	case p.accept("NULL"):
		return &ast.Literal{Place: place, Kind: ast.Null}
	case next.is("TRUE", "FALSE"):
		return &ast.Literal{Place: place, Kind: ast.Boolean, Text: strings.ToLower(p.advance().key)}
	case next.is("INTERVAL") && p.atIntervalPart(1):
		p.advance()
		return p.interval(place)
	case next.kind == wordToken && p.peek(1).kind == stringToken && !next.is("CASE") && !p.atMisplacedKeyword():
		return &ast.Literal{Place: place, Kind: ast.Typed, Type: p.advance().key, Text: p.stringLiteral()}
	}
	return nil
}

// stringLiteral parses adjacent strings as one.
func (p *parser) stringLiteral() string {
	if p.peek(0).kind != stringToken {
		p.unexpected("a string")
	}
	var pieces []string
	for p.peek(0).kind == stringToken {
		pieces = append(pieces, unescape(p.source(p.advance())))
	}
	return strings.Join(pieces, "")
}

// unescape returns the value of a string token.
func unescape(source string) string {
	if !isQuote(source[0]) {
		return source[2 : len(source)-1]
	}
	quote, text := source[0], source[1:len(source)-1]
	var value strings.Builder
	for text != "" {
		size := 1
		switch text[0] {
		case quote:
			value.WriteByte(quote)
			size = 2
		case '\\':
			var decoded string
			decoded, size = escapeSequence(text)
			value.WriteString(decoded)
		default:
			value.WriteByte(text[0])
		}
		text = text[size:]
	}
	return value.String()
}

// escapeSequence decodes the backslash that starts text and what belongs to it.
func escapeSequence(text string) (decoded string, size int) {
	if high, ok := codePoint(text, `\u`, 4, 16); ok {
		low, _ := codePoint(text[6:], `\u`, 4, 16)
		if pair := utf16.DecodeRune(high, low); pair != unicode.ReplacementChar {
			return string(pair), 12
		}
		return character(high), 6
	}
	if r, ok := codePoint(text, `\U`, 8, 16); ok {
		return character(r), 10
	}
	if r, ok := codePoint(text, `\`, 3, 8); ok && r < 0o200 {
		return string(r), 4
	}
	if i := strings.IndexByte("0bnrtZ", text[1]); i >= 0 {
		return "\x00\b\n\r\t\x1a"[i : i+1], 2
	}
	if text[1] == '%' || text[1] == '_' {
		// LIKE needs the backslash.
		return text[:2], 2
	}
	return text[1:2], 2
}

// character encodes r. Half of a surrogate pair is a question mark, as in Java.
func character(r rune) string {
	if utf16.IsSurrogate(r) {
		return "?"
	}
	return string(r)
}

func codePoint(text, prefix string, digits, base int) (rune, bool) {
	text, found := strings.CutPrefix(text, prefix)
	if !found || len(text) < digits {
		return 0, false
	}
	value, err := strconv.ParseUint(text[:digits], base, 31)
	return rune(value), err == nil
}

func (p *parser) atUnit(ahead int) bool {
	return slices.Contains(units, strings.TrimSuffix(p.peek(ahead).key, "S"))
}

func (p *parser) unit() string {
	if !p.atUnit(0) {
		p.unexpected("a unit of time, such as DAY")
	}
	return strings.ToLower(strings.TrimSuffix(p.advance().key, "S"))
}

func (p *parser) atIntervalPart(ahead int) bool {
	if p.peek(ahead).is("+", "-") {
		ahead++
	}
	kind := p.peek(ahead).kind
	return (kind == numberToken || kind == stringToken) && p.atUnit(ahead+1)
}

// interval parses what follows INTERVAL.
func (p *parser) interval(place ast.Place) *ast.Interval {
	interval := &ast.Interval{Place: place}
	if !p.atIntervalPart(0) {
		p.unexpected("a value and a unit of time")
	}
	for p.atIntervalPart(0) {
		part := ast.IntervalPart{Negative: p.acceptOne("+", "-") == "-"}
		value := p.advance()
		if part.Value = p.source(value); value.kind == stringToken {
			part.Value = unescape(part.Value)
		}
		part.Unit = p.unit()
		interval.Parts = append(interval.Parts, part)
		if len(interval.Parts) == 1 && value.kind == stringToken && p.accept("TO") {
			interval.To = p.unit()
			break
		}
	}
	return interval
}
