// Package shared runs the nodes whose rows are read elsewhere in the plan:
// common table expressions, recursive or not. Their rows lie in spools.
package shared

import (
	"fmt"
	"sync"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// With runs a plan.With. Its definition runs when it is first read, if ever.
func With(op *operators.Context, node *plan.With, emit operators.Emit) error {
	spool := newSpool(op, node.Definition)
	defer spool.Close()
	compute := sync.OnceValue(func() error { return record(op, node.Definition, spool, nil) })
	defer op.Shared.Set(node.Shared, func(reader *operators.Context, emit operators.Emit) error {
		if err := compute(); err != nil {
			return err
		}
		return replay(reader, spool, emit)
	})()
	defer func() {
		bytes := spool.Demand()
		op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
			return inputs.Of(node.Definition, room).Into(bytes, 0).Then(inputs.Of(node.Input, room).Beside(bytes))
		})
	}()
	return op.Run(node.Input, emit)
}

// Recursive runs a plan.Recursive. Rows go out as they are found, so a limit above ends the recursion.
func Recursive(op *operators.Context, node *plan.Recursive, emit operators.Emit) error {
	previous, current := newSpool(op, node), newSpool(op, node)
	defer func() {
		previous.Close()
		current.Close()
	}()
	defer op.Shared.Set(node.Shared, func(reader *operators.Context, emit operators.Emit) error {
		return replay(reader, previous, emit)
	})()
	var most int64
	op.Predict(func(room operators.Room, inputs operators.Inputs) operators.Demand {
		return inputs.Of(node.Anchor, room).Then(inputs.Of(node.Step, room)).Beside(most)
	})
	for round, input := 1, node.Anchor; ; round, input = round+1, node.Step {
		if err := record(op, input, current, emit); err != nil || current.Rows(0) == 0 {
			return err
		}
		if node.MaxRounds >= 0 && round > node.MaxRounds {
			return sqlerr.New("RECURSION_LEVEL_LIMIT_EXCEEDED",
				"The recursion still finds rows after %d levels. If that is meant, raise its MAX RECURSION LEVEL or spark.sql.cteRecursionLevelLimit.",
				node.MaxRounds)
		}
		most = max(most, previous.Demand()+current.Demand())
		previous.Close()
		previous, current = current, newSpool(op, node)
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

func newSpool(op *operators.Context, rows plan.Node) *operators.Partitions {
	return op.NewPartitions(expr.ColumnTypes(rows.Columns()), 1, 0)
}

// record writes the rows of input to spool, and passes them to emit too unless that is nil.
func record(op *operators.Context, input plan.Node, spool *operators.Partitions, emit operators.Emit) error {
	err := op.Run(input, func(d *operators.Driver, b *vector.Batch) error {
		if err := spool.Write(d, b, nil); err != nil || emit == nil {
			return err
		}
		return emit(d, b)
	})
	if err != nil {
		return err
	}
	return spool.FinishWriting()
}

func replay(reader *operators.Context, spool *operators.Partitions, emit operators.Emit) error {
	parts := spool.Split(0)
	return reader.Parallel(len(parts), func(d *operators.Driver, i int) error {
		return parts[i].Each(d.Arena, func(b *vector.Batch) error { return emit(d, b) })
	})
}
