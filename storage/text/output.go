package text

import (
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
)

const (
	flushBytes = 128 << 10
	zstdWindow = 256 << 10
	// compressorBytes is about what either compressor holds on the Go heap.
	compressorBytes = 2 << 20
)

// compression returns the ending of the names of compressed files, or "".
func (t *Table) compression() (string, error) {
	switch name := t.Options.Text("compression", t.Options.Text("codec", "none")); strings.ToLower(name) {
	case "none", "uncompressed":
		return "", nil
	case "gzip":
		return ".gz", nil
	case "zstd":
		return ".zst", nil
	default:
		return "", sqlerr.New("CODEC_NOT_AVAILABLE", "The compression %q is not available for text. Use none, gzip or zstd.", name)
	}
}

// Suffix returns the ending of new files' names, given that of plain ones.
func (t *Table) Suffix(plain string) string {
	ending, _ := t.compression() // Configure has checked it
	return plain + ending
}

// WriterOptions returns the options, with defaults that lose nothing where Spark's cut spaces and microseconds.
func (t *Table) WriterOptions() record.Options {
	return t.Options.With(map[string]string{
		"ignoreLeadingWhiteSpace": "false", "ignoreTrailingWhiteSpace": "false",
		"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
	})
}

// Lines prepares flat columns, and returns what appends one of their rows.
type Lines func(a *vector.Arena, columns []*vector.Vector, n int) (appendRow func(dst []byte, i int) []byte, err error)

// writer is the source.Writer of text.
type writer struct {
	lines      Lines
	out        io.Writer
	compressor io.WriteCloser
	pending    []byte
}

// NewWriter starts a file that begins with header, and has a line for each row.
func (t *Table) NewWriter(budget *memory.Budget, out io.Writer, header []byte, lines Lines) (_ source.Writer, err error) {
	if name := encodingOf(t.Options); !strings.EqualFold(name, "UTF-8") {
		return nil, sqlerr.New("INVALID_OPTIONS", "Text is written only as UTF-8, not as %s.", name)
	}
	w := &writer{lines: lines, out: out, pending: header}
	switch t.Suffix("") {
	case "":
		return w, budget.Charge(2 * flushBytes)
	case ".gz":
		w.compressor = gzip.NewWriter(out)
	default:
		if w.compressor, err = zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithEncoderLevel(zstd.SpeedFastest)); err != nil {
			return nil, err
		}
	}
	w.out = w.compressor
	return w, budget.Charge(compressorBytes)
}

// Write implements source.Writer.
func (w *writer) Write(a *vector.Arena, rows *vector.Batch) error {
	defer a.Rewind(a.Mark())
	columns := make([]*vector.Vector, len(rows.Columns))
	for k, v := range rows.Columns {
		columns[k] = vector.Flatten(a, v)
	}
	appendRow, err := w.lines(a, columns, rows.Len)
	for i := 0; i < rows.Len && err == nil; i++ {
		if w.pending = append(appendRow(w.pending, i), '\n'); len(w.pending) >= flushBytes {
			err = w.flush()
		}
	}
	return err
}

func (w *writer) flush() error {
	_, err := w.out.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// Finish implements source.Writer.
func (w *writer) Finish(*vector.Arena) error {
	if err := w.flush(); err != nil || w.compressor == nil {
		return err
	}
	return w.compressor.Close()
}
