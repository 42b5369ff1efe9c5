// Package decorrelate turns dependent joins, which stand for correlated
// subqueries and lateral joins, into plain ones.
//
// It tries three ways in turn. A subquery of at most one row is computed
// beside each outer row (onerow.go). Conditions on outer columns are lifted
// into the join (lift.go). Failing those, the subquery runs once for each
// distinct value of the outer columns that it uses (domain.go).
package decorrelate

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// Plan removes every dependent join under root, the innermost first.
func Plan(c *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || !join.Dependent {
			return n
		}
		join.Dependent = false
		s := &subquery{Context: c, join: join, outer: rel.Output(join.Left), perValue: map[int]int{}}
		if !s.correlated(join.Right) {
			return join
		}
		if flat := s.besideOuterRows(); flat != nil {
			return flat
		}
		if s.canLift(join.Right, false) {
			lifted := s.lift(&join.Right)
			join.Condition = rel.Both(expr.Conjunction(lifted...), join.Condition)
			return join
		}
		return s.overDomain()
	})
}

// subquery is the right side of one dependent join.
type subquery struct {
	*rel.Context
	join  *plan.Join
	outer rel.Set
	// perValue holds, for the shared rows that are computed for each value of
	// the domain, the position at which that value starts.
	perValue map[int]int
}

// correlated reports whether the rows of n depend on the outer row.
func (s *subquery) correlated(n plan.Node) bool {
	return rel.Any(n, func(n plan.Node) bool {
		if scan, ok := n.(*plan.SharedScan); ok {
			_, varies := s.perValue[scan.Shared]
			return varies
		}
		return s.usesOuter(n)
	})
}

func (s *subquery) usesOuter(n plan.Node) bool { return rel.AnyExpr(n, s.outer.Touches) }

// order returns the order of n's rows, over columns that it makes n give.
func (s *subquery) order(n plan.Node) []plan.SortKey {
	switch n := n.(type) {
	case *plan.Sort:
		var computed []plan.Binding
		for i, key := range n.Keys {
			if key.Expr.Op != expr.OpColumn || s.outer.Touches(key.Expr) {
				computed = append(computed, s.Bind(key.Expr))
				n.Keys[i].Expr = computed[len(computed)-1].Column.Ref()
			}
		}
		n.Input = rel.Extend(n.Input, computed...)
		return slices.Clone(n.Keys)
	case *plan.Project:
		keys := s.order(n.Input)
		rel.Expose(n, rel.Map(keys, func(key plan.SortKey) expr.Column { return key.Expr.AsColumn() }))
		return keys
	case *plan.Filter, *plan.Limit, *plan.Generate, *plan.Hint:
		return s.order(*n.Inputs()[0])
	}
	return nil
}

// limitEach applies limit to each partition of its input.
func (s *subquery) limitEach(limit *plan.Limit, partition []*expr.Expr, order []plan.SortKey) plan.Node {
	number := s.NewColumn(expr.RowNumber, types.Int)
	bound := func(name string, n int64) *expr.Expr {
		return rel.Test(name, number.Ref(), expr.Integer(types.Int, min(n, math.MaxInt32)))
	}
	var terms []*expr.Expr
	if limit.Offset > 0 {
		terms = append(terms, bound(expr.Greater, limit.Offset))
	}
	if limit.Count != plan.NoLimit {
		terms = append(terms, bound(expr.LessEq, limit.Offset+limit.Count))
	}
	return rel.Filter(rel.NumberRows(limit.Input, number, partition, order), terms...)
}

// padded gives the calls of an aggregation new columns. It returns bindings
// for the old ones that hold even where an outer join found no group: there a
// count is 0, not NULL.
func (s *subquery) padded(aggregate *plan.Aggregate) []plan.Binding {
	bindings := make([]plan.Binding, len(aggregate.Calls))
	for i := range aggregate.Calls {
		call := &aggregate.Calls[i]
		empty, _ := s.OfNoRows(call.Call)
		bindings[i].Column, call.Column = call.Column, s.Fresh(call.Column)
		bindings[i].Expr = rel.OrElse(call.Column.Ref(), empty)
	}
	return bindings
}
