package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

func flagKernels() {
	for _, logic := range []struct {
		name string
		op   instruction
	}{{"and", and}, {"or", or}} {
		asm.Function(logic.name, "func(dst, x, y *int8, n int)")
		dst, x, y := asm.Param("dst"), asm.Param("x"), asm.Param("y")
		eachBlock([]reg.Register{dst, x, y}, func() { build.VMOVDQU(into(logic.op, asm.At(x, 0), fetch(y, 0)), asm.At(dst, 0)) })
		asm.Return()
	}

	asm.Function("not", "func(dst, x *int8, n int)")
	dst, x, ones := asm.Param("dst"), asm.Param("x"), asm.Repeated(8, 0x0101010101010101)
	eachBlock([]reg.Register{dst, x}, func() { build.VMOVDQU(into(xor, asm.At(x, 0), ones), asm.At(dst, 0)) })
	asm.Return()

	asm.Function("countTrue", "func(out *int64, x *int8, n int)")
	x, zero, counts := asm.Param("x"), asm.Repeated(8, 0), asm.Repeated(8, 0)
	eachBlock([]reg.Register{x}, func() { build.VPADDQ(into(three(build.VPSADBW), asm.At(x, 0), zero), counts, counts) })
	build.VMOVDQU(counts, asm.At(asm.Param("out"), 0))
	asm.Return()

	packBits()
	unpackBits()
	int32s.choose(build.VPMOVZXBD, build.VPCMPEQD)
	int64s.choose(build.VPMOVZXBQ, build.VPCMPEQQ)
}

// eachBlock loops over columns of flags.
func eachBlock(columns []reg.Register, body func()) {
	loop(32, func() {
		body()
		for _, column := range columns {
			advance(column, 32)
		}
	})
}

func packBits() {
	asm.Function("packBits", "func(bitmap *uint64, flags *int8, n int)")
	bitmap, flags, bits := asm.Param("bitmap"), asm.Param("flags"), build.GP32()
	eachBlock([]reg.Register{flags}, func() {
		build.VPMOVMSKB(into(build.VPSLLW, operand.U8(7), fetch(flags, 0)), bits)
		build.MOVL(bits, asm.At(bitmap, 0))
		advance(bitmap, 4)
	})
	asm.Return()
}

func unpackBits() {
	// Each flag first gets the byte that holds its bit.
	octets := build.GLOBL("octetOfFlag", build.RODATA|build.NOPTR)
	for i := range 4 {
		build.DATA(8*i, operand.U64(uint64(i)*0x0101010101010101))
	}
	asm.Function("unpackBits", "func(flags *int8, bitmap *uint64, n int)")
	flags, bitmap, order := asm.Param("flags"), asm.Param("bitmap"), asm.Vector(octets)
	bit, ones := asm.Repeated(8, 0x8040201008040201), asm.Repeated(8, 0x0101010101010101)
	eachBlock([]reg.Register{flags}, func() {
		spread := into(build.VPSHUFB, order, into(build.VPBROADCASTD, asm.At(bitmap, 0)))
		build.VMOVDQU(into(build.VPMINUB, ones, into(and, bit, spread)), asm.At(flags, 0))
		advance(bitmap, 4)
	})
	asm.Return()
}

// choose emits dst = flag ? x : y, with operands as in combine.
func (l lane) choose(extend, equal instruction) {
	asm.Function("choose"+l.name, fmt.Sprintf("func(dst *%s, flags *int8, x, y *%[1]s, xStep, yStep, n int)", l.goType))
	dst, flags, x, y, xStep, yStep, zero := asm.Param("dst"), asm.Param("flags"), asm.Param("x"), asm.Param("y"), asm.Param("xStep"), asm.Param("yStep"), asm.Repeated(8, 0)
	loop(64/l.size, func() {
		for _, offset := range []int{0, 32} {
			isFalse := into(equal, zero, into(extend, asm.At(flags, offset/l.size)))
			chosen := build.YMM()
			build.VPBLENDVB(isFalse, asm.At(y, offset), fetch(x, offset), chosen)
			build.VMOVDQU(chosen, asm.At(dst, offset))
		}
		advance(dst, 64)
		advance(flags, 64/l.size)
		build.ADDQ(xStep, x)
		build.ADDQ(yStep, y)
	})
	asm.Return()
}
