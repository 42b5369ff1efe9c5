package parser

import (
	"iter"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Class is what a stretch of text is to an editor.
type Class uint8

// The classes. A Word is a keyword or a name.
const (
	Word Class = iota
	QuotedName
	String
	Number
	Symbol
	// Unclosed is a string, name or comment that runs to the end of the text.
	Unclosed
	// Blank is white space and comments.
	Blank
)

var classes = [...]Class{
	wordToken: Word, quotedToken: QuotedName, stringToken: String, numberToken: Number, symbolToken: Symbol, unclosedToken: Unclosed,
}

// Lexemes cuts all of text, whether it is valid or not, as the parser would.
func Lexemes(text string) iter.Seq2[Class, string] {
	return func(yield func(Class, string) bool) {
		s := scanner{text: text, pos: firstPos}
		for {
			from := s.offset
			t := s.next()
			if t.start > from && !yield(Blank, text[from:t.start]) || t.kind == endToken || !yield(classes[t.kind], text[t.start:t.end]) {
				return
			}
		}
	}
}

// Piece is one statement of a script, without its semicolon.
type Piece struct {
	Text string
	Pos  sqlerr.Pos
	// End is the offset in the script just past Text.
	End int
	// Terminated is false for a last statement that no semicolon ends.
	Terminated bool
}

// Split cuts a script at the semicolons outside quotes and comments, and drops
// empty statements. Whatever is wrong with a piece is left for ParseAt to report.
func Split(script string) []Piece {
	var pieces []Piece
	s := scanner{text: script, pos: firstPos}
	for t := s.next(); t.kind != endToken; t = s.next() {
		first, end := t, t.start
		for ; t.kind != endToken && t.key != ";"; t = s.next() {
			end = t.end
		}
		if end > first.start {
			pieces = append(pieces, Piece{Text: script[first.start:end], Pos: first.pos, End: end, Terminated: t.key == ";"})
		}
	}
	return pieces
}
