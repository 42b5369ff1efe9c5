package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// class is a set of characters: ranges that are sorted and apart once normalized.
type class [][2]rune

// spans makes a class from pairs of first and last characters.
func spans(pairs string) class {
	var c class
	for ends := range slices.Chunk([]rune(pairs), 2) {
		c = append(c, [2]rune(ends))
	}
	return c
}

func classOf(tables ...*unicode.RangeTable) (c class) {
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			c = append(c, [2]rune{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			c = append(c, [2]rune{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return c
}

func (c class) normalized() (merged class) {
	for _, r := range slices.SortedFunc(slices.Values(c), func(x, y [2]rune) int { return cmp.Compare(x[0], y[0]) }) {
		if last := len(merged) - 1; last >= 0 && r[0] <= merged[last][1]+1 {
			merged[last][1] = max(merged[last][1], r[1])
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (c class) negated() (rest class) {
	var next rune
	for _, r := range append(c.normalized(), [2]rune{unicode.MaxRune + 1, 0}) {
		if r[0] > next {
			rest = append(rest, [2]rune{next, r[0] - 1})
		}
		next = r[1] + 1
	}
	return rest
}

func (c class) intersection(d class) class { return append(c.negated(), d.negated()...).negated() }

// lastCased is past the last character that has another case.
const lastCased = 0x1F000

// folded adds the other cases of the letters up to limit.
func (c class) folded(limit rune) class {
	all := slices.Clone(c)
	for _, span := range c {
		for r := span[0]; r <= min(span[1], limit); r++ {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				if other <= limit {
					all = append(all, [2]rune{other, other})
				}
			}
		}
	}
	return all
}

// String writes the class in syntax that both engines share.
func (c class) String() string {
	c = c.normalized()
	if len(c) == 0 {
		return `[^\x00-\x{10FFFF}]`
	}
	if len(c) == 1 && c[0][0] == c[0][1] {
		return fmt.Sprintf(`\x{%X}`, c[0][0])
	}
	out := []byte{'['}
	for _, r := range c {
		out = fmt.Appendf(out, `\x{%X}-\x{%X}`, r[0], r[1])
	}
	return string(append(out, ']'))
}

// posixClasses are the ASCII meanings of \p{…}.
var posixClasses = map[string]string{
	"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7F", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09", "Punct": "!/:@[`{~",
	"Graph": "!~", "Print": " ~", "Blank": "  \t\t", "Cntrl": "\x00\x1F\x7F\x7F", "XDigit": "09afAF", "Space": "\t\r  ", "Word": "azAZ09__",
}

var (
	alphabetic = []*unicode.RangeTable{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	lowercase  = []*unicode.RangeTable{unicode.Ll, unicode.Other_Lowercase}
	uppercase  = []*unicode.RangeTable{unicode.Lu, unicode.Other_Uppercase}
)

// unicodeClasses are Java's properties, by their names in lower case without "Is", "java" or underscores.
var unicodeClasses = map[string][]*unicode.RangeTable{
	"alphabetic": alphabetic, "alpha": alphabetic, "lowercase": lowercase, "lower": lowercase, "uppercase": uppercase, "upper": uppercase,
	"letter": {unicode.L}, "titlecase": {unicode.Lt}, "digit": {unicode.Nd}, "letterordigit": {unicode.L, unicode.Nd},
	"alnum": append(alphabetic, unicode.Nd), "word": append(alphabetic, unicode.Nd, unicode.M, unicode.Pc, unicode.Join_Control),
	"punctuation": {unicode.P}, "punct": {unicode.P}, "control": {unicode.Cc}, "cntrl": {unicode.Cc}, "ideographic": {unicode.Ideographic},
	"whitespace": {unicode.White_Space}, "space": {unicode.White_Space}, "hexdigit": {unicode.Hex_Digit, unicode.Nd},
}

// blocks are the most used of Unicode's blocks, for \p{In…}.
var blocks = map[string]string{
	"basiclatin": "\x00\x7F", "latin1supplement": "\u0080\u00FF", "latinextendeda": "\u0100\u017F", "latinextendedb": "\u0180\u024F",
	"combiningdiacriticalmarks": "\u0300\u036F", "greek": "\u0370\u03FF", "cyrillic": "\u0400\u04FF", "hebrew": "\u0590\u05FF",
	"arabic": "\u0600\u06FF", "devanagari": "\u0900\u097F", "thai": "\u0E00\u0E7F", "generalpunctuation": "\u2000\u206F",
	"hiragana": "\u3040\u309F", "katakana": "\u30A0\u30FF", "cjkunifiedideographs": "\u4E00\u9FFF", "hangulsyllables": "\uAC00\uD7AF",
	"emoticons": "\U0001F600\U0001F64F",
}

var looseName = strings.NewReplacer("_", "", "-", "", " ", "")

// property returns the class \p{name}, or nil. wide gives POSIX names their Unicode meanings.
func property(name string, wide bool) class {
	loose := func(s string) string { return strings.ToLower(looseName.Replace(s)) }
	if ranges, ok := posixClasses[name]; ok {
		if tables := unicodeClasses[loose(name)]; wide && tables != nil {
			return classOf(tables...)
		}
		return spans(ranges)
	}
	for _, prefix := range []string{"In", "blk=", "block="} {
		if block, ok := strings.CutPrefix(name, prefix); ok {
			return spans(blocks[loose(block)])
		}
	}
	for _, prefix := range []string{"", "Is", "java", "gc=", "general_category=", "sc=", "script="} {
		rest, ok := strings.CutPrefix(name, prefix)
		if table := unicode.Categories[rest]; ok && table != nil {
			return classOf(table)
		}
		if !ok || prefix == "" {
			continue
		}
		if tables := unicodeClasses[loose(rest)]; tables != nil {
			return classOf(tables...)
		}
		for script, table := range unicode.Scripts {
			if loose(script) == loose(rest) {
				return classOf(table)
			}
		}
	}
	return nil
}
