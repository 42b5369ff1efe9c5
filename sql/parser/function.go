package parser

import "github.com/spillway-sql/spillway/sql/ast"

const (
	invalidSyntax = "INVALID_SQL_SYNTAX"
	// InvalidFunction is the condition of most faults in a function's definition.
	InvalidFunction = "USER_DEFINED_FUNCTIONS"
)

func (p *parser) functionBody() ast.Expr {
	if p.peek(0).is(queryStarts...) || p.at("(") && p.afterParens(0).is("UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "LIMIT") {
		return &ast.Subquery{Place: p.place(), Kind: ast.ScalarSubquery, Query: p.query()}
	}
	return p.expression()
}

// functionCommand parses CREATE or DROP FUNCTION, or returns nil if neither comes next.
func (p *parser) functionCommand(place ast.Place) ast.Statement {
	start := p.index
	verb := p.acceptOne("CREATE", "DROP")
	replace := verb == "CREATE" && p.accept("OR", "REPLACE")
	temporary := p.acceptOne("TEMPORARY", "TEMP") != ""
	switch {
	case verb == "" || !p.accept("FUNCTION"):
		p.index = start
		return nil
	case verb == "DROP":
		return &ast.DropFunction{Temporary: temporary, IfExists: p.accept("IF", "EXISTS"), Target: ast.Target{Place: place, Name: p.identifier()}}
	}
	f := &ast.CreateFunction{Replace: replace, Temporary: temporary, IfNotExists: p.accept("IF", "NOT", "EXISTS")}
	if f.Target = (ast.Target{Place: place, Name: p.identifier()}); f.IfNotExists && (replace || temporary) {
		p.fail(place.At, invalidSyntax, "IF NOT EXISTS goes with neither OR REPLACE nor TEMPORARY.")
	}
	if p.accept("AS") {
		p.javaClass(f)
		return f
	}
	if !p.accept("(", ")") {
		f.Parameters = parenthesized(p, p.functionParameter)
	}
	p.returns(f)
	p.characteristics(f)
	f.SQL = p.storedText(func() { f.Body = p.functionBody() })
	return f
}

func (p *parser) javaClass(f *ast.CreateFunction) {
	if f.Class = p.stringLiteral(); !p.accept("USING") {
		return
	}
	f.JARs = list(p, func() string {
		if p.peek(0).is("FILE", "ARCHIVE") {
			p.unsupported(p.peek(0).pos, "USING "+p.peek(0).key+", unlike USING JAR,")
		}
		p.expect("JAR")
		return p.stringLiteral()
	})
}

func (p *parser) functionParameter() ast.ColumnDefinition {
	start := p.index
	parameter := p.columnDefinition()
	for i := start; parameter.Default == "" && i < p.index; i++ {
		if p.tokens[i].is("NOT") && p.tokens[i+1].is("NULL") && (i+2 == p.index || p.tokens[i+2].is("COMMENT")) {
			p.fail(p.tokens[i].pos, InvalidFunction, "The parameter `%s` cannot be NOT NULL.", parameter.Name)
		}
	}
	return parameter
}

func (p *parser) returns(f *ast.CreateFunction) {
	if p.at("RETURNS", "NULL", "ON") || !p.accept("RETURNS") {
		return
	}
	if f.Table = p.accept("TABLE"); !f.Table {
		f.Returns = p.dataType()
	} else if p.at("(") {
		f.Returns = &ast.Type{Place: p.place(), Name: "struct", Fields: parenthesized(p, p.typeField)}
	}
}

// characteristics parses up to and including RETURN. Only a comment has any
// effect: what a body reads, and whether it is deterministic, follow from the body.
func (p *parser) characteristics(f *ast.CreateFunction) {
	for seen := map[string]bool{}; !p.accept("RETURN"); {
		first, clause := p.peek(0), ""
		switch {
		case p.at("COMMENT"):
			clause, f.Comment = "COMMENT", p.comment()
		case p.accept("LANGUAGE", "SQL"), p.accept("CALLED", "ON", "NULL", "INPUT"), p.accept("SQL", "SECURITY", "DEFINER"):
			clause = first.key
		case p.accept("DETERMINISTIC"), p.accept("NOT", "DETERMINISTIC"):
			clause = "DETERMINISTIC"
		case p.accept("CONTAINS", "SQL"), p.accept("READS", "SQL", "DATA"):
			clause = "on data access"
		case first.is("LANGUAGE", "RETURNS", "SQL", "NO", "MODIFIES", "SPECIFIC"):
			p.unsupported(first.pos, "A function with "+first.key+" "+p.peek(1).key)
		default:
			p.unexpected("RETURN and the function's body")
		}
		if seen[clause] {
			p.fail(first.pos, "DUPLICATE_CLAUSES", "The clause %s is given twice.", clause)
		}
		seen[clause] = true
	}
}
