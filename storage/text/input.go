package text

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/source"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	utf8Mark  = "\xef\xbb\xbf"
	// maxZstdWindow admits every level of zstd that needs no special flag.
	maxZstdWindow = 32 << 20
	headBytes     = 1 << 20
)

// Input is an open file, as UTF-8 text. Offsets count bytes of that text.
type Input struct {
	catalog.File
	contents source.Contents
	// charset is nil for UTF-8.
	charset encoding.Encoding
	// streamed text is not what the file stores, so it can be read only from its start.
	streamed bool
	pace     source.Pace
}

func encodingOf(options record.Options) string {
	return options.Text("encoding", options.Text("charset", "UTF-8"))
}

// Open opens a file without reading it.
func Open(file catalog.File, options record.Options) (in *Input, err error) {
	in = &Input{File: file}
	name := encodingOf(options)
	if in.charset, _ = ianaindex.IANA.Encoding(name); in.charset == nil {
		return nil, sqlerr.New("INVALID_OPTIONS", "The encoding %q is unknown. Use a name such as UTF-8, UTF-16LE or windows-1252.", name)
	} else if in.charset == unicode.UTF8 {
		in.charset = nil
	}
	if in.contents, err = source.Open(file); err != nil {
		return nil, err
	}
	return in, nil
}

// Close closes the file.
func (in *Input) Close() { _ = in.contents.Close() } // nothing was written

// Text returns all the text, with any byte order mark of UTF-8.
func (in *Input) Text() (io.ReadCloser, error) {
	text, _, err := in.decode()
	return text, err
}

// Head is the beginning of a text.
type Head struct {
	// Text is cut at any byte, unless it is Whole. It starts at Offset, after any byte order mark.
	Text   []byte
	Whole  bool
	Offset int64
}

// Head returns the beginning of the text. It must be called before Survey.
func (in *Input) Head() (Head, error) {
	text, streamed, err := in.decode()
	if err != nil {
		return Head{}, source.Failed(in.Path, err)
	}
	defer text.Close()
	in.streamed = streamed
	b := buffer{from: heap{}, size: headBytes}
	if !streamed {
		b.size = int(min(headBytes, in.Size+1+Padding))
	}
	b.reset(text, 0, 1, '\n')
	if err := b.fill(); err != nil {
		return Head{}, source.Failed(in.Path, err)
	}
	rest := bytes.TrimPrefix(b.data, []byte(utf8Mark))
	return Head{rest, b.final, int64(len(b.data) - len(rest))}, nil
}

// lineBreak returns the byte by which lines are counted.
func (h Head) lineBreak() byte {
	if bytes.IndexByte(h.Text, '\n') < 0 && bytes.IndexByte(h.Text, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// Line returns the number of the line that holds h.Text[at].
func (h Head) Line(at int) int64 { return 1 + int64(bytes.Count(h.Text[:at], []byte{h.lineBreak()})) }

// stream is a reader with what must be done after it.
type stream struct {
	io.Reader
	close func() error
}

func (s stream) Close() error { return s.close() }

// decode returns all the text, and whether that differs from the stored bytes.
func (in *Input) decode() (text io.ReadCloser, streamed bool, err error) {
	stored := source.Stream(in.contents, 0, in.Size)
	r, done := bufio.NewReaderSize(stored, int(min(in.Size, 64<<10))), stored.Close
	switch magic, _ := r.Peek(len(zstdMagic)); { // an error comes again with the next read
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, false, errors.Join(err, done())
		}
		r, streamed = bufio.NewReader(unzipped), true
	case string(magic) == zstdMagic:
		unzipped, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, false, errors.Join(err, done())
		}
		refund := in.chargeWindow(r)
		r, streamed = bufio.NewReader(unzipped), true
		done = func() error { unzipped.Close(); refund(); return stored.Close() }
	}
	// No UTF-8 text begins as the marks of UTF-16 do.
	if first, _ := r.Peek(1); in.charset == nil && (len(first) == 0 || first[0] < 0xFE) {
		return stream{r, done}, streamed, nil
	}
	fallback := encoding.Nop
	if in.charset != nil {
		fallback = in.charset
	}
	return stream{transform.NewReader(r, unicode.BOMOverride(fallback.NewDecoder())), done}, true, nil
}

// chargeWindow counts the history that a decoder of some zstd text keeps on the Go heap,
// so that others make room for it. A budget that cannot is passed rather than the file refused.
func (in *Input) chargeWindow(text *bufio.Reader) (refund func()) {
	var header zstd.Header
	start, _ := text.Peek(zstd.HeaderMaxSize) // the decoder reports any fault
	if in.pace.Budget == nil || header.Decode(start) != nil {
		return func() {}
	}
	budget, size := in.pace.Budget.Child("zstd", 0), int64(min(cmp.Or(header.WindowSize, header.FrameContentSize), maxZstdWindow))
	if budget.MayGrow(size) {
		_ = budget.Charge(size)
	}
	return budget.Close
}

// section returns the text from one offset to another.
func (in *Input) section(from, to int64) (io.ReadCloser, error) {
	if !in.streamed {
		return source.Stream(in.contents, from, min(to, in.Size)), nil
	}
	text, _, err := in.decode()
	if err == nil {
		if _, err = io.CopyN(io.Discard, text, from); err != nil {
			return nil, errors.Join(err, text.Close())
		}
		text = stream{io.LimitReader(text, to-from), text.Close}
	}
	return text, err
}

// Fault is text that breaks the rules of its format or its column.
type Fault struct {
	// At is its offset in the data that was being read, and Row its row there.
	At, Row int
	Cause   error
}

// Malformed returns the error for a fault on a line of a file.
func Malformed(path string, line int64, cause error) error {
	return sqlerr.New("FAILED_READ_FILE", "Cannot read %s: %v.", place(path, line), cause)
}

// place names a line of a file, or the whole file for 0.
func place(path string, line int64) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s, line %d", path, line)
}
