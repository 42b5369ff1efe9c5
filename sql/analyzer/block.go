package analyzer

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
)

// block is one query level: an input, and what expressions over it have asked for.
type block struct {
	analyzer
	input *relation
	// items is the SELECT list so far, and byName finds them in lower case.
	items   []*item
	byName  map[string][]*item
	indexed int
	windows []ast.NamedWindow
	// pending defines the columns for which no node has been added yet.
	pending  map[expr.ColumnID]*deferred
	provided columnSet
	// chained counts the subqueries and generators, which each add a node.
	chained int
	// timeWindows is the column of timeWindowCall, if the block has one.
	timeWindows, timeWindowCall *expr.Expr
	timeWindowName              string
	inputs                      columnSet
	// inlined holds the calls of functions with subqueries, for inlineOnce.
	inlined exprMap[*expr.Expr]
	grouping
}

func (a analyzer) newBlock(input *relation) *block {
	return &block{
		analyzer: a, input: input,
		pending: map[expr.ColumnID]*deferred{}, provided: columnSet{},
	}
}

func (b *block) isInput(c expr.Column) bool {
	if b.inputs == nil {
		b.inputs = setOf(b.input.node.Columns())
	}
	return b.inputs.has(c)
}

// deferred is the work behind pending columns. Exactly one of its fields is set,
// and its node lacks the input.
type deferred struct {
	alias    *plan.Binding
	subquery *plan.Join
	window   *plan.Window
	generate *plan.Generate
}

// places returns the expressions that must be computable before the work is.
func (d *deferred) places() []**expr.Expr {
	switch {
	case d.alias != nil:
		return []**expr.Expr{&d.alias.Expr}
	case d.subquery != nil:
		return append(exprPlaces(d.subquery.Right), d.subquery.Exprs()...)
	case d.window != nil:
		return d.window.Exprs()
	}
	return d.generate.Exprs()
}

// provide adds nodes above node until it gives the pending columns that exprs use.
func (b *block) provide(node plan.Node, exprs ...*expr.Expr) plan.Node {
	if len(b.pending) == 0 {
		return node
	}
	return b.provideColumns(node, expr.FreeColumns(exprs...))
}

func (b *block) provideColumns(node plan.Node, columns []expr.Column) plan.Node {
	var needed []**expr.Expr
	for _, c := range columns {
		if d := b.pending[c.ID]; d != nil {
			needed = append(needed, d.places()...)
		}
	}
	if len(needed) > 0 {
		node = b.provideColumns(node, usedAt(needed))
	}
	var aliases []plan.Binding
	var windows []*plan.Window
	for _, c := range columns {
		d := b.pending[c.ID]
		if d == nil {
			continue
		}
		b.markProvided(c)
		if d.alias == nil && d.window == nil {
			if b.chained++; b.chained > maxPlanDepth {
				tooDeep(ast.Place{})
			}
		}
		switch {
		case d.alias != nil:
			aliases = append(aliases, *d.alias)
		case d.subquery != nil:
			d.subquery.Dependent = slices.ContainsFunc(usedAt(exprPlaces(d.subquery.Right)), b.owns)
			d.subquery.Left, node = node, d.subquery
		case d.window != nil:
			b.grow(len(windows))
			windows = mergeWindow(windows, d.window)
		default:
			for _, field := range d.generate.Fields {
				b.markProvided(field)
			}
			d.generate.Input, node = node, d.generate
		}
	}
	for _, window := range windows {
		window.Input, node = node, window
	}
	return b.extend(node, aliases)
}

func (b *block) markProvided(c expr.Column) {
	delete(b.pending, c.ID)
	b.provided[c.ID] = true
}

// owns reports whether a column is this level's, rather than a subquery's or an outer query's.
func (b *block) owns(c expr.Column) bool {
	return b.isInput(c) || b.provided.has(c) || b.results.has(c) || slices.ContainsFunc(b.outputs, func(key expr.Column) bool { return key.ID == c.ID })
}

func (b *block) isPending(c expr.Column) bool { return b.pending[c.ID] != nil }

// filter keeps the rows of node that pass condition. The terms without a
// subquery go first, and EXISTS and IN become semi and anti joins where they can.
func (b *block) filter(node plan.Node, condition *expr.Expr) plan.Node {
	var plain, rest []*expr.Expr
	for _, term := range condition.Conjuncts() {
		if len(b.pending) > 0 && slices.ContainsFunc(expr.FreeColumns(term), b.isPending) {
			rest = append(rest, term)
		} else {
			plain = append(plain, term)
		}
	}
	node = rel.Filter(node, plain...)
	for _, term := range rest {
		decided := b.decideByJoin(term)
		if node = b.provide(node, term); !decided {
			node = rel.Filter(node, term)
		}
	}
	return node
}

// decideByJoin reports whether term is a subquery's mark, whose join it has
// changed to drop the rows that fail.
func (b *block) decideByJoin(term *expr.Expr) bool {
	kind := plan.SemiJoin
	if term.Is(expr.Not) {
		term, kind = term.Args[0], plan.AntiJoin
	}
	d := b.pending[term.Column]
	if d == nil || d.subquery == nil || d.subquery.Kind != plan.MarkJoin || b.isAliased(term) {
		return false
	}
	join := d.subquery
	if kind == plan.AntiJoin && join.Test != nil {
		// NOT IN must tell NULL from FALSE.
		return false
	}
	join.Kind, join.Condition, join.Test, join.Mark = kind, join.Test, nil, expr.Column{}
	return true
}

// isAliased reports whether the SELECT list also needs the column.
func (b *block) isAliased(column *expr.Expr) bool {
	return slices.ContainsFunc(b.items, func(i *item) bool { return i.value.Equal(column) })
}
