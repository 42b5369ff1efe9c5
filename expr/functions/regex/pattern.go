package regex

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
)

const (
	// matchTimeout bounds one search by the backtracking engine, whose time can grow exponentially.
	matchTimeout = 5 * time.Second
	// searchesBeforeDFA spares patterns that differ from row to row the cost of one.
	searchesBeforeDFA = 4
)

// pattern finds matches as Java does, by the quickest means that gives the same
// answer. It belongs to one goroutine.
type pattern struct {
	text string
	translation
	// literal is set if the pattern is just this text.
	literal string
	// dfa is the quickest, but may decline. It is made from tree once the pattern has been used a few times.
	dfa      *dfa
	tree     *syntax.Regexp
	searches int
	sieve    sieve
	// loopsEmpty says that a group may repeat without advancing, on which the engines differ.
	loopsEmpty bool
	// automaton takes linear time. If it is not exact, it only tells whether there is a match.
	automaton *regexp.Regexp
	exact     bool
	// backtracker is compiled on first use.
	backtracker *regexp2.Regexp

	// batch, if it is known, has each row's text. The dfa's trails are for those in marked, which start at the row firstMarked.
	batch       []vector.View
	marked      []string
	firstMarked int

	bounds, declined []int
}

func invalidPattern(text string, cause error) error {
	return sqlerr.New("INVALID_PARAMETER_VALUE", "'%s' is not a regular expression: %v.", text, cause)
}

func compilePattern(text string) (*pattern, error) {
	t, err := translate(text)
	if err != nil {
		return nil, invalidPattern(text, err)
	}
	p := &pattern{text: text, translation: t}
	tree, err := syntax.Parse(string(t.linear), syntax.Perl)
	if t.backtracks || err != nil { // Go also refuses counts above 1,000
		return p, p.compileBacktracker()
	}
	if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 {
		p.literal = string(tree.Rune)
	}
	p.tree, p.loopsEmpty, p.sieve.required = tree, repeatsEmpty(tree), requiredTexts(tree)
	p.exact = !p.loopsEmpty && !mayBeEmpty(tree) // Go skips some empty matches
	p.automaton, err = regexp.Compile(string(t.linear))
	return p, err
}

func (p *pattern) compileBacktracker() (err error) {
	if p.backtracker, err = regexp2.Compile(string(p.full)); err != nil {
		return invalidPattern(p.text, errors.New("a repetition or a reference is out of range"))
	}
	p.backtracker.MatchTimeout = matchTimeout
	return nil
}

func mayBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || mayBeEmpty(re.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !mayBeEmpty(sub) })
	}
	return true
}

func repeatsEmpty(re *syntax.Regexp) bool {
	repeats := re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat
	return repeats && mayBeEmpty(re.Sub[0]) || slices.ContainsFunc(re.Sub, repeatsEmpty)
}

func (p *pattern) automatonTakes(s string) bool {
	return p.automaton != nil && (!p.plainOnly || s != "" && !strings.ContainsFunc(s, isNotPlain))
}

func isNotPlain(r rune) bool { return r >= utf8.RuneSelf || r == '\n' || r == '\r' }

// hasDFA counts so many more searches, and makes the dfa once they are enough.
func (p *pattern) hasDFA(searches int) bool {
	if p.searches += searches; p.tree != nil && p.searches >= searchesBeforeDFA {
		p.dfa, p.tree = newDFA(p.tree, p.plainOnly), nil
	}
	return p.dfa != nil
}

func (p *pattern) dfaTakes(s string) bool { return p.hasDFA(1) && p.dfa.takes(s) }

// matchAll is matches for many texts, if it reports true. It declines a pattern for which a search may fail.
func (p *pattern) matchAll(out []bool, texts []vector.View) bool {
	if p.literal != "" || p.plainOnly || !p.hasDFA(len(texts)) {
		return false
	}
	clear(out)
	p.declined = p.dfa.matchAll(out, texts, p.sieve.candidates(texts), p.declined[:0])
	for _, row := range p.declined {
		out[row] = p.matches(nil, texts[row].Text())
	}
	return true
}

func (p *pattern) matches(r *kernel.Row, s string) bool {
	if p.literal != "" {
		return strings.Contains(s, p.literal)
	}
	if p.dfaTakes(s) {
		if found, ok := p.dfa.matches(s); ok {
			return found
		}
	}
	if p.automatonTakes(s) {
		return p.automaton.MatchString(s)
	}
	return len(p.find(r, s, 1)) > 0
}

