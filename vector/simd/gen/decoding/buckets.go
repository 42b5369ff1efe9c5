package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// The layout of simd.Bucket.
const (
	lowField, highField, entriesField, countField = 0, 20, 40, 60
	bucketSlots, bucketBytes                      = 5, 64
)

// lookAhead is how many words before its search a bucket is prefetched.
const lookAhead = 24

// search is the state of a loop that looks words up in a table.
type search struct {
	p map[string]reg.GPVirtual
	// word is in slot of bucket or, if that lacks it, belongs in the slot count.
	i, word, bucket, slot, count reg.GPVirtual
}

// eachWord runs found or absent for each word, and falls through at the end.
func eachWord(p map[string]reg.GPVirtual, found, absent func(search)) {
	s := search{p: p, i: zero(), word: build.GP64(), bucket: build.GP64(), slot: build.GP64(), count: build.GP64()}
	multiplier, tableEnd := build.GP64(), p["buckets"]
	build.MOVQ(operand.U64(0x9E3779B97F4A7C15), multiplier)
	build.SHLQ(operand.U8(6), tableEnd)
	build.ADDQ(p["table"], tableEnd)
	home := func(row reg.Register) {
		build.MOVQ(asm.Indexed(p["words"], row, 8, 0), s.word)
		build.MOVQ(s.word, s.bucket)
		build.SHRQ(operand.U8(29), s.bucket)
		build.XORQ(s.word, s.bucket)
		build.IMULQ(multiplier, s.bucket)
		build.SHRXQ(p["shift"], s.bucket, s.bucket)
		build.SHLQ(operand.U8(6), s.bucket)
		build.ADDQ(p["table"], s.bucket)
	}

	build.Label("word")
	build.LEAQ(asm.At(s.i, lookAhead), s.slot)
	build.CMPQ(s.slot, p["n"])
	build.JAE(label("search"))
	home(s.slot)
	build.PREFETCHT0(asm.At(s.bucket, 0))
	build.Label("search")
	home(s.i)
	low, high := build.YMM(), build.YMM()
	build.VPBROADCASTD(asm.Indexed(p["words"], s.i, 8, 0), low)
	build.VPBROADCASTD(asm.Indexed(p["words"], s.i, 8, 4), high)

	build.Label("bucket")
	x, y := build.YMM(), build.YMM()
	build.VPCMPEQD(asm.At(s.bucket, lowField), low, x)
	build.VPCMPEQD(asm.At(s.bucket, highField), high, y)
	build.VPAND(x, y, x)
	build.VMOVMSKPS(x, s.slot.As32())
	build.MOVL(asm.At(s.bucket, countField), s.count.As32())
	build.BZHIL(s.count.As32(), s.slot.As32(), s.slot.As32())
	build.JZ(label("missed"))
	build.TZCNTL(s.slot.As32(), s.slot.As32())
	found(s)
	build.Label("next")
	build.INCQ(s.i)
	build.CMPQ(s.i, p["n"])
	build.JB(label("word"))
	build.JMP(label("done"))

	build.Label("missed")
	build.CMPL(s.count.As32(), operand.U8(bucketSlots))
	build.JEQ(label("full"))
	absent(s)
	build.JMP(label("next"))

	build.Label("full")
	build.ADDQ(operand.U8(bucketBytes), s.bucket)
	build.CMPQ(s.bucket, tableEnd)
	build.CMOVQEQ(p["table"], s.bucket)
	build.JMP(label("bucket"))
	build.Label("done")
}

func (s search) loadEntry() {
	build.MOVL(asm.Indexed(s.bucket, s.slot, 4, entriesField), s.slot.As32())
}

func (s search) out() operand.Mem { return asm.Indexed(s.p["out"], s.i, 4, 0) }

const searchParameters = "out *uint32, words *uint64, n int, table *uint32, buckets, shift int"

func findWords() {
	p := begin("findWords", "func("+searchParameters+")", "out", "words", "n", "table", "buckets", "shift")
	eachWord(p, func(s search) {
		s.loadEntry()
		build.MOVL(s.slot.As32(), s.out())
	}, func(s search) { build.MOVL(operand.U32(0), s.out()) })
	asm.Return()
}

func numberWords() {
	p := begin("numberWords", "func("+searchParameters+", fresh *uint32, count int) (last int)",
		"out", "words", "n", "table", "buckets", "shift", "fresh", "count")
	eachWord(p, func(s search) {
		s.loadEntry()
		build.DECL(s.slot.As32())
		build.MOVL(s.slot.As32(), s.out())
	}, func(s search) {
		build.MOVL(s.i.As32(), asm.At(p["fresh"], 0))
		build.ADDQ(operand.U8(4), p["fresh"])
		build.MOVL(p["count"].As32(), s.out())
		build.INCQ(p["count"])
		build.MOVL(p["count"].As32(), asm.Indexed(s.bucket, s.count, 4, entriesField))
		build.MOVL(s.word.As32(), asm.Indexed(s.bucket, s.count, 4, lowField))
		build.SHRQ(operand.U8(32), s.word)
		build.MOVL(s.word.As32(), asm.Indexed(s.bucket, s.count, 4, highField))
		build.INCL(asm.At(s.bucket, countField))
	})
	asm.Return(p["count"])
}

// prefetchStrings touches the first and the last byte of each long string, and the view itself for a short one.
func prefetchStrings() {
	p := begin("prefetchStrings", "func(views *[2]uint64, n int)", "views", "n")
	build.Label("loop")
	size, text := build.GP64(), copyOf(p["views"])
	build.MOVL(asm.At(p["views"], 0), size.As32())
	build.CMPQ(size, operand.U8(12))
	build.CMOVQHI(asm.At(p["views"], 8), text)
	build.PREFETCHT1(asm.At(text, 0))
	build.PREFETCHT1(asm.Indexed(text, size, 1, -1))
	build.ADDQ(operand.U8(16), p["views"])
	build.DECQ(p["n"])
	build.JNZ(label("loop"))
	asm.Return()
}
