package aggregates

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// A cascade of few sets saves less than sharing its levels costs, and one of very many makes a deep plan.
const minCascade, maxCascade = 4, 32

// CascadeGroupingSets computes each grouping set from the groups of the next finer one, if the calls allow.
func CascadeGroupingSets(c *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		expand := groupingSets(aggregate)
		if expand == nil || len(expand.Projections) < minCascade || len(expand.Projections) > maxCascade || !all(aggregate.Calls, regroups) {
			return n
		}
		if levels := levelsOf(aggregate, expand); levels != nil && all(levels, levels[0].finerThan) {
			return cascade(c, aggregate, expand, levels)
		}
		return n
	})
}

// groupingSets returns the Expand below aggregate, if that varies only the keys; else nil.
func groupingSets(aggregate *plan.Aggregate) *plan.Expand {
	expand, ok := aggregate.Input.(*plan.Expand)
	if !ok || !canSplit(aggregate) || len(expand.Projections) < 2 || rel.AnyExpr(expand, (*expr.Expr).IsVolatile) ||
		!all(callExprs(aggregate.Calls), rel.SetOf(plan.BoundColumns(rel.Unchanging(expand))...).Covers) {
		return nil
	}
	return expand
}

// regroups reports whether a call's result follows from its results for the parts of a group.
// Outside ANSI mode, a decimal sum that overflows is NULL, and would be passed over.
func regroups(call plan.AggregateCall) bool {
	e := call.Call
	return e.Is(expr.Count) || rel.IgnoresRepeats(e) ||
		e.Is("sum") && (e.Mode == expr.ANSI || e.Mode == expr.Legacy && e.Type.Kind != types.KindDecimal)
}

// level is one grouping set.
type level struct {
	// keys has an expression for each key of the aggregation, over the columns grouped.
	keys    []*expr.Expr
	grouped []expr.Column
	with    *plan.With
}

func (l *level) finerThan(m *level) bool {
	return len(rel.SetOf(l.grouped...).Pick(m.grouped)) == len(m.grouped)
}

// levelsOf returns the sets, finest first. It returns nil if two can share a group.
func levelsOf(aggregate *plan.Aggregate, expand *plan.Expand) (levels []*level) {
	for _, projection := range expand.Projections {
		keys := rel.Map(plan.BoundExprs(aggregate.Keys), rel.Definitions(rel.Assign(expand.Output, projection)).Apply)
		l := &level{keys: keys, grouped: expr.FreeColumns(keys...)}
		if !all(keys, func(e *expr.Expr) bool { return e.Op != expr.OpCall }) || !all(levels, l.apartFrom) {
			return nil
		}
		levels = append(levels, l)
	}
	slices.SortStableFunc(levels, func(l, m *level) int { return cmp.Compare(len(m.grouped), len(l.grouped)) })
	return levels
}

func (l *level) apartFrom(m *level) bool {
	for i, key := range l.keys {
		if key.Op == expr.OpLiteral && m.keys[i].Op == expr.OpLiteral && key.Type.IsIntegral() && !key.Equal(m.keys[i]) {
			return true
		}
	}
	return false
}

func cascade(c *rel.Context, aggregate *plan.Aggregate, expand *plan.Expand, levels []*level) plan.Node {
	results := aggregate.Columns()[len(aggregate.Keys):]
	// read returns a level's groups, their keys by the names of Expand's input, and their results.
	read := func(l *level) (plan.Node, rel.Substitution, []expr.Column) {
		columns := rel.Map(slices.Concat(l.grouped, results), c.Fresh)
		return rel.Read(l.with.Shared, columns), rel.Replacing(l.grouped, columns), columns[len(l.grouped):]
	}
	union := &plan.Union{Output: aggregate.Columns()}
	for i, l := range levels {
		groups, names := &plan.Aggregate{Unary: plan.Over(expand.Input), Calls: slices.Clone(aggregate.Calls)}, rel.Substitution{}
		if i == 0 {
			rel.Definitions(rel.Unchanging(expand)).ApplyTo(groups)
		} else {
			finer, _ := rel.Partition(levels[:i], func(m *level) bool { return m.finerThan(l) })
			var parts []expr.Column
			groups.Input, names, parts = read(finer[len(finer)-1])
			for k, call := range groups.Calls {
				groups.Calls[k] = plan.AggregateCall{Call: regrouped(call.Call, parts[k])}
			}
		}
		l.with = &plan.With{Shared: c.NewShared(), Definition: l.group(c, groups, names, results)}
		rows, _, _ := read(l)
		union.Arms = append(union.Arms, l.arm(c, rows))
	}
	var result plan.Node = union
	for _, l := range slices.Backward(levels) {
		l.with.Input, result = result, l.with
	}
	return result
}

// group completes groups, over rows in which names stand for the columns grouped. It gives those columns, and then the results.
func (l *level) group(c *rel.Context, groups *plan.Aggregate, names rel.Substitution, results []expr.Column) plan.Node {
	for k := range groups.Calls {
		groups.Calls[k].Column = c.Fresh(results[k])
	}
	groups.Keys = rel.Map(rel.Map(expr.Refs(l.grouped), names.Apply), c.Bind)
	columns := groups.Columns()
	if len(groups.Keys) == 0 {
		// With a key, no rows give no group.
		groups.Keys = []plan.Binding{c.Bind(expr.Bool(true))}
	}
	return rel.Project(groups, rel.Pass(columns))
}

// arm returns the level's rows of the whole aggregation, from rows that are laid out as group's.
func (l *level) arm(c *rel.Context, rows plan.Node) plan.Node {
	columns := rows.Columns()
	keys := rel.Map(l.keys, rel.Replacing(l.grouped, columns).Apply)
	return rel.Project(rows, rel.Map(append(keys, expr.Refs(columns[len(l.grouped):])...), c.Bind))
}

// regrouped returns the call that combines results of call, which keep their type.
func regrouped(call *expr.Expr, results expr.Column) *expr.Expr {
	combined := *call
	combined.Args = []*expr.Expr{results.Ref()}
	if call.Is(expr.Count) {
		combined.Name = "sum"
	}
	return &combined
}
