package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// The offsets of the fields of simd.snappyTables.
const (
	lengthTable    = 0
	offsetBits     = 1024
	offsetHigh     = 2048
	leastOffset    = 3072
	pairLiteral    = 4096
	pairOffsetBits = 5120
	pairOffsetHigh = 6144
	pairCopied     = 7168
	patternTable   = 9216
	patternStep    = 9728
	countingPair   = 9744
)

// snappy holds the state that a decoder's loops share. The next byte goes to
// dst+done+8: with that bias one subtraction checks both limits of a pair's offset.
type snappy struct{ dst, done, size, src, srcEnd, tables reg.GPVirtual }

func (s snappy) out(offset int) operand.Mem { return asm.Indexed(s.dst, s.done, 1, 8+offset) }

func (s snappy) entry(table int, tag reg.GPVirtual) operand.Mem {
	return asm.Indexed(s.tables, tag, 4, table)
}

func (s snappy) finishAtEnd() {
	build.CMPQ(s.src, s.srcEnd)
	build.JAE(label("finish"))
	build.CMPQ(s.done, s.size)
	build.JGE(label("finish"))
}

// decodeSnappy emits a decoder whose inner loop is fast, which leaves for any other element through "general".
func decodeSnappy(name string, fast func(snappy)) {
	p := begin(name, "func(dst *byte, done, size int, src *byte, srcSize int, tables *byte) (dstLeft, srcLeft int)",
		"dst", "done", "size", "src", "srcSize", "tables")
	s := snappy{p["dst"], p["done"], p["size"], p["src"], p["srcSize"], p["tables"]}
	build.ADDQ(s.src, s.srcEnd)
	build.SUBQ(operand.U8(8), s.done)
	build.SUBQ(operand.U8(8), s.size)
	build.Label("resume")
	s.finishAtEnd()
	fast(s)
	build.Label("general")
	s.general()

	build.Label("finish")
	build.SUBQ(s.done, s.size)
	build.SUBQ(s.src, s.srcEnd)
	asm.Return(s.size, s.srcEnd)
}

// pairs handles a short literal and a copy that make eight bytes together, as one word.
func (s snappy) pairs() {
	const unrolled = 4
	build.TESTQ(s.done, s.done)
	build.JS(label("general"))
	last := address(asm.At(s.srcEnd, -8*unrolled))
	s.counting(last)
	head := copyOf(asm.At(s.src, 0))
	build.Label("pairs")
	build.CMPQ(s.src, last)
	build.JA(label("nearEnd"))
	for range unrolled {
		s.pair(head)
	}
	build.CMPQ(s.done, s.size)
	build.JL(label("pairs"))
	build.JMP(label("finish"))
	build.Label("nearEnd")
	s.finishAtEnd()
}

// counting handles eight words at a time that differ from the one before only in
// their lowest byte, as ascending keys do, while src is at most last.
func (s snappy) counting(last reg.GPVirtual) {
	tags, v, matches, rest := build.YMM(), build.YMM(), build.GP32(), build.YMM()
	build.VPBROADCASTD(asm.At(s.tables, countingPair), tags)
	test := func() {
		build.VPCMPEQB(asm.At(s.src, 0), tags, v)
		build.VPMOVMSKB(v, matches)
		build.ORL(operand.U32(0x22222222), matches)
		build.INCL(matches)
		build.JNZ(label("counted"))
	}
	test()
	build.VPBROADCASTQ(s.out(-8), rest)
	build.VPSRLQ(operand.U8(8), rest, rest)
	build.VPSLLQ(operand.U8(8), rest, rest)
	build.Label("count")
	build.CMPQ(s.src, last)
	build.JA(label("counted"))
	for half := range 2 {
		build.VPMOVZXDQ(asm.At(s.src, 16*half), v)
		build.VPSLLD(operand.U8(16), v, v)
		build.VPSRLD(operand.U8(24), v, v)
		build.VPOR(rest, v, v)
		build.VMOVDQU(v, s.out(32*half))
	}
	build.ADDQ(operand.U8(32), s.src)
	build.ADDQ(operand.U8(64), s.done)
	build.CMPQ(s.done, s.size)
	build.JGE(label("finish"))
	test()
	build.JMP(label("count"))
	build.Label("counted")
}

