// Gen generates the AVX2 parser of plain JSON.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/expr/functions/json/gen/lexer"
	"github.com/spillway-sql/spillway/internal/asm"
)

// The layout of json.node.
const kindAt, countAt, endAt, textAt, lengthAt, nodeBytes = 0, 4, 8, 16, 24, 32

// deepest is within json.maxDepth.
const deepest = 500

// parser is the lexer.Sink that writes nodes. While a container is open, its node's end holds the address of its parent's.
type parser struct {
	*lexer.Lexer
	out, count, room, open, depth reg.GPVirtual
	// keys counts those read, modulo the size of keyLengths.
	keys, keyLengths reg.GPVirtual
}

type label = operand.LabelRef

func (p *parser) field(offset int) operand.Mem { return operand.Mem{Base: p.out, Disp: offset} }

func (p *parser) Begin(kind lexer.Kind) {
	build.CMPQ(p.count, p.room)
	build.JAE(lexer.Decline)
	build.INCQ(p.count)
	p.Change(kind)
	build.MOVQ(p.count, p.field(endAt))
	build.MOVQ(p.At, p.field(textAt))
}

func (p *parser) Change(kind lexer.Kind) { build.MOVQ(operand.U32(kind), p.field(kindAt)) }

func (p *parser) Finish(start reg.GPVirtual) {
	build.NEGQ(start)
	build.ADDQ(p.At, start)
	build.MOVQ(start, p.field(lengthAt))
	build.ADDQ(operand.U8(nodeBytes), p.out)
}

// enter goes to the container whose bracket is in C.
func (p *parser) enter() {
	p.JumpIf('{', build.JE, "object")
	p.JumpIf('[', build.JE, "array")
	build.JMP(lexer.Decline)
}

func (p *parser) container(name label, kind lexer.Kind, closer byte) {
	asm.Place(name)
	p.Begin(kind)
	build.MOVQ(p.open, p.field(endAt))
	build.MOVQ(operand.U32(0), p.field(lengthAt))
	build.MOVQ(p.out, p.open)
	build.ADDQ(operand.U8(nodeBytes), p.out)
	build.INCQ(p.depth)
	build.CMPQ(p.depth, operand.U32(deepest))
	build.JA(lexer.Decline)
	build.INCQ(p.At)
	p.Peek()
	p.JumpIf(closer, build.JE, name+"End")

	asm.Place(name + "Member")
	build.INCL(operand.Mem{Base: p.open, Disp: countAt})
	if kind == lexer.Object {
		p.JumpIf('"', build.JNE, lexer.Decline)
		p.Key(asm.Indexed(p.keyLengths, p.keys, 1, 0))
		build.INCL(p.keys.As32())
		build.MOVBLZX(p.keys.As8(), p.keys.As32())
		p.Peek()
		p.JumpIf(':', build.JNE, lexer.Decline)
		build.INCQ(p.At)
		p.Peek()
	}
	p.Scalar(name + "Next")
	p.enter()
	asm.Place(name + "Next")
	p.Peek()
	p.JumpIf(',', build.JNE, name+"Last")
	build.INCQ(p.At)
	p.Peek()
	build.JMP(name + "Member")
	asm.Place(name + "Last")
	p.JumpIf(closer, build.JNE, lexer.Decline)

	asm.Place(name + "End")
	build.INCQ(p.At)
	parent, end := build.GP64(), operand.Mem{Base: p.open, Disp: endAt}
	build.MOVQ(end, parent)
	build.MOVQ(p.count, end)
	build.MOVQ(parent, p.open)
	build.DECQ(p.depth)
	build.JZ(label("done"))
	build.CMPB(operand.Mem{Base: p.open, Disp: kindAt}, operand.U8(lexer.Object))
	build.JE(label("objectNext"))
	build.JMP(label("arrayNext"))
}

func main() {
	build.ConstraintExpr("amd64")
	asm.Function("parse", "func(next *byte, count, room int, text *byte, size int, keyLengths *[256]uint8) (total, left int)")
	p := parser{out: asm.Param("next"), count: asm.Param("count"), room: asm.Param("room"), open: build.GP64(), depth: build.GP64()}
	p.keys, p.keyLengths = build.GP64(), asm.Param("keyLengths")
	p.Lexer = lexer.New(asm.Param("text"), asm.Param("size"), &p)
	build.ADDQ(p.At, p.Limit)
	build.XORQ(p.open, p.open)
	build.XORQ(p.depth, p.depth)
	build.XORQ(p.keys, p.keys)
	p.Peek()
	p.enter()
	p.container("object", lexer.Object, '}')
	p.container("array", lexer.Array, ']')
	p.End()
	build.XORQ(p.count, p.count)
	asm.Place("done")
	build.SUBQ(p.At, p.Limit)
	asm.Return(p.count, p.Limit)
	build.Generate()
}
