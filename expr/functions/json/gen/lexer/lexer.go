// Package lexer generates AVX2 code that reads the plain values of JSON, for the parser of
// documents and for the splitter of files. That code reads up to 40 bytes past its limit.
package lexer

import (
	"encoding/binary"
	"strconv"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/spillway-sql/spillway/internal/asm"
)

// Kind is the kind of a value, numbered as in a document's nodes.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Boolean
	Integer
	Float
	Text
	Array
	Object
)

// Sink generates what is done with a value. A string's text is what lies between its quotes.
type Sink interface {
	// Begin comes at the start of the value's text.
	Begin(kind Kind)
	// Change corrects the kind of a number.
	Change(kind Kind)
	// Finish comes at the end of the text. It may change start.
	Finish(start reg.GPVirtual)
}

// Lexer holds the registers of the function that is being generated.
type Lexer struct {
	// At and Limit are the addresses of the next byte and of the end. C holds the byte last loaded.
	At, Limit, C                  reg.GPVirtual
	sink                          Sink
	quotes, backslashes, controls reg.VecVirtual
	zeros, pastNines, tops        operand.Mem

	labels int
	// rare is code to go after the rest.
	rare []func()
}

// New generates the set-up.
func New(at, limit reg.GPVirtual, sink Sink) *Lexer {
	return &Lexer{
		At: at, Limit: limit, C: build.GP64(), sink: sink,
		quotes: asm.Repeated(1, '"'), backslashes: asm.Repeated(1, '\\'), controls: asm.Repeated(1, ' '-1),
		zeros: word("zeros", '0'), pastNines: word("pastNines", 0x7F-'9'), tops: word("tops", 0x80),
	}
}

func word(name string, c uint64) operand.Mem {
	return build.ConstData(name, operand.U64(c*0x0101010101010101))
}

// End places the code that was set aside, and then Decline.
func (l *Lexer) End() {
	for i := 0; i < len(l.rare); i++ {
		l.rare[i]()
	}
	asm.Place(Decline)
}

type label = operand.LabelRef

// Decline is where the code goes for any text that is not plain.
const Decline label = "Decline"

func (l *Lexer) label() label {
	l.labels++
	return label("l" + strconv.Itoa(l.labels))
}

// aside returns the label of code that is seldom run.
func (l *Lexer) aside(code func()) label {
	start := l.label()
	l.rare = append(l.rare, func() { asm.Place(start); code() })
	return start
}

// JumpIf compares C with c, and jumps as the given instruction does.
func (l *Lexer) JumpIf(c byte, jump func(operand.Op), to label) {
	build.CMPB(l.C.As8(), operand.U8(c))
	jump(to)
}

func (l *Lexer) checkLimit() {
	build.CMPQ(l.At, l.Limit)
	build.JAE(Decline)
}

func (l *Lexer) load() { build.MOVBLZX(operand.Mem{Base: l.At}, l.C.As32()) }

// Peek loads the first byte that is not white space.
func (l *Lexer) Peek() {
	again := l.label()
	asm.Place(again)
	l.checkLimit()
	l.load()
	l.JumpIf(' ', build.JBE, l.aside(func() {
		build.INCQ(l.At)
		for _, space := range []byte(" \n\t\r") {
			l.JumpIf(space, build.JE, again)
		}
		build.JMP(Decline)
	}))
}

func (l *Lexer) begin(kind Kind) (start reg.GPVirtual) {
	l.sink.Begin(kind)
	start = build.GP64()
	build.MOVQ(l.At, start)
	return start
}

func mask(v reg.VecVirtual) reg.GPVirtual {
	bits := build.GP64()
	build.VPMOVMSKB(v, bits.As32())
	return bits
}

func atMost(bytes, limit reg.VecVirtual) reg.VecVirtual {
	v := build.YMM()
	build.VPMINUB(bytes, limit, v)
	build.VPCMPEQB(bytes, v, v)
	return v
}

// Key reads a string whose length is mostly the byte at guess, which it corrects. The next token then need not wait for the search for its end.
func (l *Lexer) Key(guess operand.Mem) {
	l.quoted(func(length reg.GPVirtual) {
		guessed, known := build.GP64(), l.label()
		build.MOVBLZX(guess, guessed.As32())
		build.CMPL(guessed.As32(), length.As32())
		build.JNE(l.aside(func() {
			build.MOVB(length.As8(), guess)
			build.MOVQ(length, guessed)
			build.JMP(known)
		}))
		asm.Place(known)
		build.ADDQ(guessed, l.At)
	})
}

