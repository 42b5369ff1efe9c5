package keys

import (
	"math/bits"
	"sync/atomic"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	leastBuckets = 64
	// collidingMask is what debug.collide_hashes keeps of a hash.
	collidingMask = 3
)

// wordMap is the one hash table, from a 64-bit word to a number above 0. The
// word is a packed key, which is exact, or a hash, which its user verifies.
type wordMap []simd.Bucket

// bucketsFor leaves 3 buckets for every 8 entries, so that a search seldom needs a second cache line.
func bucketsFor(entries int) int { return 1 << bits.Len(uint(max(entries*3/8, leastBuckets)-1)) }

func newWordMap(budget *memory.Budget, entries int) wordMap {
	return memory.Zeroed[simd.Bucket](budget, bucketsFor(entries))
}

// entry returns word's entry, or 0.
func (m wordMap) entry(word uint64) uint32 {
	var entry [1]uint32
	simd.FindWords(entry[:], []uint64{word}, m)
	return entry[0]
}

func (m wordMap) bucket(at uint32) *simd.Bucket { return simd.At(m, at&uint32(len(m)-1)) }

// put adds a word that is not there.
func (m wordMap) put(word uint64, entry uint32) {
	at := simd.Home(m, word)
	for m.bucket(at).Count == simd.BucketSlots {
		at++
	}
	b := m.bucket(at)
	b.Set(b.Count, word, entry)
	b.Count++
}

// touch brings the homes of words into cache, in a loop of its own so that the misses overlap.
func (m wordMap) touch(words []uint64) {
	for _, word := range words {
		atomic.LoadUint32(&m.bucket(simd.Home(m, word)).Count)
	}
}

// each passes on the words and their entries, some at a time. Collecting them takes no branch that could be mispredicted.
func (m wordMap) each(use func(words []uint64, entries []uint32)) {
	var words [leastBuckets * simd.BucketSlots]uint64
	var entries [len(words)]uint32
	for ; len(m) > 0; m = m[leastBuckets:] {
		n := uint32(0)
		for i := range leastBuckets {
			b, w := &m[i], (*[simd.BucketSlots]uint64)(words[n:])
			w[0], w[1], w[2], w[3], w[4] = b.Word(0), b.Word(1), b.Word(2), b.Word(3), b.Word(4)
			*(*[simd.BucketSlots]uint32)(entries[n:]) = b.Entries
			n += b.Count
		}
		use(words[:n], entries[:n])
	}
}

// reserve makes room for entries entries in all.
func (m *wordMap) reserve(budget *memory.Budget, entries int) {
	if bucketsFor(entries) <= len(*m) {
		return
	}
	grown := newWordMap(budget, entries)
	// Homes keep their order, so this writes from front to back.
	m.each(grown.putAll)
	m.release(budget)
	*m = grown
}

func (m wordMap) putAll(words []uint64, entries []uint32) {
	for i, word := range words {
		m.put(word, entries[i])
	}
}

func (m *wordMap) release(budget *memory.Budget) {
	memory.Release(budget, *m)
	*m = nil
}

func collide(hashes []uint64) {
	for i := range hashes {
		hashes[i] = hashes[i] >> 32 & collidingMask
	}
}
