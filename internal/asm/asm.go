// Package asm holds what the avo generators of AVX2 kernels share. The product does not import it.
package asm

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Function starts the function name+"AVX2", none of whose pointers escape.
func Function(name, signature string) {
	build.TEXT(name+"AVX2", build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// Param loads a parameter into a new register.
func Param(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name), r)
	return r
}

// Return leaves the function with results.
func Return(results ...reg.Register) {
	for i, result := range results {
		build.Store(result, build.ReturnIndex(i))
	}
	build.VZEROUPPER()
	build.RET()
}

// Place puts a label before the next instruction.
func Place(label operand.LabelRef) { build.Label(string(label)) }

// At is the memory at base + offset.
func At(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// Indexed is the memory at base + index*scale + offset.
func Indexed(base, index reg.Register, scale uint8, offset int) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale, Disp: offset}
}

// Vector loads 32 bytes into a new register.
func Vector(from operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VMOVDQU(from, v)
	return v
}

// Broadcast repeats the low size bytes of r, which are 1, 4 or 8, across a new register.
func Broadcast(size int, r reg.GPVirtual) reg.VecVirtual {
	v := build.YMM()
	switch size {
	case 1:
		build.VMOVD(r.As32(), v.AsX())
		build.VPBROADCASTB(v.AsX(), v)
	case 4:
		build.VMOVD(r.As32(), v.AsX())
		build.VPBROADCASTD(v.AsX(), v)
	default:
		build.VMOVQ(r, v.AsX())
		build.VPBROADCASTQ(v.AsX(), v)
	}
	return v
}

// Repeated is Broadcast for a constant.
func Repeated(size int, value uint64) reg.VecVirtual {
	r := build.GP64()
	if size == 8 {
		build.MOVQ(operand.U64(value), r)
	} else {
		build.MOVL(operand.U32(value), r.As32())
	}
	return Broadcast(size, r)
}
