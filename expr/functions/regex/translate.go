package regex

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// translation is a Java pattern with every flag, class and anchor spelled out,
// so that no engine's own idea of them counts.
type translation struct {
	// full is for the backtracking engine.
	full []byte
	// linear is for Go's regexp, unless backtracks is set.
	linear     []byte
	backtracks bool
	// plainOnly says that linear is right only for ASCII text of one line.
	plainOnly bool
	groups    int
	names     map[string]int
}

type translator struct {
	translation
	rest string
	// flags holds the letters of the inline flags that are on.
	flags string
	depth int
	err   error
}

// Limits past which a pattern is refused.
const (
	maxNesting    = 500
	maxTranslated = 8 << 20
)

func translate(pattern string) (translation, error) {
	t := translator{rest: pattern, translation: translation{names: map[string]int{}}}
	if t.alternatives(); t.rest != "" {
		t.fail("a ) closes nothing")
	}
	return t.translation, t.err
}

// fail keeps the first error, and ends the input so that every loop stops.
func (t *translator) fail(format string, args ...any) {
	t.err, t.rest = cmp.Or(t.err, fmt.Errorf(format, args...)), ""
}

func (t *translator) has(flag rune) bool { return strings.ContainsRune(t.flags, flag) }

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	if t.rest = t.rest[size:]; size == 0 {
		t.fail("it ends too soon")
	}
	return r
}

// until reads up to and including end.
func (t *translator) until(end string) string {
	text, rest, ok := strings.Cut(t.rest, end)
	if t.rest = rest; !ok {
		t.fail("a %s is missing", end)
	}
	return text
}

func (t *translator) emit(s string) {
	if t.full, t.linear = append(t.full, s...), append(t.linear, s...); len(t.full) > maxTranslated {
		t.fail("it is too large")
	}
}

// emitAnchor writes an assertion, and the simpler one that it is in plain text.
func (t *translator) emitAnchor(full, plain string) {
	t.full, t.linear, t.plainOnly = append(t.full, "(?:"+full+")"...), append(t.linear, plain...), true
}

func (t *translator) emitBacktracking(s string) {
	t.emit(s)
	t.backtracks = true
}

