package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

func sums() {
	int32s.sum(func(x operand.Mem) operand.Op { return into(build.VPMOVSXDQ, x) })
	int64s.sum(func(x operand.Mem) operand.Op { return x })

	asm.Function("sumLanes", "func(parts, x *float64, n int)")
	parts, x := asm.Param("parts"), asm.Param("x")
	var lanes []reg.VecVirtual
	for i := range 8 {
		lanes = append(lanes, fetch(parts, 32*i))
	}
	loop(32, func() {
		for i, lane := range lanes {
			build.VADDPD(asm.At(x, 32*i), lane, lane)
		}
		advance(x, 256)
	})
	for i, lane := range lanes {
		build.VMOVDQU(lane, asm.At(parts, 32*i))
	}
	asm.Return()
}

// sum leaves a partial sum in each quarter of out. widen reads four values as 64-bit ones.
func (l lane) sum(widen func(operand.Mem) operand.Op) {
	asm.Function("sum"+l.name, fmt.Sprintf("func(out *int64, x *%s, n int)", l.goType))
	x, sums := asm.Param("x"), []reg.VecVirtual{asm.Repeated(8, 0), asm.Repeated(8, 0), asm.Repeated(8, 0), asm.Repeated(8, 0)}
	loop(16, func() {
		for i, sum := range sums {
			build.VPADDQ(widen(asm.At(x, 4*l.size*i)), sum, sum)
		}
		advance(x, 16*l.size)
	})
	build.VMOVDQU(into(build.VPADDQ, into(build.VPADDQ, sums[0], sums[1]), into(build.VPADDQ, sums[2], sums[3])), asm.At(asm.Param("out"), 0))
	asm.Return()
}

func conversions() {
	int32s.toDoubles(func(x operand.Mem, _ reg.VecVirtual) reg.VecVirtual { return into(build.VCVTDQ2PD, x) })
	// A small integer, added to the bits of 1.5 * 2^52, gives the double that is greater by as much.
	int64s.toDoubles(func(x operand.Mem, bias reg.VecVirtual) reg.VecVirtual {
		return into(build.VSUBPD, bias, into(build.VPADDQ, x, bias))
	})
}

func (l lane) toDoubles(convert func(x operand.Mem, bias reg.VecVirtual) reg.VecVirtual) {
	asm.Function("toDoubles"+l.name, fmt.Sprintf("func(dst *float64, x *%s, n int)", l.goType))
	dst, x, bias := asm.Param("dst"), asm.Param("x"), asm.Repeated(8, math.Float64bits(3<<51))
	loop(8, func() {
		for i := range 2 {
			build.VMOVDQU(convert(asm.At(x, 4*l.size*i), bias), asm.At(dst, 32*i))
		}
		advance(dst, 64)
		advance(x, 8*l.size)
	})
	asm.Return()
}

// sumFewGroups leaves in out four registers of sums and four of counts, the k-th
// over the groups from k on. The first count is left as it is.
func sumFewGroups() {
	asm.Function("sumFewGroups", "func(out *int64, groups *uint32, x *int64, n int)")
	groups, x := asm.Param("groups"), asm.Param("x")
	var sums, counts, before [4]reg.VecVirtual
	sums[0] = asm.Repeated(8, 0)
	for k := 1; k < 4; k++ {
		sums[k], counts[k], before[k] = asm.Repeated(8, 0), asm.Repeated(8, 0), asm.Repeated(8, uint64(k-1))
	}
	loop(4, func() {
		group, value := into(build.VPMOVZXDQ, asm.At(groups, 0)), fetch(x, 0)
		build.VPADDQ(value, sums[0], sums[0])
		for k := 1; k < 4; k++ {
			included := into(build.VPCMPGTQ, before[k], group)
			build.VPADDQ(into(and, included, value), sums[k], sums[k])
			build.VPSUBQ(included, counts[k], counts[k])
		}
		advance(groups, 16)
		advance(x, 32)
	})
	out := asm.Param("out")
	for k := range 4 {
		if build.VMOVDQU(sums[k], asm.At(out, 32*k)); k > 0 {
			build.VMOVDQU(counts[k], asm.At(out, 128+32*k))
		}
	}
	asm.Return()
}
