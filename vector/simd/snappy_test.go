package simd_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/vector/simd"
)

// randomBlock returns a block with every kind of element, and what it decodes to.
func randomBlock(random *rand.Rand) (block, plain []byte) {
	literal := func(n int) {
		if extra := random.IntN(3) * random.IntN(3); n <= 60 && extra == 0 {
			block = append(block, byte(n-1)<<2)
		} else {
			extra = max(extra, 1)
			block = append(append(block, byte(59+extra)<<2), binary.LittleEndian.AppendUint32(nil, uint32(n-1))[:extra]...)
		}
		text := roomy[uint8](random, n, 256)
		block, plain = append(block, text...), append(plain, text...)
	}
	repeat := func(n int) {
		offset := 1 + random.IntN(min(len(plain), 1<<random.IntN(13)))
		switch kind := random.IntN(8); {
		case kind < 4 && n >= 4 && n < 12 && offset < 2048:
			block = append(block, byte(offset>>8<<5|(n-4)<<2|1), byte(offset))
		case kind < 7:
			block = binary.LittleEndian.AppendUint16(append(block, byte((n-1)<<2|2)), uint16(offset))
		default:
			block = binary.LittleEndian.AppendUint32(append(block, byte((n-1)<<2|3)), uint32(offset))
		}
		for range n {
			plain = append(plain, plain[len(plain)-offset])
		}
	}
	literal(1 + random.IntN(10))
	for range random.IntN(300) {
		switch n := 1 + random.IntN(5); random.IntN(8) {
		case 0:
			literal(1 + random.IntN(1<<random.IntN(9)))
		case 2:
			for i := random.IntN(40); i > 0 && len(plain) >= 8; i-- {
				block = append(block, 0, byte(i), (7-4)<<2|1, 8)
				plain = append(append(plain, byte(i)), plain[len(plain)-7:]...)
			}
		case 1:
			repeat(1 + random.IntN(64))
		default:
			literal(n)
			repeat(8 - n)
		}
	}
	return append(binary.AppendUvarint(nil, uint64(len(plain))), block...), plain
}

// decodeFenced fails the test if the decoder writes outside dst and its slack.
func decodeFenced(t rapid.TB, block []byte, size int, words bool) ([]byte, bool) {
	const fence = 64
	room := bytes.Repeat([]byte{0xAA}, fence+size+simd.SnappySlack+fence)
	dst := room[fence:][:size]
	ok := simd.DecodeSnappy(dst, append(make([]byte, 0, len(block)+simd.SnappySlack), block...), words)
	if intact := bytes.Repeat([]byte{0xAA}, fence); !bytes.HasPrefix(room, intact) || !bytes.HasSuffix(room, intact) {
		t.Fatal("the decoder wrote outside its buffer")
	}
	return dst, ok
}

// checkAgainstLibrary allows the decoder to refuse more, since the library also reads its own extension of the format.
func checkAgainstLibrary(t rapid.TB, block []byte, words bool) {
	if size, err := s2.DecodedLen(block); err == nil && size <= 1<<20 {
		want, err := s2.Decode(nil, block)
		if got, ok := decodeFenced(t, block, size, words); ok && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("accepted %x, for which the library gives another result or %v", block, err)
		}
	}
}

func TestDecodeSnappy(t *testing.T) {
	checkTwins(t, func(t *rapid.T) {
		random := seeded(t)
		block, want := randomBlock(random)
		for _, words := range []bool{false, true} {
			if got, ok := decodeFenced(t, block, len(want), words); !ok || !bytes.Equal(got, want) {
				t.Fatalf("%x does not decode to %x", block, want)
			}
			if _, ok := decodeFenced(t, block[:random.IntN(len(block))], len(want), words); ok {
				t.Fatal("accepted a block that is cut short")
			}
			for range 10 {
				damaged := bytes.Clone(block)
				damaged[random.IntN(len(block))] = byte(random.Uint32())
				checkAgainstLibrary(t, damaged, words)
			}
		}
	})
}

func FuzzDecodeSnappy(f *testing.F) {
	for seed := range uint64(4) {
		block, _ := randomBlock(rand.New(rand.NewPCG(seed, 0)))
		f.Add(block, seed%2 == 0)
	}
	f.Fuzz(func(t *testing.T, block []byte, words bool) { checkAgainstLibrary(t, block, words) })
}
