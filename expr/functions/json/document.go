package json

import (
	"iter"
	"strings"

	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/vector/simd"
)

type kind uint8

const (
	null kind = iota
	boolean
	integer
	float
	text
	array
	object
)

// node is a value or an object's key. The program in gen/ knows its layout, and the kinds.
type node struct {
	kind kind
	// count is the number of an array's elements, or an object's members.
	count uint32
	// end is the index of the first node that is not part of this value.
	end int
	// text is a scalar as written, or a string's contents with escapes resolved.
	text string
}

// dialect says what is accepted beyond standard JSON. Go's own decoders have
// none of these, and Spark turns some on by default.
type dialect struct {
	singleQuotes, controlCharacters, nonNumbers, comments, bareKeys, leadingZeros, anyEscape bool
}

// pathDialect is for the functions that take no options.
var pathDialect = dialect{singleQuotes: true, controlCharacters: true}

func dialectOf(o record.Options) dialect {
	return dialect{
		singleQuotes: o.Flag("allowSingleQuotes", true), controlCharacters: o.Flag("allowUnquotedControlChars", false),
		nonNumbers: o.Flag("allowNonNumericNumbers", true), comments: o.Flag("allowComments", false),
		bareKeys: o.Flag("allowUnquotedFieldNames", false), leadingZeros: o.Flag("allowNumericLeadingZeros", false),
		anyEscape: o.Flag("allowBackslashEscapingAnyCharacter", false),
	}
}

// maxDepth is the deepest nesting that is well formed, as in Spark.
const maxDepth = 1000

// document is one parsed value, as its nodes in the order of the text. It is reused from row to row.
type document struct {
	dialect
	nodes []node
	rest  string
	// resolved holds the strings that had escapes.
	resolved []byte
	// keyLengths has those of the last text's keys, in order, as guesses for the next.
	keyLengths [256]uint8
}

// parse reads the first value of s, and ignores what follows it.
func (d *document) parse(s string) bool {
	d.nodes, d.rest, d.resolved = d.nodes[:0], s, d.resolved[:0]
	return d.plainContainer() || d.value(0)
}

// children iterates over an array's elements, or an object's values. A value's key is the node before it.
func (d *document) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		nodes := d.nodes[:d.nodes[parent].end]
		skip := int(simd.Flag(nodes[parent].kind == object))
		for i := parent + 1 + skip; uint(i) < uint(len(nodes)) && yield(i); {
			i = nodes[i].end + skip
		}
	}
}

// sameKey is ==, without a call for most keys that differ.
func sameKey(x, y string) bool { return len(x) == len(y) && (x == "" || x[0] == y[0] && x == y) }

// peek skips white space and returns the next byte, or 0.
func (d *document) peek() byte {
	if startsToken(d.rest) {
		return d.rest[0]
	}
	return d.skipSpace()
}

func startsToken(s string) bool { return s != "" && s[0] > ' ' && s[0] != '/' }

// trim is s without white space at its start.
func (d *document) trim(s string) string {
	d.rest = s
	d.skipSpace()
	return d.rest
}

func (d *document) skipSpace() byte {
	for d.rest != "" {
		switch c := d.rest[0]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			d.rest = d.rest[1:]
		case c != '/':
			return c
		case d.comments && strings.HasPrefix(d.rest, "//"):
			_, d.rest, _ = strings.Cut(d.rest, "\n")
		case d.comments && strings.HasPrefix(d.rest, "/*"):
			_, d.rest, _ = strings.Cut(d.rest[2:], "*/")
		default:
			return c
		}
	}
	return 0
}

func (d *document) accept(c byte) bool {
	if d.peek() != c {
		return false
	}
	d.rest = d.rest[1:]
	return true
}

func (d *document) add(k kind, s string) bool {
	d.nodes = append(d.nodes, node{k, 0, len(d.nodes) + 1, s})
	return true
}

func (d *document) atString() bool {
	c := d.peek()
	return c == '"' || c == '\'' && d.singleQuotes
}

func (d *document) value(depth int) bool {
	switch c := d.peek(); {
	case c == '"' || c == '\'' && d.singleQuotes:
		return d.quoted()
	case c == '[':
		return d.container(array, ']', depth)
	case c == '{':
		return d.container(object, '}', depth)
	}
	switch word := d.word(); word {
	case "null":
		return d.add(null, word)
	case "true", "false":
		return d.add(boolean, word)
	default:
		k, ok := d.numberKind(word)
		return ok && d.add(k, word)
	}
}

// container reads the usual tokens itself, with its place in s, which is quicker than d.rest.
func (d *document) container(k kind, closer byte, depth int) bool {
	self, s := len(d.nodes), d.rest[1:]
	d.add(k, "")
	for count := uint32(0); ; count++ {
		if !startsToken(s) {
			s = d.trim(s)
		}
		if s != "" && s[0] == closer {
			d.nodes[self].end, d.nodes[self].count, d.rest = len(d.nodes), count, s[1:]
			return true
		}
		if count > 0 {
			if s == "" || s[0] != ',' {
				d.rest = s
				return false
			}
			s = afterMark(s)
		}
		if k == object {
			if n := plainString(s); n > 0 && n < len(s) && s[n] == ':' {
				d.add(text, s[1:n-1])
				s = afterMark(s[n:])
			} else if d.rest = s; d.key() && d.accept(':') {
				s = d.rest
			} else {
				return false
			}
		}
		if n := plainString(s); n > 0 && depth < maxDepth {
			d.add(text, s[1:n-1])
			s = s[n:]
		} else if n := plainInteger(s); n > 0 && depth < maxDepth {
			d.add(integer, s[:n])
			s = s[n:]
		} else if d.rest = s; depth < maxDepth && d.value(depth+1) {
			s = d.rest
		} else {
			return false
		}
	}
}

// afterMark skips a comma or a colon, and the one space that many writers put after it.
func afterMark(s string) string {
	if len(s) > 1 && s[1] == ' ' {
		return s[2:]
	}
	return s[1:]
}
