package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

const (
	// A header is looked for in usualHeaderBytes, and then in more: it may hold long statistics.
	usualHeaderBytes = 512
	maxHeaderBytes   = 16 << 20
	// A page may claim this size whatever its chunk claims, since writers' totals can be a little off.
	believablePageBytes = 1 << 20
)

var errPageCutShort = errors.New("a page is shorter than its contents")

// page is a page's header and the place of its body.
type page struct {
	pageHeader
	offset int64
}

// pages walks through the pages of a column chunk. It reads only their headers until asked for more.
type pages struct {
	*reader
	chunk *chunk
	// next is the offset of the next header, and entriesLeft counts the values and NULLs from there on.
	next, entriesLeft int64
	// started is set once the first header has been read.
	started bool
	// dictionaryPage has offset 0 if there is none.
	dictionaryPage, current page
	// pending is set while current has been found but not returned by nextPage.
	pending bool
}

func (p *pages) begin(c *chunk) {
	p.chunk, p.next, p.entriesLeft = c, c.Meta.DataOffset, c.Meta.Values
	p.started, p.pending, p.dictionaryPage.offset = false, false, 0
	if at := c.Meta.DictionaryOffset; at > 0 && at < p.next {
		p.next = at
	}
}

// onlyCodes reports whether every data page is known to use the dictionary.
func (m *chunkMetadata) onlyCodes() bool {
	if len(m.EncodingStats) > 0 {
		return !slices.ContainsFunc(m.EncodingStats, func(s format.PageEncodingStats) bool {
			return s.PageType != format.DictionaryPage && !isCoded(s.Encoding)
		})
	}
	return slices.ContainsFunc(m.Encodings, isCoded) && !slices.ContainsFunc(m.Encodings, func(e format.Encoding) bool {
		return !isCoded(e) && e != format.RLE && e != format.BitPacked
	})
}

func isCoded(e format.Encoding) bool { return e == format.PlainDictionary || e == format.RLEDictionary }

// findDictionary reads the first header, which is the dictionary's if there is one.
func (p *pages) findDictionary() error {
	if p.started {
		return nil
	}
	if p.chunk.FilePath != "" {
		return errors.New("data in another file is not supported")
	}
	if err := p.readHeader(); err != nil {
		return err
	}
	if p.started, p.pending = true, p.current.Type != format.DictionaryPage; !p.pending {
		p.dictionaryPage = p.current
	}
	return nil
}

// nextPage makes the next data page current, and returns its number of values and NULLs.
func (p *pages) nextPage() (int, error) {
	if err := p.findDictionary(); err != nil {
		return 0, err
	}
	for p.entriesLeft > 0 {
		if !p.pending {
			if err := p.readHeader(); err != nil {
				return 0, err
			}
		}
		p.pending = false
		var entries int32
		switch p.current.Type {
		case format.DataPage:
			entries = p.current.V1.NumValues
		case format.DataPageV2:
			entries = p.current.V2.NumValues
		case format.DictionaryPage:
			return 0, errors.New("a dictionary page is out of place")
		}
		if entries < 0 || int64(entries) > p.entriesLeft {
			return 0, fmt.Errorf("a page claims %d values where %d remain", entries, p.entriesLeft)
		}
		if p.entriesLeft -= int64(entries); entries > 0 {
			return int(entries), nil
		}
	}
	return 0, errors.New("it has fewer values than rows")
}

func (p *pages) readHeader() error {
	for size := usualHeaderBytes; ; size *= 8 {
		data, err := p.fetchSome(p.next, size)
		if err != nil {
			return err
		}
		p.header = pageHeader{}
		n, err := p.thrift.decode(data, &p.header)
		if err != nil && len(data) == size && size < maxHeaderBytes {
			continue
		}
		h := &p.header
		if err != nil || h.CompressedSize < 0 || int64(h.CompressedSize) > p.file.Size-p.next ||
			h.UncompressedSize < 0 || int64(h.UncompressedSize) > max(p.chunk.Meta.UncompressedSize, believablePageBytes) {
			return fmt.Errorf("the page header at byte %d is damaged", p.next)
		}
		p.current = page{*h, p.next + int64(n)}
		p.next = p.current.offset + int64(h.CompressedSize)
		return nil
	}
}