// quoted reads a string, with pass to move over each stretch of it.
func (l *Lexer) quoted(pass func(length reg.GPVirtual)) {
	build.INCQ(l.At)
	start, block, bytes, found := l.begin(Text), l.label(), build.YMM(), build.YMM()
	asm.Place(block)
	build.VMOVDQU(operand.Mem{Base: l.At}, bytes)
	build.VPCMPEQB(bytes, l.quotes, found)
	length, odd := mask(found), atMost(bytes, l.controls)
	build.VPCMPEQB(bytes, l.backslashes, found)
	build.VPOR(found, odd, odd)
	refused := mask(odd)
	build.TZCNTL(length.As32(), length.As32())
	pass(length)
	build.BZHIL(length.As32(), refused.As32(), refused.As32())
	build.JNZ(Decline)
	build.CMPL(length.As32(), operand.U8(32))
	build.JE(l.aside(func() {
		l.checkLimit()
		build.JMP(block)
	}))
	l.sink.Finish(start)
	build.INCQ(l.At)
}

// digits passes one digit or more, loads the byte after them, and returns their start.
// A word gives their end sooner than a vector would.
func (l *Lexer) digits() reg.GPVirtual {
	start, again, above, below := build.GP64(), l.label(), build.GP64(), build.GP64()
	build.MOVQ(l.At, start)
	asm.Place(again)
	l.checkLimit()
	build.MOVQ(operand.Mem{Base: l.At}, above)
	build.MOVQ(above, below)
	build.ADDQ(l.pastNines, above)
	build.SUBQ(l.zeros, below)
	build.ORQ(below, above)
	build.ANDQ(l.tops, above)
	build.JZ(l.aside(func() {
		build.ADDQ(operand.U8(8), l.At)
		build.JMP(again)
	}))
	build.TZCNTQ(above, above)
	build.SHRQ(operand.U8(3), above)
	build.ADDQ(above, l.At)
	build.CMPQ(start, l.At)
	build.JE(Decline)
	l.load()
	return start
}

func (l *Lexer) number() {
	start, unsigned, whole, exponent, done := l.begin(Integer), l.label(), l.label(), l.label(), l.label()
	l.JumpIf('-', build.JNE, unsigned)
	build.INCQ(l.At)
	asm.Place(unsigned)
	first := l.digits()
	build.CMPB(operand.Mem{Base: first}, operand.U8('0'))
	build.JNE(whole)
	build.INCQ(first)
	build.CMPQ(first, l.At)
	build.JNE(Decline)
	asm.Place(whole)
	fraction := func() {
		l.sink.Change(Float)
		build.INCQ(l.At)
		l.digits()
	}
	l.JumpIf('.', build.JNE, exponent)
	fraction()
	asm.Place(exponent)
	build.ORL(operand.U8(0x20), l.C.As32())
	l.JumpIf('e', build.JE, l.aside(func() {
		signed, power := l.label(), l.label()
		build.MOVBLZX(operand.Mem{Base: l.At, Disp: 1}, l.C.As32())
		l.JumpIf('+', build.JE, signed)
		l.JumpIf('-', build.JNE, power)
		asm.Place(signed)
		build.INCQ(l.At)
		asm.Place(power)
		fraction()
		build.JMP(done)
	}))
	asm.Place(done)
	l.sink.Finish(start)
}

// Scalar reads the value whose first byte is in C, and goes to after. If C starts none, the code that follows runs.
func (l *Lexer) Scalar(after label) {
	other := l.label()
	l.JumpIf('"', build.JNE, other)
	l.quoted(func(length reg.GPVirtual) { build.ADDQ(length, l.At) })
	build.JMP(after)
	asm.Place(other)
	other = l.label()
	l.JumpIf('9', build.JA, other)
	l.number()
	build.JMP(after)
	asm.Place(other)
	for kind, words := range [][]string{Null: {"null"}, Boolean: {"true", "false"}} {
		for _, word := range words {
			l.JumpIf(word[0], build.JE, l.aside(func() {
				tail := len(word) - 4
				build.CMPL(operand.Mem{Base: l.At, Disp: tail}, operand.U32(binary.LittleEndian.Uint32([]byte(word[tail:]))))
				build.JNE(Decline)
				start := l.begin(Kind(kind))
				build.ADDQ(operand.U8(len(word)), l.At)
				l.sink.Finish(start)
				build.JMP(after)
			}))
		}
	}
}
