package parser

import (
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
)

// Parse parses one statement, which may end with semicolons.
func Parse(text string) (ast.Statement, error) {
	return ParseAt(text, firstPos)
}

// ParseAt is Parse for a statement that starts at pos in a script.
func ParseAt(text string, pos sqlerr.Pos) (ast.Statement, error) {
	return run(text, pos, (*parser).terminatedStatement)
}

// ParseWithMarkers is Parse, and also returns the statement's parameter markers in the order of the text.
func ParseWithMarkers(text string) (_ ast.Statement, markers []*ast.Parameter, err error) {
	statement, err := run(text, firstPos, func(p *parser) ast.Statement {
		defer func() { markers = p.markers }()
		return p.terminatedStatement()
	})
	return statement, markers, err
}

// ParseQuery parses a query, such as a stored view's.
func ParseQuery(text string) (*ast.Query, error) { return run(text, firstPos, (*parser).query) }

// ParseExpression parses an expression, such as a column's default.
func ParseExpression(text string) (ast.Expr, error) { return run(text, firstPos, (*parser).expression) }

// ParseBody parses a function's body, or a parameter's default, for the call at
// pos. Every node gets that place, since the text is not the statement's.
func ParseBody(text string, pos sqlerr.Pos) (ast.Expr, error) {
	return run(text, pos, func(p *parser) ast.Expr {
		for i := range p.tokens {
			p.tokens[i].pos = pos
		}
		return p.functionBody()
	})
}

// ParseSchema parses a data type, or columns such as "a INT, b STRING", which
// it returns as a struct.
func ParseSchema(text string) (*ast.Type, error) {
	if parsed, err := run(text, firstPos, (*parser).dataType); err == nil {
		return parsed, nil
	}
	return run(text, firstPos, func(p *parser) *ast.Type {
		return &ast.Type{Place: p.place(), Name: "struct", Fields: list(p, p.typeField)}
	})
}

// ParseName parses a dotted name, such as sales.`order id`.
func ParseName(text string) ([]string, error) {
	return run(text, firstPos, (*parser).dottedName)
}

// Quote returns any name as an identifier that means just that name.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
