package parser

import (
	"strings"

	"github.com/spillway-sql/spillway/sql/ast"
)

func call(place ast.Place, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Place: place, Name: ast.Identifier{Parts: []string{name}}, Args: args}
}

// arguments parses a call's parentheses.
func (p *parser) arguments(c *ast.Call) *ast.Call {
	p.expect("(")
	if p.accept(")") {
		return c
	}
	if !p.peek(1).is(",", ")") {
		c.Distinct = p.acceptOne("ALL", "DISTINCT") == "DISTINCT"
	}
	c.Args = list(p, p.argument)
	p.nullTreatment(c)
	p.expect(")")
	return c
}

func (p *parser) argument() ast.Expr {
	if !p.peek(1).is("=>") {
		return p.expression()
	}
	argument := &ast.NamedArgument{Place: p.place(), Name: p.name()}
	p.expect("=>")
	argument.Value = p.expression()
	return argument
}

func (p *parser) nullTreatment(c *ast.Call) {
	if p.accept("IGNORE", "NULLS") {
		c.Nulls = ast.IgnoreNulls
	} else if p.accept("RESPECT", "NULLS") {
		c.Nulls = ast.RespectNulls
	}
}

func (p *parser) callSuffixes(c *ast.Call) *ast.Call {
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER")
		c.WithinGroup = p.sortKeys()
		p.expect(")")
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		c.Filter = p.expression()
		p.expect(")")
	}
	p.nullTreatment(c)
	if p.at("OVER") && (p.peek(1).is("(") || p.peek(1).isName() && !p.peek(1).is("FROM")) {
		p.advance()
		c.Over = p.window()
	}
	return c
}

// specialCall parses a function that has its own syntax, or returns nil.
func (p *parser) specialCall() ast.Expr {
	if !p.peek(1).is("(") || p.peek(2).is(")") {
		return nil
	}
	c := call(p.place(), strings.ToLower(p.peek(0).key))
	var e ast.Expr = c
	var arguments func()
	switch p.peek(0).key {
	case "CAST", "TRY_CAST":
		cast := &ast.Cast{Place: c.Place, Try: p.at("TRY_CAST")}
		e, arguments = cast, func() {
			cast.Expr = p.expression()
			p.expect("AS")
			cast.Type = p.dataType()
		}
	case "STRUCT":
		arguments = func() { c.Args = list(p, p.namedExpression) }
	case "EXTRACT":
		if p.peek(3).is("FROM") {
			arguments = func() { c.Args = p.separated(p.wordAsString(), "FROM") }
		}
	case "SUBSTRING", "SUBSTR":
		arguments = func() { c.Args = p.separated(p.expression(), "FROM", "FOR") }
	case "OVERLAY":
		arguments = func() { c.Args = p.separated(p.expression(), "PLACING", "FROM", "FOR") }
	case "POSITION":
		arguments = func() { c.Args = p.separated(p.value(), "IN") }
	case "TRIM":
		arguments = func() { p.trimArguments(c) }
	case "TIMESTAMPADD", "DATEADD", "DATE_ADD":
		arguments = p.unitArguments(c, "timestampadd")
	case "TIMESTAMPDIFF", "DATEDIFF", "DATE_DIFF", "TIMEDIFF":
		arguments = p.unitArguments(c, "timestampdiff")
	}
	if arguments == nil {
		return nil
	}
	p.index += 2
	arguments()
	p.expect(")")
	return e
}

// separated parses the arguments after first, each led by its keyword or by a comma.
func (p *parser) separated(first ast.Expr, keywords ...string) []ast.Expr {
	args := []ast.Expr{first}
	for p.accept(",") || len(args) <= len(keywords) && p.accept(keywords[len(args)-1]) {
		args = append(args, p.expression())
	}
	return args
}

func (p *parser) wordAsString() ast.Expr {
	if p.peek(0).kind == stringToken {
		return p.literal()
	}
	return &ast.Literal{Place: p.place(), Kind: ast.String, Text: p.name()}
}

// unitArguments returns a parser of (unit, a, b), or nil if there are not three
// arguments: date_add(day, 1) adds to a column named day.
func (p *parser) unitArguments(c *ast.Call, name string) func() {
	commas := 0
	for i, end := p.index+2, int(p.peek(1).closer); i < end; i++ {
		if p.tokens[i].is(",") {
			commas++
		}
		i = max(i, int(p.tokens[i].closer))
	}
	if commas != 2 || !p.peek(3).is(",") {
		return nil
	}
	return func() {
		if !p.atUnit(0) && !p.peek(0).is("QUARTER", "DAYOFYEAR") {
			p.fail(p.peek(0).pos, "INVALID_PARAMETER_VALUE", "The first argument of %s must be a unit without quotes, such as DAY.", name)
		}
		c.Name.Parts[0] = name
		c.Args = p.separated(p.wordAsString())
	}
}

// trimArguments gives trim, ltrim or rtrim the arguments ([characters,] text).
func (p *parser) trimArguments(c *ast.Call) {
	if !p.peek(1).is(")", ",") {
		switch p.acceptOne("BOTH", "LEADING", "TRAILING") {
		case "LEADING":
			c.Name.Parts[0] = "ltrim"
		case "TRAILING":
			c.Name.Parts[0] = "rtrim"
		}
	}
	p.accept("FROM")
	c.Args = p.separated(p.expression(), "FROM")
}

func (p *parser) namedWindows() []ast.NamedWindow {
	if !p.accept("WINDOW") {
		return nil
	}
	return list(p, func() ast.NamedWindow {
		name := p.name()
		p.expect("AS")
		return ast.NamedWindow{Name: name, Window: p.window()}
	})
}

func (p *parser) window() *ast.Window {
	window := &ast.Window{Place: p.place()}
	if !p.accept("(") {
		window.Name = p.name()
		return window
	}
	if p.peek(0).isName() && p.peek(1).is(")") {
		window.Name = p.name()
	}
	if p.acceptOne("PARTITION", "DISTRIBUTE", "CLUSTER") != "" {
		p.expect("BY")
		window.PartitionBy = list(p, p.expression)
	}
	if p.acceptOne("ORDER", "SORT") != "" {
		window.OrderBy = p.sortKeys()
	}
	if unit := p.acceptOne("ROWS", "RANGE"); unit != "" {
		between := p.accept("BETWEEN")
		window.Frame = &ast.Frame{Range: unit == "RANGE", Start: p.bound(), End: ast.Bound{Kind: ast.CurrentRow}}
		if between {
			p.expect("AND")
			window.Frame.End = p.bound()
		}
	}
	p.expect(")")
	return window
}

func (p *parser) bound() ast.Bound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return ast.Bound{Kind: ast.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return ast.Bound{Kind: ast.CurrentRow}
	}
	bound := ast.Bound{Kind: ast.Preceding, Offset: p.expression()}
	if p.expectOne("PRECEDING", "FOLLOWING") == "FOLLOWING" {
		bound.Kind = ast.Following
	}
	return bound
}
