package decorrelate

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// besideOuterRows removes the join if the subquery is projections and filters
// over one row: a SELECT without FROM, or an aggregation without keys.
// Otherwise it returns nil.
func (s *subquery) besideOuterRows() plan.Node {
	join := s.join
	var steps []plan.Node
	base := join.Right
	for isRowStep(base) {
		steps = append(steps, base)
		base = *base.Inputs()[0]
	}
	left, right := join.Left.Columns(), join.Right.Columns()
	rows, bindings := s.joinOneRow(base)
	if rows == nil {
		return nil
	}

	// present is the condition under which the subquery has its row.
	var present *expr.Expr
	values := rel.Substitution{}
	compute := func(bindings []plan.Binding) {
		// Each step gets a Project of its own, since substituting would repeat work.
		var computed []plan.Binding
		for _, b := range bindings {
			if !rel.Passes(b) {
				computed = append(computed, plan.Binding{Column: s.Fresh(b.Column), Expr: rel.If(present, values.Apply(b.Expr))})
				values[b.Column.ID] = computed[len(computed)-1].Column.Ref()
			}
		}
		rows = rel.Extend(rows, computed...)
	}
	compute(bindings)
	for _, step := range slices.Backward(steps) {
		switch step := step.(type) {
		case *plan.Project:
			compute(step.Bindings)
		case *plan.Filter:
			present = rel.Both(present, values.Apply(step.Condition))
		}
	}
	if present = rel.Both(present, values.Apply(join.Condition)); present.IsVolatile() {
		once := s.Bind(present)
		rows, present = rel.Extend(rows, once), once.Column.Ref()
	}

	output := rel.Pass(left)
	if join.Kind == plan.MarkJoin {
		test := cmp.Or(values.Apply(join.Test), expr.Bool(true))
		return rel.Project(rows, append(output, plan.Binding{Column: join.Mark, Expr: rel.IfElse(present, test, expr.Bool(false))}))
	}
	if join.Kind == plan.InnerJoin {
		rows, present = rel.Filter(rows, present.Conjuncts()...), nil
	}
	for _, c := range right {
		output = append(output, plan.Binding{Column: c, Expr: rel.If(present, values.Apply(c.Ref()))})
	}
	return rel.Project(rows, output)
}

func isRowStep(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project, *plan.Filter, *plan.Sort:
		return true
	case *plan.Limit:
		return n.Offset == 0 && n.Count != 0
	}
	return false
}

// joinOneRow returns the outer rows, and the columns of base as expressions
// over them. It returns nil if base is not one row that can be had that way.
func (s *subquery) joinOneRow(base plan.Node) (plan.Node, []plan.Binding) {
	if !slices.Contains([]plan.JoinKind{plan.InnerJoin, plan.LeftJoin, plan.SingleJoin, plan.MarkJoin}, s.join.Kind) {
		return nil, nil
	}
	switch base := base.(type) {
	case *plan.Values:
		if len(base.Tuples) == 1 {
			return s.join.Left, rel.Assign(base.Output, base.Tuples[0])
		}
	case *plan.Aggregate:
		if len(base.Keys) == 0 && !s.usesOuter(base) && s.canLift(base.Input, true) {
			bindings := s.padded(base)
			var grouped plan.Node = base
			terms := s.lift(&grouped)
			return rel.Join(plan.LeftJoin, s.join.Left, grouped, terms...), bindings
		}
	}
	return nil, nil
}
