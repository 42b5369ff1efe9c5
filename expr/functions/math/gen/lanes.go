package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// value is four doubles, in a register or in memory.
type value = operand.Op

var constants = map[uint64]value{}

func bits(pattern uint64) value {
	if constants[pattern] == nil {
		constants[pattern] = build.GLOBL(fmt.Sprintf("x%016x", pattern), build.RODATA|build.NOPTR)
		for lane := range 4 {
			build.DATA(8*lane, operand.U64(pattern))
		}
	}
	return constants[pattern]
}

func num(x float64) value { return bits(math.Float64bits(x)) }

func clone(x value) value {
	v := build.YMM()
	build.VMOVUPD(x, v)
	return v
}

func loaded(x value) value {
	if operand.IsRegister(x) {
		return x
	}
	return clone(x)
}

func binary(instruction func(...operand.Op)) func(x, y value) value {
	return func(x, y value) value {
		v := build.YMM()
		instruction(y, loaded(x), v)
		return v
	}
}

var (
	add, sub, mul, div = binary(build.VADDPD), binary(build.VSUBPD), binary(build.VMULPD), binary(build.VDIVPD)
	and, or            = binary(build.VANDPD), binary(build.VORPD)
	addBits, subBits   = binary(build.VPADDQ), binary(build.VPSUBQ)
	shiftLeft          = binary(build.VPSLLQ)
	shiftRight         = binary(build.VPSRLQ)
	equal, less        = comparison(0x00), comparison(0x11)
	// notAtLeast and notAtMost hold for NaN.
	notAtLeast, notAtMost = comparison(0x19), comparison(0x16)
)

func comparison(predicate uint8) func(x, y value) value {
	return binary(func(ops ...operand.Op) { build.VCMPPD(operand.U8(predicate), ops[0], ops[1], ops[2]) })
}

func abs(x value) value { return and(x, bits(math.MaxInt64)) }

func choose(mask, yes, no value) value {
	v := build.YMM()
	build.VBLENDVPD(mask, yes, no, v)
	return v
}

// fma is x*y + z, rounded once.
func fma(x, y, z value) value {
	v := clone(z)
	build.VFMADD231PD(y, loaded(x), v)
	return v
}

// rounder, added to a small number, leaves the nearest whole one in the low bits.
const rounder = 0x1.8p52

// round returns the whole number nearest to x as a double, and in the low bits of an integer.
func round(x value) (n, integer value) {
	integer = add(x, num(rounder))
	return sub(integer, num(rounder)), integer
}

// column loads four rows' values from a table of the package. offsets count doubles.
func column(table string, offsets value, field int) value {
	base, all, v := build.GP64(), build.YMM(), build.YMM()
	build.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·" + table}, 8*field), base)
	build.VPCMPEQD(offsets, offsets, all)
	build.VMOVUPD(all, v)
	build.VGATHERQPD(all, operand.Mem{Base: base, Index: offsets.(reg.Register), Scale: 8}, v)
	return v
}

// kernel generates a loop over f. That calls require for the arguments that it takes; others give NaN.
func kernel(name string, f func(x, y value) value) {
	asm.Function(name, "func(out, x, y *float64, n int) (declined bool)")
	i, declined := build.GP64(), build.GP32()
	column := func(name string) operand.Mem {
		return operand.Mem{Base: asm.Param(name), Index: i, Scale: 8}
	}
	out, x, y, n := column("out"), column("x"), column("y"), asm.Param("n")
	build.XORQ(i, i)
	build.XORL(declined, declined)
	build.Label("loop")
	refused = nil
	result := f(clone(x), y)
	build.VMOVUPD(or(result, refused), out)
	lanes := build.GP32()
	build.VMOVMSKPD(refused, lanes)
	build.ORL(lanes, declined)
	build.ADDQ(operand.U8(4), i)
	build.CMPQ(i, n)
	build.JLT(operand.LabelRef("loop"))
	build.TESTL(declined, declined)
	build.SETNE(declined.As8())
	asm.Return(declined.As8())
}

// refused marks the lanes that the kernel being generated leaves to Go.
var refused value

func refuse(mask value) {
	if refused != nil {
		mask = or(refused, mask)
	}
	refused = mask
}

func require(x value, least, greatest float64) {
	refuse(or(notAtLeast(x, num(least)), notAtMost(x, num(greatest))))
}
