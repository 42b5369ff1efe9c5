// Search generates the AVX2 kernel of simd.Search.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

func main() {
	build.ConstraintExpr("amd64")
	asm.Function("search", "func(ends *int32, views *[2]uint64, n int, needle *[32]byte, size int)")
	ends, views, n, needle, size := asm.Param("ends"), asm.Param("views"), asm.Param("n"), asm.Param("needle"), asm.Param("size")

	build.Comment("A candidate has the needle's first, middle and last bytes.")
	middle := build.GP64()
	build.MOVQ(size, middle)
	build.SHRQ(operand.U8(1), middle)
	probes := func(base reg.Register, offset int) [3]operand.Mem {
		return [3]operand.Mem{
			{Base: base, Disp: offset}, {Base: base, Index: middle, Scale: 1, Disp: offset}, {Base: base, Index: size, Scale: 1, Disp: offset - 1},
		}
	}
	var wanted [3]reg.VecVirtual
	for i, probe := range probes(needle, 0) {
		wanted[i] = build.YMM()
		build.VPBROADCASTB(probe, wanted[i])
	}
	whole := asm.Vector(asm.At(needle, 0))

	build.Label("row")
	from, left, text, at := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.MOVLQSX(operand.Mem{Base: ends}, from)
	build.TESTQ(from, from)
	build.JS(operand.LabelRef("next"))
	build.MOVL(operand.I32(-1), operand.Mem{Base: ends})
	build.MOVL(operand.Mem{Base: views}, left.As32())
	build.LEAQ(operand.Mem{Base: views, Disp: 4}, text)
	build.CMPQ(left, operand.U8(12))
	build.CMOVQHI(operand.Mem{Base: views, Disp: 8}, text)
	build.LEAQ(operand.Mem{Base: text, Index: from, Scale: 1}, at)
	build.INCQ(left)
	build.SUBQ(from, left)
	build.SUBQ(size, left)
	build.JLE(operand.LabelRef("next"))

	build.Comment("Try 64 of the starting positions that are left.")
	build.Label("block")
	var halves [2]reg.GPVirtual
	for half := range halves {
		all := build.YMM()
		for i, probe := range probes(at, 32*half) {
			if i == 0 {
				build.VPCMPEQB(probe, wanted[i], all)
				continue
			}
			equal := build.YMM()
			build.VPCMPEQB(probe, wanted[i], equal)
			build.VPAND(equal, all, all)
		}
		halves[half] = build.GP64()
		build.VPMOVMSKB(all, halves[half].As32())
	}
	candidates, limit := halves[0], build.GP64()
	build.SHLQ(operand.U8(32), halves[1])
	build.ORQ(halves[1], candidates)
	build.MOVL(operand.U32(64), limit.As32())
	build.CMPQ(left, limit)
	build.CMOVQLT(left, limit)
	build.BZHIQ(limit, candidates, candidates)
	build.JNZ(operand.LabelRef("verify"))
	build.Label("advance")
	build.ADDQ(operand.U8(64), at)
	build.SUBQ(operand.U8(64), left)
	build.JG(operand.LabelRef("block"))

	build.Label("next")
	build.ADDQ(operand.U8(4), ends)
	build.ADDQ(operand.U8(16), views)
	build.DECQ(n)
	build.JNZ(operand.LabelRef("row"))
	asm.Return()

	build.Label("verify")
	start, equal, differing := build.GP64(), build.YMM(), build.GP32()
	build.TZCNTQ(candidates, start)
	build.ADDQ(at, start)
	build.VPCMPEQB(operand.Mem{Base: start}, whole, equal)
	build.VPMOVMSKB(equal, differing)
	build.NOTL(differing)
	build.BZHIL(size.As32(), differing, differing)
	build.JZ(operand.LabelRef("found"))
	build.BLSRQ(candidates, candidates)
	build.JNZ(operand.LabelRef("verify"))
	build.JMP(operand.LabelRef("advance"))

	build.Label("found")
	build.SUBQ(text, start)
	build.ADDQ(size, start)
	build.MOVL(start.As32(), operand.Mem{Base: ends})
	build.JMP(operand.LabelRef("next"))
	build.Generate()
}
