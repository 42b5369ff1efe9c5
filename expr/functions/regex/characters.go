package regex

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// The parts of a pattern that stand for one character: escapes and brackets.

func (t *translator) cased(c class) class {
	switch {
	case !t.has('i'):
		return c
	case t.has('u') || t.has('U'):
		return c.folded(lastCased)
	}
	return c.folded(unicode.MaxASCII)
}

const (
	verticalSpace   = "\n\r\u0085\u0085\u2028\u2029"
	horizontalSpace = "  \t\t\u00A0\u00A0\u1680\u1680\u180E\u180E\u2000\u200A\u202F\u202F\u205F\u205F\u3000\u3000"
)

var (
	shorthands = map[rune]string{'d': "Digit", 's': "Space", 'w': "Word"}
	controls   = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'a': '\a', 'e': 0x1B}
	codes      = map[rune]*regexp.Regexp{
		'0': regexp.MustCompile(`^(?:[0-3][0-7]{2}|[0-7]{1,2})`),
		'x': regexp.MustCompile(`^(?:[[:xdigit:]]{2}|\{[[:xdigit:]]+\})`),
		'u': regexp.MustCompile(`^[[:xdigit:]]{4}`),
	}
)

// escape reads what follows a backslash and stands for characters, and reports whether that is just one.
func (t *translator) escape() (c class, single bool) {
	r := t.next()
	switch lower := r | 0x20; {
	case shorthands[lower] != "":
		c = property(shorthands[lower], t.has('U'))
	case lower == 'h':
		c = spans(horizontalSpace)
	case lower == 'v':
		c = spans(verticalSpace)
	case lower == 'p':
		name := string(t.next())
		if name == "{" {
			name = t.until("}")
		}
		if c = property(name, t.has('U')); c == nil {
			t.fail("there is no character property %s", name)
		}
	default:
		r = t.escapedChar(r)
		return class{{r, r}}, true
	}
	if unicode.IsUpper(r) {
		return t.cased(c).negated(), false
	}
	return c, false
}

func (t *translator) escapedChar(r rune) rune {
	switch {
	case controls[r] != 0:
		return controls[r]
	case r == 'c':
		return t.next() ^ 64
	case codes[r] != nil:
		digits, base := codes[r].FindString(t.rest), 16
		if t.accept(digits); r == '0' {
			base = 8
		}
		code, err := strconv.ParseInt(strings.Trim(digits, "{}"), base, 32)
		if err != nil || code > unicode.MaxRune {
			t.fail(`\%c is not followed by a character's code`, r)
			return 0
		}
		if code >= 0xD800 && code < 0xDC00 && t.accept(`\u`) {
			return utf16.DecodeRune(rune(code), t.escapedChar('u'))
		}
		return rune(code)
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		t.fail(`\%c is not a supported escape`, r)
	}
	return r
}

// bracket reads a class after its [.
func (t *translator) bracket() class {
	defer t.nest()()
	negate := t.accept("^")
	var operand class
	all := class{}.negated()
	for first := true; t.err == nil; first = false {
		t.skipComments()
		if !first && t.accept("]") {
			break
		}
		switch {
		case t.accept("&&"):
			if operand != nil {
				all, operand = all.intersection(operand), nil
			}
		case t.accept("["):
			operand = append(operand, t.bracket()...)
		case t.accept(`\Q`):
			for _, r := range t.until(`\E`) {
				operand = append(operand, t.cased(class{{r, r}})...)
			}
		default:
			operand = append(operand, t.cased(t.classRange())...)
		}
	}
	if operand != nil {
		all = all.intersection(operand)
	}
	if negate {
		return all.negated()
	}
	return all
}

func (t *translator) classRange() class {
	member := func() (class, bool) {
		r := t.next()
		if r == '\\' {
			return t.escape()
		}
		return class{{r, r}}, true
	}
	first, single := member()
	if !single || strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-[") || !t.accept("-") {
		return first
	}
	last, single := member()
	if !single || last[0][0] < first[0][0] {
		t.fail("a range of characters runs backwards")
		return nil
	}
	return class{{first[0][0], last[0][0]}}
}
