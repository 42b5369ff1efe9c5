package regex

import (
	"unicode/utf8"
	"unsafe"

	"github.com/spillway-sql/spillway/vector"
)

// lane is one row's progress. Each step of a dfa waits for the one before, so several rows are read side by side.
type lane struct {
	row int
	// rest is the text that is still to be read, backwards.
	rest  string
	state uint32
}

// last points to the last n bytes that are left. Pointers leave the loops over lanes enough registers.
func (l *lane) last(n int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.StringData(l.rest)), len(l.rest)-n)
}

func (l *lane) moved(state uint32, bytes int) { l.state, l.rest = state, l.rest[:len(l.rest)-bytes] }

func byteAt(text unsafe.Pointer, i int) byte { return *(*byte)(unsafe.Add(text, i)) }

// after returns a table's transition from a state over an ASCII character.
func after(table unsafe.Pointer, state uint32, c byte) uint32 {
	return *(*uint32)(unsafe.Add(table, 4*(uintptr(state)+uintptr(c))))
}

// matchAll is matches for the given rows of texts. It returns declined with the rows added that it leaves to the caller.
func (d *dfa) matchAll(out []bool, texts []vector.View, rows, declined []int) []int {
	var lanes [4]lane
	// fill gives a lane the next text that the dfa takes, if there is one.
	fill := func(l *lane) bool {
		for len(rows) > 0 {
			next := rows[0]
			rows = rows[1:]
			if s := texts[next].Text(); d.takes(s) {
				*l = lane{next, s, d.atEnd}
				return true
			}
			declined = append(declined, next)
		}
		l.row = -1
		return false
	}
	busy := true
	for i := range lanes {
		busy = fill(&lanes[i]) && busy
	}
	for busy {
		d.advance(&lanes)
		for i := range lanes {
			l := &lanes[i]
			if l.rest == "" {
				out[l.row] = d.startsText(l.state)
			} else if c := l.rest[len(l.rest)-1]; c < utf8.RuneSelf && d.table[l.state+uint32(c)]&flags == 0 {
				continue
			} else if transition, size := d.step(l.state, l.rest); transition&flags == 0 {
				l.state, l.rest = transition, l.rest[:len(l.rest)-size]
				continue
			} else if out[l.row] = true; transition == unknown {
				declined = append(declined, l.row)
			}
			busy = fill(l) && busy
		}
	}
	for _, l := range lanes {
		if l.row >= 0 {
			declined = append(declined, l.row)
		}
	}
	return declined
}

// advance moves all lanes back until one of them ends, or meets a flagged transition or a character past ASCII.
func (d *dfa) advance(lanes *[4]lane) {
	n := min(len(lanes[0].rest), len(lanes[1].rest), len(lanes[2].rest), len(lanes[3].rest))
	if n == 0 {
		return
	}
	t0, t1, t2, t3 := lanes[0].last(n), lanes[1].last(n), lanes[2].last(n), lanes[3].last(n)
	s0, s1, s2, s3 := lanes[0].state, lanes[1].state, lanes[2].state, lanes[3].state
	table, left := unsafe.Pointer(&d.table[0]), n
	for ; left > 0; left-- {
		c0, c1, c2, c3 := byteAt(t0, left-1), byteAt(t1, left-1), byteAt(t2, left-1), byteAt(t3, left-1)
		if c0|c1|c2|c3 >= utf8.RuneSelf {
			break
		}
		n0, n1, n2, n3 := after(table, s0, c0), after(table, s1, c1), after(table, s2, c2), after(table, s3, c3)
		if (n0|n1|n2|n3)&flags != 0 {
			break
		}
		s0, s1, s2, s3 = n0, n1, n2, n3
	}
	for i, state := range [...]uint32{s0, s1, s2, s3} {
		lanes[i].moved(state, n-left)
	}
}
