package parser

import "github.com/spillway-sql/spillway/sql/ast"

func (p *parser) atWorkloadStatement() bool {
	return p.peek(0).is("CREATE", "ALTER", "DROP") && p.peek(1).is("WORKLOAD") ||
		p.at("CREATE", "OR", "REPLACE", "WORKLOAD") || p.at("SHOW", "WORKLOADS")
}

func (p *parser) workloadStatement(place ast.Place) *ast.Workload {
	w := &ast.Workload{Place: place, Verb: ast.WorkloadVerb(p.advance().key), Replace: p.accept("OR", "REPLACE")}
	p.advance()
	switch w.Verb {
	case ast.ShowWorkloads:
		if w.Name = "*"; p.accept("LIKE") || !p.atEnd() {
			w.Name = p.stringLiteral()
		}
	case ast.DropWorkload:
		w.Conditional, w.Name = p.accept("IF", "EXISTS"), p.name()
	case ast.CreateWorkload:
		if w.Conditional, w.Name = !w.Replace && p.accept("IF", "NOT", "EXISTS"), p.name(); p.accept("WITH") {
			w.Properties = parenthesized(p, p.workloadProperty)
		}
	case ast.AlterWorkload:
		w.Name = p.name()
		p.expectOne("SET", "WITH")
		w.Properties = parenthesized(p, p.workloadProperty)
	}
	return w
}

func (p *parser) workloadProperty() ast.WorkloadProperty {
	property := ast.WorkloadProperty{Place: p.place()}
	if p.peek(0).kind == stringToken {
		property.Key = p.stringLiteral()
	} else {
		property.Key = p.name()
	}
	p.expect("=")
	switch sign := p.acceptOne("-", "+"); {
	case p.peek(0).kind == numberToken || sign == "" && p.peek(0).kind == wordToken:
		property.Value = sign + p.source(p.advance())
	case sign == "" && p.peek(0).kind == stringToken:
		property.Value = p.stringLiteral()
	default:
		p.unexpected("a string or a number")
	}
	return property
}
