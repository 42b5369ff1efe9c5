package sqlgen

// aggregateCall returns an aggregate of the kind, without modifiers, as a function name and an argument.
func (g *generator) aggregateCall(s scope, k kind) (function *fragment, result value) {
	argument := g.expression(s.flat(), k, pick(g, 0, 0, 1, 2))
	total := argument
	total.bound *= manyRows
	total.digits += 10
	switch {
	case k == integer && g.percent(40):
		return sql("count"), value{g.expression(s.flat(), g.kind(), 1).fragment, integer, counted}
	case k == boolean && g.percent(60):
		return g.oneOf("bool_and", "bool_or"), argument
	case g.percent(35):
	case k == integer && total.bound < bigintRoom:
		total.room = bigintRoom
		return castSum, total
	case k == double && total.bound < doubleRoom:
		total.room = doubleRoom
		return sql("sum"), total
	case k == decimal && total.bound < decimalRoom:
		return sql("sum"), total
	}
	return g.oneOf("min", "max"), argument
}

// castSum is the sum of integers, which DuckDB gives a type of its own.
var castSum = sql("sum")

// aggregate returns an aggregate of the kind, as a window function if over is not nothing.
func (g *generator) aggregate(s scope, k kind, over *fragment) value {
	function, v := g.aggregateCall(s, k)
	distinct, filter := nothing, nothing
	if over == nothing {
		distinct = g.sometimes(20, sql("DISTINCT "))
		filter = g.sometimes(15, sql(" FILTER (WHERE %s)", g.predicate(s.flat(), 1)))
	}
	if k == integer && g.percent(20) {
		return value{sql("count(*)%s%s", filter, over), integer, counted}
	}
	call := sql("%s(%s%s)%s%s", function, distinct, v.fragment, filter, over)
	if function == castSum {
		call = either("%s", "CAST(%s AS BIGINT)", call)
	}
	return narrowed(v.as(call))
}

// inexactAggregate returns an aggregate whose last digits differ between engines.
func (g *generator) inexactAggregate(s scope) *fragment {
	if g.percent(70) {
		return sql("avg(%s%s)", g.sometimes(15, sql("DISTINCT ")), g.leaf(s, pick(g, integer, decimal, double)).modest())
	}
	return sql("%s(%s)", g.oneOf("stddev_samp", "var_pop", "var_samp"), g.leaf(s, integer).modest())
}

// modest keeps a number so small that adding it to others as a double loses nothing that counts.
func (v value) modest() *fragment {
	if v.bound <= 1e5 {
		return v.fragment
	}
	return sql("CASE WHEN abs(%[1]s) < 100000 THEN %[1]s END", v.fragment)
}

// grouping is an aggregation's GROUP BY clause and what can be selected from it.
type grouping struct {
	clause *fragment
	keys   []value
	// unique says that no two groups have the same keys.
	unique bool
}

// groupBy makes no empty grouping set in a correlated query, where DuckDB omits its row if there is no input.
func (g *generator) groupBy(s scope, correlated bool) grouping {
	keys := sample(g, pick(g, 1, 1, 1, 2, 2, 3), s.columns)
	if g.percent(75) {
		if g.percent(25) {
			keys[0] = keys[0].as(sql("nullif(%s, %s)", keys[0].fragment, g.literal(keys[0].kind).fragment).or(keys[0].fragment))
		}
		return grouping{sql(" GROUP BY %s", commas(fragments(keys)...)), keys, true}
	}
	all := commas(fragments(keys)...)
	clause := sql(pick(g, "ROLLUP (%s)", "CUBE (%s)"), all)
	fewest := 0
	if correlated {
		fewest = 1
	}
	if correlated || g.percent(40) {
		sets := []*fragment{sql("(%s)", all)}
		for range g.between(1, 3) {
			sets = append(sets, optional(sql("(%s)", commas(fragments(sample(g, g.between(fewest, 2), keys))...))))
		}
		clause = sql("GROUPING SETS (%s)", commas(sets...))
	}
	flag := value{sql("grouping(%s)", pick(g, keys...).fragment), integer, extent{bound: 1, room: 127}}
	return grouping{sql(" GROUP BY %s", clause.or(all)), append(keys, flag), false}
}
