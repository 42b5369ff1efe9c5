package shared_test

import (
	"sync/atomic"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

var id = []expr.Column{{ID: 1, Type: types.BigInt}}

func scan() plan.Node {
	return &plan.SharedScan{Leaf: plan.Leaf{Output: id}, Shared: 1, Ordinals: []int{0}}
}

func TestDefinitionRunsOnceAndOnlyIfRead(t *testing.T) {
	const n = 2_000_000
	for scans := range 3 {
		task, made := operatortest.NewTask(t, 4<<20), atomic.Int64{}
		definition := operatortest.Generate(task, id, n, func(a *vector.Arena, ids []int64) []*vector.Vector {
			made.Add(int64(len(ids)))
			return []*vector.Vector{a.Wrap(vector.Vector{Type: types.BigInt, Physical: types.Int64, Len: len(ids), Data: memory.Bytes(ids)})}
		})
		body := &plan.Union{Output: id, Arms: []plan.Node{scan(), scan()}[:scans]}
		var sum atomic.Int64
		err := task.Execute(&plan.With{Unary: plan.Over(body), Shared: 1, Definition: definition}, func(_ *operators.Driver, b *vector.Batch) error {
			for _, x := range vector.Values[int64](b.Columns[0]) {
				sum.Add(x)
			}
			return nil
		})
		if err != nil || sum.Load() != int64(scans)*n*(n-1)/2 || made.Load() != int64(min(scans, 1))*n {
			t.Errorf("%d scans: made %d rows, sum %d, error %v", scans, made.Load(), sum.Load(), err)
		}
	}
}

func TestRecursionEndsAtAnEmptyRoundALimitOrItsDepth(t *testing.T) {
	// Each round has one row fewer than the last: 5, 4, 3, 2, 1.
	shrinking := func(maxRounds int) plan.Node {
		anchor := operatortest.Values(id, []operatortest.Row{{{}}, {{}}, {{}}, {{}}, {{}}})
		step := &plan.Limit{Unary: plan.Over(scan()), Offset: 1, Count: plan.NoLimit}
		return &plan.Recursive{Output: id, Shared: 1, Anchor: anchor, Step: step, MaxRounds: maxRounds}
	}
	for _, c := range []struct {
		root      plan.Node
		rows      int
		condition string
	}{
		{root: shrinking(5), rows: 15},
		{root: shrinking(4), condition: "RECURSION_LEVEL_LIMIT_EXCEEDED"},
		{root: &plan.Limit{Unary: plan.Over(shrinking(2)), Count: 10}, rows: 10},
	} {
		task := operatortest.NewTask(t, 4<<20)
		task.Query.Budget.AlwaysSpill()
		rows, err := operatortest.Collect(task, c.root)
		if err != nil && sqlerr.From(err).Condition != c.condition || err == nil && len(rows) != c.rows {
			t.Errorf("got %d rows and %v, want %+v", len(rows), err, c)
		}
	}
}
