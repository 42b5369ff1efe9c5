package sqlgen

import "slices"

var (
	always = sql("true")
	never  = sql("false")
)

func (g *generator) predicate(s scope, depth int) *fragment {
	if depth > 0 && g.percent(35) {
		a := g.predicate(s, depth-1)
		if g.percent(20) {
			return sql(pick(g, "(NOT %s)", "(NOT %s)", "(%s IS NOT TRUE)", "(%s IS FALSE)", "(%s IS NULL)"), a).or(a)
		}
		b := g.predicate(s, depth-1)
		return sql("(%s %s %s)", a, g.oneOf("AND", "OR"), b).or(a, b)
	}
	if s.nesting > 0 && g.percent(35) {
		return g.subqueryPredicate(s).or(always, never)
	}
	return g.test(s, depth-1).or(always, never)
}

// filter returns a predicate that keeps more rows than most, since an empty result tests little.
func (g *generator) filter(s scope, depth int) *fragment {
	a := g.predicate(s, depth)
	if len(s.columns) == 0 || g.percent(45) {
		return a
	}
	column := pick(g, s.columns...)
	b := sql("(%s %s %s)", column.fragment, g.oneOf("<>", "<>", ">=", "<="), g.literal(column.kind).fragment)
	return sql("(%s OR %s)", a, b).or(a, b)
}

// test returns a predicate that is not made of others.
func (g *generator) test(s scope, depth int) *fragment {
	k := g.kind()
	if len(s.columns) > 0 && len(s.ofKind(k)) == 0 {
		k = pick(g, s.columns...).kind
	}
	a := g.expression(s, k, depth).fragment
	not := g.sometimes(35, sql("NOT "))
	switch g.between(0, 9) {
	case 0:
		return sql("(%s IS %sNULL)", a, not)
	case 1:
		return either("(%s %sBETWEEN %s AND %s)", "(%[2]s(%[1]s >= %[3]s AND %[1]s <= %[4]s))", a, not, g.leaf(s, k).fragment, g.literal(k).fragment)
	case 2:
		items := []*fragment{g.literal(k).fragment, g.sometimes(15, null(k)), g.sometimes(20, g.leaf(s, k).fragment)}
		for range pick(g, 1, 2, 3, 12) {
			items = append(items, optional(g.literal(k).fragment))
		}
		return sql("(%s %sIN (%s))", a, not, commas(items...))
	case 3:
		return g.call(s, boolean, depth).fragment
	case 4, 5, 6:
		return g.comparison(a, g.literal(k).fragment)
	}
	if k == decimal && g.percent(30) {
		k = integer
	}
	return g.comparison(a, g.expression(s, k, depth).fragment)
}

func (g *generator) comparison(a, b *fragment) *fragment {
	if g.percent(10) {
		return pick(g, nullSafeEqual(a, b), sql("(%s IS DISTINCT FROM %s)", a, b))
	}
	return sql("(%s %s %s)", a, g.oneOf("=", "<>", "<>", "<", "<=", ">", ">="), b)
}

func nullSafeEqual(a, b *fragment) *fragment {
	return either("(%s <=> %s)", "(%s IS NOT DISTINCT FROM %s)", a, b)
}

// link returns a condition between two sets of columns, as joins and correlated subqueries have.
func (g *generator) link(left, right []value) *fragment {
	var terms []*fragment
	for range pick(g, 1, 1, 1, 1, 1, 1, 2, 2, 3) {
		a := g.column(left)
		matches := scope{columns: right}.ofKind(a.kind)
		if len(matches) == 0 {
			continue
		}
		// Columns of the same extent are likely to have values in common.
		if alike := slices.DeleteFunc(slices.Clone(matches), func(v value) bool { return v.extent != a.extent }); len(alike) > 0 && g.percent(65) {
			matches = alike
		}
		b := g.column(matches)
		if g.percent(12) {
			a = g.expression(scope{columns: left}, a.kind, 1)
		}
		term := sql("(%s = %s)", a.fragment, b.fragment)
		if g.percent(15) {
			term = nullSafeEqual(a.fragment, b.fragment)
		} else if g.percent(15 + 30*len(terms)) {
			term = g.comparison(a.fragment, b.fragment)
		}
		terms = append(terms, optional(term))
	}
	if len(terms) == 0 || g.percent(20) {
		both := slices.Concat(left, right)
		terms = append(terms, optional(g.filter(scope{columns: pick(g, left, right, both)}, 1)))
	}
	return sql("(%s)", list(pick(g, " AND ", " AND ", " AND ", " AND ", " OR "), terms...)).or(always)
}

// outer returns the columns that a subquery in the scope is correlated with, if any.
func (g *generator) outer(s scope) []value {
	if s.grouped || g.percent(30) {
		return nil
	}
	return s.columns
}

func (g *generator) subqueryPredicate(s scope) *fragment {
	want := request{kinds: []kind{g.kind()}, nesting: s.nesting - 1, outer: g.outer(s)}
	a := g.expression(s.flat(), want.kinds[0], 1).fragment
	not := g.sometimes(45, sql("NOT "))
	switch g.between(0, 9) {
	case 0, 1, 2:
		return sql("(%sEXISTS (%s))", not, g.query(want).fragment)
	case 3, 4, 5:
		return sql("(%s %sIN (%s))", a, not, g.query(want).fragment)
	case 6:
		// DuckDB does not compare rows with NULLs as the standard does, so its text spells that out.
		want.kinds = append(want.kinds, g.kind())
		b := g.leaf(s, want.kinds[1]).fragment
		return either("((%[1]s, %[2]s) %[3]sIN (%[4]s))",
			"(%[3]s(SELECT CASE max(CASE p = %[1]s AND q = %[2]s WHEN true THEN 2 WHEN false THEN 0 ELSE 1 END) "+
				"WHEN 2 THEN true WHEN 1 THEN NULL ELSE false END FROM (%[4]s) pairs(p, q)))", a, b, not, g.query(want).fragment)
	}
	return g.comparison(a, g.scalarSubquery(s, want.kinds[0]).fragment)
}

func (g *generator) scalarSubquery(s scope, k kind) value {
	subquery := g.query(request{kinds: []kind{k}, nesting: s.nesting - 1, outer: g.outer(s), single: true})
	return subquery.columns[0].as(sql("(%s)", subquery.fragment))
}
