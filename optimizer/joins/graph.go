package joins

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// tables is a set of a graph's tables, by their numbers.
type tables uint64

// maxTables is the most that one search orders.
const maxTables = 64

var errSearchBudget = errors.New("a join of more than 64 tables is past the search budget")

func (s tables) holds(t tables) bool { return s&t == t }
func (s tables) first() int          { return bits.TrailingZeros64(uint64(s)) }
func (s tables) single() bool        { return s != 0 && s&(s-1) == 0 }

// graph is a tree of joins taken apart into what may be put together in any order.
type graph struct {
	*estimate.Estimator
	tables  []table
	terms   []term
	classes []class
}

// table is an input of the graph, which may be any plan.
type table struct {
	node    plan.Node
	columns rel.Set
	// attached, if not nil, is the semi, anti, left, single or mark join whose right side this is.
	// That join can be made as soon as the tables needs are together.
	attached *plan.Join
	needs    tables
	// own holds equalities within the table that follow from a class.
	own []*expr.Expr
}

// term is a condition that can be applied once the tables needs are together.
type term struct {
	expr  *expr.Expr
	needs tables
	// uses is the part of needs whose columns it reads.
	uses tables
	// owner is the attached table whose join has the term, or none for an inner join or a filter.
	owner tables
	// sides describes an equality that can be a key.
	sides *[2]operand
	share float64
}

// operand is one side of an equality.
type operand struct {
	expr   *expr.Expr
	needs  tables
	values estimate.Column
	// filterable says that a runtime filter on it would reach a scan.
	filterable bool
}

// class is expressions, each over one table, that inner joins make equal. Any two of them can be a key.
type class struct {
	members        []operand
	in, filterable tables
}

// movesFreely reports whether n is a join that a graph takes apart.
func movesFreely(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return !n.Condition.IsVolatile() && movesFreely(n.Input)
	case *plan.Join:
		return n.Kind != plan.FullJoin && !rel.AnyExpr(n, (*expr.Expr).IsVolatile)
	}
	return false
}

// add takes n apart, and returns its tables. It calls prepare on the place of each.
func (g *graph) add(place *plan.Node, prepare func(*plan.Node)) tables {
	if !movesFreely(*place) {
		return g.addTable(place, prepare)
	}
	if filter, ok := (*place).(*plan.Filter); ok {
		below := g.add(&filter.Input, prepare)
		g.addTerms(filter.Condition, below, 0, 0)
		return below
	}
	join := (*place).(*plan.Join)
	if join.Kind.TracksRight() {
		mirror(join)
	}
	left := g.add(&join.Left, prepare)
	if join.Kind == plan.InnerJoin {
		right := g.add(&join.Right, prepare)
		g.addTerms(join.Condition, left, right, 0)
		return left | right
	}
	right, first := g.addTable(&join.Right, prepare), len(g.terms)
	g.addTerms(join.Condition, left, right, right)
	needs := g.using(join.Test)
	for _, t := range g.terms[first:] {
		needs |= t.needs
	}
	// A single join fails on a row with two matches, so it must not see rows that the query keeps from it.
	if needs &^= right; needs == 0 || join.Kind == plan.SingleJoin || join.Test.MayFail() {
		needs = left
	}
	if right != 0 {
		t := &g.tables[right.first()]
		t.attached, t.needs, t.columns = join, needs, t.columns.Union(rel.SetOf(join.Mark))
	}
	return left | right
}

func (g *graph) addTable(place *plan.Node, prepare func(*plan.Node)) tables {
	if len(g.tables) == maxTables {
		g.Fail(errSearchBudget)
		return 0
	}
	prepare(place)
	g.tables = append(g.tables, table{node: *place, columns: rel.Output(*place)})
	return 1 << (len(g.tables) - 1)
}

// using returns the tables whose columns e, which may be nil, reads.
func (g *graph) using(e *expr.Expr) (used tables) {
	rel.EachColumn(e, func(id expr.ColumnID) {
		if at := slices.IndexFunc(g.tables, func(t table) bool { return t.columns.Has(id) }); at >= 0 {
			used |= 1 << at
		}
	})
	return used
}

// addTerms adds the condition of a join of left and right. What may fail waits
// for all the tables that the query joins before it, since they may drop the rows on which it would.
func (g *graph) addTerms(condition *expr.Expr, left, right, owner tables) {
	for _, e := range condition.Conjuncts() {
		t := term{expr: e, uses: g.using(e), owner: owner}
		if t.sides = g.sidesOf(e, left, right); t.sides != nil {
			t.needs = t.sides[0].needs | t.sides[1].needs
		} else if t.needs = t.uses; e.MayFail() || t.uses == 0 {
			t.needs = left | right
		}
		if !g.addToClass(t) {
			g.terms = append(g.terms, t)
		}
	}
}

