package parser

import (
	"strings"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/sql/ast"
)

// Precedences of the operators on values, loosest first. Predicates such as
// IN and IS NULL, then NOT, AND and OR, are looser still.
const (
	comparisonLevel = iota + 1
	bitOrLevel
	bitXorLevel
	bitAndLevel
	shiftLevel
	sumLevel
	productLevel
	signLevel
)

func precedence(key string) int {
	switch key {
	case "=", "==", "<=>", "<>", "!=", "<", "<=", ">", ">=", "!<", "!>":
		return comparisonLevel
	case "|":
		return bitOrLevel
	case "^":
		return bitXorLevel
	case "&":
		return bitAndLevel
	case "<<", ">>", ">>>":
		return shiftLevel
	case "+", "-", "||":
		return sumLevel
	case "*", "/", "%", "DIV":
		return productLevel
	}
	return 0
}

func operator(place ast.Place, op string, args ...ast.Expr) *ast.Operator {
	return &ast.Operator{Place: place, Op: op, Args: args}
}

func negateIf(negate bool, e ast.Expr) ast.Expr {
	if negate {
		return operator(ast.Place{At: e.Pos()}, "not", e)
	}
	return e
}

func (p *parser) expression() ast.Expr { return p.chain("OR", p.conjunction) }

func (p *parser) conjunction() ast.Expr { return p.chain("AND", p.negation) }

func (p *parser) chain(word string, operand func() ast.Expr) ast.Expr {
	first := operand()
	if !p.at(word) {
		return first
	}
	chain := operator(p.place(), strings.ToLower(word), first)
	for p.accept(word) {
		chain.Args = append(chain.Args, operand())
	}
	return chain
}

func (p *parser) negation() ast.Expr {
	if place := p.place(); p.acceptOne("NOT", "!") != "" {
		defer p.leave(p.enter())
		return operator(place, "not", p.negation())
	}
	return p.predicate(p.value())
}

func (p *parser) predicate(value ast.Expr) ast.Expr {
	place := p.place()
	if p.accept("IS") {
		return p.is(place, value)
	}
	negated := p.peek(1).is("BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP") && p.acceptOne("NOT", "!") != ""
	switch word := p.acceptOne("BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"); word {
	case "BETWEEN":
		low := p.value()
		p.expect("AND")
		return negateIf(negated, operator(place, "between", value, low, p.value()))
	case "IN":
		// IN ((SELECT …)) is a list of one scalar subquery.
		if p.atSubquery(0) && (!p.peek(1).is("(") || !p.afterParens(1).is(")")) {
			return negateIf(negated, &ast.Subquery{Place: place, Kind: ast.InSubquery, Value: value, Query: p.subquery()})
		}
		return negateIf(negated, operator(place, "in", append([]ast.Expr{value}, parenthesized(p, p.expression)...)...))
	case "LIKE", "ILIKE":
		return p.like(operator(place, strings.ToLower(word), value), negated)
	case "RLIKE", "REGEXP":
		return negateIf(negated, operator(place, "rlike", value, p.value()))
	}
	return value
}

func (p *parser) is(place ast.Place, value ast.Expr) ast.Expr {
	negated := p.acceptOne("NOT", "!") != ""
	switch word := p.expectOne("NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT"); word {
	case "DISTINCT":
		p.expect("FROM")
		return negateIf(!negated, operator(place, "<=>", value, p.value()))
	case "UNKNOWN":
		// NOT keeps NULL as it is, and takes only a Boolean.
		value = negateIf(true, value)
	case "TRUE", "FALSE":
		return negateIf(negated, operator(place, "<=>", value, &ast.Literal{Place: place, Kind: ast.Boolean, Text: strings.ToLower(word)}))
	}
	if negated {
		return operator(place, "isnotnull", value)
	}
	return operator(place, "isnull", value)
}

func (p *parser) like(like *ast.Operator, negated bool) ast.Expr {
	if p.peek(0).is("ANY", "SOME", "ALL") && p.peek(1).is("(") {
		// x NOT LIKE ALL (…) is NOT (x LIKE ANY (…)), and the other way round.
		if all := p.advance().is("ALL"); all != negated {
			like.Op += "all"
		} else {
			like.Op += "any"
		}
		like.Args = append(like.Args, parenthesized(p, p.expression)...)
		return negateIf(negated, like)
	}
	like.Args = append(like.Args, p.value())
	if p.peek(1).kind == stringToken && p.accept("ESCAPE") {
		escape := &ast.Literal{Place: p.place(), Kind: ast.String, Text: p.stringLiteral()}
		if utf8.RuneCountInString(escape.Text) != 1 {
			p.fail(escape.At, "INVALID_ESC", "The escape string '%s' must be one character.", escape.Text)
		}
		like.Args = append(like.Args, escape)
	}
	return negateIf(negated, like)
}

func (p *parser) value() ast.Expr { return p.binary(comparisonLevel) }

// binary parses operators of the given precedence or tighter.
func (p *parser) binary(level int) ast.Expr {
	defer p.leave(p.enter())
	left := p.signed()
	for precedence(p.peek(0).key) >= level {
		p.wrap()
		place, key := p.place(), p.advance().key
		right := p.binary(precedence(key) + 1)
		switch key {
		case "||":
			left = call(place, "concat", left, right)
		case "<>", "!=":
			left = operator(place, "not", operator(place, "=", left, right))
		case "==":
			left = operator(place, "=", left, right)
		case "!<":
			left = operator(place, ">=", left, right)
		case "!>":
			left = operator(place, "<=", left, right)
		default:
			left = operator(place, strings.ToLower(key), left, right)
		}
	}
	return left
}

func (p *parser) signed() ast.Expr {
	place := p.place()
	switch {
	case p.at("-") && p.peek(1).kind == numberToken:
		// The sign is part of the literal, so that -2147483648 is an INT.
	case p.accept("-"):
		return operator(place, "negative", p.binary(signLevel))
	case p.accept("+"):
		return operator(place, "positive", p.binary(signLevel))
	case p.accept("~"):
		return operator(place, "~", p.binary(signLevel))
	}
	return p.postfix(p.primary())
}

func (p *parser) postfix(e ast.Expr) ast.Expr {
	for {
		place := p.place()
		switch {
		case p.accept("["):
			e = &ast.Subscript{Place: place, Base: e, Index: p.expression()}
			p.expect("]")
		case p.accept("."):
			e = &ast.Field{Place: place, Base: e, Name: p.name()}
		case p.accept("::"):
			e = &ast.Cast{Place: place, Expr: e, Type: p.dataType()}
		case p.at("COLLATE") && p.peek(1).isName():
			p.collation()
		default:
			return e
		}
		p.wrap()
	}
}
