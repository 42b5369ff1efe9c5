package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"github.com/spillway-sql/spillway/cmd/internal/program"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/parser"
)

const (
	readBytes = 64 << 10
	// excerptRadius is how many characters are shown on each side of an error's place.
	excerptRadius = 60
	byteOrderMark = "\uFEFF"
)

// scriptSource is the flags -e and -f.
type scriptSource struct{ text, file string }

func (s *scriptSource) declare(command *cobra.Command) {
	command.Flags().StringVarP(&s.text, "execute", "e", "", "`SQL` to run: statements separated by semicolons")
	command.Flags().StringVarP(&s.file, "file", "f", "", "`FILE` of statements to run")
	command.MarkFlagsMutuallyExclusive("execute", "file")
}

// open returns the script that the flags give, or else standard input.
func (s *scriptSource) open(command *cobra.Command) (script io.Reader, closeScript func(), err error) {
	switch {
	case command.Flags().Changed("execute") || s.text != "" && !command.Flags().Changed("file"):
		s.file = ""
		return strings.NewReader(s.text), func() {}, nil
	case s.file != "":
		file, err := os.Open(s.file)
		return file, func() { _ = file.Close() }, err
	}
	return command.InOrStdin(), func() {}, nil
}

// statements yields each statement of script as soon as its semicolon has been read.
func statements(ctx context.Context, script io.Reader) iter.Seq2[parser.Piece, error] {
	return func(yield func(parser.Piece, error) bool) {
		pending, start := "", sqlerr.Pos{Line: 1, Column: 1}
		buffer := make([]byte, readBytes)
		for first, ended := true, false; !ended; first = false {
			more, err := read(ctx, script, buffer)
			if ended = errors.Is(err, io.EOF); err != nil && !ended {
				yield(parser.Piece{}, err)
				return
			}
			if first {
				more = strings.TrimPrefix(more, byteOrderMark)
			}
			pending += more
			done := 0
			for _, piece := range parser.Split(pending) {
				if !piece.Terminated && !ended {
					break
				}
				piece.Pos, done = offsetBy(start, piece.Pos), piece.End
				if !yield(piece, nil) {
					return
				}
			}
			start, pending = offsetBy(start, endOf(pending[:done])), pending[done:]
			if len(pending) > parser.MaxStatementBytes {
				yield(parser.Piece{}, sqlerr.At(start, "FAILED_TO_PARSE_TOO_COMPLEX",
					"The next statement is longer than the limit of %d bytes.", parser.MaxStatementBytes))
				return
			}
		}
	}
}

// read is one Read that gives up when ctx ends, which a terminal's or a pipe's own does not.
func read(ctx context.Context, from io.Reader, buffer []byte) (string, error) {
	var n int
	failure := make(chan error, 1)
	go func() {
		var err error
		n, err = from.Read(buffer)
		failure <- err
	}()
	select {
	case err := <-failure:
		return string(buffer[:n]), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// offsetBy returns the place in a script of pos in a text that begins at start.
func offsetBy(start, pos sqlerr.Pos) sqlerr.Pos {
	if pos.Line == 1 {
		pos.Column += start.Column - 1
	}
	pos.Line += start.Line - 1
	return pos
}

// endOf returns the place just past text.
func endOf(text string) sqlerr.Pos {
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return sqlerr.Pos{Line: int32(strings.Count(text, "\n") + 1), Column: int32(utf8.RuneCountInString(lastLine) + 1)}
}

// describeError gives the cause and the place, and points at that in the statement.
func describeError(err error, file string, piece parser.Piece) string {
	failure := *sqlerr.From(err)
	excerpt := excerpt(piece, failure.Pos)
	if failure.Pos == (sqlerr.Pos{}) {
		failure.Pos = piece.Pos
	}
	if file != "" {
		file += ": "
	}
	return "Error: " + file + failure.Error() + excerpt
}

// excerpt returns the line of piece that holds pos with a caret below, or nothing if none does.
func excerpt(piece parser.Piece, pos sqlerr.Pos) string {
	lines := strings.Split(piece.Text, "\n")
	row, column := int(pos.Line-piece.Pos.Line), int(pos.Column-1)
	if row == 0 {
		column = int(pos.Column - piece.Pos.Column)
	}
	if row < 0 || row >= len(lines) {
		return ""
	}
	line := []rune(strings.NewReplacer("\t", " ", "\r", " ").Replace(lines[row]))
	if column < 0 || column > len(line) {
		return ""
	}
	before := program.Printable(string(line[max(0, column-excerptRadius):column]))
	after := string(line[column:min(len(line), column+excerptRadius)])
	return fmt.Sprintf("\n  %s%s\n  %*s^", before, after, text.StringWidthWithoutEscSequences(before), "")
}
