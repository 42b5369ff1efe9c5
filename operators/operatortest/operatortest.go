// Package operatortest runs hand-built plans for the operators' tests.
package operatortest

import (
	"context"
	"sync"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/execute"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/spill/spilltest"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// Row is one row of a result.
type Row = []vector.Value

// NewTask returns a task with two threads, default settings, a spill store and limit bytes of memory.
func NewTask(t vectortest.Cleaner, limit int64) *operators.Task {
	return &operators.Task{
		Ctx:        context.Background(),
		Query:      &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(t, limit)},
		Partitions: 1,
		Threads:    2,
		Store:      spilltest.Store(t),
		Dispatch:   execute.Dispatch,
	}
}

// Values returns a node that gives rows.
func Values(columns []expr.Column, rows []Row) *plan.Values {
	node := &plan.Values{Leaf: plan.Leaf{Output: columns}}
	for _, row := range rows {
		tuple := make([]*expr.Expr, len(row))
		for i, value := range row {
			tuple[i] = expr.Literal(columns[i].Type, value)
		}
		node.Tuples = append(node.Tuples, tuple)
	}
	return node
}

// Collect runs root and returns its rows.
func Collect(task *operators.Task, root plan.Node) (rows []Row, err error) {
	var mu sync.Mutex
	err = task.Execute(root, func(_ *operators.Driver, b *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range b.Len {
			row := make(Row, len(b.Columns))
			for c, column := range b.Columns {
				row[c] = column.Value(i)
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}
