package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/spillway-sql/spillway/memory"
)

const (
	// bufferBytes lets text, and the cells that are found in it, stay in the processor's cache.
	bufferBytes = 256 << 10
	// maxRecordBytes is the size of the largest record.
	maxRecordBytes = 16 << 20
	// Padding is how many zero bytes follow the data that a Splitter gets, so that it can load whole words.
	Padding = 64
)

var errLongRecord = fmt.Errorf("the record that starts here is longer than the limit of %d MiB; a quote or a bracket may not be closed", maxRecordBytes>>20)

// heap is a memory.Allocator for what is small, or is read without a budget.
type heap struct{}

func (heap) Alloc(n int) []byte { return make([]byte, n) }
func (heap) Free([]byte)        {}

// buffer moves through text, and grows to hold its largest record.
type buffer struct {
	from memory.Allocator
	// size is that of the first block.
	size  int
	block []byte
	text  io.Reader
	err   error

	// data is read but not yet used. It is all that is left if final is set.
	data  []byte
	final bool
	// offset and line are the position of data.
	offset, line int64
	lineBreak    [1]byte
}

func (b *buffer) reset(text io.Reader, offset, line int64, lineBreak byte) {
	b.text, b.err, b.data, b.final, b.offset, b.line, b.lineBreak[0] = text, nil, nil, false, offset, line, lineBreak
}

// fill adds to data, or makes it final.
func (b *buffer) fill() error {
	switch room := len(b.block) - Padding; {
	case b.block == nil:
		b.block = b.from.Alloc(max(b.size, 2*Padding))
	case len(b.data) < room:
		copy(b.block, b.data)
	case len(b.block) >= maxRecordBytes:
		return errLongRecord
	default:
		larger := b.from.Alloc(min(2*len(b.block), maxRecordBytes))
		copy(larger, b.data)
		b.from.Free(b.block)
		b.block = larger
	}
	n, room := len(b.data), len(b.block)-Padding
	for n < room && b.err == nil {
		var more int
		more, b.err = b.text.Read(b.block[n:room])
		n += more
	}
	clear(b.block[n : n+Padding])
	if b.data, b.final = b.block[:n], errors.Is(b.err, io.EOF); b.final {
		return nil
	}
	if errors.Is(b.err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut short")
	}
	return b.err
}

// lineAt returns the number of the line that holds data[at].
func (b *buffer) lineAt(at int) int64 {
	return b.line + int64(bytes.Count(b.data[:at], b.lineBreak[:]))
}

// advance drops the first n bytes of data.
func (b *buffer) advance(n int) {
	b.line, b.offset, b.data = b.lineAt(n), b.offset+int64(n), b.data[n:]
}