// readBody fills dst, which has the page's uncompressed size and slack after it.
func (p *pages) readBody(pg *page, dst []byte) (err error) {
	codec, levels := p.chunk.Meta.Codec, 0
	if pg.Type == format.DataPageV2 {
		levels = int(pg.V2.RepetitionLevelsByteLength) + int(pg.V2.DefinitionLevelsByteLength)
		if compressed, ok := pg.V2.IsCompressed.Get(); ok && !compressed {
			codec = format.Uncompressed
		}
		if min(pg.V2.RepetitionLevelsByteLength, pg.V2.DefinitionLevelsByteLength) < 0 || levels > min(len(dst), int(pg.CompressedSize)) {
			return errPageCutShort
		}
	}
	body := dst
	switch {
	case codec != format.Uncompressed:
		body, err = p.fetch(pg.offset, int(pg.CompressedSize))
	case int(pg.CompressedSize) != len(dst):
		err = errPageCutShort
	default:
		_, err = p.ReadAt(dst, pg.offset)
	}
	if err != nil {
		return err
	}
	if sum, ok := pg.Checksum.Get(); ok && uint32(sum) != crc32.ChecksumIEEE(body) {
		return fmt.Errorf("the page at byte %d does not match its checksum", pg.offset)
	}
	if codec == format.Uncompressed {
		return nil
	}
	if copy(dst, body[:levels]); levels == len(dst) {
		return nil
	}
	words := p.hasWords() && (pg.Type == format.DictionaryPage || p.encoding() == format.Plain)
	if err := p.decompress(codec, dst[levels:], body[levels:], words); err != nil {
		return fmt.Errorf("the %s page at byte %d does not decompress: %w", codec, pg.offset, err)
	}
	return nil
}

// hasWords reports whether plain values are 8-byte numbers.
func (p *pages) hasWords() bool {
	return p.chunk.Meta.Type == format.Int64 || p.chunk.Meta.Type == format.Double
}

// levelData is the repetition or the definition levels of a page, still encoded.
type levelData struct {
	bytes    []byte
	encoding format.Encoding
}

// sections cuts the body of the current page, which has the given number of entries.
func (p *pages) sections(body []byte, leaf *node, entries int) (repetition, definition levelData, values []byte, err error) {
	if h := &p.current.V2; p.current.Type == format.DataPageV2 {
		r, d := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
		return levelData{body[:r], format.RLE}, levelData{body[r : r+d], format.RLE}, body[r+d:], nil
	}
	cut := func(highest uint8, encoding format.Encoding) levelData {
		size := (entries*int(levelWidth(highest)) + 7) / 8
		switch {
		case highest == 0 || encoding == format.BitPacked:
		case encoding != format.RLE:
			err = fmt.Errorf("levels cannot have the encoding %s", encoding)
		case len(body) >= 4:
			size, body = int(binary.LittleEndian.Uint32(body)), body[4:]
		default:
			err = errPageCutShort
		}
		if size > len(body) {
			size, err = 0, errPageCutShort
		}
		levels := levelData{body[:size], encoding}
		body = body[size:]
		return levels
	}
	repetition = cut(leaf.repeated, p.current.V1.RepetitionLevelEncoding)
	definition = cut(leaf.defined, p.current.V1.DefinitionLevelEncoding)
	return repetition, definition, body, err
}

// encoding returns that of the current page's values.
func (p *pages) encoding() format.Encoding {
	if p.current.Type == format.DataPageV2 {
		return p.current.V2.Encoding
	}
	return p.current.V1.Encoding
}
