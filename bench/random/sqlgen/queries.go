package sqlgen

import (
	"cmp"
	"slices"
)

// subqueryBudget replaces rowBudget in a subquery of an expression, which may run for each outer row.
const subqueryBudget = 200

// request says what a query must be like.
type request struct {
	kinds   []kind
	nesting int
	// budget is about the most rows that it may have. Zero means subqueryBudget.
	budget int
	// outer holds columns of an enclosing query, to which its WHERE clause refers.
	outer []value
	// single asks for at most one row.
	single bool
	// final says that nothing reads its columns, so it may add some that are inexact.
	final bool
}

func (g *generator) kinds() []kind {
	kinds := make([]kind, g.between(1, 4))
	for i := range kinds {
		kinds[i] = g.kind()
	}
	return kinds
}

func (g *generator) statement() Query {
	nesting := pick(g, 0, 1, 1, 1, 2, 2)
	var definitions []*fragment
	recursive := g.percent(3)
	if recursive {
		definitions = append(definitions, optional(g.recursiveCTE()))
	}
	for range pick(g, 0, 0, 0, 0, 0, 0, 1, 2) {
		cte, name := g.query(request{kinds: g.kinds(), nesting: min(nesting, 1), budget: 50}), g.name("w")
		definitions = append(definitions, optional(sql("%s AS (%s)", name, cte.fragment)))
		cte.fragment = name
		g.ctes = append(g.ctes, cte)
	}
	body := g.query(request{kinds: g.kinds(), nesting: nesting, budget: rowBudget, final: true})
	with := nothing
	if recursive {
		with = optional(sql("WITH RECURSIVE %s ", commas(definitions...)))
	} else if len(definitions) > 0 {
		with = optional(sql("WITH %s ", commas(definitions...)))
	}
	return Query{sql("%s%s", with, body.fragment), body.order}
}

// recursiveCTE brings into scope a table that counts up from each row of a small one.
func (g *generator) recursiveCTE() *fragment {
	seed, name := g.table(12), g.name("w")
	kept, step := g.column(seed.columns), value{g.name("c"), integer, small}
	carried := kept.as(g.name("c"))
	g.ctes = append(g.ctes, relation{fragment: name, columns: []value{step, carried}, rows: 4 * seed.rows})
	return sql("%[1]s(%[2]s, %[3]s) AS (SELECT 1, %[4]s FROM %[5]s UNION ALL SELECT %[2]s + 1, %[3]s FROM %[1]s WHERE %[2]s < %[6]s)",
		name, step.fragment, carried.fragment, kept.fragment, seed.fragment, g.number(1, 4))
}

// query returns a query whose columns are their bare names.
func (g *generator) query(want request) relation {
	want.budget = cmp.Or(want.budget, subqueryBudget)
	// Spark allows few correlated subqueries under a LIMIT, and so few are made.
	ordered := g.percent(12) && (want.outer == nil || g.percent(30)) || want.final && g.percent(30)
	limited, single := want.single && ordered, want.single
	want.single, want.final = want.single && !limited, want.final && !ordered

	var r relation
	if !want.single && g.percent(12) {
		r = g.setOperation(want)
	} else {
		r = g.selection(want)
	}
	r.order = nothing
	if ordered {
		limit := g.sometimes(70, sql(" LIMIT %s%s", word("%d", pick(g, 0, 1, 1, 2, 2, 3, 3, 5, 5, 10, 10, 100)), g.sometimes(20, sql(" OFFSET %s", g.number(1, 4)))))
		if single {
			limit = sql(" LIMIT 1")
		}
		// Ordering by every column is total, as far as the answer can show.
		r.order = optional(sql(" ORDER BY %s%s", g.sortKeys(fragments(sample(g, len(r.columns), r.columns))), limit))
		r.fragment = sql("%s%s", r.fragment, r.order)
	}
	return r
}

func (g *generator) setOperation(want request) relation {
	want.final = false
	left := g.selection(want)
	want.nesting = max(0, want.nesting-1)
	right := g.query(want)
	operator := g.oneOf("UNION ALL", "UNION ALL", "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	r := relation{fragment: sql("(%s) %s (%s)", left.fragment, operator, right.fragment).or(left.fragment, right.fragment), rows: left.rows + right.rows}
	for i, c := range left.columns {
		c.extent = c.merge(right.columns[i].extent)
		r.columns = append(r.columns, c)
		// A column goes from both sides or from neither.
		right.columns[i].needs.simpler, right.columns[i].needs.needs = nil, c.needs
	}
	return r
}

// selection returns one SELECT, without ORDER BY.
func (g *generator) selection(want request) relation {
	from := g.from(want.nesting, want.budget)
	input := scope{columns: from.columns, nesting: want.nesting}
	where := g.where(input, want.outer)

	output, key, rows := input, from.key, from.rows
	groupBy, having := nothing, nothing
	aggregated := want.single || g.percent(35)
	var inexact *fragment
	if aggregated {
		groups := grouping{clause: nothing}
		if !want.single && g.percent(80) {
			groups = g.groupBy(input, want.outer != nil)
		}
		output, key, groupBy = scope{columns: groups.keys, nesting: want.nesting, grouped: true}, nil, groups.clause
		if groups.unique {
			key = groups.keys
		}
		for _, k := range want.kinds {
			output.columns = append(slices.Clip(output.columns), g.aggregate(input, k, nothing))
		}
		having = g.sometimes(20, sql(" HAVING %s", g.filter(output, 1)))
		inexact = g.inexactAggregate(input)
	} else {
		inexact = sql("%s / nullif(%s, 0)", g.leaf(input, pick(g, integer, decimal)).fragment, g.leaf(input, pick(g, integer, decimal)).fragment)
	}

	windowed := !want.single && g.percent(20) && (want.outer == nil || g.percent(20)) && (!aggregated || key != nil)
	r := relation{rows: rows}
	var items []*fragment
	for i, k := range want.kinds {
		var v value
		switch {
		case aggregated && i == 0 && groupBy == nothing:
			// Without GROUP BY, only an aggregate in the output makes this an aggregation.
			v = output.columns[0]
		case windowed && g.percent(60):
			v = g.window(output, key, k)
			v = v.as(v.or(g.literal(k).fragment))
		default:
			v = g.expression(output, k, pick(g, 0, 0, 1, 2, 3))
		}
		name := g.name("c")
		item := optional(sql("%s AS %s", v.fragment, name))
		items = append(items, item)
		r.columns = append(r.columns, v.as(&fragment{formats: name.formats, needs: item}))
	}
	distinct := g.sometimes(12, sql("DISTINCT "))
	if want.final && distinct == nothing {
		items = append(items, g.sometimes(25, sql("%s AS %s", inexact, g.name("c"))))
	}
	hint := either("/*+ %s(%s) */ ", "%.0s%.0s", g.oneOf("BROADCAST", "SHUFFLE_HASH", "MERGE"), pick(g, from.aliases...))
	if len(from.aliases) == 1 {
		hint = nothing
	}
	r.fragment = sql("SELECT %s%s%s FROM %s%s%s%s", g.sometimes(35, hint), distinct, commas(items...), from.fragment, where, groupBy, having)
	return r
}

func (g *generator) where(s scope, outer []value) *fragment {
	var terms []*fragment
	if outer != nil {
		terms = append(terms, optional(g.link(s.columns, outer)))
	}
	if g.percent(50 - 25*len(terms)) {
		terms = append(terms, optional(g.filter(s, 2)))
	}
	if len(terms) == 0 {
		return nothing
	}
	return optional(sql(" WHERE %s", list(" AND ", terms...)))
}
