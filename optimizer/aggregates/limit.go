package aggregates

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

const (
	// With fewer than manyGroups, finding a row's group costs no more than finding that it is unwanted.
	manyGroups = 1 << 16
	// keysPerWanted is how many values a key must have for each that is wanted, since the rows that yield those are read twice.
	keysPerWanted = 100
)

// LimitGroups makes an aggregation of which any few groups will do see only their rows.
// It takes that many values of one key from the start of the input, and then the rows that have one of them.
func LimitGroups(e *estimate.Estimator, root *plan.Node) {
	rel.Each(*root, func(limit *plan.Limit) {
		below := limit.Input
		if project, ok := below.(*plan.Project); ok {
			below = project.Input
		}
		aggregate, ok := below.(*plan.Aggregate)
		if !ok || limit.Count <= 0 || len(aggregate.Calls) == 0 || !canSplit(aggregate) || !isRepeatableScan(aggregate.Input) || e.Of(aggregate).Rows < manyGroups {
			return
		}
		wanted, values := limit.Offset+limit.Count, e.Of(aggregate.Input).Column
		key := slices.MaxFunc(plan.BoundExprs(aggregate.Keys), func(x, y *expr.Expr) int { return cmp.Compare(values(x).Distinct, values(y).Distinct) })
		if key.Op != expr.OpColumn || !key.Type.IsOrderable() || values(key).Distinct < float64(wanted)*keysPerWanted {
			return
		}
		first := e.Duplicate(&plan.Aggregate{Unary: plan.Over(aggregate.Input), Keys: rel.Pass([]expr.Column{key.AsColumn()}), Enough: wanted})
		among := rel.Test(expr.NullSafeEq, key, first.Columns()[0].Ref())
		aggregate.Input = rel.Join(plan.SemiJoin, aggregate.Input, &plan.Limit{Unary: plan.Over(first), Count: wanted}, among)
	})
}

// isRepeatableScan reports whether n gives its first rows at once, and the same rows when it runs again.
func isRepeatableScan(n plan.Node) bool {
	switch n.(type) {
	case *plan.Filter, *plan.Project:
		return !rel.AnyExpr(n, (*expr.Expr).IsVolatile) && isRepeatableScan(*n.Inputs()[0])
	case *plan.Scan, *plan.Range:
		return true
	}
	return false
}
