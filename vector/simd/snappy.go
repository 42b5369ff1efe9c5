package simd

import (
	"encoding/binary"
	"math"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

// SnappySlack is the room that DecodeSnappy needs after its input and its output.
const SnappySlack = 128

// DecodeSnappy decompresses the block src, and reports whether that is sound and
// fills dst exactly. words hints that the data is 8-byte numbers.
func DecodeSnappy(dst, src []byte, words bool) bool {
	size, header := binary.Uvarint(src)
	if header <= 0 || size != uint64(len(dst)) {
		return false
	}
	if !useAVX2 {
		_, err := s2.Decode(dst, src)
		return err == nil
	}
	written, read := ResumeSnappy(dst, 0, src[header:], words)
	return written == len(dst) && header+read == len(src)
}

// ResumeSnappy decodes elements from src to dst[done:], and returns the positions
// that it reached in both. It stops once either is used up, which the last element
// may overshoot by up to 64 bytes, and may stop earlier: before a literal that
// does not fit, and before a copy from outside dst.
func ResumeSnappy(dst []byte, done int, src []byte, words bool) (written, read int) {
	roomyDst, roomySrc := dst[:len(dst)+SnappySlack], src[:len(src)+SnappySlack]
	if useAVX2 {
		decode := snappyBytesAVX2
		if words {
			decode = snappyWordsAVX2
		}
		dstLeft, srcLeft := decode(&roomyDst[0], done, len(dst), &roomySrc[0], len(src), (*byte)(unsafe.Pointer(sharedSnappyTables())))
		return len(dst) - dstLeft, len(src) - srcLeft
	}
	for t := sharedSnappyTables(); done < len(dst) && read < len(src); {
		if length, header := SnappyLiteral(roomySrc[read:]); header > 0 {
			if length > min(len(dst)-done, len(src)-read-header) {
				break
			}
			done, read = done+copy(dst[done:], src[read+header:][:length]), read+header+length
			continue
		}
		tag := src[read]
		from, end := done-int(binary.LittleEndian.Uint32(roomySrc[read+1:])&t.offsetBits[tag]+t.offsetHigh[tag]), done+int(t.length[tag])
		if from < 0 || from == done {
			break
		}
		for read += 1 + 1<<(tag&3-1); done < end; {
			done += copy(roomyDst[done:end], roomyDst[from:done])
		}
	}
	return done, read
}

// SnappyLiteral returns the length of the literal that begins src, which has
// slack after it, and the size of its header; 0 and 0 for a copy.
func SnappyLiteral(src []byte) (length, header int) {
	switch short := int(src[0] >> 2); {
	case src[0]&3 != 0:
		return 0, 0
	case short < 60:
		return short + 1, 1
	default:
		return int(Packed(src[1:], uint(8*(short-59)), 0)) + 1, short - 58
	}
}

// snappyTables describes each tag to the kernels, which know its layout.
type snappyTables struct {
	// length is that of a copy or a short literal. A copy's offset is the bytes
	// after the tag masked with offsetBits, plus offsetHigh.
	length, offsetBits, offsetHigh [256]uint32
	// leastOffset is the least for which one move of 32 bytes does the work.
	leastOffset [256]int32

	// A copy makes a word after the literal whose tag is pairLiteral. From that tag
	// on, pairOffsetBits gives the start and the count of the offset's bits.
	// pairOffsetHigh is 8 too low, and pairCopied masks the copy's part of the word.
	pairLiteral, pairOffsetBits, pairOffsetHigh [256]uint32
	pairCopied                                  [256]uint64

	// pattern repeats a period below 16, and patternStep is the most whole periods in it, in bytes.
	pattern     [16][32]byte
	patternStep [16]byte

	// countingPair is a literal of any one byte, and a copy of seven from eight back.
	countingPair [4]byte
}

var sharedSnappyTables = sync.OnceValue(func() *snappyTables {
	t := &snappyTables{countingPair: [4]byte{0, 0, (7-4)<<2 | 1, 8}}
	for tag := range uint32(256) {
		kind, length := tag&3, tag>>2+1
		if kind == 1 {
			length, t.offsetHigh[tag] = 4+tag>>2&7, tag>>5<<8
		}
		t.length[tag], t.offsetBits[tag] = length, [4]uint32{0, 0xFF, 0xFFFF, math.MaxUint32}[kind]
		switch {
		case kind == 3 || length > 32:
			t.leastOffset[tag] = math.MaxInt32
		case kind != 0:
			t.leastOffset[tag] = int32(length)
		}
		if t.pairLiteral[tag] = math.MaxUint32; (kind == 1 || kind == 2) && length >= 4 && length < 8 {
			literal := 8 - length
			t.pairLiteral[tag], t.pairOffsetBits[tag] = (literal-1)<<2, 8*(literal+2)|8*kind<<8
			t.pairOffsetHigh[tag], t.pairCopied[tag] = t.offsetHigh[tag]-8, math.MaxUint64<<(8*literal)
		}
	}
	for period := 1; period < len(t.pattern); period++ {
		for i := range t.pattern[period] {
			t.pattern[period][i] = byte(i % period)
		}
		t.patternStep[period] = byte(32 - 32%period)
	}
	return t
})
