package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/spillway-sql/spillway/vector/simd"
)

// trail holds, for each position of a text, its state and whether a match starts there; or 0 inside a character.
// It starts with unknown if the dfa has declined the text.
type trail []uint32

// marker is a lane that leaves a trail, which is nil once it is complete.
type marker struct {
	lane
	trail trail
}

// mark fills d.trails, one for each of texts.
func (d *dfa) mark(texts []string) {
	size := 0
	for _, s := range texts {
		size += len(s) + 1
	}
	d.room, d.trails = slices.Grow(d.room[:0], size)[:size], d.trails[:0]
	room := d.room
	var markers [4]marker
	for {
		busy := -1
		for i := range markers {
			m := &markers[i]
			for !d.settle(m) && len(texts) > 0 {
				s := texts[0]
				*m = marker{lane{rest: s, state: d.atEnd}, room[:len(s)+1]}
				if texts, room, d.trails = texts[1:], room[len(s)+1:], append(d.trails, m.trail); !d.takes(s) {
					m.end(unknown)
				}
			}
			if m.trail != nil {
				busy = i
			}
		}
		if busy < 0 {
			return
		}
		// At the end, idle markers do the same as a busy one.
		for i := 0; len(texts) == 0 && i < len(markers); i++ {
			if markers[i].trail == nil {
				markers[i] = markers[busy]
			}
		}
		d.advanceMarkers(&markers)
	}
}

func (m *marker) end(first uint32) { m.trail[0], m.trail = first, nil }

// settle takes the steps that advanceMarkers cannot, and reports whether any others are left.
func (d *dfa) settle(m *marker) bool {
	for m.trail != nil {
		at := len(m.rest)
		if at == 0 {
			m.end(m.state | startsHere*uint32(simd.Flag(d.startsText(m.state))))
		} else if c := m.rest[at-1]; c < utf8.RuneSelf && d.table[m.state+uint32(c)] != unknown {
			return true
		} else if next, size := d.step(m.state, m.rest); next == unknown {
			m.end(unknown)
		} else {
			clear(m.trail[at-size+1 : at])
			m.trail[at], m.state, m.rest = m.state|next&startsHere, next&^startsHere, m.rest[:at-size]
		}
	}
	return false
}

// advanceMarkers moves all markers back until one of them ends, or meets an unknown transition or a character past ASCII.
func (d *dfa) advanceMarkers(m *[4]marker) {
	n := min(len(m[0].rest), len(m[1].rest), len(m[2].rest), len(m[3].rest))
	tail := func(m *marker) unsafe.Pointer { return unsafe.Pointer(&m.trail[len(m.rest)-n]) }
	t0, t1, t2, t3 := m[0].last(n), m[1].last(n), m[2].last(n), m[3].last(n)
	m0, m1, m2, m3 := tail(&m[0]), tail(&m[1]), tail(&m[2]), tail(&m[3])
	s0, s1, s2, s3 := m[0].state, m[1].state, m[2].state, m[3].state
	table, left := unsafe.Pointer(&d.table[0]), n
	for ; left > 0; left-- {
		c0, c1, c2, c3 := byteAt(t0, left-1), byteAt(t1, left-1), byteAt(t2, left-1), byteAt(t3, left-1)
		if c0|c1|c2|c3 >= utf8.RuneSelf {
			break
		}
		n0, n1, n2, n3 := after(table, s0, c0), after(table, s1, c1), after(table, s2, c2), after(table, s3, c3)
		if (n0|n1|n2|n3)&unknown != 0 {
			break
		}
		*(*uint32)(unsafe.Add(m0, 4*left)), s0 = s0|n0&startsHere, n0&^startsHere
		*(*uint32)(unsafe.Add(m1, 4*left)), s1 = s1|n1&startsHere, n1&^startsHere
		*(*uint32)(unsafe.Add(m2, 4*left)), s2 = s2|n2&startsHere, n2&^startsHere
		*(*uint32)(unsafe.Add(m3, 4*left)), s3 = s3|n3&startsHere, n3&^startsHere
	}
	m[0].moved(s0, n-left)
	m[1].moved(s1, n-left)
	m[2].moved(s2, n-left)
	m[3].moved(s3, n-left)
}

// find appends the first limit matches in s, whose trail is t, to bounds. The pattern must not repeat what may be empty.
func (d *dfa) find(bounds match, s string, t trail, groups, limit int) match {
	for start := 0; limit != 0; start++ {
		if start = t.nextStart(start); start == len(t) {
			break
		}
		first := len(bounds)
		for range groups + 1 {
			bounds = append(bounds, -1, -1)
		}
		end := d.follow(bounds[first:], s, t, start)
		// As in Java, an empty match may follow one that is not.
		start, limit = max(start, end-1), limit-1
	}
	return bounds
}

func (t trail) nextStart(from int) int {
	for rest := t[from:]; len(rest) >= 4 && (rest[0]|rest[1]|rest[2]|rest[3])&startsHere == 0; rest = rest[4:] {
		from += 4
	}
	for from < len(t) && t[from]&startsHere == 0 {
		from++
	}
	return from
}

// repeat passes the characters that a greedy loop over one reading instruction takes.
func (d *dfa) repeat(t trail, pc uint32, at int) int {
	words, bit := d.table[d.columns+int(pc/32):], uint32(1)<<(pc%32)
	for t[at] == 0 || words[t[at]&^startsHere]&bit != 0 {
		at++
	}
	return at
}

// follow fills in the match that starts at a position, and returns its end.
func (d *dfa) follow(m match, s string, t trail, at int) int {
	m[0] = at
	for program, pc := d.prog.Inst, uint32(d.prog.Start); ; {
		inst, self := &program[pc], pc
		switch pc = inst.Out; inst.Op {
		case syntax.InstMatch:
			m[1] = at
			return at
		case syntax.InstAlt:
			if body := &program[pc]; body.Out == self && len(body.Rune) > 0 {
				at, pc = d.repeat(t, pc, at), inst.Arg
				continue
			}
			context := afterOther
			if at == 0 {
				context = atStart
			} else if d.plainOnly { // Only such patterns ask about words.
				context = contextAfter(rune(s[at-1]))
			}
			if !d.live(t[at]&^startsHere, context).has(pc) {
				pc = inst.Arg
			}
		case syntax.InstCapture:
			m[inst.Arg] = at
		case syntax.InstNop, syntax.InstEmptyWidth:
		default:
			for at++; t[at] == 0; at++ { // inside a character
			}
		}
	}
}
