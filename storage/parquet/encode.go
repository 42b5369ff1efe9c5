package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	pageEntries      = 16 << 10
	writtenPageBytes = 512 << 10
	// A dictionary is kept if its values occur this often on average, and fit a page.
	dictionaryRepeats = 4
	// dictionaryTrial is the number of values in which some must repeat.
	dictionaryTrial = 4096
	// runBlock is how many levels or codes are written as one run, repeated or packed.
	runBlock      = 256
	maxBoundBytes = 256
)

// writtenHeader leaves out a page's statistics, which the library's would give as zeros.
type writtenHeader struct {
	Type             format.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                    `thrift:"2,required"`
	CompressedSize   int32                                    `thrift:"3,required"`
	Checksum         int32                                    `thrift:"4,required"`
	Data             thrift.Null[writtenDataHeader]           `thrift:"5,optional"`
	Dictionary       thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
}

type writtenDataHeader struct {
	Entries    int32           `thrift:"1,required"`
	Values     format.Encoding `thrift:"2,required"`
	Definition format.Encoding `thrift:"3,required"`
	Repetition format.Encoding `thrift:"4,required"`
}

func (w *writer) writeChunk(a *vector.Arena, l *leaf) (format.ColumnMetaData, error) {
	meta := format.ColumnMetaData{
		Type: physicalOf(l.values.Type), Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: l.path,
		Codec: w.codec, NumValues: int64(l.entries),
	}
	encoding, distinct := format.Plain, l.values
	dictionary, codes := dictionaryOf(a, l.values)
	if dictionary != nil {
		encoding, distinct = format.RLEDictionary, dictionary
		meta.Encoding, meta.DictionaryPageOffset = append(meta.Encoding, encoding), w.offset
		meta.EncodingStats = append(meta.EncodingStats, format.PageEncodingStats{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1})
		header := writtenHeader{Type: format.DictionaryPage, Dictionary: thrift.New(format.DictionaryPageHeader{NumValues: int32(dictionary.Len)})}
		if err := w.writePage(a, &meta, header, appendPlain(a, a.Alloc(plainSize(dictionary))[:0], dictionary)); err != nil {
			return meta, err
		}
		meta.Statistics.DistinctCount = int64(dictionary.Len)
	}
	meta.DataPageOffset, meta.Statistics.NullCount = w.offset, int64(l.entries-l.values.Len)
	meta.Statistics.MinValue, meta.Statistics.MaxValue = storedBounds(a, distinct)
	pages := format.PageEncodingStats{PageType: format.DataPage, Encoding: encoding}
	for entry, value, mark := 0, 0, a.Mark(); entry < l.entries; a.Rewind(mark) {
		entries, values := l.pageAt(entry, value, dictionary == nil)
		var page []byte
		if dictionary != nil {
			width := max(1, bits.Len(uint(dictionary.Len-1)))
			page = append(l.startPage(a, entry, entries, 5*values+32), byte(width))
			page = appendRuns(page, codes[value:value+values], uint(width))
		} else if page = l.startPage(a, entry, entries, plainSize(vector.Slice(a, l.values, value, values))); values > 0 {
			page = appendPlain(a, page, vector.Slice(a, l.values, value, values))
		}
		header := writtenHeader{Type: format.DataPage, Data: thrift.New(writtenDataHeader{int32(entries), encoding, format.RLE, format.RLE})}
		if err := w.writePage(a, &meta, header, page); err != nil {
			return meta, err
		}
		entry, value, pages.Count = entry+entries, value+values, pages.Count+1
	}
	meta.EncodingStats = append(meta.EncodingStats, pages)
	return meta, nil
}

