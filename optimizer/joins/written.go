// Package joins decides how joins run: their order, keys, build sides,
// strategies and runtime filters.
package joins

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// AvoidCrossProducts keeps inner joins in their written order, except that a
// table waits until there is a condition on which to join it.
func AvoidCrossProducts(_ *rel.Context, root *plan.Node) { avoidCrossProducts(root) }

func avoidCrossProducts(place *plan.Node) {
	// Only the left spine is taken apart: a join on the right was written in parentheses.
	var spine []*plan.Join
	for n := *place; isInner(n); n = spine[len(spine)-1].Left {
		spine = append(spine, n.(*plan.Join))
	}
	if len(spine) == 0 {
		for _, input := range (*place).Inputs() {
			avoidCrossProducts(input)
		}
		return
	}
	slices.Reverse(spine)
	avoidCrossProducts(&spine[0].Left)
	var waiting []waitingTable
	var terms []*expr.Expr
	crosses := false
	for _, join := range spine {
		avoidCrossProducts(&join.Right)
		waiting, terms = append(waiting, waitingTable{join.Right, rel.Output(join.Right)}), append(terms, join.Condition.Conjuncts()...)
		crosses = crosses || !slices.ContainsFunc(join.Condition.Conjuncts(), rel.IsEquality)
	}
	if crosses {
		*place = joinInTurn(spine[0].Left, waiting, terms)
	}
}

type waitingTable struct {
	node    plan.Node
	columns rel.Set
}

func joinInTurn(joined plan.Node, waiting []waitingTable, terms []*expr.Expr) plan.Node {
	columns := rel.Output(joined)
	first := func(links func(term *expr.Expr, table rel.Set) bool) int {
		return slices.IndexFunc(waiting, func(t waitingTable) bool {
			return slices.ContainsFunc(terms, func(term *expr.Expr) bool { return t.columns.Touches(term) && links(term, t.columns) })
		})
	}
	for len(waiting) > 0 {
		next := first(func(term *expr.Expr, table rel.Set) bool {
			_, ok := rel.AsKey(term, columns, table)
			return ok
		})
		if next < 0 {
			next = max(0, first(func(term *expr.Expr, table rel.Set) bool { return columns.Union(table).Covers(term) }))
		}
		columns = columns.Union(waiting[next].columns)
		var ready []*expr.Expr
		ready, terms = rel.Partition(terms, func(term *expr.Expr) bool { return len(waiting) == 1 || columns.Covers(term) })
		joined = rel.Join(plan.InnerJoin, joined, waiting[next].node, ready...)
		waiting = slices.Delete(waiting, next, next+1)
	}
	return joined
}

// isInner reports whether n is an inner join that may be taken apart.
func isInner(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	return ok && join.Kind == plan.InnerJoin && !join.Dependent && !join.Condition.IsVolatile()
}