// pair decodes the pair that head begins, and sets head to the bytes after it.
// Only arithmetic lies between the two: no load, no branch.
func (s snappy) pair(head reg.GPVirtual) {
	literal, tag, kind, from, shift := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.LEAL(asm.Indexed(head, head, 1, 0), shift.As32())
	build.RORXQ(operand.U8(16), head, kind)
	build.SHRXQ(shift, kind, kind)
	build.MOVBLZX(head.As8(), literal.As32())
	build.MOVBLZX(kind.As8(), tag.As32())
	build.CMPL(literal.As32(), s.entry(pairLiteral, tag))
	build.JNE(label("general"))
	offset := build.GP64()
	build.MOVL(s.entry(pairOffsetBits, tag), offset.As32())
	build.BEXTRQ(offset, asm.At(s.src, 0), offset)
	build.ADDL(s.entry(pairOffsetHigh, tag), offset.As32())
	build.MOVQ(s.done, from)
	build.SUBQ(offset, from)
	build.JB(label("general"))

	copied, word := copyOf(asm.Indexed(s.tables, tag, 8, pairCopied)), build.GP64()
	build.ANDNQ(asm.At(s.src, 1), copied, word)
	build.ANDQ(asm.Indexed(s.dst, from, 1, 0), copied)
	build.ORQ(copied, word)
	build.MOVQ(word, s.out(0))
	build.ADDQ(operand.U8(8), s.done)

	// A pair takes at least four bytes. Bytes that the shifts lose read as a tag that ends the loop.
	build.ANDL(operand.U8(3), kind.As32())
	build.SUBL(operand.U8(8), shift.As32())
	build.LEAL(asm.Indexed(shift, kind, 8, 0), shift.As32())
	build.SHRXQ(shift, asm.At(s.src, 4), head)
	build.SHRL(operand.U8(2), literal.As32())
	build.ADDQ(operand.U8(3), s.src)
	build.ADDQ(literal, s.src)
	build.ADDQ(kind, s.src)
}

// offsetOf returns a copy's offset, or 0 for a literal.
func (s snappy) offsetOf(tag reg.GPVirtual) reg.GPVirtual {
	offset := build.GP64()
	build.MOVL(s.entry(offsetBits, tag), offset.As32())
	build.ANDL(asm.At(s.src, 1), offset.As32())
	build.ADDL(s.entry(offsetHigh, tag), offset.As32())
	return offset
}

// elements handles literals and copies of up to 32 bytes alike, without a branch on which it is.
func (s snappy) elements() {
	tag := build.GP64()
	build.MOVBLZX(asm.At(s.src, 0), tag.As32())
	build.Label("element")
	offset, from := s.offsetOf(tag), address(asm.At(s.done, 8))
	build.SUBQ(offset, from)
	build.JB(label("general"))
	build.CMPL(offset.As32(), s.entry(leastOffset, tag))
	build.JL(label("general"))
	build.ADDQ(s.dst, from)

	length, literal, afterLiteral := build.GP64(), copyOf(tag), build.GP64()
	build.MOVL(s.entry(lengthTable, tag), length.As32())
	build.INCQ(s.src)
	build.SHRL(operand.U8(2), literal.As32())
	build.MOVBLZX(asm.Indexed(s.src, literal, 1, 1), afterLiteral.As32())
	build.LEAQ(asm.Indexed(s.src, literal, 1, 1), literal)
	build.ANDL(operand.U8(3), tag.As32())
	build.CMOVQEQ(s.src, from)
	afterCopy := address(asm.Indexed(s.src, tag, 1, 0))
	build.MOVBLZX(asm.Indexed(s.src, tag, 1, 0), tag.As32())
	build.CMOVQEQ(afterLiteral, tag)
	build.CMOVQEQ(literal, afterCopy)
	build.MOVQ(afterCopy, s.src)

	build.VMOVDQU(asm.Vector(asm.At(from, 0)), s.out(0))
	build.ADDQ(length, s.done)
	build.CMPQ(s.src, s.srcEnd)
	build.JAE(label("finish"))
	build.CMPQ(s.done, s.size)
	build.JL(label("element"))
	build.JMP(label("finish"))
}

