package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// Predicates of VCMPPD.
const (
	equalOrdered    = operand.U8(0x00)
	unordered       = operand.U8(0x03)
	ordered         = operand.U8(0x07)
	notGreaterEqual = operand.U8(0x19)
	notLessEqual    = operand.U8(0x16)
)

type mask = reg.VecVirtual

func comparisons() {
	// The packing instructions work within halves; this order undoes that.
	order := build.GLOBL("packOrder", build.RODATA|build.NOPTR)
	for i, from := range []uint32{0, 4, 1, 5, 2, 6, 3, 7} {
		build.DATA(4*i, operand.U32(from))
	}
	for _, l := range []lane{int32s, int64s, float64s} {
		asm.Function("outside"+l.name, fmt.Sprintf("func(flags *int8, x *%s, n int, lo, hi %[1]s, flip int32)", l.goType))
		x, lo, hi := asm.Param("x"), l.param("lo"), l.param("hi")
		l.writeFlags(order, []reg.Register{x}, func(v []mask) mask {
			if l == float64s {
				return into(or, into(build.VCMPPD, notGreaterEqual, lo, v[0]), into(build.VCMPPD, notLessEqual, hi, v[0]))
			}
			return into(or, into(l.greater(), v[0], lo), into(l.greater(), hi, v[0]))
		})
		l.pairwise("less", order, func(v []mask) mask {
			if l == float64s {
				return into(and, into(build.VCMPPD, notGreaterEqual, v[1], v[0]), into(build.VCMPPD, ordered, v[0], v[0]))
			}
			return into(l.greater(), v[0], v[1])
		})
		l.pairwise("equal", order, func(v []mask) mask {
			switch l {
			case int32s:
				return into(build.VPCMPEQD, v[0], v[1])
			case int64s:
				return into(build.VPCMPEQQ, v[0], v[1])
			}
			bothNaN := into(and, into(build.VCMPPD, unordered, v[0], v[0]), into(build.VCMPPD, unordered, v[1], v[1]))
			return into(or, bothNaN, into(build.VCMPPD, equalOrdered, v[0], v[1]))
		})
	}
}

func (l lane) pairwise(name string, order operand.Mem, test func([]mask) mask) {
	asm.Function(name+l.name, fmt.Sprintf("func(flags *int8, x, y *%s, n int, flip int32)", l.goType))
	l.writeFlags(order, []reg.Register{asm.Param("x"), asm.Param("y")}, test)
}

// writeFlags ends a function by storing a byte a row: test's verdict, inverted if flip is -1.
func (l lane) writeFlags(order operand.Mem, columns []reg.Register, test func([]mask) mask) {
	flags, flip, permutation := asm.Param("flags"), int32s.param("flip"), asm.Vector(order)
	verdict := func(offset int) mask {
		var values []mask
		for _, column := range columns {
			values = append(values, fetch(column, offset))
		}
		return test(values)
	}
	eightRows := func(group int) mask {
		if l.size == 4 {
			return verdict(32 * group)
		}
		halves := into(build.VSHUFPS, operand.U8(0x88), verdict(64*group+32), verdict(64*group))
		return into(build.VPERMQ, operand.U8(0xD8), halves)
	}
	loop(32, func() {
		low, high := into(build.VPACKSSDW, eightRows(1), eightRows(0)), into(build.VPACKSSDW, eightRows(3), eightRows(2))
		bytes := into(build.VPERMD, into(build.VPACKSSWB, high, low), permutation)
		build.VMOVDQU(into(build.VPABSB, into(xor, flip, bytes)), asm.At(flags, 0))
		advance(flags, 32)
		for _, column := range columns {
			advance(column, 32*l.size)
		}
	})
	asm.Return()
}

func selectTrue() {
	asm.Function("selectTrue", "func(rows *uint32, flags *int8, n int, positions *[256]uint64) int")
	rows, flags, positions, count := asm.Param("rows"), asm.Param("flags"), asm.Param("positions"), build.GP64()
	first := build.YMM()
	build.XORQ(count, count)
	build.VPXOR(first, first, first)
	eight := asm.Repeated(4, 8)
	loop(32, func() {
		bits, octet := build.GP32(), build.GP64()
		build.VPMOVMSKB(into(build.VPSLLW, operand.U8(7), fetch(flags, 0)), bits)
		for range 4 {
			build.MOVBQZX(bits.As8(), octet)
			build.SHRL(operand.U8(8), bits)
			offsets := into(build.VPMOVZXBD, operand.Mem{Base: positions, Index: octet, Scale: 8})
			build.VMOVDQU(into(build.VPADDD, first, offsets), operand.Mem{Base: rows, Index: count, Scale: 4})
			build.VPADDD(eight, first, first)
			build.POPCNTQ(octet, octet)
			build.ADDQ(octet, count)
		}
		advance(flags, 32)
	})
	asm.Return(count)
}
