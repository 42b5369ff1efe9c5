package parser

import (
	"github.com/spillway-sql/spillway/sql/ast"
)

// pipeOperator parses what follows |> as the ordinary node that means the same.
func (p *parser) pipeOperator(input ast.Relation) ast.Relation {
	place := p.place()
	star := &ast.Star{Place: place}
	block := &ast.Select{Place: place, From: input, Items: []ast.Expr{star}}
	switch {
	case p.at("SELECT"):
		block = p.selectList(input)
	case p.accept("EXTEND"):
		block.Items = append(block.Items, list(p, p.namedExpression)...)
	case p.accept("SET"):
		for _, assignment := range list(p, p.assignment) {
			p.wrap()
			star = &ast.Star{Place: place, Replace: []*ast.Alias{assignment}}
			input = &ast.Select{Place: place, From: input, Items: []ast.Expr{star}, Piped: true}
		}
		return input
	case p.accept("DROP"):
		star.Except = list(p, p.columnName)
	case p.accept("WHERE"):
		block.Where = p.expression()
	case p.accept("AGGREGATE"):
		p.pipeAggregate(block)
	case p.accept("AS"):
		return &ast.Aliased{Place: place, Input: input, Name: p.name()}
	case p.at("TABLESAMPLE"):
		return p.sample(input)
	case p.peek(0).is(setOperators...):
		return p.setChain(input, p.queryPrimary, setOperators...)
	case p.peek(0).is("ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET"):
		// The clause is read next, as that of a query around SELECT *.
	default:
		extended := p.extension(input)
		if extended == nil {
			p.unexpected("a pipe operator")
		}
		return extended
	}
	block.Piped = true
	return block
}

func (p *parser) assignment() *ast.Alias {
	alias := &ast.Alias{Place: p.place(), Names: []string{p.name()}}
	p.expect("=")
	alias.Expr = p.expression()
	return alias
}

func (p *parser) pipeAggregate(block *ast.Select) {
	block.Items, block.GroupBy = nil, &ast.GroupBy{Place: p.place()}
	if !p.at("GROUP", "BY") {
		block.Items = list(p, p.namedExpression)
	}
	if p.accept("GROUP", "BY") {
		block.GroupBy.Items = list(p, func() ast.GroupItem { return ast.GroupItem{Exprs: []ast.Expr{p.namedExpression()}} })
	}
}
