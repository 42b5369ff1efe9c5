package keyed

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector"
)

// maxWrittenBytes bounds a document before its white space is taken out.
const maxWrittenBytes = 2 * maxDocumentBytes

// Load puts the documents of a JSON file, with all their fields. The file holds objects
// one after another, or arrays of them. Each must have an id, and fit the table's columns.
func (w *Write) Load(ctx context.Context, env *expr.Env, file catalog.File) error {
	columns := make([]int, len(w.table.Columns))
	for i := range columns {
		columns[i] = i
	}
	decoder, err := NewDecoder(env, w.table, columns)
	if err != nil {
		return err
	}
	in, err := text.Open(file, w.table.Options)
	if err != nil {
		return err
	}
	defer in.Close()
	contents, err := in.Text()
	if err != nil {
		return source.Failed(file.Path, err)
	}
	defer contents.Close()
	a, documents := vector.NewArena(env.Budget), newSplitter(contents)
	defer a.Release()
	for mark := a.Mark(); ; a.Rewind(mark) {
		document, err := documents.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var key string
		if err == nil {
			key, err = decoder.keyOf(a, document)
		}
		if err != nil {
			return text.Malformed(file.Path, documents.line(), err)
		}
		if err := w.Put(ctx, key, document); err != nil {
			return err
		}
	}
}

// keyOf checks a document against all of a table's columns.
func (d *Decoder) keyOf(a *vector.Arena, document []byte) (string, error) {
	row, err := d.one(a, document)
	if err != nil {
		return "", err
	}
	id := d.table.Keyed.ID
	if row.Children[id].IsNull(0) {
		return "", fmt.Errorf("the id `%s` is missing from %s", d.row.Fields[id].Name, text.Excerpt(document))
	}
	return catalog.KeyOf(d.row.Fields[id].Type, row.Children[id].Value(0)), nil
}

// splitter cuts text into documents, which keep their numbers and strings as they are written.
type splitter struct {
	text    io.Reader
	decoder *json.Decoder
	inArray bool
	written json.RawMessage
	compact bytes.Buffer
	// read and breaks count the bytes and the line breaks that the decoder has taken.
	read, breaks int64
}

func newSplitter(contents io.Reader) *splitter {
	buffered := bufio.NewReader(contents)
	if first, size, _ := buffered.ReadRune(); size > 0 && first != '\uFEFF' {
		_ = buffered.UnreadRune() // it has just been read
	}
	s := &splitter{text: buffered}
	s.decoder = json.NewDecoder(s)
	return s
}

// Read implements io.Reader, for the decoder.
func (s *splitter) Read(into []byte) (int, error) {
	if s.read-s.decoder.InputOffset() > maxWrittenBytes {
		return 0, fmt.Errorf("a document is longer than %d bytes", maxWrittenBytes)
	}
	n, err := s.text.Read(into)
	s.read, s.breaks = s.read+int64(n), s.breaks+int64(bytes.Count(into[:n], []byte{'\n'}))
	return n, err
}

// line returns the line on which the last document ended, or the broken one starts.
func (s *splitter) line() int64 {
	ahead, _ := io.ReadAll(s.decoder.Buffered()) // it is in memory
	return 1 + s.breaks - int64(bytes.Count(ahead, []byte{'\n'}))
}

// next returns a document that lasts until the next call, or io.EOF.
func (s *splitter) next() ([]byte, error) {
	for s.atBracket() {
		if _, err := s.decoder.Token(); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		s.inArray = !s.inArray
	}
	if err := s.decoder.Decode(&s.written); err != nil {
		if s.inArray && errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, err
	}
	s.compact.Reset()
	err := json.Compact(&s.compact, s.written)
	return s.compact.Bytes(), err
}

// atBracket reports whether an array of documents starts or ends here.
func (s *splitter) atBracket() bool {
	if more := s.decoder.More(); s.inArray {
		return !more
	}
	var first [1]byte
	_, _ = s.decoder.Buffered().Read(first[:]) // at the end there is none
	return first[0] == '['
}
