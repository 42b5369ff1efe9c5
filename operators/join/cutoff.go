package join

import (
	"sync/atomic"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	stored "github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
)

// mostCutoffRows bounds the right rows that are searched, one at a time, for a cutoff.
const mostCutoffRows = 1 << 14

// publishCutoff offers the loosest bound that any of the right rows sets for a left column, until withdraw is called.
func (j *joiner) publishCutoff(c plan.Cutoff, rows *vector.Batch) (withdraw func()) {
	if rows.Len > mostCutoffRows {
		return func() {}
	}
	budget := j.op.Budget.Child("cutoff", 0)
	defer budget.Close()
	a, last, later := vector.NewArena(budget), vector.Value{Null: true}, 1
	if c.Key.Descending {
		later = -1
	}
	program, err := expr.Compile(j.op.Env, j.right.testedColumns(), c.Key.Expr)
	if err == nil {
		err = rows.Project(j.right.tested).Split(a, j.op.Env.Settings.BatchRows, func(b *vector.Batch) error {
			values, err := program.Eval(a, b)
			for i := 0; err == nil && i < b.Len; i++ {
				if v := values[0].Value(i); last.Null || !v.Null && stored.Compare(c.Key.Expr.Type, v, last)*later > 0 {
					last = v
				}
			}
			return err
		})
	}
	var published atomic.Pointer[vector.Value]
	// A failure is left to the condition, if a row reaches it.
	if err == nil {
		published.Store(&last)
	}
	return j.op.Cutoffs.Set(c.ID, &published)
}
