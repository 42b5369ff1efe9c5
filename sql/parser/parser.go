// Package parser turns Spark SQL text into a syntax tree, by recursive descent
// and, for expressions, precedence climbing. It looks ahead and never parses
// anything twice, so its time is linear in the text.
package parser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
)

const (
	// MaxStatementBytes is the size of the largest statement.
	MaxStatementBytes = 4 << 20
	// maxDepth bounds the height of the tree. Each level of nesting counts, and so
	// does each link of a chain such as a + b + c or a series of joins. Lists do
	// not, nor do chains of AND, of OR, or of one set operator.
	maxDepth = 1000
)

var firstPos = sqlerr.Pos{Line: 1, Column: 1}

type parser struct {
	text   string
	tokens []token
	index  int
	// depth is the current nesting, and height that of the deepest node below it.
	depth, height int
	positional    int
	named         bool
	markers       []*ast.Parameter
}

func run[T any](text string, pos sqlerr.Pos, rule func(*parser) T) (result T, err error) {
	if len(text) > MaxStatementBytes {
		return result, sqlerr.At(pos, "FAILED_TO_PARSE_TOO_COMPLEX",
			"The statement has %d bytes; the limit is %d.", len(text), MaxStatementBytes)
	}
	defer sqlerr.Catch(&err)
	p := &parser{text: text}
	p.tokenize(pos)
	parsed := rule(p)
	if p.peek(0).kind != endToken {
		p.unexpected("the end of the statement")
	}
	return parsed, nil
}

func (p *parser) tokenize(pos sqlerr.Pos) {
	s := scanner{text: p.text, pos: pos}
	var open []int
	for {
		t := s.next()
		switch {
		case t.key == "(":
			if open = append(open, len(p.tokens)); len(open) > maxDepth {
				p.tooDeep(t.pos)
			}
		case t.key == ")" && len(open) > 0:
			p.tokens[open[len(open)-1]].closer = int32(len(p.tokens))
			open = open[:len(open)-1]
		}
		if p.tokens = append(p.tokens, t); t.kind == endToken {
			return
		}
	}
}

func (p *parser) fail(pos sqlerr.Pos, condition, format string, args ...any) {
	sqlerr.Throw(sqlerr.At(pos, condition, format, args...))
}

func (p *parser) unsupported(pos sqlerr.Pos, feature string) {
	p.fail(pos, "UNSUPPORTED_FEATURE", "%s is not supported.", feature)
}

func (p *parser) tooDeep(pos sqlerr.Pos) {
	p.fail(pos, "FAILED_TO_PARSE_TOO_COMPLEX", "The statement nests more than %d levels deep.", maxDepth)
}

func (p *parser) unexpected(expected string) {
	t := p.peek(0)
	found := fmt.Sprintf("'%.40s'", p.source(t))
	switch {
	case t.kind == endToken:
		found = "end of input"
	case t.kind == unclosedToken && p.text[t.start] == '/':
		p.fail(t.pos, "UNCLOSED_BRACKETED_COMMENT", "The comment is never closed with */.")
	case t.kind == unclosedToken:
		expected = "a closing quote"
	}
	p.fail(t.pos, "PARSE_SYNTAX_ERROR", "Syntax error at or near %s: expected %s.", found, expected)
}

// enter starts a node; pass its result to leave.
func (p *parser) enter() int {
	outer := p.height
	p.height = p.depth
	p.depth++
	p.wrap()
	return outer
}

// wrap notes that all that was parsed since enter gets a new parent.
func (p *parser) wrap() {
	if p.height++; p.height > maxDepth {
		p.tooDeep(p.peek(0).pos)
	}
}

func (p *parser) leave(outer int) {
	p.depth--
	p.height = max(p.height, outer)
}

func (p *parser) peek(ahead int) *token {
	return &p.tokens[min(p.index+ahead, len(p.tokens)-1)]
}

func (p *parser) source(t *token) string { return p.text[t.start:t.end] }

func (p *parser) place() ast.Place { return ast.Place{At: p.peek(0).pos} }

func (p *parser) advance() *token {
	t := p.peek(0)
	p.index++
	return t
}

// at reports whether the given keywords and symbols come next, in order.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

func (p *parser) accept(keys ...string) bool {
	found := p.at(keys...)
	if found {
		p.index += len(keys)
	}
	return found
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.unexpected("'" + key + "'")
		}
	}
}

// acceptOne takes and returns one of the choices, or returns "".
func (p *parser) acceptOne(choices ...string) string {
	if p.peek(0).is(choices...) {
		return p.advance().key
	}
	return ""
}

func (p *parser) expectOne(choices ...string) string {
	if !p.peek(0).is(choices...) {
		p.unexpected(strings.Join(choices, " or "))
	}
	return p.advance().key
}

func (t *token) is(choices ...string) bool { return slices.Contains(choices, t.key) }

func (t *token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// afterParens returns the token after the ) that matches the ( ahead.
func (p *parser) afterParens(ahead int) *token {
	if closer := int(p.peek(ahead).closer); closer > 0 {
		return &p.tokens[closer+1]
	}
	return &p.tokens[len(p.tokens)-1]
}

func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func parenthesized[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// oneOrParenthesized parses item or (item, …).
func oneOrParenthesized[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return parenthesized(p, item)
	}
	return []T{item()}
}

// name parses an identifier. As in Spark, no keyword is reserved.
func (p *parser) name() string {
	if !p.peek(0).isName() {
		p.unexpected("a name")
	}
	t := p.advance()
	text := p.source(t)
	if t.kind == quotedToken {
		return strings.ReplaceAll(text[1:len(text)-1], "``", "`")
	}
	return text
}

func (p *parser) dottedName() []string {
	parts := []string{p.name()}
	for p.at(".") && p.peek(1).isName() {
		p.advance()
		parts = append(parts, p.name())
	}
	return parts
}

func (p *parser) identifier() ast.Identifier {
	if p.accept("IDENTIFIER", "(") {
		computed := p.expression()
		p.expect(")")
		return ast.Identifier{Computed: computed}
	}
	return ast.Identifier{Parts: p.dottedName()}
}

func (p *parser) integer() int {
	value, err := strconv.Atoi(p.source(p.peek(0)))
	if err != nil {
		p.unexpected("a whole number")
	}
	p.advance()
	return value
}