// pageAt returns the size of the page that starts at an entry and a value. It ends with a row.
func (l *leaf) pageAt(entry, value int, plain bool) (entries, values int) {
	room := l.values.Len - value
	if plain && l.values.Physical == types.Views {
		size := 0
		for i, view := range vector.Values[vector.View](l.values)[value:][:min(room, pageEntries)] {
			if size += view.Len(); size > writtenPageBytes {
				room = i + 1
				break
			}
		}
	}
	if l.definition == nil {
		return min(room, pageEntries), min(room, pageEntries)
	}
	if room == l.values.Len-value {
		room = math.MaxInt
	}
	for _, level := range l.definition[entry:] {
		if (entries >= pageEntries || values >= room) && (l.depth == 0 || l.repetition[entry+entries] == 0) {
			break
		}
		entries, values = entries+1, values+int(simd.Flag(level == l.defined))
	}
	return entries, values
}

// startPage returns the levels of some entries, with room for more bytes.
func (l *leaf) startPage(a *vector.Arena, from, entries, more int) []byte {
	page := a.Alloc(3*entries + 64 + more)[:0]
	add := func(levels []uint8, highest uint8) {
		start := len(page)
		if page = append(page, 0, 0, 0, 0); levels == nil {
			page = append(binary.AppendUvarint(page, uint64(entries)<<1), highest)
		} else {
			page = appendRuns(page, levels[from:from+entries], uint(bits.Len8(highest)))
		}
		binary.LittleEndian.PutUint32(page[start:], uint32(len(page)-start-4))
	}
	if l.depth > 0 {
		add(l.repetition, l.depth)
	}
	add(l.definition, l.defined)
	return page
}

// appendRuns writes the RLE and bit-packing hybrid. dst has room for it, and 8 bytes more.
func appendRuns[T uint8 | uint32](dst []byte, values []T, width uint) []byte {
	for len(values) > 0 {
		same := 1
		for same < len(values) && values[same] == values[0] {
			same++
		}
		if same >= min(runBlock/8, len(values)) {
			dst = binary.AppendUvarint(dst, uint64(same)<<1)
			dst, values = binary.LittleEndian.AppendUint32(dst, uint32(values[0]))[:len(dst)+int(width+7)/8], values[same:]
			continue
		}
		n := min(runBlock, len(values))
		groups := (n + 7) / 8
		dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
		packed := dst[len(dst) : len(dst)+groups*int(width)+8]
		clear(packed)
		var word uint64
		var used, at uint
		for _, value := range values[:n] {
			word |= uint64(value) << (used & 63)
			if used += width; used >= 32 {
				binary.LittleEndian.PutUint32(packed[at:], uint32(word))
				word, used, at = word>>32, used-32, at+4
			}
		}
		binary.LittleEndian.PutUint32(packed[at:], uint32(word))
		dst, values = dst[:len(dst)+groups*int(width)], values[n:]
	}
	return dst
}

// dictionaryOf returns the distinct values of v and each row's place in them, or nil if they are too many.
func dictionaryOf(a *vector.Arena, v *vector.Vector) (*vector.Vector, []uint32) {
	if v.Len < dictionaryRepeats || v.Type.Kind == types.KindBoolean {
		return nil, nil
	}
	dictionary, codes := source.Distinct(a, v, func(values, rows int) bool {
		return values > v.Len/dictionaryRepeats || rows >= dictionaryTrial && values > rows-rows/32
	})
	if dictionary == nil || plainSize(dictionary) > 2*writtenPageBytes {
		return nil, nil
	}
	return dictionary, codes
}

// plainSize returns no less than appendPlain adds.
func plainSize(v *vector.Vector) int {
	if v.Physical != types.Views {
		return v.Len*max(4, v.Physical.Width()) + 8
	}
	size := 4 * v.Len
	for _, view := range vector.Values[vector.View](v) {
		size += view.Len()
	}
	return size
}

func appendPlain(a *vector.Arena, dst []byte, v *vector.Vector) []byte {
	switch stored := physicalOf(v.Type); {
	case stored == format.Boolean:
		return append(dst, memory.Bytes(vector.PackFlags(a, vector.Values[int8](v)))[:(v.Len+7)/8]...)
	case stored == format.ByteArray:
		views := vector.Values[vector.View](v)
		for i := range views {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(views[i].Len())), views[i].Bytes()...)
		}
	case stored == format.FixedLenByteArray:
		for _, x := range vector.Values[decimal.Int128](v) {
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
		}
	case stored == format.Int32 && v.Physical != types.Int32:
		for _, x := range keys.Integers(a, v) {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(x))
		}
	default:
		dst = append(dst, v.Data[:v.Len*v.Physical.Width()]...)
	}
	return dst
}

