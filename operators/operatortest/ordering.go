package operatortest

import (
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// DrawTask returns a task whose batch size, and whether it always spills, are drawn.
func DrawTask(t *rapid.T) *operators.Task {
	task := NewTask(t, 16<<20)
	task.Query.Settings.BatchRows = rapid.SampledFrom([]int{vector.BatchRows, 200, 17}).Draw(t, "batch rows")
	if rapid.Bool().Draw(t, "always spill") {
		task.Query.Budget.AlwaysSpill()
	}
	return task
}

// DrawRows returns at most most rows, made of a few drawn values for each column.
func DrawRows(t *rapid.T, columns []expr.Column, most int) []Row {
	rows := make([]Row, rapid.SampledFrom([]int{0, 1, 5, 40, most / 4, most}).Draw(t, "rows"))
	a := vectortest.Arena(t)
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for _, column := range columns {
		pool := make([]vector.Value, rapid.IntRange(1, 20).Draw(t, "distinct"))
		for i := range pool {
			// A trip through a vector gives a FLOAT's NaN the bits that it will come back with.
			pool[i] = vector.NewConstant(a, column.Type, vectortest.Value(t, column.Type), 1).Value(0)
		}
		for i := range rows {
			rows[i] = append(rows[i], pool[random.IntN(len(pool))])
		}
	}
	return rows
}

// DrawKeys returns an order by columns, in drawn directions.
func DrawKeys(t *rapid.T, columns []expr.Column) (keys []plan.SortKey) {
	for _, column := range columns {
		keys = append(keys, plan.SortKey{Expr: column.Ref(), Descending: rapid.Bool().Draw(t, "descending"), NullsFirst: rapid.Bool().Draw(t, "nulls first")})
	}
	return keys
}

// SameRow reports whether two rows are identical.
func SameRow(x, y Row) bool { return slices.EqualFunc(x, y, vector.Value.Identical) }

// Comparer returns the plain way to order rows by keys that are columns.
func Comparer(a *vector.Arena, columns []expr.Column, keys []plan.SortKey) func(x, y Row) int {
	return func(x, y Row) int {
		defer a.Rewind(a.Mark())
		for _, key := range keys {
			c := slices.IndexFunc(columns, func(c expr.Column) bool { return c.ID == key.Expr.Column })
			pair := vector.FromValues(a, key.Expr.Type, []vector.Value{x[c], y[c]})
			order := vector.Compare(pair, 0, pair, 1)
			if null := x[c].Null || y[c].Null; null && !key.NullsFirst || !null && key.Descending {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		return 0
	}
}

// Sorted returns rows in a stable order by keys that are columns.
func Sorted(a *vector.Arena, columns []expr.Column, rows []Row, keys []plan.SortKey) []Row {
	return slices.SortedStableFunc(slices.Values(rows), Comparer(a, columns, keys))
}

// Generate returns a node for which task gives n rows on all its drivers. fill makes their columns from their numbers.
func Generate(task *operators.Task, columns []expr.Column, n int, fill func(a *vector.Arena, ids []int64) []*vector.Vector) plan.Node {
	generated, dispatch := &plan.Values{Leaf: plan.Leaf{Output: columns}}, task.Dispatch
	task.Dispatch = func(op *operators.Context, node plan.Node, emit operators.Emit) error {
		if node != generated {
			return dispatch(op, node, emit)
		}
		return op.Parallel((n+vector.BatchRows-1)/vector.BatchRows, func(d *operators.Driver, batch int) error {
			ids := memory.Make[int64](d.Arena, min(vector.BatchRows, n-batch*vector.BatchRows))
			for i := range ids {
				ids[i] = int64(batch*vector.BatchRows + i)
			}
			return emit(d, &vector.Batch{Columns: fill(d.Arena, ids), Len: len(ids)})
		})
	}
	return generated
}
