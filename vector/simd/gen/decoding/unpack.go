package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// unpacker holds a simd.packing in registers.
type unpacker struct {
	bytes, shifts, mask reg.VecVirtual
	width, half         reg.GPVirtual
}

func newUnpacker(packing, width reg.GPVirtual) unpacker {
	u := unpacker{asm.Vector(asm.At(packing, 0)), asm.Vector(asm.At(packing, 32)), asm.Vector(asm.At(packing, 64)), width, copyOf(width)}
	build.SHRQ(operand.U8(1), u.half)
	return u
}

// loop unpacks eight numbers at a time, at least once, until dst reaches stop.
func (u unpacker) loop(dst, src, stop reg.GPVirtual) {
	build.Label("unpack")
	v := build.YMM()
	build.VMOVDQU(asm.At(src, 0), v.AsX())
	build.VINSERTI128(operand.U8(1), asm.Indexed(src, u.half, 1, 0), v, v)
	build.VPSHUFB(u.bytes, v, v)
	build.VPSRLVD(u.shifts, v, v)
	build.VPAND(u.mask, v, v)
	build.VMOVDQU(v, asm.At(dst, 0))
	build.ADDQ(u.width, src)
	build.ADDQ(operand.U8(32), dst)
	build.CMPQ(dst, stop)
	build.JB(label("unpack"))
}

func unpack() {
	p := begin("unpack", "func(dst *uint32, n int, src *byte, width uint, packing *[96]byte)", "dst", "n", "src", "width", "packing")
	newUnpacker(p["packing"], p["width"]).loop(p["dst"], p["src"], address(asm.Indexed(p["dst"], p["n"], 4, 0)))
	asm.Return()
}

func unpackRuns() {
	p := begin("unpackRuns", "func(dst *uint32, n int, src *byte, size int, width uint, packing *[96]byte) (dstLeft, srcLeft int)",
		"dst", "n", "src", "size", "width", "packing")
	dst, src, dstEnd, srcEnd := p["dst"], p["src"], p["n"], p["size"]
	build.LEAQ(asm.Indexed(dst, dstEnd, 4, 0), dstEnd)
	build.ADDQ(src, srcEnd)
	u := newUnpacker(p["packing"], p["width"])
	valueBytes := address(asm.At(u.width, 7))
	build.SHRQ(operand.U8(3), valueBytes)
	header, body, dstNext, srcNext := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	fits := func() {
		build.CMPQ(dstNext, dstEnd)
		build.JA(label("done"))
		build.CMPQ(srcNext, srcEnd)
		build.JA(label("done"))
	}

	build.Label("run")
	build.MOVBQZX(asm.At(src, 0), header)
	build.LEAQ(asm.At(src, 1), body)
	build.TESTB(header.As8(), header.As8())
	build.JNS(label("parsed"))
	// Headers of more than two bytes are left to the caller.
	build.MOVBQSX(asm.At(src, 1), srcNext)
	build.SHLQ(operand.U8(7), srcNext)
	build.JS(label("done"))
	build.LEAQ(asm.Indexed(header, srcNext, 1, -128), header)
	build.INCQ(body)
	build.Label("parsed")
	build.SHRQ(operand.U8(1), header)
	build.JC(label("packed"))

	build.LEAQ(asm.Indexed(dst, header, 4, 0), dstNext)
	build.LEAQ(asm.Indexed(body, valueBytes, 1, 0), srcNext)
	fits()
	v := build.YMM()
	build.VPBROADCASTD(asm.At(body, 0), v)
	build.VPAND(u.mask, v, v)
	build.Label("repeat")
	build.VMOVDQU(v, asm.At(dst, 0))
	build.VMOVDQU(v, asm.At(dst, 32))
	build.ADDQ(operand.U8(64), dst)
	build.CMPQ(dst, dstNext)
	build.JB(label("repeat"))
	build.JMP(label("next"))

	build.Label("packed")
	build.MOVQ(header, srcNext)
	build.IMULQ(u.width, srcNext)
	build.ADDQ(body, srcNext)
	build.SHLQ(operand.U8(5), header)
	build.LEAQ(asm.Indexed(dst, header, 1, 0), dstNext)
	fits()
	u.loop(dst, body, dstNext)

	build.Label("next")
	build.MOVQ(dstNext, dst)
	build.MOVQ(srcNext, src)
	build.CMPQ(dst, dstEnd)
	build.JB(label("run"))
	build.Label("done")
	build.SUBQ(dst, dstEnd)
	build.SHRQ(operand.U8(2), dstEnd)
	build.SUBQ(src, srcEnd)
	asm.Return(dstEnd, srcEnd)
}

func widen() {
	p := begin("widen", "func(dst *int64, src *int32, n int)", "dst", "src", "n")
	i := zero()
	build.Label("loop")
	for k := range 4 {
		v := build.YMM()
		build.VPMOVSXDQ(asm.Indexed(p["src"], i, 4, 16*k), v)
		build.VMOVDQU(v, asm.Indexed(p["dst"], i, 8, 32*k))
	}
	build.ADDQ(operand.U8(16), i)
	build.CMPQ(i, p["n"])
	build.JB(label("loop"))
	asm.Return()
}

// rebase widens offsets and adds base to them.
func rebase() {
	p := begin("rebase", "func(dst *int64, src *uint32, n int, base int64)", "dst", "src", "n", "base")
	i, base := zero(), asm.Broadcast(8, p["base"])
	build.Label("loop")
	for k := range 4 {
		v := build.YMM()
		build.VPMOVZXDQ(asm.Indexed(p["src"], i, 4, 16*k), v)
		build.VPADDQ(base, v, v)
		build.VMOVDQU(v, asm.Indexed(p["dst"], i, 8, 32*k))
	}
	build.ADDQ(operand.U8(16), i)
	build.CMPQ(i, p["n"])
	build.JB(label("loop"))
	asm.Return()
}
