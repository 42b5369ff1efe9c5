// Package shared runs the nodes whose rows are read elsewhere in the plan:
// common table expressions, recursive or not. Their rows lie in spools.
package shared

import (
	"fmt"
	"sync"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// With runs a plan.With. Its definition runs when it is first read, if ever.
func With(op *operators.Context, node *plan.With, emit operators.Emit) error {
	rows := newRecording(op, node.Definition)
	defer rows.close()
	compute := sync.OnceValue(func() error { return rows.record(node.Definition, nil) })
	defer op.Shared.Set(node.Shared, func(reader *operators.Context, emit operators.Emit) error {
		if err := compute(); err != nil {
			return err
		}
		return rows.replay(reader, emit)
	})()
	defer func() {
		bytes := rows.demand()
		op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
			return inputs.Of(node.Definition, room).Into(bytes, 0).Then(inputs.Of(node.Input, room).Beside(bytes))
		})
	}()
	return op.Run(node.Input, emit)
}

// Recursive runs a plan.Recursive. Rows go out as they are found, so a limit above ends the recursion.
func Recursive(op *operators.Context, node *plan.Recursive, emit operators.Emit) error {
	previous, current := newRecording(op, node), newRecording(op, node)
	defer func() {
		previous.close()
		current.close()
	}()
	defer op.Shared.Set(node.Shared, func(reader *operators.Context, emit operators.Emit) error {
		return previous.replay(reader, emit)
	})()
	var most int64
	op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
		return inputs.Of(node.Anchor, room).Then(inputs.Of(node.Step, room)).Beside(most)
	})
	for round, input := 1, node.Anchor; ; round, input = round+1, node.Step {
		if err := current.record(input, emit); err != nil || current.isEmpty() {
			return err
		}
		if node.MaxRounds >= 0 && round > node.MaxRounds {
			return sqlerr.New("RECURSION_LEVEL_LIMIT_EXCEEDED",
				"The recursion still finds rows after %d levels. If that is meant, raise its MAX RECURSION LEVEL or spark.sql.cteRecursionLevelLimit.",
				node.MaxRounds)
		}
		most = max(most, previous.demand()+current.demand())
		previous.close()
		previous, current = current, newRecording(op, node)
	}
}

// Scan runs a plan.SharedScan.
func Scan(op *operators.Context, node *plan.SharedScan, emit operators.Emit) error {
	read, ok := op.Shared.Get(node.Shared)
	if !ok {
		return fmt.Errorf("no running node has the shared rows %d", node.Shared)
	}
	return read(op, func(d *operators.Driver, b *vector.Batch) error { return op.EmitAll(d, b.Project(node.Ordinals), emit) })
}
