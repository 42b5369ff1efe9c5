package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/spillway-sql/spillway/internal/asm"
)

func arithmetic() {
	int32s.combine("add", build.VPADDD)
	int32s.combine("subtract", build.VPSUBD)
	int32s.combine("multiply", build.VPMULLD)
	int64s.combine("add", build.VPADDQ)
	int64s.combine("subtract", build.VPSUBQ)
	int64s.combine("multiply", func(o ...operand.Op) {
		// AVX2 multiplies only halves of words.
		half := operand.U8(32)
		cross := into(build.VPADDQ,
			into(build.VPMULUDQ, into(build.VPSRLQ, half, o[0]), o[1]),
			into(build.VPMULUDQ, into(build.VPSRLQ, half, o[1]), o[0]))
		build.VPADDQ(into(build.VPMULUDQ, o[0], o[1]), into(build.VPSLLQ, half, cross), o[2])
	})
	int64s.combine("multiplyHalves", build.VPMULDQ)
	float64s.combine("add", build.VADDPD)
	float64s.combine("subtract", build.VSUBPD)
	float64s.combine("multiply", build.VMULPD)
	float64s.combine("divide", build.VDIVPD)
}

// combine emits dst = x op y, 64 bytes at a time. An operand's step is 64, or 0 if it repeats.
func (l lane) combine(name string, op instruction) {
	asm.Function(name+l.name, fmt.Sprintf("func(dst, x, y *%s, xStep, yStep, n int)", l.goType))
	dst, x, y, xStep, yStep := asm.Param("dst"), asm.Param("x"), asm.Param("y"), asm.Param("xStep"), asm.Param("yStep")
	loop(64/l.size, func() {
		for _, offset := range []int{0, 32} {
			build.VMOVDQU(into(op, fetch(y, offset), fetch(x, offset)), asm.At(dst, offset))
		}
		advance(dst, 64)
		build.ADDQ(xStep, x)
		build.ADDQ(yStep, y)
	})
	asm.Return()
}

// summaries emits functions that leave a partial result in each lane of out.
func summaries() {
	for _, l := range []lane{int32s, int64s} {
		asm.Function("magnitude"+l.name, fmt.Sprintf("func(out, x *%s, n int)", l.goType))
		x, zero, all := asm.Param("x"), asm.Repeated(8, 0), asm.Repeated(8, 0)
		loop(128/l.size, func() {
			var bits [4]mask
			for i := range bits {
				v := fetch(x, 32*i)
				bits[i] = into(xor, v, into(l.greater(), v, zero))
			}
			build.VPOR(into(or, into(or, bits[0], bits[1]), into(or, bits[2], bits[3])), all, all)
			advance(x, 128)
		})
		build.VMOVDQU(all, asm.At(asm.Param("out"), 0))
		asm.Return()
		l.minMax()
	}
}

func (l lane) minMax() {
	asm.Function("minMax"+l.name, fmt.Sprintf("func(out, x *%s, n int)", l.goType))
	x := asm.Param("x")
	// Two chains of each kind hide the latency of comparing and blending.
	lows, highs := []mask{fetch(x, 0), fetch(x, 0)}, []mask{fetch(x, 0), fetch(x, 0)}
	loop(64/l.size, func() {
		for i, lo := range lows {
			v, hi := fetch(x, 32*i), highs[i]
			if l.size == 4 {
				build.VPMINSD(v, lo, lo)
				build.VPMAXSD(v, hi, hi)
			} else {
				build.VBLENDVPD(into(l.greater(), v, lo), v, lo, lo)
				build.VBLENDVPD(into(l.greater(), hi, v), v, hi, hi)
			}
		}
		advance(x, 64)
	})
	out := asm.Param("out")
	for i, partial := range append(lows, highs...) {
		build.VMOVDQU(partial, asm.At(out, 32*i))
	}
	asm.Return()
}
