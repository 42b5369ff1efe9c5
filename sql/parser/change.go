package parser

import "github.com/spillway-sql/spillway/sql/ast"

// change parses what follows UPDATE, or else DELETE FROM.
func (p *parser) change(place ast.Place, update bool) *ast.Change {
	table := p.table()
	n := &ast.Change{Target: ast.Target{Place: place, Name: table.Name}, From: table}
	if !p.at("SET") {
		n.From = p.aliased(table)
	}
	if alias, ok := n.From.(*ast.Aliased); ok && alias.Columns != nil {
		p.fail(alias.At, "COLUMN_ALIASES_NOT_ALLOWED", "UPDATE and DELETE cannot rename a table's columns.")
	}
	if update {
		p.expect("SET")
		n.Assignments = list(p, func() ast.Assignment {
			assignment := ast.Assignment{Place: p.place(), Field: p.dottedName()}
			p.expect("=")
			assignment.Value = p.expression()
			return assignment
		})
	}
	if p.accept("WHERE") {
		n.Where = p.expression()
	}
	return n
}
