package fragment

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// narrowFullJoin takes out of a full join with constants the arms of a union whose own constant key
// matches none. Grouping sets get their totals so, and the shuffle would send each set to one task.
func narrowFullJoin(q *plan.Query, n plan.Node) plan.Node {
	join, ok := n.(*plan.Join)
	if !ok || join.Kind != plan.FullJoin || join.Strategy == plan.SortMerge || len(join.Keys) != 1 || join.Condition != nil {
		return n
	}
	place := &join.Left
	for with, ok := (*place).(*plan.With); ok; with, ok = (*place).(*plan.With) {
		place = &with.Input
	}
	union, isUnion := (*place).(*plan.Union)
	values, isValues := join.Right.(*plan.Values)
	key := join.Keys[0]
	if !isUnion || !isValues || !key.Left.Type.IsIntegral() {
		return n
	}
	leftAt := slices.IndexFunc(expr.Refs(union.Output), key.Left.Equal)
	rightAt := slices.IndexFunc(expr.Refs(values.Output), key.Right.Equal)
	if leftAt < 0 || rightAt < 0 {
		return n
	}
	apart, rest := rel.Partition(union.Arms, func(arm plan.Node) bool {
		project, ok := arm.(*plan.Project)
		return ok && !slices.ContainsFunc(values.Tuples, func(tuple []*expr.Expr) bool {
			own, other := project.Bindings[leftAt].Expr, tuple[rightAt]
			return own.Op != expr.OpLiteral || other.Op != expr.OpLiteral || own.Value.Null || own.Value.Int == other.Value.Int
		})
	})
	if len(apart) == 0 || len(rest) == 0 {
		return n
	}

	fresh := func(c expr.Column) expr.Column { return q.NewColumn(c.Name, c.Type) }
	output := join.Columns()
	picked := plan.Positions(slices.Concat(union.Output, values.Output), output)
	arm := func(input plan.Node, cells []*expr.Expr) plan.Node {
		return &plan.Project{Unary: above(input), Bindings: rel.Assign(rel.Map(output, fresh), pick(cells, picked))}
	}
	left := &plan.Union{Output: rel.Map(union.Output, fresh), Arms: rest}
	right := &plan.Values{Leaf: plan.Leaf{Common: values.Common, Output: rel.Map(values.Output, fresh)}, Tuples: values.Tuples}
	key.Left, key.Right = left.Output[leftAt].Ref(), right.Output[rightAt].Ref()
	narrowed := &plan.Join{Left: left, Right: right, Kind: join.Kind, Strategy: join.Strategy, Keys: []plan.JoinKey{key}}
	whole := &plan.Union{Common: join.Common, Output: output, Arms: []plan.Node{arm(narrowed, expr.Refs(narrowed.Columns()))}}
	nulls := rel.Map(values.Output, func(c expr.Column) *expr.Expr { return expr.Null(c.Type) })
	for _, input := range apart {
		whole.Arms = append(whole.Arms, arm(input, slices.Concat(expr.Refs(input.Columns()), nulls)))
	}
	*place = whole
	return join.Left
}
