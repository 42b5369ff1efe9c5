package simd

import "math/bits"

// BucketSlots is how many words a bucket holds.
const BucketSlots = 5

// Bucket is one cache line of a hash table from words to entries, which are
// above 0. A table has a power of two of them, and is never full. A word whose
// home is full goes to the next bucket with room.
type Bucket struct {
	Low, High, Entries [BucketSlots]uint32
	// Count is how many slots are in use, from the first on.
	Count uint32
}

// Word returns the word in a slot.
func (b *Bucket) Word(slot uint32) uint64 { return uint64(b.Low[slot]) | uint64(b.High[slot])<<32 }

// Set fills a slot.
func (b *Bucket) Set(slot uint32, word uint64, entry uint32) {
	b.Low[slot], b.High[slot], b.Entries[slot] = uint32(word), uint32(word>>32), entry
}

// SlotOf returns where word is among the first count slots, or count.
func (b *Bucket) SlotOf(word uint64, count uint32) (slot uint32) {
	for slot < count && b.Word(slot) != word {
		slot++
	}
	return slot
}

// SurelyLacks is a quick test with no branch. It is false if word is there, and seldom otherwise.
func (b *Bucket) SurelyLacks(word uint64) bool {
	low := uint32(word)
	return min(b.Low[0]^low, b.Low[1]^low, b.Low[2]^low, b.Low[3]^low, b.Low[4]^low) != 0
}

// Home returns the bucket in which the search for word begins.
func Home(table []Bucket, word uint64) uint32 {
	// Folding first lets fields packed high up reach every bit of the product.
	return uint32((word ^ word>>29) * 0x9E3779B97F4A7C15 >> (homeShift(table) & 63))
}

func homeShift(table []Bucket) int { return bits.LeadingZeros64(uint64(len(table) - 1)) }

// locate returns word's slot, or the unused one where it belongs.
func locate(table []Bucket, word uint64) (b *Bucket, slot uint32) {
	for at := Home(table, word); ; at++ {
		b = At(table, at&uint32(len(table)-1))
		if slot = b.SlotOf(word, b.Count); slot < BucketSlots {
			return b, slot
		}
	}
}

// FindWords writes each word's entry, or 0.
func FindWords(entries []uint32, words []uint64, table []Bucket) {
	if entries = entries[:len(words)]; useAVX2 && len(words) > 0 {
		findWordsAVX2(&entries[0], &words[0], len(words), &table[0].Low[0], len(table), homeShift(table))
		return
	}
	for i, word := range words {
		b, slot := locate(table, word)
		entries[i] = b.Entries[slot]
	}
}

// NumberWords writes each word's entry less 1 to ids. Words that the table
// lacks get the entries after count, and their positions go to fresh, which it returns.
func NumberWords(ids, fresh []uint32, words []uint64, table []Bucket, count uint32) []uint32 {
	if ids = ids[:len(words)]; useAVX2 && len(words) > 0 {
		last := numberWordsAVX2(&ids[0], &words[0], len(words), &table[0].Low[0], len(table), homeShift(table), &fresh[0], int(count))
		return fresh[:last-int(count)]
	}
	fresh = fresh[:0]
	for i, word := range words {
		b, slot := locate(table, word)
		if slot == b.Count {
			fresh = append(fresh, uint32(i))
			b.Set(slot, word, count+uint32(len(fresh)))
			b.Count++
		}
		ids[i] = b.Entries[slot] - 1
	}
	return fresh
}

// PrefetchStrings starts to load the long strings of views, so that their cache misses overlap.
func PrefetchStrings(views [][2]uint64) {
	if useAVX2 && len(views) > 0 {
		prefetchStringsAVX2(&views[0], len(views))
	}
}
