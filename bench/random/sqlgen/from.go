package sqlgen

import (
	"slices"
	"strings"
)

const (
	// rowBudget is about the most rows that a FROM clause yields, were every join a cross product.
	rowBudget = 3000
	// manyRows is more than any relation has.
	manyRows = 1e6
)

// relation is a query, or a FROM clause or a part of one.
type relation struct {
	*fragment
	columns []value
	// key lists columns that identify a row, if any are known to.
	key []value
	// rows is about the most that it has.
	rows int
	// aliases are the names that a hint can use.
	aliases []*fragment
	// order is a query's ORDER BY.
	order *fragment
}

// table returns a stored table of at most the given rows, or else a very small one.
func (g *generator) table(budget int) relation {
	var fitting []shape
	for _, s := range shapes {
		if s.rows <= max(budget, 6) {
			fitting = append(fitting, slices.Repeat([]shape{s}, s.weight)...)
		}
	}
	s, alias := pick(g, fitting...), g.name("t")
	r := relation{fragment: sql("%s %s", sql(s.name).or(sql("few")), alias), rows: s.rows, aliases: []*fragment{alias}}
	for _, c := range columns {
		r.columns = append(r.columns, c.of(alias))
	}
	r.key = []value{idColumn.of(alias)}
	r.columns = slices.Insert(r.columns, 2, r.key[0])
	return r
}

// aliased returns a query or a table's name, written by format, as an item of a FROM clause.
func (g *generator) aliased(format string, query relation) relation {
	alias := g.name("v")
	r := relation{fragment: sql(format+" %s", query.fragment, alias), rows: query.rows, aliases: []*fragment{alias}}
	for _, c := range query.columns {
		r.columns = append(r.columns, c.as(sql("%s.%s", alias, c.fragment)))
	}
	return r
}

func (g *generator) source(nesting, budget int) relation {
	switch {
	case len(g.ctes) > 0 && g.percent(50):
		if cte := pick(g, g.ctes...); cte.rows <= budget {
			return g.aliased("%s", cte)
		}
	case nesting > 0 && g.percent(30):
		return g.aliased("(%s)", g.query(request{kinds: g.kinds(), nesting: nesting - 1, budget: budget}))
	case g.percent(4):
		return g.aliased("(%s)", g.exploded(budget))
	}
	return g.table(budget)
}

// exploded returns a query with a row for each element of an array.
func (g *generator) exploded(budget int) relation {
	table := g.table(budget / 2)
	kept, element := g.column(table.columns), g.expression(scope{columns: table.columns}, array, 1)
	names := []value{kept.as(g.name("c")), {g.name("c"), integer, small}}
	text := sql("SELECT %s AS %s, %s(%s) AS %s FROM %s",
		kept.fragment, names[0].fragment, either("explode", "unnest"), element.fragment, names[1].fragment, table.fragment)
	return relation{fragment: text, columns: names, rows: 2 * table.rows}
}

func (g *generator) from(nesting, budget int) relation {
	if g.percent(4) {
		return g.joinUsing(budget)
	}
	r := g.source(nesting, budget)
	for range pick(g, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3) {
		left := budget / max(1, r.rows)
		if left == 0 {
			break
		}
		if nesting > 0 && g.percent(8) {
			r = g.joinLateral(r, nesting, left)
		} else if right := g.source(nesting, left); g.percent(10) {
			nested := g.join(right, g.table(left/max(1, right.rows)))
			nested.fragment = sql("(%s)", nested.fragment).or(right.fragment)
			r = g.join(r, nested)
		} else {
			r = g.join(r, right)
		}
	}
	return r
}

func (g *generator) join(left, right relation) relation {
	on := g.link(left.columns, right.columns)
	switch g.between(0, 11) {
	case 0:
		return joined(left, right, sql("%s CROSS JOIN %s", left.fragment, right.fragment))
	case 1, 2:
		left.fragment = either("%s LEFT %s JOIN %s ON %s", "%s %s JOIN %s ON %s",
			left.fragment, g.oneOf("SEMI", "ANTI"), right.fragment, on).or(left.fragment)
		left.aliases = slices.Concat(left.aliases, right.aliases)
		return left
	}
	return joined(left, right, sql("%s %sJOIN %s ON %s", left.fragment, g.outerJoin(), right.fragment, on))
}

func (g *generator) outerJoin() *fragment {
	return g.sometimes(55, g.oneOf("LEFT ", "LEFT ", "RIGHT ", "FULL "))
}

// joinUsing joins two tables by name. It is a whole FROM clause, where the shared name is not ambiguous.
func (g *generator) joinUsing(budget int) relation {
	left := g.table(min(budget, 50))
	right, shared := g.table(budget/max(1, left.rows)), pick(g, columns...)
	r := joined(left, right, sql("%s %sJOIN %s USING (%s)", left.fragment, g.outerJoin(), right.fragment, sql(shared.name)))
	// Spark hides the two originals of the shared column from most clauses.
	hidden := func(v value) bool { return strings.HasSuffix(v.render(Spark), "."+shared.name) }
	r.columns = slices.DeleteFunc(r.columns, hidden)
	alias := g.name("c")
	r.columns = append(sample(g, 3, r.columns), value{sql(shared.name), shared.kind, shared.extent})
	var items []*fragment
	for i, c := range r.columns {
		name := sql("%s_%s", alias, word("%d", i))
		items, r.columns[i] = append(items, optional(sql("%s AS %s", c.fragment, name))), c.as(name)
	}
	r.fragment = sql("SELECT %s FROM %s", commas(items...), r.fragment)
	return g.aliased("(%s)", r)
}

func (g *generator) joinLateral(left relation, nesting, budget int) relation {
	right := g.aliased("LATERAL (%s)", g.query(request{kinds: g.kinds(), nesting: nesting - 1, budget: budget, outer: left.columns}))
	return joined(left, right, sql("%s %sJOIN %s ON true", left.fragment, g.sometimes(50, sql("LEFT ")), right.fragment))
}

func joined(left, right relation, text *fragment) relation {
	r := relation{
		fragment: text.or(left.fragment, right.fragment),
		columns:  slices.Concat(left.columns, right.columns),
		rows:     max(left.rows*right.rows, left.rows+right.rows),
		aliases:  slices.Concat(left.aliases, right.aliases),
	}
	if left.key != nil && right.key != nil {
		r.key = slices.Concat(left.key, right.key)
	}
	return r
}
