package sqlgen

import "slices"

// window returns a window function of the kind. Those that tell peers apart need key, the columns that identify a row.
func (g *generator) window(s scope, key []value, k kind) value {
	partition := g.sometimes(70, sql("PARTITION BY %s", commas(fragments(sample(g, pick(g, 1, 1, 2), s.columns))...)))
	over := func(order []value, frame *fragment) *fragment {
		return sql(" OVER (%s)", list(" ", partition, sql("ORDER BY %s", g.sortKeys(fragments(order))), frame))
	}
	order := sample(g, pick(g, 1, 1, 2), s.columns)
	if len(key) > 0 && g.percent(55) {
		order = slices.Concat(order[:g.between(0, 1)], key)
		return g.positional(s, k, func(frame *fragment) *fragment { return over(order, frame) })
	}
	switch distances := s.ofKind(pick(g, integer, integer, decimal)); {
	case k == integer && g.percent(35):
		return value{sql("%s()%s", g.oneOf("rank", "dense_rank"), over(order, nothing)), integer, extent{bound: manyRows, room: intRoom}}
	case g.percent(25):
		return g.aggregate(s, k, sql(" OVER (%s)", partition))
	case len(distances) > 0 && g.percent(50):
		// Spark gives the offsets, and the frame's ends, the type of the key.
		if by := pick(g, distances...); by.bound < 1e6 && (by.room >= intRoom || by.kind == decimal && by.bound >= 1e5) {
			return g.aggregate(s, k, over([]value{by}, g.frame("RANGE")))
		}
	}
	return g.aggregate(s, k, over(order, g.sometimes(40, g.oneOf(
		"RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "RANGE BETWEEN CURRENT ROW AND CURRENT ROW", "RANGE UNBOUNDED PRECEDING"))))
}

// positional returns a window function that depends on a total order.
func (g *generator) positional(s scope, k kind, over func(frame *fragment) *fragment) value {
	v := g.expression(s.flat(), k, 1)
	ignoreNulls := g.sometimes(25, sql(" IGNORE NULLS"))
	switch g.between(0, 5) {
	case 0:
		if k == integer {
			call := pick(g, sql("row_number()"), sql("row_number()"), sql("ntile(%s)", g.number(1, 5)))
			return value{sql("%s%s", call, over(nothing)), integer, extent{bound: manyRows, room: intRoom}}
		}
		fallthrough
	case 1:
		// Each engine has its own rule for a default of another type than the value's.
		fallback := g.sometimes(30, sql(", %s", v.fragment))
		return v.as(sql("%s(%s, %s%s)%s", g.oneOf("lag", "lead"), v.fragment, g.number(0, 3), fallback, over(nothing)))
	case 2:
		return v.as(either("%s(%s)%s%s", "%s(%s%s)%s", g.oneOf("first_value", "last_value"), v.fragment, ignoreNulls, over(g.frame("ROWS"))))
	case 3:
		return v.as(either("nth_value(%s, %s)%s%s", "nth_value(%s, %s%s)%s", v.fragment, g.number(1, 3), ignoreNulls, over(g.frame("ROWS"))))
	}
	return g.aggregate(s, k, over(g.frame("ROWS")))
}

func (g *generator) frame(unit string) *fragment {
	bounds := []string{"UNBOUNDED PRECEDING", "5 PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING", "UNBOUNDED FOLLOWING"}
	start := g.between(0, len(bounds)-2)
	end := g.between(max(1, start), len(bounds)-1)
	return optional(word("%s BETWEEN %s AND %s", unit, bounds[start], bounds[end]))
}

// sortKeys gives each key a direction. A key goes when the fragment that it needs does.
func (g *generator) sortKeys(keys []*fragment) *fragment {
	items := make([]*fragment, len(keys))
	for i, key := range keys {
		items[i] = list(" ", key, g.sometimes(40, sql("DESC")), g.sometimes(25, g.oneOf("NULLS FIRST", "NULLS LAST")))
		items[i].needs = key.needs
	}
	return commas(items...)
}
