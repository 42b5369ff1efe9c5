// Gen generates the AVX2 loop over the members of a row.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/expr/functions/json/gen/lexer"
	"github.com/spillway-sql/spillway/internal/asm"
)

// The layout of json.member, with its first successor.
const slotAt, plainAt, leadAt, leadLengthAt, nextAt = 0, 8, 16, 24, 40

// kinds has the values of json.kind.
var kinds = map[lexer.Kind]uint32{lexer.Text: 1, lexer.Integer: 2, lexer.Float: 4, lexer.Boolean: 8, lexer.Null: 16}

// maxDigits is text.MaxDigits.
const maxDigits = 18

// cell is the lexer.Sink that leaves a value's kind and place in registers.
type cell struct {
	*lexer.Lexer
	kind, start, end reg.GPVirtual
	began            lexer.Kind
}

func (c *cell) Begin(kind lexer.Kind) {
	c.began = kind
	c.Change(kind)
}

func (c *cell) Change(kind lexer.Kind) { build.MOVL(operand.U32(kinds[kind]), c.kind.As32()) }

func (c *cell) Finish(start reg.GPVirtual) {
	build.MOVQ(start, c.start)
	build.MOVQ(c.At, c.end)
	switch c.began {
	case lexer.Null:
		build.MOVQ(start, c.end)
	case lexer.Text: // An empty cell would be NULL.
		build.CMPQ(start, c.At)
		build.JE(lexer.Decline)
	case lexer.Integer: // A longer integer may have another type.
		build.ADDQ(operand.U8(maxDigits), start)
		build.CMPQ(c.kind, operand.U8(kinds[lexer.Integer]))
		build.CMOVQNE(c.At, start)
		build.CMPQ(start, c.At)
		build.JB(lexer.Decline)
	}
}

func main() {
	build.ConstraintExpr("amd64")
	asm.Function("follow", "func(m, data *byte, at, size int, cells *byte) (last *byte, end int)")
	m, data, cells, reached, next, scratch := asm.Param("m"), asm.Param("data"), asm.Param("cells"), build.GP64(), build.GP64(), build.GP64()
	c := &cell{kind: build.GP64(), start: build.GP64(), end: build.GP64()}
	c.Lexer = lexer.New(asm.Param("at"), asm.Param("size"), c)
	build.ADDQ(data, c.At)
	build.ADDQ(data, c.Limit)

	build.Label("member")
	build.MOVQ(c.At, reached)
	build.MOVQ(operand.Mem{Base: m, Disp: nextAt}, next)
	build.TESTQ(next, next)
	build.JZ(lexer.Decline)
	equal, length := build.YMM(), operand.Mem{Base: m, Disp: leadLengthAt}
	build.MOVQ(operand.Mem{Base: m, Disp: leadAt}, scratch)
	build.VMOVDQU(operand.Mem{Base: scratch}, equal)
	build.VPCMPEQB(operand.Mem{Base: c.At}, equal, equal)
	build.VPMOVMSKB(equal, scratch.As32())
	build.INCL(scratch.As32())
	build.TZCNTL(scratch.As32(), scratch.As32())
	build.CMPQ(scratch, length)
	build.JB(lexer.Decline)
	build.ADDQ(length, c.At)
	build.MOVBLZX(operand.Mem{Base: c.At}, c.C.As32())
	c.Scalar("value")
	build.JMP(lexer.Decline)

	build.Label("value")
	build.MOVBLZX(operand.Mem{Base: next, Disp: plainAt}, scratch.As32())
	build.ORL(operand.U8(kinds[lexer.Null]), scratch.As32())
	build.TESTL(scratch.As32(), c.kind.As32())
	build.JZ(lexer.Decline)
	build.MOVQ(next, m)
	build.MOVQ(operand.Mem{Base: m, Disp: slotAt}, scratch)
	build.TESTQ(scratch, scratch)
	build.JS(operand.LabelRef("member"))
	for i, place := range []reg.GPVirtual{c.start, c.end} {
		build.SUBQ(data, place)
		build.MOVL(place.As32(), operand.Mem{Base: cells, Index: scratch, Scale: 8, Disp: 4 * i})
	}
	build.JMP(operand.LabelRef("member"))

	c.End()
	build.SUBQ(data, reached)
	asm.Return(m, reached)
	build.Generate()
}
