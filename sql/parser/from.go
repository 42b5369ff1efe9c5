package parser

import (
	"strconv"

	"github.com/spillway-sql/spillway/sql/ast"
)

var joinWords = []string{"JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL"}

func (p *parser) from() ast.Relation {
	defer p.leave(p.enter())
	relation := p.extensions(p.relationPrimary())
	for p.at(",") {
		p.wrap()
		join := &ast.Join{Place: p.place(), Kind: ast.CrossJoin, Left: relation}
		p.advance()
		join.Lateral = p.accept("LATERAL")
		join.Right = p.relationPrimary()
		// As in Spark, a JOIN after a comma sees all the tables before it.
		relation = p.extensions(join)
	}
	return p.extensions(p.lateralViews(relation))
}

func (p *parser) extensions(relation ast.Relation) ast.Relation {
	for {
		extended := p.extension(relation)
		if extended == nil {
			return relation
		}
		p.wrap()
		relation = extended
	}
}

// extension parses a join, PIVOT or UNPIVOT of input, or returns nil.
func (p *parser) extension(input ast.Relation) ast.Relation {
	switch {
	case p.peek(0).is(joinWords...):
		return p.join(input)
	case p.at("PIVOT"):
		return p.pivot(input)
	case p.at("UNPIVOT"):
		return p.aliased(p.unpivot(input))
	}
	return nil
}

func (p *parser) join(left ast.Relation) *ast.Join {
	join := &ast.Join{Place: p.place(), Left: left, Natural: p.accept("NATURAL"), Kind: p.joinKind()}
	p.expect("JOIN")
	join.Lateral = p.accept("LATERAL")
	join.Right = p.relationPrimary()
	switch {
	case join.Natural:
	case p.accept("ON"):
		join.On = p.expression()
	case p.accept("USING"):
		join.Using = parenthesized(p, p.name)
	}
	return join
}

func (p *parser) joinKind() ast.JoinKind {
	side := p.acceptOne("INNER", "CROSS", "LEFT", "RIGHT", "FULL")
	switch {
	case (side == "" || side == "LEFT") && p.accept("SEMI"):
		return ast.SemiJoin
	case (side == "" || side == "LEFT") && p.accept("ANTI"):
		return ast.AntiJoin
	case side == "" || side == "INNER":
		return ast.InnerJoin
	case side == "CROSS":
		return ast.CrossJoin
	}
	p.accept("OUTER")
	return ast.JoinKind(side + " OUTER")
}

func (p *parser) relationPrimary() ast.Relation {
	defer p.leave(p.enter())
	place := p.place()
	var relation ast.Relation
	switch {
	case p.atSubquery(0):
		relation = &ast.Aliased{Place: place, Input: p.subquery()}
	case p.accept("("):
		relation = p.extensions(p.relationPrimary())
		p.expect(")")
	case p.at("VALUES") && p.peek(1).kind != endToken:
		relation = p.values()
	case p.accept("LATERAL"):
		return p.relationPrimary()
	case p.atMisplacedKeyword():
		p.unexpected("a table")
	case p.peek(0).kind == stringToken:
		p.unexpected("a table, or a file such as csv.`path` or parquet.`path`")
	default:
		table := p.table()
		if relation = table; p.at("(") {
			relation = &ast.TableFunction{Place: place, Call: p.arguments(&ast.Call{Place: place, Name: table.Name})}
		}
	}
	if p.at("TABLESAMPLE") {
		relation = p.sample(relation)
	}
	return p.aliased(relation)
}

func (p *parser) table() *ast.Table {
	table := &ast.Table{Place: p.place(), Name: p.identifier()}
	p.rejectHyphen()
	return table
}

func (p *parser) values() *ast.Values {
	values := &ast.Values{Place: p.place()}
	p.expect("VALUES")
	values.Rows = list(p, p.expression)
	return values
}

// aliased parses an optional [AS] name [(columns)].
func (p *parser) aliased(input ast.Relation) ast.Relation {
	if !p.accept("AS") && !p.atTableAlias() {
		return input
	}
	alias := &ast.Aliased{Place: p.place(), Input: input, Name: p.aliasName()}
	if p.at("(") {
		alias.Columns = parenthesized(p, p.name)
	}
	return alias
}

func (p *parser) atTableAlias() bool {
	next := p.peek(0)
	return next.isName() && !next.is(clauseWords...) && !next.is(joinWords...) && !next.is("ON", "USING", "PIVOT", "UNPIVOT")
}

func (p *parser) lateralViews(input ast.Relation) ast.Relation {
	for p.at("LATERAL", "VIEW") {
		p.wrap()
		view := &ast.LateralView{Place: p.place(), Input: input}
		p.expect("LATERAL", "VIEW")
		view.Outer = p.accept("OUTER")
		view.Call = p.arguments(&ast.Call{Place: p.place(), Name: p.identifier()})
		if !p.at("AS") {
			view.Name = p.name()
		}
		if p.accept("AS") || p.atTableAlias() {
			view.Columns = list(p, p.name)
		}
		input = view
	}
	return input
}

func (p *parser) pivot(input ast.Relation) *ast.Pivot {
	pivot := &ast.Pivot{Place: p.place(), Input: input}
	p.expect("PIVOT", "(")
	pivot.Aggregates = list(p, p.namedExpression)
	p.expect("FOR")
	pivot.Columns = oneOrParenthesized(p, func() ast.Expr { return p.columnName() })
	p.expect("IN")
	pivot.Values = parenthesized(p, p.namedExpression)
	p.expect(")")
	return pivot
}

func (p *parser) unpivot(input ast.Relation) *ast.Unpivot {
	unpivot := &ast.Unpivot{Place: p.place(), Input: input}
	p.expect("UNPIVOT")
	if treatment := p.acceptOne("INCLUDE", "EXCLUDE"); treatment != "" {
		p.expect("NULLS")
		unpivot.IncludeNulls = treatment == "INCLUDE"
	}
	p.expect("(")
	unpivot.ValueColumns = oneOrParenthesized(p, p.name)
	p.expect("FOR")
	unpivot.NameColumn = p.name()
	p.expect("IN")
	unpivot.Groups = parenthesized(p, func() ast.UnpivotGroup {
		group := ast.UnpivotGroup{Columns: oneOrParenthesized(p, p.columnName)}
		if p.accept("AS") || p.peek(0).isName() {
			group.Alias = p.aliasName()
		}
		return group
	})
	p.expect(")")
	return unpivot
}

func (p *parser) sample(input ast.Relation) *ast.Sample {
	sample := &ast.Sample{Place: p.place(), Input: input}
	p.expect("TABLESAMPLE", "(")
	switch {
	case p.accept("BUCKET"):
		buckets := p.integer()
		p.expect("OUT", "OF")
		sample.Fraction = float64(buckets) / float64(p.integer())
	case p.peek(1).is("PERCENT"):
		percent, err := strconv.ParseFloat(p.source(p.peek(0)), 64)
		if err != nil {
			p.unexpected("a percentage")
		}
		p.index += 2
		sample.Fraction = percent / 100
	default:
		sample.Rows = p.expression()
		p.expect("ROWS")
	}
	if valid := sample.Fraction >= 0 && sample.Fraction <= 1; !valid {
		p.fail(sample.At, invalidSyntax, "TABLESAMPLE takes between 0 and 100 percent of the rows.")
	}
	p.expect(")")
	if p.accept("REPEATABLE", "(") {
		sample.Seed = new(int64(p.integer()))
		p.expect(")")
	}
	return sample
}
