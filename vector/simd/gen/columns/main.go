// Command columns generates the AVX2 kernels that compare, combine and
// summarise columns of numbers. Each takes a length that is a multiple of 32.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// lane is an element type.
type lane struct {
	name, goType string
	size         int
}

var (
	int32s   = lane{"Int32", "int32", 4}
	int64s   = lane{"Int64", "int64", 8}
	float64s = lane{"Float64", "float64", 8}
)

func main() {
	build.ConstraintExpr("amd64")
	comparisons()
	arithmetic()
	summaries()
	sums()
	sumFewGroups()
	conversions()
	flagKernels()
	selectTrue()
	build.Generate()
}

func advance(pointer reg.Register, bytes int) { build.ADDQ(operand.U32(bytes), pointer) }

// instruction is a vector instruction, with its destination last.
type instruction func(...operand.Op)

// into runs op with a fresh destination, which it returns.
func into(op instruction, sources ...operand.Op) reg.VecVirtual {
	result := build.YMM()
	op(append(sources, result)...)
	return result
}

func fetch(base reg.Register, offset int) reg.VecVirtual { return asm.Vector(asm.At(base, offset)) }

// param repeats a parameter in every lane, straight from memory.
func (l lane) param(param string) reg.VecVirtual {
	address, err := build.Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	if l.size == 4 {
		return into(build.VBROADCASTSS, address.Addr)
	}
	return into(build.VBROADCASTSD, address.Addr)
}

// loop repeats body, which handles rows rows, until the parameter n, which is not zero, is used up.
func loop(rows int, body func()) {
	n := asm.Param("n")
	build.Label("loop")
	body()
	build.SUBQ(operand.U8(rows), n)
	build.JG(operand.LabelRef("loop"))
}

func three(op func(a, b, c operand.Op)) instruction {
	return func(o ...operand.Op) { op(o[0], o[1], o[2]) }
}

var (
	or  = three(build.VPOR)
	and = three(build.VPAND)
	xor = three(build.VPXOR)
)

// greater returns the instruction that tests whether its second source exceeds its first.
func (l lane) greater() instruction {
	if l.size == 4 {
		return build.VPCMPGTD
	}
	return build.VPCMPGTQ
}
