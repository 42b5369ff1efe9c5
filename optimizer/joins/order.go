package joins

import (
	"cmp"
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// Order picks the order of joins, and the side of each that is built, by cost.
func Order(e *estimate.Estimator, root *plan.Node) {
	var order func(place *plan.Node)
	order = func(place *plan.Node) {
		if !movesFreely(*place) {
			for _, input := range (*place).Inputs() {
				order(input)
			}
			if join, ok := (*place).(*plan.Join); ok && join.Kind == plan.FullJoin && e.Of(join.Left).Rows < e.Of(join.Right).Rows {
				mirror(join)
			}
			return
		}
		g := &graph{Estimator: e}
		if g.add(place, order); e.Err == nil {
			g.measure()
			*place = g.build(g.search())
		}
	}
	order(root)
}

// tree is one way to join a set of tables.
type tree struct {
	tables tables
	// probe and build are nil for one table.
	probe, build *tree
	rows, width  float64
	costs
	// values describes each class that has a member among the tables.
	values []*estimate.Column
}

// costs splits a tree's cost by what a runtime filter from above would do to it.
type costs struct {
	// streamed falls with the rows that the filter passes, reading falls somewhat, and fixed stays.
	streamed, reading, fixed float64
}

func (c *costs) cost() float64 { return c.streamed + c.reading + c.fixed }

func (g *graph) leaf(i int) *tree {
	node := g.tables[i].node
	t := &tree{tables: 1 << i, rows: g.Of(node).Rows, width: estimate.Width(node.Columns())}
	t.reading = g.ReadCost(node)
	t.streamed = g.Of(node).Cost - t.reading
	for c := range g.classes {
		var values *estimate.Column
		if member := g.classes[c].member(t.tables); member != nil {
			values = &member.values
		}
		t.values = append(t.values, values)
	}
	return t
}

// attachment returns the table of t, if t is no more than the right side of an attached join.
func (g *graph) attachment(t *tree) *table {
	if t.probe == nil && g.tables[t.tables.first()].attached != nil {
		return &g.tables[t.tables.first()]
	}
	return nil
}

// pairing is a join of two trees, with an attached table on the right.
type pairing struct {
	left, right *tree
	kind        plan.JoinKind
	// owner is the attached table, or none.
	owner tables
}

// pair reports whether a and b may be joined.
func (g *graph) pair(a, b *tree) (pairing, bool) {
	if g.attachment(a) != nil {
		a, b = b, a
	}
	attached := g.attachment(b)
	if attached == nil {
		return pairing{a, b, plan.InnerJoin, 0}, true
	}
	return pairing{a, b, attached.attached.Kind, b.tables}, g.attachment(a) == nil && a.tables.holds(attached.needs)
}

// applies reports whether t is applied at p: in its condition if t.owner is p.owner, and else above it.
func (p *pairing) applies(t *term) bool {
	if t.owner != 0 {
		return t.owner == p.owner
	}
	return (p.left.tables | p.right.tables).holds(t.needs) && !p.left.tables.holds(t.needs) &&
		(p.owner != 0 || !p.right.tables.holds(t.needs))
}

// key returns the sides of t if it is a key of p.
func (p *pairing) key(t *term) (left, right *operand) {
	if t.sides != nil && t.owner == p.owner {
		for i := range t.sides {
			if left, right = &t.sides[i], &t.sides[1-i]; p.left.tables.holds(left.needs) && p.right.tables.holds(right.needs) {
				return left, right
			}
		}
	}
	return nil, nil
}

// join returns the cheaper way to make p, or known if that is no dearer. known may be nil.
func (g *graph) join(p pairing, known *tree) *tree {
	m, above := estimate.NewMatch(p.left.rows, p.right.rows), 1.0
	var filtersLeft, filtersRight bool
	for i := range g.classes {
		if c := &g.classes[i]; c.in&p.left.tables != 0 && c.in&p.right.tables != 0 {
			m.Add(p.left.values[i], p.right.values[i])
			filtersLeft, filtersRight = filtersLeft || c.filterable&p.left.tables != 0, filtersRight || c.filterable&p.right.tables != 0
		}
	}
	for i := range g.terms {
		t := &g.terms[i]
		if !p.applies(t) {
			continue
		}
		if left, right := p.key(t); left != nil {
			if m.Add(&left.values, &right.values); t.expr.Is(expr.Eq) {
				filtersLeft, filtersRight = filtersLeft || left.filterable, filtersRight || right.filterable
			}
		} else if t.owner == p.owner {
			m.Residual *= t.share
		} else {
			above *= t.share
		}
	}

	best := tree{probe: p.left, build: p.right}
	best.price(&m, filtersLeft && !p.kind.KeepsUnmatchedLeft())
	if canMirror(p.kind) {
		other := tree{probe: p.right, build: p.left}
		if other.price(new(m.Mirrored()), filtersRight); other.cost() < best.cost() {
			best = other
		}
	}
	if known == nil {
		known = g.describe(p, max(m.Rows(p.kind)*above, 1))
	} else if known.cost() <= best.cost() {
		return known
	}
	known.probe, known.build, known.costs = best.probe, best.build, best.costs
	return known
}

const (
	// Reading falls with this power of the share of rows that a runtime filter passes: to a half for one row in a thousand.
	// Pages are decompressed whole, so it takes a very strong filter to skip many.
	readingExponent = 0.1
	// caution is charged for each row that would be probed without runtime filters.
	// It puts the joins that remove the most first, in case a filter does not arrive.
	caution = 0.5
)

// price sets the cost of t, whose sides pair up as m says. filters tells whether it can publish a runtime filter.
func (t *tree) price(m *estimate.Match, filters bool) {
	t.fixed = t.probe.fixed + t.build.cost() + estimate.BuildCost(t.build.rows, t.build.width) + t.probe.rows*caution
	if filters && m.Left.Found < maxUsefulShare {
		t.streamed = t.probe.streamed*m.Left.Found + m.ProbeCost(t.probe.rows*m.Left.Found)
		t.reading = t.probe.reading * math.Pow(m.Left.Found, readingExponent)
		t.fixed += t.build.rows * estimate.FilterCost
	} else {
		t.streamed, t.reading = t.probe.streamed+m.ProbeCost(t.probe.rows), t.probe.reading
	}
}

// describe returns a tree with what all ways of joining p's tables have in common.
func (g *graph) describe(p pairing, rows float64) *tree {
	t := &tree{tables: p.left.tables | p.right.tables, rows: rows, width: p.left.width, values: make([]*estimate.Column, len(g.classes))}
	if p.kind.GivesRight() {
		t.width += p.right.width
	}
	for i, left := range p.left.values {
		if right := p.right.values[i]; left != nil && right != nil {
			t.values[i] = new(estimate.Meet(left, right))
		} else {
			t.values[i] = cmp.Or(left, right)
		}
	}
	return t
}

// build returns the plan of t.
func (g *graph) build(t *tree) plan.Node {
	if t.probe == nil {
		table := g.tables[t.tables.first()]
		terms := table.own
		for _, term := range g.terms {
			if term.needs == t.tables && term.owner == 0 && table.attached == nil {
				terms = append(terms, term.expr)
			}
		}
		return rel.Filter(table.node, terms...)
	}
	p, _ := g.pair(t.probe, t.build)
	var on, above []*expr.Expr
	for _, c := range g.classes {
		if left, right := c.member(p.left.tables), c.member(p.right.tables); left != nil && right != nil {
			on = append(on, rel.Test(expr.Eq, left.expr, right.expr))
		}
	}
	for i := range g.terms {
		if term := &g.terms[i]; p.applies(term) && term.owner == p.owner {
			on = append(on, term.expr)
		} else if p.applies(term) {
			above = append(above, term.expr)
		}
	}
	join := rel.Join(p.kind, g.build(p.left), g.build(p.right), on...)
	if attached := g.attachment(p.right); attached != nil {
		join.Mark, join.Test = attached.attached.Mark, attached.attached.Test
	}
	if p.left != t.probe {
		mirror(join)
	}
	return rel.Filter(join, above...)
}