func (g *graph) sidesOf(e *expr.Expr, left, right tables) *[2]operand {
	if !rel.IsEquality(e) {
		return nil
	}
	var sides [2]operand
	for i, arg := range e.Args {
		needs := g.using(arg)
		if needs == 0 {
			return nil
		}
		if arg.MayFail() {
			switch {
			case left.holds(needs):
				needs = left
			case right.holds(needs):
				needs = right
			default:
				return nil
			}
		}
		sides[i] = operand{expr: arg, needs: needs}
	}
	if sides[0].needs&sides[1].needs != 0 {
		return nil
	}
	return &sides
}

// addToClass records t as part of a class, if it can be one.
func (g *graph) addToClass(t term) bool {
	if t.sides == nil || t.owner != 0 || !t.expr.Is(expr.Eq) || slices.ContainsFunc(t.sides[:], func(side operand) bool {
		return !side.needs.single() || g.tables[side.needs.first()].attached != nil
	}) {
		return false
	}
	var merged class
	for _, side := range t.sides {
		has := func(c class) bool {
			return slices.ContainsFunc(c.members, func(m operand) bool { return m.expr.Equal(side.expr) })
		}
		if at := slices.IndexFunc(g.classes, has); at >= 0 {
			merged.members = append(merged.members, g.classes[at].members...)
			g.classes = slices.Delete(g.classes, at, at+1)
		} else if !has(merged) {
			merged.members = append(merged.members, side)
		}
	}
	g.classes = append(g.classes, merged)
	return true
}

// measure fills in the estimates of a complete graph, and leaves each class one member for each table.
func (g *graph) measure() {
	parts := rel.Map(g.tables, func(t table) *estimate.Estimate { return g.Of(t.node) })
	largest := 1.0
	for _, part := range parts {
		largest = max(largest, part.Rows)
	}
	all := estimate.Together(largest, parts...)
	describe := func(o *operand) {
		uses := g.using(o.expr)
		if !uses.single() {
			o.values = all.Column(o.expr)
			return
		}
		o.values, o.filterable = parts[uses.first()].Column(o.expr), reachesScan(g.tables[uses.first()].node, o.expr)
	}
	for i := range g.terms {
		t := &g.terms[i]
		if t.share = all.Residual(t.expr); t.sides != nil {
			describe(&t.sides[0])
			describe(&t.sides[1])
		}
	}
	for i, c := range g.classes {
		var kept class
		for _, m := range c.members {
			if same := kept.member(m.needs); same != nil {
				t := &g.tables[m.needs.first()]
				t.own = append(t.own, rel.Test(expr.Eq, same.expr, m.expr))
				continue
			}
			if describe(&m); m.filterable {
				kept.filterable |= m.needs
			}
			kept.members, kept.in = append(kept.members, m), kept.in|m.needs
		}
		g.classes[i] = kept
	}
}

// member returns a member of c among the tables within, or nil.
func (c *class) member(within tables) *operand {
	for i := range c.members {
		if within.holds(c.members[i].needs) {
			return &c.members[i]
		}
	}
	return nil
}

// neighbours returns, for each table, those with which it shares a condition.
func (g *graph) neighbours() []tables {
	near := make([]tables, len(g.tables))
	link := func(group tables) {
		for rest := group; rest != 0; rest &= rest - 1 {
			near[rest.first()] |= group
		}
	}
	for _, c := range g.classes {
		link(c.in)
	}
	for _, t := range g.terms {
		link(t.uses)
	}
	for i, t := range g.tables {
		if t.attached != nil {
			link(1<<i | 1<<t.needs.first() | g.using(t.attached.Test))
		}
	}
	return near
}

var mirroredKinds = map[plan.JoinKind]plan.JoinKind{
	plan.InnerJoin: plan.InnerJoin, plan.FullJoin: plan.FullJoin, plan.LeftJoin: plan.RightJoin, plan.RightJoin: plan.LeftJoin,
	plan.SemiJoin: plan.RightSemiJoin, plan.RightSemiJoin: plan.SemiJoin, plan.AntiJoin: plan.RightAntiJoin, plan.RightAntiJoin: plan.AntiJoin,
}

func canMirror(kind plan.JoinKind) bool { return kind != plan.SingleJoin && kind != plan.MarkJoin }

// mirror exchanges the sides of a join, for whose kind canMirror holds.
func mirror(j *plan.Join) {
	j.Kind, j.Left, j.Right = mirroredKinds[j.Kind], j.Right, j.Left
	for i, key := range j.Keys {
		j.Keys[i].Left, j.Keys[i].Right = key.Right, key.Left
	}
}
