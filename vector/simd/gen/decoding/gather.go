package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// expand spreads values of which lanes fill a vector, for octets bytes of
// validity. sources gives, by validity, where each 32 bits come from, or -1.
func expand(name string, lanes int) {
	p := begin(name, "func(dst, src *byte, valid *uint64, octets int, fill uint64, sources *[8]int8)", "dst", "src", "valid", "octets", "fill", "sources")
	fill, octet := build.YMM(), build.GP64()
	build.VMOVQ(p["fill"], fill.AsX())
	build.VPBROADCASTQ(fill.AsX(), fill)
	build.Label("loop")
	build.MOVBQZX(mem(p["valid"], 0), octet)
	for part := range 8 / lanes {
		bits := copyOf(octet)
		if lanes == 4 && part == 0 {
			build.ANDQ(operand.U8(15), bits)
		} else if lanes == 4 {
			build.SHRQ(operand.U8(4), bits)
		}
		from, v := build.YMM(), build.YMM()
		build.VPMOVSXBD(indexed(p["sources"], bits, 8, 0), from)
		build.VPERMD(mem(p["src"], 0), from, v)
		build.VBLENDVPS(from, fill, v, v)
		build.VMOVDQU(v, mem(p["dst"], 32*part))
		build.POPCNTQ(bits, bits)
		build.LEAQ(indexed(p["src"], bits, uint8(32/lanes), 0), p["src"])
	}
	build.ADDQ(operand.U8(256/lanes), p["dst"])
	build.INCQ(p["valid"])
	build.DECQ(p["octets"])
	build.JNZ(label("loop"))
	end()
}

// bitLookup is a way of fetching eight 32-bit words of a bitmap. prepare runs before the loop.
type bitLookup struct {
	name    string
	prepare func(bitmap reg.GPVirtual) (fetch func(positions, words reg.VecVirtual))
}

// inRegister serves bitmaps of 256 bits.
func inRegister(bitmap reg.GPVirtual) func(positions, words reg.VecVirtual) {
	all := vectorAt(mem(bitmap, 0))
	return func(positions, words reg.VecVirtual) { build.VPERMD(all, positions, words) }
}

func inMemory(bitmap reg.GPVirtual) func(positions, words reg.VecVirtual) {
	return func(positions, words reg.VecVirtual) {
		mask := build.YMM()
		build.VPXOR(words, words, words)
		build.VPCMPEQD(positions, positions, mask)
		build.VPGATHERDD(mask, indexed(bitmap, positions, 4, 0), words)
		// This keeps the three in different registers, as the instruction demands.
		build.VPTEST(mask, positions)
	}
}

// eachOctet looks up the n rows eight at a time, and gives use their bits as a number.
func (l bitLookup) eachOctet(p map[string]reg.GPVirtual, use func(octet reg.GPVirtual)) {
	fetch, low := l.prepare(p["bitmap"]), everyLane(copyOf(operand.U32(31)))
	build.Label("loop")
	rows, positions, words, octet := vectorAt(mem(p["rows"], 0)), build.YMM(), build.YMM(), build.GP64()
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
		build.MOVB(octet.As8(), mem(p["dst"], 0))
		build.INCQ(p["dst"])
	})
	end()
}

func selectCodes(l bitLookup) {
	p := begin("selectCodes"+l.name, "func(dst *uint32, bitmap *uint64, rows *uint32, n int, setBits *[256]uint64) int", "dst", "bitmap", "rows", "n", "setBits")
	count, first, step := zero(), everyLane(zero()), everyLane(copyOf(operand.U32(8)))
	l.eachOctet(p, func(octet reg.GPVirtual) {
		v := build.YMM()
		build.VPMOVZXBD(indexed(p["setBits"], octet, 8, 0), v)
		build.VPADDD(first, v, v)
		build.VMOVDQU(v, indexed(p["dst"], count, 4, 0))
		build.POPCNTQ(octet, octet)
		build.ADDQ(octet, count)
		build.VPADDD(step, first, first)
	})
	end(count)
}