func (t *translator) skipComments() {
	for t.has('x') {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

func (t *translator) nest() (leave func()) {
	if t.depth++; t.depth > maxNesting {
		t.fail("it nests more than %d deep", maxNesting)
	}
	return func() { t.depth-- }
}

func (t *translator) alternatives() {
	for t.skipComments(); t.rest != "" && t.rest[0] != ')'; t.skipComments() {
		if t.accept("|") {
			t.emit("|")
			continue
		}
		start := len(t.full)
		if t.accept(`\Q`) {
			var quoted string
			quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
			for _, r := range quoted {
				start = len(t.full)
				t.emit(t.cased(class{{r, r}}).String())
			}
		} else {
			t.atom()
		}
		if len(t.full) > start {
			t.quantifier(start)
		}
	}
}

var repetition = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)

func (t *translator) quantifier(atomStart int) {
	t.skipComments()
	count := repetition.FindString(t.rest)
	if count == "" {
		return
	}
	t.accept(count)
	if t.emit(count); t.accept("?") {
		t.emit("?")
	} else if t.accept("+") {
		t.full = slices.Insert(t.full, atomStart, []byte("(?>")...)
		t.emitBacktracking(")")
	}
}

func (t *translator) lineEnds() class {
	if t.has('d') {
		return spans("\n\n")
	}
	return spans("\n\n\r\r\u0085\u0085\u2028\u2029")
}

const notInsideCRLF = `(?!(?<=\r)\n)`

func (t *translator) atom() {
	switch r := t.next(); r {
	case '(':
		t.group()
	case '[':
		t.emit(t.bracket().String())
	case '.':
		if t.has('s') {
			t.emit(class{}.negated().String())
		} else {
			t.emit(t.lineEnds().negated().String())
		}
	case '^':
		if t.has('m') {
			t.emitAnchor(`(?:\A|(?<=`+t.lineEnds().String()+`)`+notInsideCRLF+`)(?!\z)`, `\A`)
		} else {
			t.emit(`(?:\A)`)
		}
	case '$':
		t.end(t.has('m'))
	case '\\':
		t.escapedAtom()
	case '*', '+', '?', '{':
		t.fail("%c has nothing to repeat", r)
	default:
		t.emit(t.cased(class{{r, r}}).String())
	}
}

func (t *translator) end(ofAnyLine bool) {
	switch ends := t.lineEnds().String(); {
	case ofAnyLine:
		t.emitAnchor(`\z|(?=`+ends+`)`+notInsideCRLF, `\z`)
	case t.has('d'):
		t.emitAnchor(`(?=\n?\z)`, `\z`)
	default:
		t.emitAnchor(`(?=(?:\r\n|`+ends+`)?\z)`+notInsideCRLF, `\z`)
	}
}

var (
	groupName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*$`)
	flagGroup = regexp.MustCompile(`^\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])`)
)

func (t *translator) group() {
	defer t.nest()()
	outer := t.flags
	special := slices.IndexFunc(backtrackingGroups, t.accept)
	switch m := flagGroup.FindStringSubmatch(t.rest); {
	case special >= 0:
		t.emitBacktracking("(" + backtrackingGroups[special])
	case m != nil:
		t.accept(m[0])
		t.flags = string(slices.DeleteFunc([]rune("idmsuxU"), func(flag rune) bool {
			return !strings.ContainsRune(outer+m[1], flag) || strings.ContainsRune(m[2], flag)
		}))
		if m[3] == ")" {
			return // the flags last to the end of the enclosing group
		}
		t.emit("(?:")
	default:
		t.groups++
		if t.accept("?<") {
			name := t.until(">")
			if !groupName.MatchString(name) || t.names[name] != 0 {
				t.fail("the group name %s is not letters and digits, or is used twice", name)
			}
			t.names[name] = t.groups
		}
		t.emit("(")
	}
	if t.alternatives(); !t.accept(")") {
		t.fail("a ( is not closed")
	}
	t.emit(")")
	t.flags = outer
}

var backtrackingGroups = []string{"?=", "?!", "?<=", "?<!", "?>"}

func (t *translator) escapedAtom() {
	const word = `[\p{L}\p{Nd}\p{Mn}_]`
	switch {
	case t.accept("A"):
		t.emit(`(?:\A)`)
	case t.accept("z"):
		t.emit(`(?:\z)`)
	case t.accept("Z"):
		t.end(false)
	case t.accept("G"):
		t.emitBacktracking(`\G`)
	case t.accept("b"):
		t.emitAnchor(`(?<=`+word+`)(?!`+word+`)|(?<!`+word+`)(?=`+word+`)`, `\b`)
	case t.accept("B"):
		t.emitAnchor(`(?<=`+word+`)(?=`+word+`)|(?<!`+word+`)(?!`+word+`)`, `\B`)
	case t.accept("R"):
		t.emit(`(?:\r\n|` + spans(verticalSpace).String() + `)`)
	case t.accept("k<"):
		name := t.until(">")
		if t.names[name] == 0 {
			t.fail("there is no group named %s", name)
		}
		t.backReference(t.names[name])
	case t.rest != "" && t.rest[0] >= '1' && t.rest[0] <= '9':
		n := groupNumber(&t.rest, t.groups)
		t.backReference(n)
	default:
		c, _ := t.escape()
		t.emit(t.cased(c).String())
	}
}

// groupNumber reads a digit, and further ones while they name one of the groups.
func groupNumber(s *string, groups int) int {
	n := int((*s)[0] - '0')
	for *s = (*s)[1:]; *s != "" && (*s)[0]-'0' <= 9 && n*10+int((*s)[0]-'0') <= groups; *s = (*s)[1:] {
		n = n*10 + int((*s)[0]-'0')
	}
	return n
}

func (t *translator) backReference(n int) {
	switch {
	case n > t.groups:
		t.emit(class{}.String())
	case t.has('i'):
		t.emitBacktracking(fmt.Sprintf(`(?i:\%d)`, n))
	default:
		t.emitBacktracking(fmt.Sprintf(`(?:\%d)`, n))
	}
}
