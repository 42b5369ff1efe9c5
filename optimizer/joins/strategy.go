package joins

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// ExtractKeys turns the equalities between each join's sides into its keys.
func ExtractKeys(_ *rel.Context, root *plan.Node) {
	rel.Each(*root, func(j *plan.Join) {
		keys, rest := rel.JoinKeys(j)
		j.Keys, j.Condition = keys, expr.Conjunction(rest...)
		if j.Test == nil || len(keys)+len(rest) > 0 || !j.Test.Is(expr.Eq) {
			return
		}
		// A comparison of nested values is never unknown for the NULLs inside them, and neither is such a key.
		if key, ok := rel.AsKey(j.Test, rel.Output(j.Left), rel.Output(j.Right)); ok {
			key.Nulls = plan.NullsUnknown
			j.Keys, j.Test = []plan.JoinKey{key}, nil
		}
	})
}

var forcedStrategies = map[string]plan.JoinStrategy{"broadcast": plan.Broadcast, "shuffle_hash": plan.ShuffledHash, "merge": plan.SortMerge}

// buildShare is the part of a worker's memory past which a build is partitioned from the start.
// It is generous: estimates leave out runtime filters, and a build that outgrows its room steps down by itself.
const buildShare = 0.5

// mergeMultiple is how many times a worker's memory a build must be for sorting to be planned.
// Its partitions would have to be split again and again, and each split rewrites both sides.
const mergeMultiple = 1000

// ChooseStrategies picks each join's strategy from its hints and its estimate, if it has one, and removes the hints.
func ChooseStrategies(c *rel.Context, root *plan.Node) {
	rel.Each(*root, func(j *plan.Join) {
		j.Strategy = hinted(j.Right)
		// Of two hints, Spark prefers BROADCAST, then MERGE, then SHUFFLE_HASH.
		preference := []plan.JoinStrategy{plan.AnyStrategy, plan.ShuffledHash, plan.SortMerge, plan.Broadcast}
		if left := hinted(j.Left); slices.Index(preference, left) > slices.Index(preference, j.Strategy) {
			if j.Strategy = left; canMirror(j.Kind) {
				mirror(j)
			}
		}
		j.Strategy = cmp.Or(forcedStrategies[c.Env.Settings.ForceJoin], j.Strategy)
		j.Hinted = j.Strategy != plan.AnyStrategy
		j.Strategy = cmp.Or(j.Strategy, bySize(c, j.Right))
		switch {
		case len(j.Keys) == 0 || j.Keys[0].Nulls == plan.NullsUnknown:
			j.Strategy = plan.Broadcast
		case j.Strategy == plan.SortMerge && slices.ContainsFunc(j.Keys, func(k plan.JoinKey) bool { return !k.Left.Type.IsOrderable() }):
			j.Strategy = plan.ShuffledHash
		}
	})
	rel.Up(root, func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Hint:
			return n.Input
		case *plan.Join:
			if n.Strategy == plan.SortMerge {
				n.Left = sorted(n.Left, rel.Map(n.Keys, func(k plan.JoinKey) *expr.Expr { return k.Left }))
				n.Right = sorted(n.Right, rel.Map(n.Keys, func(k plan.JoinKey) *expr.Expr { return k.Right }))
			}
		}
		return n
	})
}

// bySize returns the strategy that suits a build side's estimate.
func bySize(c *rel.Context, build plan.Node) plan.JoinStrategy {
	if build.Info().Rows == 0 {
		return plan.Broadcast
	}
	switch share := build.Info().Rows * estimate.Width(build.Columns()) / float64(c.Env.Budget.Limit()); {
	case share > mergeMultiple:
		return plan.SortMerge
	case share > buildShare:
		return plan.ShuffledHash
	}
	return plan.Broadcast
}

// hinted returns the strategy that a hint on a join's input asks for.
func hinted(n plan.Node) plan.JoinStrategy {
	if hint, ok := n.(*plan.Hint); ok {
		return hint.Strategy
	}
	if inputs := n.Inputs(); len(inputs) == 1 {
		return hinted(*inputs[0])
	}
	return plan.AnyStrategy
}

func sorted(input plan.Node, keys []*expr.Expr) plan.Node {
	sort := &plan.Sort{Unary: plan.Over(input), Keys: rel.Map(keys, func(e *expr.Expr) plan.SortKey { return plan.SortKey{Expr: e, NullsFirst: true} })}
	sort.Rows = input.Info().Rows
	return sort
}