// match holds the start and the end of each group, in bytes; -1 for a group that took no part.
type match []int

func (m match) group(s string, n int) string {
	if m[2*n] < 0 {
		return ""
	}
	return s[m[2*n]:m[2*n+1]]
}

// all is the limit of a search for every match.
const all = -1

// next drops the first of several matches.
func (p *pattern) next(m match) match { return m[2*(p.groups+1):] }

// expect tells the pattern that each row's searches will be of its text in batch, or of a shorter part of that.
func (p *pattern) expect(batch []vector.View) { p.batch, p.marked = batch, p.marked[:0] }

// markedTogether is about how many bytes of text have trails at once.
const markedTogether = 8 << 10

// trailOf returns the trail of s. If that is the text of a row in the batch, it is marked together with those that follow.
func (p *pattern) trailOf(row int, s string) trail {
	if row >= len(p.batch) || p.batch[row].Len() != len(s) {
		p.marked = p.marked[:0]
		p.dfa.mark([]string{s})
		return p.dfa.trails[0]
	}
	if uint(row-p.firstMarked) >= uint(len(p.marked)) {
		p.marked, p.firstMarked = p.marked[:0], row
		for i, size := row, 0; i < len(p.batch) && size < markedTogether && p.batch[i].Len() < maxMarkedText; i++ {
			p.marked, size = append(p.marked, p.batch[i].Text()), size+p.batch[i].Len()
		}
		p.dfa.mark(p.marked)
	}
	return p.dfa.trails[row-p.firstMarked]
}

// find returns the first limit matches, one after another. They last until the next search.
func (p *pattern) find(r *kernel.Row, s string, limit int) match {
	p.bounds = p.bounds[:0]
	if p.literal == "" && !p.loopsEmpty && len(s) < maxMarkedText && p.dfaTakes(s) {
		if t := p.trailOf(r.Index, s); t[0] != unknown {
			p.bounds = p.dfa.find(p.bounds, s, t, p.groups, limit)
			return p.bounds
		}
	}
	switch {
	case p.literal != "":
		for end := 0; limit != 0; limit-- {
			at := strings.Index(s[end:], p.literal)
			if at < 0 {
				break
			}
			end += at + len(p.literal)
			p.bounds = append(p.bounds, end-len(p.literal), end)
		}
	case p.exact && p.automatonTakes(s):
		for _, m := range p.automaton.FindAllStringSubmatchIndex(s, limit) {
			p.bounds = append(p.bounds, m...)
		}
	case !p.automatonTakes(s) || p.automaton.MatchString(s): // backtracking is slowest when it fails
		// The timeout is by the clock, so a pause of the whole process can expire an easy search once.
		if !r.Cancelled() && p.backtrack(r.Arena, s, limit) != nil && !r.Cancelled() {
			p.bounds = p.bounds[:0]
			r.Raise(p.backtrack(r.Arena, s, limit))
		}
	}
	return p.bounds
}

func (p *pattern) backtrack(a *vector.Arena, s string, limit int) error {
	if p.backtracker == nil {
		if err := p.compileBacktracker(); err != nil {
			return err
		}
	}
	defer a.Rewind(a.Mark())
	runes, offsets := memory.Make[rune](a, len(s))[:0], memory.Make[uint32](a, len(s)+1)[:0]
	for offset, r := range s {
		runes, offsets = append(runes, r), append(offsets, uint32(offset))
	}
	offsets = append(offsets, uint32(len(s)))
	err := p.backtracker.FindRunesMatches(runes, 0, func(m regexp2.MatchView) bool {
		for group := range p.groups + 1 {
			if start, length, ok := m.GroupRange(group); ok {
				p.bounds = append(p.bounds, int(offsets[start]), int(offsets[start+length]))
			} else {
				p.bounds = append(p.bounds, -1, -1)
			}
		}
		limit--
		return limit != 0
	})
	if err != nil {
		return sqlerr.New("INVALID_PARAMETER_VALUE", "The regular expression '%s' backtracks too much on a text of %d bytes. Avoid repetitions inside repetitions.", p.text, len(s))
	}
	return nil
}