// storedBounds returns the least and the greatest of v, or nil where readers could be misled.
func storedBounds(a *vector.Arena, v *vector.Vector) (least, greatest []byte) {
	if v.Len == 0 {
		return nil, nil
	}
	var lo, hi vector.Value
	switch v.Physical {
	case types.Views:
		views := vector.Values[vector.View](v)
		first, last := &views[0], &views[0]
		for i := range views {
			if view := &views[i]; view.Compare(first) < 0 {
				first = view
			} else if view.Compare(last) > 0 {
				last = view
			}
		}
		if max(first.Len(), last.Len()) > maxBoundBytes {
			return nil, nil
		}
		return append([]byte{}, first.Bytes()...), append([]byte{}, last.Bytes()...)
	case types.Float32:
		lo.Float, hi.Float = floatBounds(vector.Values[float32](v))
	case types.Float64:
		lo.Float, hi.Float = floatBounds(vector.Values[float64](v))
	case types.Int128:
		values := vector.Values[decimal.Int128](v)
		lo, hi = vector.Int128Value(slices.MinFunc(values, decimal.Int128.Cmp)), vector.Int128Value(slices.MaxFunc(values, decimal.Int128.Cmp))
	case types.Int32:
		first, last := simd.MinMax(vector.Values[int32](v))
		lo.Int, hi.Int = int64(first), int64(last)
	default:
		lo.Int, hi.Int = simd.MinMax(keys.Integers(a, v))
	}
	if math.IsNaN(lo.Float) {
		return nil, nil
	}
	stored := func(x vector.Value) []byte {
		return appendPlain(a, nil, vector.FromValues(a, v.Type, []vector.Value{x}))
	}
	if v.Type.Kind == types.KindBoolean {
		return []byte{byte(lo.Int)}, []byte{byte(hi.Int)}
	}
	return stored(lo), stored(hi)
}

// floatBounds returns NaN if there is one. The format wants a zero to be widened to both signs.
func floatBounds[T float32 | float64](values []T) (lo, hi float64) {
	if lo, hi = float64(slices.Min(values)), float64(slices.Max(values)); lo == 0 {
		lo = math.Copysign(0, -1)
	}
	return lo, cmp.Or(hi, 0)
}

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithWindowSize(writtenPageBytes), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
})

func compressPage(a *vector.Arena, codec format.CompressionCodec, page []byte) ([]byte, error) {
	if codec == format.Uncompressed {
		return page, nil
	}
	dst := a.Alloc(s2.MaxEncodedLen(len(page)) + len(page)>>8 + 64)
	switch codec {
	case format.Snappy:
		return s2.EncodeSnappy(dst, page), nil
	case format.Zstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(page, dst[:0]), nil
	}
	out := bytes.NewBuffer(dst[:0])
	zipper := gzip.NewWriter(out)
	_, err := zipper.Write(page)
	err = cmp.Or(err, zipper.Close())
	return out.Bytes(), err
}

func (w *writer) writePage(a *vector.Arena, meta *format.ColumnMetaData, header writtenHeader, page []byte) error {
	if len(page) > math.MaxInt32/2 {
		return fmt.Errorf("a row of the column %s takes more than 1 GiB", meta.PathInSchema[0])
	}
	body, err := compressPage(a, w.codec, page)
	if err != nil {
		return err
	}
	header.UncompressedSize, header.CompressedSize, header.Checksum = int32(len(page)), int32(len(body)), int32(crc32.ChecksumIEEE(body))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	if err != nil {
		return err
	}
	meta.TotalUncompressedSize += int64(len(encoded) + len(page))
	meta.TotalCompressedSize += int64(len(encoded) + len(body))
	return cmp.Or(w.put(encoded), w.put(body))
}
