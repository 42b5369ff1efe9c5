package parser

import (
	"slices"

	"github.com/spillway-sql/spillway/sql/ast"
)

var (
	queryStarts  = []string{"SELECT", "WITH", "VALUES", "FROM", "TABLE"}
	setOperators = []string{"UNION", "INTERSECT", "EXCEPT", "MINUS"}
	// clauseWords start what may follow a SELECT list or a FROM clause, and so
	// are not taken for an alias without AS.
	clauseWords = append([]string{
		"FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET",
		"LATERAL", "SELECT", "FOR",
	}, setOperators...)
)

// atSubquery reports whether the ( ahead holds a query. With more parentheses
// inside, what follows them decides: ((SELECT 1) + 2) is no query.
func (p *parser) atSubquery(ahead int) bool {
	if !p.peek(ahead).is("(") {
		return false
	}
	for ahead++; p.peek(ahead).is("("); ahead++ {
		if after := p.afterParens(ahead); !after.is(")", "|>") && !after.is(clauseWords...) {
			return false
		}
	}
	first, second := p.peek(ahead), p.peek(ahead+1)
	return first.is("SELECT") || first.is(queryStarts...) && (second.kind != symbolToken || second.is("(", "-"))
}

func (p *parser) subquery() *ast.Query {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

func (p *parser) query() *ast.Query {
	defer p.leave(p.enter())
	return p.queryAfter(p.with())
}

// with returns a query that has only its place, and any WITH clause.
func (p *parser) with() *ast.Query {
	start := &ast.Query{Place: p.place()}
	if p.accept("WITH") {
		start.Recursive = p.peek(1).isName() && !p.peek(1).is("AS") && p.accept("RECURSIVE")
		start.With = list(p, p.cte)
		if p.peek(0).is("MERGE", "UPDATE", "DELETE") {
			p.unsupported(p.peek(0).pos, "The statement "+p.peek(0).key)
		}
	}
	return start
}

func (p *parser) queryAfter(start *ast.Query) *ast.Query {
	query := p.queryClauses(p.setExpression())
	for p.accept("|>") {
		p.wrap()
		query = p.queryClauses(p.pipeOperator(query))
	}
	query.Place, query.With, query.Recursive = start.Place, start.With, start.Recursive
	return query
}

func (p *parser) cte() ast.CTE {
	cte := ast.CTE{Place: p.place(), Name: p.name()}
	if p.at("(") && !p.atSubquery(0) {
		cte.Columns = parenthesized(p, p.name)
	}
	if p.accept("MAX", "RECURSION", "LEVEL") {
		cte.MaxLevel = p.integer()
	}
	p.accept("AS")
	cte.Query = p.subquery()
	return cte
}

// queryClauses parses ORDER BY, LIMIT and their kin after body.
func (p *parser) queryClauses(body ast.Relation) *ast.Query {
	query := &ast.Query{Place: ast.Place{At: body.Pos()}, Body: body}
	if p.accept("ORDER") {
		query.OrderBy = p.sortKeys()
	}
	if p.accept("CLUSTER") {
		p.expect("BY")
		query.DistributeBy = list(p, p.expression)
		for _, key := range query.DistributeBy {
			query.SortBy = append(query.SortBy, ast.SortKey{Expr: key, NullsFirst: true})
		}
	} else {
		if p.accept("DISTRIBUTE") {
			p.expect("BY")
			query.DistributeBy = list(p, p.expression)
		}
		if p.accept("SORT") {
			query.SortBy = p.sortKeys()
		}
	}
	if query.OrderBy != nil && (query.SortBy != nil || query.DistributeBy != nil) {
		p.unsupported(query.OrderBy[0].Expr.Pos(), "ORDER BY together with SORT BY, DISTRIBUTE BY or CLUSTER BY")
	}
	if block, ok := body.(*ast.Select); ok {
		block.Windows = append(block.Windows, p.namedWindows()...)
	}
	if p.accept("LIMIT") && !p.accept("ALL") {
		query.Limit = p.expression()
	}
	if p.accept("OFFSET") {
		query.Offset = p.expression()
	}
	return query
}

func (p *parser) sortKeys() []ast.SortKey {
	p.expect("BY")
	return list(p, func() ast.SortKey { return p.direction(p.expression()) })
}

func (p *parser) direction(e ast.Expr) ast.SortKey {
	key := ast.SortKey{Expr: e, Descending: p.acceptOne("ASC", "DESC") == "DESC"}
	key.NullsFirst = !key.Descending
	if p.accept("NULLS") {
		key.NullsFirst = p.expectOne("FIRST", "LAST") == "FIRST"
	}
	return key
}

func (p *parser) setExpression() ast.Relation {
	return p.setChain(p.intersection(), p.intersection, "UNION", "EXCEPT", "MINUS")
}

func (p *parser) intersection() ast.Relation {
	return p.setChain(p.queryPrimary(), p.queryPrimary, "INTERSECT")
}

// setChain gathers each run of one operator into a single node.
func (p *parser) setChain(left ast.Relation, operand func() ast.Relation, words ...string) ast.Relation {
	var chain *ast.SetOp
	for p.peek(0).is(words...) {
		place := p.place()
		op := ast.SetOperator(p.advance().key)
		if op == "MINUS" {
			op = ast.Except
		}
		all := p.acceptOne("ALL", "DISTINCT") == "ALL"
		if chain == nil || chain.Op != op || chain.All != all {
			p.wrap()
			chain = &ast.SetOp{Place: place, Op: op, All: all, Inputs: []ast.Relation{left}}
			left = chain
		}
		chain.Inputs = append(chain.Inputs, operand())
	}
	return left
}

func (p *parser) queryPrimary() ast.Relation {
	switch {
	case p.at("("):
		return p.subquery()
	case p.at("VALUES"):
		return p.aliased(p.values())
	case p.accept("TABLE"):
		return p.table()
	case p.at("SELECT"):
		return p.selectBlock(nil)
	case p.accept("FROM"):
		from := p.from()
		if p.at("SELECT") {
			return p.selectBlock(from)
		}
		return from
	}
	p.unexpected("a query")
	return nil
}

// selectBlock parses SELECT and its clauses; from is a FROM clause that came first.
func (p *parser) selectBlock(from ast.Relation) *ast.Select {
	defer p.leave(p.enter())
	block := p.selectList(from)
	if from == nil && p.accept("FROM") {
		block.From = p.from()
	}
	block.From = p.lateralViews(block.From)
	if p.accept("WHERE") {
		block.Where = p.expression()
	}
	if p.at("GROUP") {
		block.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		block.Having = p.expression()
	}
	block.Windows = p.namedWindows()
	return block
}

func (p *parser) selectList(from ast.Relation) *ast.Select {
	block := &ast.Select{Place: p.place(), From: from}
	p.expect("SELECT")
	for p.accept("/*+") {
		for !p.accept("*/") {
			hint := ast.Hint{Place: p.place(), Name: p.peek(0).key}
			if p.name(); p.at("(") {
				hint.Args = parenthesized(p, p.expression)
			}
			block.Hints = append(block.Hints, hint)
			p.accept(",")
		}
	}
	if !p.peek(1).is(",", "FROM") {
		block.Distinct = p.acceptOne("ALL", "DISTINCT") == "DISTINCT"
	}
	block.Items = list(p, func() ast.Expr {
		if p.at("FROM") && p.atMisplacedKeyword() {
			if p.peek(-1).is(",") {
				p.fail(p.peek(-1).pos, "TRAILING_COMMA_IN_SELECT", "Remove the comma before FROM.")
			}
			// Spark takes FROM for a column here.
			p.fail(p.peek(0).pos, "UNRESOLVED_COLUMN", "SELECT needs a column before FROM.")
		}
		return p.namedExpression()
	})
	return block
}

// namedExpression parses an expression with an optional alias.
func (p *parser) namedExpression() ast.Expr {
	e := p.expression()
	alias := &ast.Alias{Place: ast.Place{At: e.Pos()}, Expr: e}
	switch next := p.peek(0); {
	case p.accept("AS"):
		alias.Names = oneOrParenthesized(p, p.aliasName)
	case next.isName() && (!next.is(clauseWords...) || p.peek(1).is(",", "FROM") && !next.is(setOperators...) && !next.is("FROM")):
		alias.Names = []string{p.name()}
	default:
		return e
	}
	return alias
}

// aliasName also takes a name in double quotes, which elsewhere is a string.
func (p *parser) aliasName() string {
	if t := p.peek(0); t.kind == stringToken && p.text[t.start] == '"' {
		return unescape(p.source(p.advance()))
	}
	name := p.name()
	p.rejectHyphen()
	return name
}

// rejectHyphen explains a name such as my-table, where no subtraction can follow.
func (p *parser) rejectHyphen() {
	if p.at("-") && p.peek(1).isName() {
		p.fail(p.peek(-1).pos, "INVALID_IDENTIFIER", "A name with a hyphen needs backquotes, as in `%s-%s`.", p.source(p.peek(-1)), p.source(p.peek(1)))
	}
}

func (p *parser) groupBy() *ast.GroupBy {
	group := &ast.GroupBy{Place: p.place()}
	p.expect("GROUP", "BY")
	group.Items = list(p, func() ast.GroupItem {
		return p.groupItem(func() ast.GroupItem { return ast.GroupItem{Exprs: []ast.Expr{p.expression()}} })
	})
	switch {
	case p.accept("WITH", "ROLLUP"):
		group.Items = []ast.GroupItem{{Kind: ast.GroupRollup, Items: group.Items}}
	case p.accept("WITH", "CUBE"):
		group.Items = []ast.GroupItem{{Kind: ast.GroupCube, Items: group.Items}}
	case p.at("GROUPING", "SETS"):
		for _, item := range group.Items {
			group.Declared = append(group.Declared, item.Exprs...)
		}
		group.Items = []ast.GroupItem{p.groupItem(p.groupSet)}
	}
	return group
}

func (p *parser) groupItem(plain func() ast.GroupItem) ast.GroupItem {
	defer p.leave(p.enter())
	switch {
	case p.at("ROLLUP", "("):
		p.advance()
		return ast.GroupItem{Kind: ast.GroupRollup, Items: parenthesized(p, p.groupSet)}
	case p.at("CUBE", "("):
		p.advance()
		return ast.GroupItem{Kind: ast.GroupCube, Items: parenthesized(p, p.groupSet)}
	case p.accept("GROUPING", "SETS"):
		return ast.GroupItem{Kind: ast.GroupSets, Items: parenthesized(p, func() ast.GroupItem { return p.groupItem(p.groupSet) })}
	}
	return plain()
}

func (p *parser) groupSet() ast.GroupItem {
	if p.accept("(", ")") {
		return ast.GroupItem{}
	}
	e := p.expression()
	// With an alias inside, the parentheses make one struct.
	if row, ok := e.(*ast.Row); ok && !slices.ContainsFunc(row.Items, isAlias) {
		return ast.GroupItem{Exprs: row.Items}
	}
	return ast.GroupItem{Exprs: []ast.Expr{e}}
}

func isAlias(e ast.Expr) bool {
	_, ok := e.(*ast.Alias)
	return ok
}
