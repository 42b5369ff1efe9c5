package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// expand spreads values of which lanes fill a vector, for octets bytes of
// validity. sources gives, by validity, where each 32 bits come from, or -1.
func expand(name string, lanes int) {
	p := begin(name, "func(dst, src *byte, valid *uint64, octets int, fill uint64, sources *[8]int8)", "dst", "src", "valid", "octets", "fill", "sources")
	fill, octet := asm.Broadcast(8, p["fill"]), build.GP64()
	build.Label("loop")
	build.MOVBQZX(asm.At(p["valid"], 0), octet)
	for part := range 8 / lanes {
		bits := copyOf(octet)
		if lanes == 4 && part == 0 {
			build.ANDQ(operand.U8(15), bits)
		} else if lanes == 4 {
			build.SHRQ(operand.U8(4), bits)
		}
		from, v := build.YMM(), build.YMM()
		build.VPMOVSXBD(asm.Indexed(p["sources"], bits, 8, 0), from)
		build.VPERMD(asm.At(p["src"], 0), from, v)
		build.VBLENDVPS(from, fill, v, v)
		build.VMOVDQU(v, asm.At(p["dst"], 32*part))
		build.POPCNTQ(bits, bits)
		build.LEAQ(asm.Indexed(p["src"], bits, uint8(32/lanes), 0), p["src"])
	}
	build.ADDQ(operand.U8(256/lanes), p["dst"])
	build.INCQ(p["valid"])
	build.DECQ(p["octets"])
	build.JNZ(label("loop"))
	asm.Return()
}

// bitLookup is a way of fetching eight 32-bit words of a bitmap. prepare runs before the loop.
type bitLookup struct {
	name    string
	prepare func(bitmap reg.GPVirtual) (fetch func(positions, words reg.VecVirtual))
}

// inRegister serves bitmaps of 256 bits.
func inRegister(bitmap reg.GPVirtual) func(positions, words reg.VecVirtual) {
	all := asm.Vector(asm.At(bitmap, 0))
	return func(positions, words reg.VecVirtual) { build.VPERMD(all, positions, words) }
}

// inMemory loads each word by itself, which on AMD processors beats the gather instruction.
func inMemory(bitmap reg.GPVirtual) func(positions, words reg.VecVirtual) {
	spilled := build.AllocLocal(32)
	return func(positions, words reg.VecVirtual) {
		build.VMOVDQU(positions, spilled)
		for lane := range 8 {
			position, word := build.GP64(), words
			if lane > 0 {
				word = build.YMM()
			}
			build.MOVL(spilled.Offset(4*lane), position.As32())
			build.VPBROADCASTD(asm.Indexed(bitmap, position, 4, 0), word)
			if lane > 0 {
				build.VPBLENDD(operand.U8(1<<lane), word, words, words)
			}
		}
	}
}

// eachOctet looks up the n rows eight at a time, and gives use their bits as a number.
func (l bitLookup) eachOctet(p map[string]reg.GPVirtual, use func(octet reg.GPVirtual)) {
	fetch, low := l.prepare(p["bitmap"]), asm.Repeated(4, 31)
	build.Label("loop")
	rows, positions, words, octet := asm.Vector(asm.At(p["rows"], 0)), build.YMM(), build.YMM(), build.GP64()
	build.VPSRLD(operand.U8(5), rows, positions)
	fetch(positions, words)
	build.VPANDN(low, rows, rows)
	build.VPSLLVD(rows, words, words)
	build.VMOVMSKPS(words, octet.As32())
	use(octet)
	build.ADDQ(operand.U8(32), p["rows"])
	build.SUBQ(operand.U8(8), p["n"])
	build.JG(label("loop"))
}

func gatherBits(l bitLookup) {
	p := begin("gatherBits"+l.name, "func(dst, bitmap *uint64, rows *uint32, n int)", "dst", "bitmap", "rows", "n")
	l.eachOctet(p, func(octet reg.GPVirtual) {
		build.MOVB(octet.As8(), asm.At(p["dst"], 0))
		build.INCQ(p["dst"])
	})
	asm.Return()
}

func selectCodes(l bitLookup) {
	p := begin("selectCodes"+l.name, "func(dst *uint32, bitmap *uint64, rows *uint32, n int, setBits *[256]uint64) int", "dst", "bitmap", "rows", "n", "setBits")
	count, first, step := zero(), asm.Broadcast(4, zero()), asm.Repeated(4, 8)
	l.eachOctet(p, func(octet reg.GPVirtual) {
		v := build.YMM()
		build.VPMOVZXBD(asm.Indexed(p["setBits"], octet, 8, 0), v)
		build.VPADDD(first, v, v)
		build.VMOVDQU(v, asm.Indexed(p["dst"], count, 4, 0))
		build.POPCNTQ(octet, octet)
		build.ADDQ(octet, count)
		build.VPADDD(step, first, first)
	})
	asm.Return(count)
}

// offsets narrows 64-bit values to their distances from lo, or to outside if those are greater.
func offsets() {
	p := begin("offsets", "func(dst *uint32, src *int64, n int, lo int64, outside uint64)", "dst", "src", "n", "lo", "outside")
	lo, outside, none := asm.Broadcast(8, p["lo"]), asm.Broadcast(4, p["outside"]), asm.Broadcast(4, zero())
	eachEight(p["n"], func(i reg.Register) {
		x, y := asm.Vector(asm.Indexed(p["src"], i, 8, 0)), asm.Vector(asm.Indexed(p["src"], i, 8, 32))
		build.VPSUBQ(lo, x, x)
		build.VPSUBQ(lo, y, y)
		low, high := halves(x, y)
		build.VPMINUD(outside, low, low)
		build.VPCMPEQD(none, high, high)
		build.VBLENDVPS(high, low, outside, low)
		build.VMOVDQU(inOrder(low), asm.Indexed(p["dst"], i, 4, 0))
	})
}

// rank handles up to 64 rows, whose bits it returns in picked.
func rank() {
	p := begin("rank", "func(ranks *uint32, valid *uint64, before, rows *uint32, n int) (count int, picked uint64)", "ranks", "valid", "before", "rows", "n")
	count, picked, i := zero(), zero(), zero()
	build.Label("loop")
	row, at, word, below := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.MOVL(asm.Indexed(p["rows"], i, 4, 0), row.As32())
	build.MOVL(row.As32(), at.As32())
	build.SHRL(operand.U8(6), at.As32())
	build.MOVQ(asm.Indexed(p["valid"], at, 8, 0), word)
	build.ANDL(operand.U8(63), row.As32())
	build.BZHIQ(row, word, below)
	build.POPCNTQ(below, below)
	build.ADDL(asm.Indexed(p["before"], at, 4, 0), below.As32())
	build.MOVL(below.As32(), asm.Indexed(p["ranks"], count, 4, 0))
	build.SHRXQ(row, word, word)
	build.ANDL(operand.U8(1), word.As32())
	build.ADDQ(word, count)
	build.SHLXQ(i, word, word)
	build.ORQ(word, picked)
	build.INCQ(i)
	build.CMPQ(i, p["n"])
	build.JB(label("loop"))
	asm.Return(count, picked)
}
