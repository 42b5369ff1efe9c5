package sqlgen

import "slices"

// scope is what an expression may use.
type scope struct {
	columns []value
	// nesting is how many levels of subqueries it may have.
	nesting int
	// grouped says that the columns are the output of an aggregation, which subqueries may not refer to.
	grouped bool
}

func (s scope) flat() scope { return scope{columns: s.columns} }

func (s scope) ofKind(k kind) []value {
	return slices.DeleteFunc(slices.Clone(s.columns), func(v value) bool { return v.kind != k })
}

// column favours early columns, which in a table are those with the most matches.
func (g *generator) column(columns []value) value {
	if g.percent(30) {
		columns = columns[:min(3, len(columns))]
	}
	return pick(g, columns...)
}

func (g *generator) leaf(s scope, k kind) value {
	switch columns := s.ofKind(k); {
	case g.percent(2):
		return g.literal(k).as(null(k))
	case len(columns) > 0 && g.percent(85):
		return pick(g, columns...)
	}
	return g.literal(k)
}

func (g *generator) expression(s scope, k kind, depth int) value {
	if depth <= 0 || g.percent(35) {
		return g.leaf(s, k)
	}
	var v value
	switch {
	case s.nesting > 0 && g.percent(10):
		v = g.scalarSubquery(s, k)
	case k == boolean:
		return value{fragment: g.predicate(s, depth), kind: boolean}
	case g.percent(30):
		v = g.conditional(s, k, depth-1)
	case k.numeric() && g.percent(55):
		v = g.arithmetic(s, k, depth-1)
	default:
		v = g.call(s, k, depth-1)
	}
	return v.as(v.or(g.literal(k).fragment))
}

func (g *generator) conditional(s scope, k kind, depth int) value {
	a, b := g.expression(s, k, depth), g.expression(s, k, depth)
	var f *fragment
	switch g.between(0, 5) {
	case 0:
		f = sql("CASE WHEN %s THEN %s%s END", g.predicate(s, depth), a.fragment, g.sometimes(70, sql(" ELSE %s", b.fragment)))
	case 1:
		operand := g.leaf(s, g.kind())
		f = sql("CASE %s WHEN %s THEN %s WHEN %s THEN %s END", operand.fragment,
			g.literal(operand.kind).fragment, a.fragment, g.leaf(s, operand.kind).fragment, b.fragment)
	case 2:
		f = sql("if(%s, %s, %s)", g.predicate(s, depth), a.fragment, b.fragment)
	case 3:
		return a.as(sql("nullif(%s, %s)", a.fragment, b.fragment).or(a.fragment))
	default:
		f = sql("%s(%s, %s)", g.oneOf("coalesce", "coalesce", "greatest", "least"), a.fragment, b.fragment)
	}
	return value{f.or(a.fragment, b.fragment), k, a.merge(b.extent)}
}

// arithmetic widens its left operand where Spark's type could overflow, and always for DuckDB, whose types are narrower.
func (g *generator) arithmetic(s scope, k kind, depth int) value {
	a, b := g.expression(s, k, depth), g.expression(s, k, depth)
	if k != integer && g.percent(30) {
		b = g.expression(s, integer, 0)
		b.digits, b.room = 20, 0
	}
	e := a.merge(b.extent)
	operator := pick(g, "+", "-", "*")
	if operator == "*" {
		e.bound, e.scale, e.digits = a.bound*b.bound, a.scale+b.scale, a.digits+b.digits+1
	} else {
		e.bound, e.digits = a.bound+b.bound, e.digits+1
	}
	left := a.fragment
	switch {
	case e.scale > maxScale || e.bound > [...]float64{integer: bigintRoom, decimal: decimalRoom, double: doubleRoom}[k]:
		return a
	case k == decimal:
		left = either("%[1]s", "CAST(%s AS %s)", left, word("DECIMAL(%d,%d)", roomDigits+a.scale, a.scale))
	case e.bound > e.room:
		left, e.room = sql("CAST(%s AS %s)", left, widest(k)), map[kind]float64{integer: bigintRoom, double: doubleRoom}[k]
	default:
		left = either("%[1]s", "CAST(%s AS %s)", left, widest(k))
	}
	v := narrowed(value{sql("(%s %s %s)", left, sql(operator), b.fragment), k, e})
	if b.kind == k {
		return v.as(v.or(a.fragment, b.fragment))
	}
	return v.as(v.or(a.fragment))
}

func widest(k kind) *fragment {
	if k == integer {
		return sql("BIGINT")
	}
	return sql("DOUBLE")
}

// call returns a call of a function that yields the kind.
func (g *generator) call(s scope, k kind, depth int) value {
	f := pick(g, functions[k]...)
	var arguments []value
	var simpler []*fragment
	for _, argumentKind := range f.arguments {
		var argument value
		if argumentKind == count {
			argument.fragment = g.number(1, 4)
		} else if argument = g.expression(s, argumentKind, depth); argumentKind == k {
			simpler = append(simpler, argument.fragment)
		}
		arguments = append(arguments, argument)
	}
	v := value{either(f.spark, f.duck(), fragments(arguments)...).or(simpler...), k, small}
	if f.extent != nil {
		if v.extent = f.extent(arguments[0].extent); v.extent == (extent{}) {
			return g.leaf(s, k)
		}
	}
	return narrowed(v)
}