// general decodes any one element, but stops at a literal that does not fit or a copy from outside dst.
func (s snappy) general() {
	tag, kind, length, to := build.GP64(), build.GP64(), build.GP64(), address(s.out(0))
	build.MOVBLZX(asm.At(s.src, 0), tag.As32())
	build.MOVL(s.entry(lengthTable, tag), length.As32())
	build.MOVL(tag.As32(), kind.As32())
	build.ANDL(operand.U8(3), kind.As32())
	build.JZ(label("literal"))

	offset, from, v := s.offsetOf(tag), copyOf(to), build.YMM()
	build.SUBQ(offset, from)
	build.CMPQ(from, s.dst)
	build.JL(label("finish"))
	build.TESTQ(offset, offset)
	build.JZ(label("finish"))
	build.LEAQ(asm.Indexed(s.src, kind, 1, 1), s.src)
	build.CMPL(kind.As32(), operand.U8(3))
	build.JNE(label("copy"))
	build.INCQ(s.src)
	build.Label("copy")
	build.ADDQ(length, s.done)
	build.CMPQ(offset, operand.U8(8))
	build.JNE(label("notWord"))
	build.VPBROADCASTQ(asm.At(from, 0), v)
	build.VMOVDQU(v, asm.At(to, 0))
	build.VMOVDQU(v, asm.At(to, 32))
	build.JMP(label("resume"))

	build.Label("notWord")
	build.CMPQ(offset, operand.U8(16))
	build.JB(label("pattern"))
	build.Label("distant")
	build.VMOVDQU(asm.At(from, 0), v.AsX())
	build.VMOVDQU(v.AsX(), asm.At(to, 0))
	build.ADDQ(operand.U8(16), from)
	build.ADDQ(operand.U8(16), to)
	build.SUBQ(operand.U8(16), length)
	build.JG(label("distant"))
	build.JMP(label("resume"))

	// Three stores, a whole number of periods apart, cover the longest copy.
	build.Label("pattern")
	build.MOVBLZX(asm.Indexed(s.tables, offset, 1, patternStep), length.As32())
	build.SHLQ(operand.U8(5), offset)
	build.VBROADCASTI128(asm.At(from, 0), v)
	build.VPSHUFB(asm.Indexed(s.tables, offset, 1, patternTable), v, v)
	build.VMOVDQU(v, asm.At(to, 0))
	build.VMOVDQU(v, asm.Indexed(to, length, 1, 0))
	build.VMOVDQU(v, asm.Indexed(to, length, 2, 0))
	build.JMP(label("resume"))

	build.Label("literal")
	source := address(asm.At(s.src, 1))
	build.CMPQ(length, operand.U8(60))
	build.JBE(label("sized"))
	bytes := address(asm.At(length, -60))
	build.LEAQ(operand.Mem{Base: zero(), Index: bytes, Scale: 8}, length)
	build.BZHIQ(length, asm.At(source, 0), length)
	build.INCQ(length)
	build.ADDQ(bytes, source)
	build.Label("sized")
	next := address(asm.Indexed(source, length, 1, 0))
	build.ADDQ(s.done, length)
	build.CMPQ(next, s.srcEnd)
	build.JA(label("finish"))
	build.CMPQ(length, s.size)
	build.JG(label("finish"))
	build.MOVQ(next, s.src)
	build.MOVQ(length, s.done)
	build.Label("move")
	build.VMOVDQU(asm.Vector(asm.At(source, 0)), asm.At(to, 0))
	build.VMOVDQU(asm.Vector(asm.At(source, 32)), asm.At(to, 32))
	build.ADDQ(operand.U8(64), source)
	build.ADDQ(operand.U8(64), to)
	build.CMPQ(source, s.src)
	build.JB(label("move"))
	build.JMP(label("resume"))
}
