package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/share"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// With fewer rows than this to a group of all the keys together, starting from those groups saves nothing.
const rowsPerFinestGroup = 3

// SeparateGroupingSets computes each grouping set from the input, by no more keys than its own, where the finest groups are too many to help.
func SeparateGroupingSets(e *estimate.Estimator, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		expand := groupingSets(aggregate)
		if expand == nil || len(expand.Projections) > maxCascade {
			return n
		}
		levels, input := levelsOf(aggregate, expand), e.Of(expand.Input)
		finest := expr.FreeColumns(slices.Concat(rel.Map(levels, func(l *level) []*expr.Expr { return l.keys })...)...)
		if levels == nil || input.Rows < leastSharedRows || input.Groups(expr.Refs(finest))*rowsPerFinestGroup < input.Rows {
			return n
		}
		defer e.Reset()
		return share.InlineIfCheaper(e, separately(e.Context, aggregate, expand, levels))
	})
}

func separately(c *rel.Context, aggregate *plan.Aggregate, expand *plan.Expand, levels []*level) *plan.With {
	columns, union := expand.Input.Columns(), &plan.Union{Output: aggregate.Columns()}
	with := &plan.With{Unary: plan.Over(union), Shared: c.NewShared(), Definition: rel.AsProject(expand.Input)}
	for _, l := range levels {
		reader := c.Reader(with)
		names, groups := rel.Replacing(columns, reader.Output), &plan.Aggregate{Unary: plan.Over(reader), Calls: slices.Clone(aggregate.Calls)}
		rel.Definitions(rel.Unchanging(expand)).ApplyTo(groups)
		names.ApplyTo(groups)
		union.Arms = append(union.Arms, l.arm(c, l.group(c, groups, names, union.Output[len(aggregate.Keys):])))
	}
	return with
}
