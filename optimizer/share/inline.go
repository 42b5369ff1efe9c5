// Package share decides which parts of a plan are computed once for several readers.
package share

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/rewrite"
	"github.com/spillway-sql/spillway/optimizer/simplify"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// reader is a SharedScan, and the condition that is applied straight above it.
type reader struct {
	place  *plan.Node
	scan   *plan.SharedScan
	filter *expr.Expr
}

// readers lists the readers of with. repeated says that one of them is run again and again, by a recursion.
func readers(with *plan.With) (found []reader, repeated bool) {
	var visit func(place *plan.Node, filter *expr.Expr, looping bool)
	visit = func(place *plan.Node, filter *expr.Expr, looping bool) {
		var condition *expr.Expr
		switch n := (*place).(type) {
		case *plan.SharedScan:
			if n.Shared == with.Shared {
				found, repeated = append(found, reader{place, n, filter}), repeated || looping
			}
		case *plan.Filter:
			condition = n.Condition
		case *plan.Recursive:
			looping = true
		}
		for _, input := range (*place).Inputs() {
			visit(input, condition, looping)
		}
	}
	visit(&with.Input, nil, false)
	return found, repeated
}

// over returns the reader's columns, taken from definition.
func (r reader) over(definition plan.Node) plan.Node {
	return rel.Project(definition, rel.Rename(r.scan.Output, r.sources(definition)))
}

func (r reader) sources(definition plan.Node) []expr.Column {
	return rel.Pick(definition.Columns(), r.scan.Ordinals)
}

// InlineSingleUse puts a definition with one reader in that reader's place.
func InlineSingleUse(_ *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		with, ok := n.(*plan.With)
		if !ok {
			return n
		}
		all, repeated := readers(with)
		if len(all) > 1 || repeated {
			return n
		}
		for _, r := range all {
			*r.place = r.over(with.Definition)
		}
		return with.Input
	})
}

// isUnstable reports whether two runs of n may give different rows.
func isUnstable(n plan.Node) bool {
	return rel.IsVolatile(n) || rel.Any(n, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Limit, *plan.Window:
			return true
		case *plan.Aggregate:
			// The last digits of a floating sum depend on the order of its rows.
			return slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return !rel.IgnoresOrder(c.Call) || c.Call.Type.IsFloating() })
		}
		return false
	})
}

// maxInlinedNodes bounds what inlining one definition adds to a plan.
const maxInlinedNodes = 400

// InlineByCost applies InlineIfCheaper to every definition.
func InlineByCost(e *estimate.Estimator, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		if with, ok := n.(*plan.With); ok {
			return InlineIfCheaper(e, with)
		}
		return n
	})
}

// InlineIfCheaper gives each reader a copy of a definition, where the copies cost less than
// sharing does, and returns what takes its place. A copy takes its reader's filters, and runtime filters too.
func InlineIfCheaper(e *estimate.Estimator, with *plan.With) plan.Node {
	all, repeated := readers(with)
	nodes := 0
	plan.Walk(with.Definition, func(plan.Node) { nodes += len(all) })
	if repeated || nodes > maxInlinedNodes || isUnstable(with.Definition) {
		return with
	}
	shared := trial(e, filtered(rel.Clone(with.Definition), all))
	sharing := shared.Cost + estimate.CopyCost(shared.Rows, estimate.Width(with.Definition.Columns()))*float64(1+len(all))
	copies := make([]plan.Node, len(all))
	for i, r := range all {
		copies[i] = r.over(e.Duplicate(with.Definition))
		if sharing -= trial(e, rel.Filter(rel.Clone(copies[i]), r.filter.Conjuncts()...)).Cost; sharing < 0 {
			return with
		}
	}
	for i, r := range all {
		*r.place = copies[i]
	}
	return with.Input
}

// trial estimates n as the passes to come will leave it.
func trial(e *estimate.Estimator, n plan.Node) *estimate.Estimate {
	for _, pass := range []func(*rel.Context, *plan.Node){rewrite.PushFilters, simplify.Plan, rewrite.RemoveEmpty, rewrite.PruneColumns} {
		pass(e.Context, &n)
	}
	return e.Of(n)
}

// FilterDefinitions keeps out of shared rows those that every reader would drop.
func FilterDefinitions(_ *rel.Context, root *plan.Node) {
	rel.Each(*root, func(with *plan.With) {
		all, _ := readers(with)
		with.Definition = filtered(with.Definition, all)
	})
}

func filtered(definition plan.Node, all []reader) plan.Node {
	if len(all) == 0 || slices.ContainsFunc(all, func(r reader) bool { return r.filter == nil }) {
		return definition
	}
	either := rel.Disjunction(rel.Map(all, func(r reader) *expr.Expr {
		return rel.Replacing(r.scan.Output, r.sources(definition)).Apply(r.filter)
	})...)
	// A term for each column can go further down than one for all.
	terms, _ := rel.Partition(rewrite.ImpliedByColumn(either), rel.Output(definition).Covers)
	return rel.Filter(definition, terms...)
}
