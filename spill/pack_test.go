package spill

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

// sample returns a page of texts, each made of 8 random bytes that are repeated so many times.
func sample(repeats int) (page []byte) {
	random, word := rand.NewChaCha8([32]byte{}), make([]byte, 8)
	for len(page) < maxValue {
		_, _ = random.Read(word)
		page = append(page, bytes.Repeat(word, repeats)...)
	}
	return page[:maxValue]
}

func TestOnlyPagesThatShrinkWellAreCompressed(t *testing.T) {
	for repeats, shrinks := range map[int]bool{1: false, 2: false, 100: true} {
		page, got := sample(repeats), make([]byte, maxValue)
		stored := new(packer).pack(new([]byte), page)
		if err := unpack(got, stored); err != nil || !bytes.Equal(got, page) || len(stored) < len(page) != shrinks {
			t.Errorf("%d repeats: %d bytes are stored, and reading gives %v", repeats, len(stored), err)
		}
		if unpack(got[1:], stored) == nil {
			t.Errorf("%d repeats: a page of another length is accepted", repeats)
		}
	}
}

// BenchmarkPack writes a run and reads it back, with compression and without.
func BenchmarkPack(b *testing.B) {
	store, err := OpenStore(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	for _, repeats := range []int{1, 6, 12, 24, 100} {
		page := sample(repeats)
		ratio := len(page) / len(new(packer).pack(new([]byte), page))
		pages, got := make([][]byte, 64), make([]byte, len(page))
		for i := range pages {
			pages[i] = page
		}
		for _, resting := range []int{0, len(pages)} {
			b.Run(fmt.Sprintf("repeats=%d/ratio=%d/tried=%t", repeats, ratio, resting == 0), func(b *testing.B) {
				b.SetBytes(int64(len(pages) * len(page)))
				for b.Loop() {
					r, err := store.writeRun(pages, &packer{resting})
					for i := 0; i < len(pages) && err == nil; i++ {
						err = store.readPage(r, i, got)
					}
					if err != nil {
						b.Fatal(err)
					}
					store.removeRun(r)
				}
			})
		}
	}
}
