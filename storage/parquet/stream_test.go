package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// largePage returns texts of uneven sizes, some incompressible, and their plain encoding.
func largePage(random *rand.Rand) (texts []string, plain []byte) {
	for len(plain) < 6<<20 {
		text := strings.Repeat("word ", random.IntN(20)) + strings.Repeat("x", random.IntN(9))
		if random.IntN(5000) == 0 {
			noise := make([]byte, random.IntN(300_000))
			for i := range noise {
				noise[i] = byte(random.Uint32())
			}
			text = string(noise)
		}
		texts, plain = append(texts, text), append(binary.LittleEndian.AppendUint32(plain, uint32(len(text))), text...)
	}
	return texts, plain
}

// readLargePage checks some of texts against a page of them, and returns the memory that it took.
func readLargePage(t *testing.T, random *rand.Rand, block []byte, size int, texts []string) (peak int64, err error) {
	path := filepath.Join(t.TempDir(), "page")
	must(t, os.WriteFile(path, block, 0o600))
	version, err := source.Stat(path)
	must(t, err)
	budget, a := vectortest.Budget(t, 32<<20), vectortest.Arena(t)
	r := &reader{input: input{budget: budget, file: &file{File: version}}}
	defer r.Close()
	r.group = &rowGroup{Rows: int64(len(texts)), Chunks: []chunk{{Meta: chunkMetadata{Type: format.ByteArray, Codec: format.Snappy, Values: int64(len(texts))}}}}
	c := &column{pages: pages{reader: r}, kept: vector.NewArena(budget)}
	c.begin(&node{typ: types.String, stored: storedType{physical: format.ByteArray, meaning: asBytes}}, false)
	c.started, c.pending, c.current.pageHeader = true, true, pageHeader{
		UncompressedSize: int32(size), CompressedSize: int32(len(block)), V1: format.DataPageHeader{NumValues: int32(len(texts))},
	}
	for start := 0; start < len(texts); a.Rewind(vector.Mark{}) {
		n := min(1+random.IntN(3000), len(texts)-start)
		if start == 0 || start+n == len(texts) || random.IntN(3) > 0 {
			v, err := c.read(a, int64(start), n, nil, false)
			if err != nil {
				return 0, err
			}
			for i := range n {
				if vector.Values[vector.View](v)[i].Text() != texts[start+i] {
					t.Fatalf("row %d differs", start+i)
				}
			}
		}
		start += n
	}
	return budget.Peak(), nil
}

func TestLargePagesAreStreamed(t *testing.T) {
	defer simd.SetEnabled(simd.Enabled())
	random := rand.New(rand.NewPCG(1, 1))
	for _, on := range []bool{true, false} {
		simd.SetEnabled(on)
		texts, plain := largePage(random)
		// The reference compressor works on 64 KiB at a time; this one refers back any distance.
		usual, distant := binary.AppendUvarint(nil, uint64(len(plain))), s2.EncodeSnappy(nil, append(plain[:len(plain):len(plain)], plain...))
		for at := 0; at < len(plain); at += streamHistory {
			piece := s2.EncodeSnappy(nil, plain[at:min(at+streamHistory, len(plain))])
			_, header := binary.Uvarint(piece)
			usual = append(usual, piece[header:]...)
		}
		if peak, err := readLargePage(t, random, usual, len(plain), texts); err != nil || peak > 4<<20 {
			t.Errorf("took %d bytes, with %v", peak, err)
		}
		if _, err := readLargePage(t, random, distant, 2*len(plain), append(texts, texts...)); err != nil {
			t.Error(err)
		}
		if _, err := readLargePage(t, random, usual[:len(usual)-3], len(plain), texts); err == nil {
			t.Error("read a page that is cut short")
		}
	}
}
