package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/memory"
)

// Limits on what a dfa holds. Past them it declines, and another engine answers.
const (
	maxInstructions = 2000
	maxTableWords   = 64 << 10
	maxMarkedText   = 32 << 10
	// maxAnchoredText is the longest text worth reading backwards for a match that must be at its start.
	maxAnchoredText = 512
)

// What lies before a position, which anchors ask about.
const (
	afterOther = iota
	afterWord
	atStart
	contexts
)

// A transition is the next state, and these flags.
const (
	// startsHere marks one that leaves a position at which a match starts.
	startsHere = 1 << iota
	// unknown stands alone, for one that has not been made, or cannot be.
	unknown
	flags = startsHere | unknown
)

// dfa is a deterministic automaton that reads text backwards, and makes each state when it is first needed.
//
// Its state at a position is the set of instructions that are live there: those from which the rest of the text leads
// to a match. So one pass finds where all matches start, and each is then followed forwards, groups and all, by
// taking the first live branch at every choice.
type dfa struct {
	prog *syntax.Prog
	// plainOnly makes it decline text that is not ASCII on one line.
	plainOnly bool
	// anchored says that a match can start only where the text does.
	anchored bool
	// sources lists, for each instruction, those that lead to it without reading.
	sources [][]uint32
	// cuts divide the characters past ASCII into ranges that no instruction tells apart.
	cuts []rune

	// table has a row for each state, which is known by its offset, a multiple of 4. The row holds the transitions for
	// ASCII and for each range, and then the live instructions in each context, as a set of so many words.
	table          []uint32
	columns, words int
	states         map[string]uint32
	atEnd          uint32
	full           bool

	// trails belong to the texts that were marked last, and lie in room.
	trails []trail
	room   []uint32
}

// newDFA returns nil for a pattern that is too large.
func newDFA(tree *syntax.Regexp, plainOnly bool) *dfa {
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil || len(prog.Inst) > maxInstructions {
		return nil
	}
	d := &dfa{prog: prog, plainOnly: plainOnly, sources: make([][]uint32, len(prog.Inst)), states: map[string]uint32{}}
	d.anchored = prog.StartCond()&syntax.EmptyBeginText != 0
	for pc, inst := range prog.Inst {
		switch inst.Op {
		case syntax.InstAlt:
			d.sources[inst.Arg] = append(d.sources[inst.Arg], uint32(pc))
			fallthrough
		case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
			d.sources[inst.Out] = append(d.sources[inst.Out], uint32(pc))
		}
		d.cutAround(inst.Rune)
	}
	d.columns, d.words = utf8.RuneSelf+len(d.cuts)+1, (len(prog.Inst)+31)/32
	d.table = make([]uint32, 4) // No state has the offset zero.
	d.atEnd = d.state(make(instructions, d.words), -1)
	return d
}

// cutAround takes an instruction's characters: pairs of first and last, or one, which may stand for all its cases.
func (d *dfa) cutAround(runes []rune) {
	cut := func(at rune) {
		if i, found := slices.BinarySearch(d.cuts, at); !found && at > utf8.RuneSelf {
			d.cuts = slices.Insert(d.cuts, i, at)
		}
	}
	for i, r := range runes {
		cut(r + rune(i%2))
	}
	if len(runes) == 1 {
		cut(runes[0] + 1)
		for r := unicode.SimpleFold(runes[0]); r != runes[0]; r = unicode.SimpleFold(r) {
			cut(r)
			cut(r + 1)
		}
	}
}

// instructions is a set of a program's instructions.
type instructions []uint32

func (s instructions) has(pc uint32) bool { return s[pc/32]>>(pc%32)&1 != 0 }
func (s instructions) add(pc uint32)      { s[pc/32] |= 1 << (pc % 32) }

func (d *dfa) live(state uint32, context int) instructions {
	return d.table[int(state)+d.columns+context*d.words:]
}

func contextAfter(r rune) int {
	if syntax.IsWordChar(r) {
		return afterWord
	}
	return afterOther
}

// state returns the state of a position before next (-1 at the end), at which readers are the live instructions that read.
// It returns unknown if the table is full.
func (d *dfa) state(readers instructions, next rune) uint32 {
	var sets []uint32
	for _, previous := range [contexts]rune{afterOther: ' ', afterWord: 'a', atStart: -1} {
		sets = append(sets, d.closure(readers, syntax.EmptyOpContext(previous, next))...)
	}
	key := string(memory.Bytes(sets))
	if state, known := d.states[key]; known {
		return state
	}
	if d.full = len(d.table) > maxTableWords; d.full {
		return unknown
	}
	state := uint32(len(d.table))
	d.states[key] = state
	d.table = append(append(d.table, slices.Repeat([]uint32{unknown}, d.columns)...), sets...)
	d.table = append(d.table, make([]uint32, -len(d.table)&flags)...)
	return state
}

// closure adds the match, and all instructions that lead to a live one without reading, where the given anchors hold.
func (d *dfa) closure(readers instructions, anchors syntax.EmptyOp) instructions {
	live := make(instructions, d.words)
	var visit func(pc uint32)
	visit = func(pc uint32) {
		if inst := &d.prog.Inst[pc]; live.has(pc) || inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^anchors != 0 {
			return
		}
		live.add(pc)
		for _, source := range d.sources[pc] {
			visit(source)
		}
	}
	for pc := range uint32(len(d.prog.Inst)) {
		if readers.has(pc) || d.prog.Inst[pc].Op == syntax.InstMatch {
			visit(pc)
		}
	}
	return live
}

// step moves back over the last character of s. It returns a transition, which is unknown to decline, and the character's size.
func (d *dfa) step(state uint32, s string) (transition uint32, size int) {
	r, size := utf8.DecodeLastRuneInString(s)
	if d.plainOnly && isNotPlain(r) {
		return unknown, 0
	}
	at := int(state) + int(r)
	if r >= utf8.RuneSelf {
		before, _ := slices.BinarySearch(d.cuts, r+1)
		at = int(state) + utf8.RuneSelf + before
	}
	if d.table[at] != unknown {
		return d.table[at], size
	}
	live, readers := d.live(state, contextAfter(r)), make(instructions, d.words)
	for pc, inst := range d.prog.Inst {
		if len(inst.Rune) > 0 && live.has(inst.Out) && inst.MatchRune(r) {
			readers.add(uint32(pc))
		}
	}
	if transition = d.state(readers, r); transition != unknown && live.has(uint32(d.prog.Start)) {
		transition |= startsHere
	}
	d.table[at] = transition
	return transition, size
}

// takes reports whether s is worth trying.
func (d *dfa) takes(s string) bool {
	return !d.full && (s != "" || !d.plainOnly) && (len(s) <= maxAnchoredText || !d.anchored)
}

func (d *dfa) startsText(state uint32) bool { return d.live(state, atStart).has(uint32(d.prog.Start)) }

// matches reports whether s has a match, if it is ok.
func (d *dfa) matches(s string) (found, ok bool) {
	state := d.atEnd
	for s != "" {
		table := d.table
		for i := len(s) - 1; i >= 0 && s[i] < utf8.RuneSelf; i-- {
			next := table[state+uint32(s[i])]
			if next&flags != 0 {
				break
			}
			state, s = next, s[:i]
		}
		if s == "" {
			break
		}
		next, size := d.step(state, s)
		if next&flags != 0 {
			return next != unknown, next != unknown
		}
		state, s = next, s[:len(s)-size]
	}
	return d.startsText(state), true
}
