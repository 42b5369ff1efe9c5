package shared_test

import (
	"fmt"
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

func TestDictionariesOfStringsComeBackAsDictionaries(t *testing.T) {
	const n, entries = 100_000, 50
	columns := []expr.Column{{ID: 1, Type: types.String}, {ID: 2, Type: types.BigInt}, {ID: 3, Type: types.String}}
	text := func(id int64, column int) vector.Value {
		return vector.Value{Null: id%entries == 7, Text: fmt.Sprint("a string of column ", column, " and entry ", id%entries)}
	}
	for _, c := range []struct {
		name string
		// form gives the batch that starts at an id its identity, or 0 to make it flat.
		form         func(first int64) uint64
		limit        int64
		coded, plain bool
	}{
		{"one dictionary", func(int64) uint64 { return 1 }, 64 << 20, true, false},
		{"several, and flat batches", func(first int64) uint64 { return uint64(first/10_000+1) % 4 }, 64 << 20, true, true},
		{"more than fit", func(first int64) uint64 { return uint64(first + 1) }, 4 << 20, true, true},
	} {
		task := operatortest.NewTask(t, c.limit)
		task.Threads = 1
		definition := operatortest.Generate(task, columns, n, func(a *vector.Arena, ids []int64) []*vector.Vector {
			codes, made := memory.Make[uint32](a, len(ids)), make([]*vector.Vector, len(columns))
			for i, id := range ids {
				codes[i] = uint32(id % entries)
			}
			made[1] = a.Wrap(vector.Vector{Type: types.BigInt, Physical: types.Int64, Len: len(ids), Data: memory.Bytes(ids)})
			for _, column := range []int{0, 2} {
				var values []vector.Value
				for entry := range int64(entries) {
					values = append(values, text(entry, column))
				}
				base := vector.FromValues(a, types.String, values)
				if made[column] = vector.Take(a, base, codes); c.form(ids[0]) != 0 {
					base.Identity, made[column] = c.form(ids[0])*4+uint64(column), vector.Select(a, base, codes)
				}
			}
			return made
		})
		definition.Info().Rows = n
		var sum int64
		var coded, plain bool
		reader := &plan.SharedScan{Leaf: plan.Leaf{Output: columns}, Shared: 1, Ordinals: []int{0, 1, 2}}
		err := task.Execute(&plan.With{Unary: plan.Over(reader), Shared: 1, Definition: definition}, func(_ *operators.Driver, b *vector.Batch) error {
			coded, plain = coded || b.Columns[0].Form == vector.Dictionary, plain || b.Columns[0].Form == vector.Flat
			for row := range b.Len {
				id := b.Columns[1].Value(row).Int
				sum += id
				for _, column := range []int{0, 2} {
					if got, want := b.Columns[column].Value(row), text(id, column); got.Null != want.Null || !got.Null && got.Text != want.Text {
						return fmt.Errorf("row %d has %v, want %v", id, got, want)
					}
				}
			}
			return nil
		})
		if err != nil || sum != n*(n-1)/2 || coded != c.coded || plain != c.plain {
			t.Errorf("%s: sum %d, coded %t, plain %t, error %v", c.name, sum, coded, plain, err)
		}
	}
}
