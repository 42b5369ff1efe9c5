package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// Pages above streamedPageBytes are streamed. Without the assembly decoder that
	// is slower, and done only for those above one part in streamedShare of the memory limit.
	streamedPageBytes = 1 << 20
	streamedShare     = 64
	// streamStep is the least that is decompressed at a time, and streamInput the most that is read.
	streamStep  = 384 << 10
	streamInput = 128<<10 - slack
	// streamHistory is as far back as snappy's compressors refer, though the format allows more.
	streamHistory = 64 << 10
	// skipStep is how many values are passed over at a time, which bounds the bytes that they hold.
	skipStep = 1024
)

// stream decompresses a snappy page of plain values a piece at a time. Some
// writers put a whole chunk of text in one page, too large for the processor's
// cache and for a small budget. The column's body then holds only the latest pieces.
type stream struct {
	// left counts the page's bytes that are not yet decompressed. It is 0 if the page is loaded whole.
	left int
	// input[at:] is the compressed data up to the file offset next, and the page ends at end.
	input     []byte
	at        int
	next, end int64
	// literal is what remains of a literal that did not fit.
	literal int
	// entryBytes is the average size of a row.
	entryBytes float64
}

// streams reports whether the current page is to be streamed. A checksum can only be tested on a whole one.
func (c *column) streams() bool {
	size := int64(c.current.UncompressedSize)
	return size > streamedPageBytes && (simd.Enabled() || size > c.budget.Limit()/streamedShare) && !c.nested &&
		c.chunk.Meta.Codec == format.Snappy && c.current.Type == format.DataPage && !c.current.Checksum.Valid &&
		c.encoding() == format.Plain && c.leaf.stored.physical != format.Boolean
}

// loadBody puts the current page, which has n entries, in c.body; or at least its levels.
func (c *column) loadBody(n int) error {
	s, size := &c.stream, int(c.current.UncompressedSize)
	if !c.streams() {
		return c.loadWhole()
	}
	*s = stream{left: size, input: resized(c.budget, s.input, streamInput)[:0], entryBytes: float64(size) / float64(n)}
	s.next, s.end = c.current.offset, c.current.offset+int64(c.current.CompressedSize)
	if err := c.fillInput(); err != nil {
		return err
	}
	stated, header := binary.Uvarint(s.input)
	if header <= 0 || stated != uint64(size) {
		return c.loadWhole()
	}
	s.at, c.body, c.values.plain = header, c.body[:0], nil
	if err := c.extend(streamStep); err != nil {
		return err
	}
	if _, _, _, err := c.sections(c.body, c.leaf, n); err != nil {
		return c.loadWhole()
	}
	return nil
}

func (c *column) loadWhole() error {
	c.body, c.stream.left = resized(c.budget, c.body, int(c.current.UncompressedSize)), 0
	return c.readBody(&c.current, c.body)
}

// withValues calls read, which takes the next n plain values, once they are all decompressed.
func (c *column) withValues(n int, read func() error) error {
	for wanted := int(1.25 * float64(n) * c.stream.entryBytes); c.stream.left > 0; {
		if missing := wanted - len(c.values.plain); missing > 0 {
			if err := c.extend(max(missing, streamStep)); err != nil {
				return err
			}
		}
		unread := c.values.plain
		if err := read(); !errors.Is(err, errPageCutShort) {
			return err
		}
		c.values.plain, wanted = unread, 2*len(unread)+1
	}
	return read()
}

func (c *column) skipValues(n int) error {
	for n > 0 {
		step := n
		if c.stream.left > 0 {
			step = min(n, skipStep, 1+int(streamStep/c.stream.entryBytes))
		}
		if err := c.withValues(step, func() error { return c.values.skip(step) }); err != nil {
			return err
		}
		n -= step
	}
	return nil
}

// extend drops what has been read from c.body, and decompresses about n more bytes into it.
func (c *column) extend(n int) error {
	s, unread, old := &c.stream, len(c.values.plain), c.body
	kept := old[len(old)-max(unread, min(len(old), streamHistory)):]
	// An element may end past the size asked for, and slack must follow that too.
	size := len(kept) + min(n, s.left)
	if size+2*slack > cap(old) {
		c.body = memory.Make[byte](c.budget, size+2*slack)
		defer c.budget.Free(old)
	}
	position := int(c.current.UncompressedSize) - s.left - unread
	written, sound, err := c.decompressMore(c.body[:size], copy(c.body[:size], kept))
	if err != nil {
		return err
	}
	s.left -= written - len(kept)
	if sound && (s.left > 0 || s.left == 0 && s.literal == 0 && s.at == len(s.input) && s.next == s.end) {
		c.body = c.body[:written]
		c.values.plain = c.body[len(kept)-unread:]
		return nil
	}
	// The page refers further back than is kept, or it is damaged, which this then reports.
	err = c.loadWhole()
	c.values.plain = c.body[position:]
	return err
}

// decompressMore fills dst from done on, and reports whether it could.
func (c *column) decompressMore(dst []byte, done int) (written int, sound bool, err error) {
	for s := &c.stream; done < len(dst); {
		if err := c.fillInput(); err != nil {
			return 0, false, err
		}
		// Until the last of the input, no element may start where it could be cut short.
		src := s.input[s.at:]
		if s.next < s.end {
			src = src[:len(src)-slack]
		}
		if len(src) == 0 {
			return done, false, nil
		}
		var read int
		if s.literal > 0 {
			read = copy(dst[done:], src[:min(len(src), s.literal)])
			done, s.literal = done+read, s.literal-read
		} else if done, read = simd.ResumeSnappy(dst, done, src, c.hasWords()); read == 0 {
			s.literal, read = simd.SnappyLiteral(src)
		}
		if s.at += read; read == 0 || s.at > len(s.input) {
			return done, false, nil
		}
	}
	return done, true, nil
}

// fillInput reads more of the page once the input runs low.
func (c *column) fillInput() error {
	s := &c.stream
	if len(s.input)-s.at > 2*slack || s.next == s.end {
		return nil
	}
	kept := copy(s.input, s.input[s.at:])
	s.input, s.at = s.input[:kept+int(min(int64(streamInput-kept), s.end-s.next))], 0
	n, err := c.ReadAt(s.input[kept:], s.next)
	s.next += int64(n)
	return err
}
