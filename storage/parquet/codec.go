package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/spillway-sql/spillway/vector/simd"
)

var errWrongSize = errors.New("its size is not what its header says")

// zstdDecoder serves all threads, and never writes past the capacity that it is given.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompressor keeps the state of the streaming codecs from page to page.
type decompressor struct {
	compressed bytes.Reader
	gzip       *gzip.Reader
	brotli     *brotli.Reader
}

// decompress fills dst exactly. Both have slack after them. words hints at 8-byte numbers.
func (d *decompressor) decompress(codec format.CompressionCodec, dst, src []byte, words bool) error {
	d.compressed.Reset(src)
	switch codec {
	case format.Snappy:
		if !simd.DecodeSnappy(dst, src, words) {
			return errors.New("it is damaged")
		}
		return nil
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return err
		}
		out, err := decoder.DecodeAll(src, dst[:0:len(dst)+slack])
		if err == nil && len(out) != len(dst) {
			return errWrongSize
		}
		if err == nil && &out[0] != &dst[0] {
			copy(dst, out)
		}
		return err
	case format.Gzip:
		if d.gzip == nil {
			d.gzip = new(gzip.Reader)
		}
		if err := d.gzip.Reset(&d.compressed); err != nil {
			return err
		}
		return readExactly(d.gzip, dst)
	case format.Brotli:
		if d.brotli == nil {
			d.brotli = new(brotli.Reader)
		}
		if err := d.brotli.Reset(&d.compressed); err != nil {
			return err
		}
		return readExactly(d.brotli, dst)
	case format.Lz4:
		// Writers have used this name for both Hadoop's framing and a bare block.
		if unframeHadoop(dst, src) {
			return nil
		}
		return decodeLZ4(dst, src)
	case format.Lz4Raw:
		return decodeLZ4(dst, src)
	}
	return errors.New("this codec is not supported")
}

// readExactly reads on to the end of the stream, where gzip has its checksum.
func readExactly(stream io.Reader, dst []byte) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	if _, err := io.ReadFull(stream, dst[len(dst):len(dst)+1]); err == nil {
		return errWrongSize
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func decodeLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

// unframeHadoop decodes blocks that each follow their two sizes, and reports whether src was that.
func unframeHadoop(dst, src []byte) bool {
	for len(src) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; plain > len(dst) || packed > len(src) || decodeLZ4(dst[:plain], src[:packed]) != nil {
			return false
		}
		dst, src = dst[plain:], src[packed:]
	}
	return len(src) == 0 && len(dst) == 0
}
