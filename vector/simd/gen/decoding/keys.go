package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// eachEight runs body for every eighth row below n, and returns.
func eachEight(n reg.Register, body func(i reg.Register)) {
	i := zero()
	build.Label("loop")
	body(i)
	build.ADDQ(operand.U8(8), i)
	build.CMPQ(i, n)
	build.JB(label("loop"))
	asm.Return()
}

// halves returns the low and the high halves of eight words, in an order that inOrder undoes.
func halves(x, y reg.VecVirtual) (low, high reg.VecVirtual) {
	low, high = build.YMM(), build.YMM()
	build.VSHUFPS(operand.U8(0x88), y, x, low)
	build.VSHUFPS(operand.U8(0xDD), y, x, high)
	return low, high
}

func inOrder(v reg.VecVirtual) reg.VecVirtual {
	build.VPERMQ(operand.U8(0xD8), v, v)
	return v
}

func scramble() {
	p := begin("scramble", "func(dst *uint32, src *uint64, n int, byLow, byHigh, by, shift uint64)", "dst", "src", "n", "byLow", "byHigh", "by", "shift")
	byLow, byHigh, by, shift := asm.Broadcast(4, p["byLow"]), asm.Broadcast(4, p["byHigh"]), asm.Broadcast(4, p["by"]), asm.Broadcast(4, p["shift"])
	mix := func(v, multiplier reg.VecVirtual) {
		folded := build.YMM()
		build.VPMULLD(multiplier, v, v)
		build.VPSRLD(operand.U8(15), v, folded)
		build.VPXOR(folded, v, v)
	}
	eachEight(p["n"], func(i reg.Register) {
		low, high := halves(asm.Vector(asm.Indexed(p["src"], i, 8, 0)), asm.Vector(asm.Indexed(p["src"], i, 8, 32)))
		mix(high, byHigh)
		build.VPADDD(high, low, low)
		mix(low, byLow)
		build.VPMULLD(by, low, low)
		build.VPSRLVD(shift, low, low)
		build.VMOVDQU(inOrder(low), asm.Indexed(p["dst"], i, 4, 0))
	})
}

func addShifted() {
	p := begin("addShifted", "func(words *uint64, values *int64, n int, base int64, shift uint64)", "words", "values", "n", "base", "shift")
	base, shift := asm.Broadcast(8, p["base"]), asm.Broadcast(8, p["shift"])
	eachEight(p["n"], func(i reg.Register) {
		for _, offset := range []int{0, 32} {
			v, word := asm.Vector(asm.Indexed(p["values"], i, 8, offset)), asm.Indexed(p["words"], i, 8, offset)
			build.VPSUBQ(base, v, v)
			build.VPSLLVQ(shift, v, v)
			build.VPADDQ(word, v, v)
			build.VMOVDQU(v, word)
		}
	})
}

func add32() {
	p := begin("add32", "func(dst, src *uint32, n int, delta uint64)", "dst", "src", "n", "delta")
	delta := asm.Broadcast(4, p["delta"])
	eachEight(p["n"], func(i reg.Register) {
		sum := build.YMM()
		build.VPADDD(asm.Indexed(p["src"], i, 4, 0), delta, sum)
		build.VMOVDQU(sum, asm.Indexed(p["dst"], i, 4, 0))
	})
}
