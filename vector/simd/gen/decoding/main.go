// Command decoding generates the kernels that turn stored pages into columns.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

func main() {
	build.ConstraintExpr("amd64")
	unpack()
	unpackRuns()
	expand("expand32", 8)
	expand("expand64", 4)
	widen()
	rebase()
	rank()
	offsets()
	scramble()
	addShifted()
	add32()
	findWords()
	numberWords()
	prefetchStrings()
	for _, lookup := range []bitLookup{{"Few", inRegister}, {"Many", inMemory}} {
		gatherBits(lookup)
		selectCodes(lookup)
	}
	decodeSnappy("snappyWords", snappy.pairs)
	decodeSnappy("snappyBytes", snappy.elements)
	build.Generate()
}

// begin starts a function and returns its parameters, each in a register.
func begin(name, signature string, parameters ...string) map[string]reg.GPVirtual {
	asm.Function(name, signature)
	registers := map[string]reg.GPVirtual{}
	for _, parameter := range parameters {
		registers[parameter] = asm.Param(parameter)
	}
	return registers
}

type label = operand.LabelRef

func address(m operand.Mem) reg.GPVirtual {
	r := build.GP64()
	build.LEAQ(m, r)
	return r
}

func copyOf(from operand.Op) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

func zero() reg.GPVirtual {
	r := build.GP64()
	build.XORL(r.As32(), r.As32())
	return r
}
