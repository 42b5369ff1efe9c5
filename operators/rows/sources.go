package rows

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// rangeMorsel is how many rows of a range a driver takes at a time. A shorter range comes out in order.
const rangeMorsel = 1 << 17

// Values runs a plan.Values.
func Values(op *operators.Context, node *plan.Values, emit operators.Emit) error {
	if op.Env.Partition != 0 {
		return nil
	}
	return op.Serial(func(d *operators.Driver) error {
		b := &vector.Batch{Len: len(node.Tuples)}
		for c, column := range node.Output {
			values := make([]vector.Value, b.Len)
			for r, tuple := range node.Tuples {
				literal, err := expr.Fold(op.Env, tuple[c])
				if err != nil {
					return err
				}
				values[r] = literal.Value
			}
			b.Columns = append(b.Columns, vector.FromValues(d.Arena, column.Type, values))
		}
		return op.EmitAll(d, b, emit)
	})
}

// Range runs a plan.Range.
func Range(op *operators.Context, node *plan.Range, emit operators.Emit) error {
	total, batchRows := node.Count(), uint64(op.Env.Settings.BatchRows)
	morsels := int(total/rangeMorsel) + 1
	first, end := morsels*op.Env.Partition/op.Partitions, morsels*(op.Env.Partition+1)/op.Partitions
	return op.ParallelOn(op.Drivers(node.Serial), end-first, func(d *operators.Driver, morsel int) error {
		row := uint64(first+morsel) * rangeMorsel
		mark := d.Arena.Mark()
		for left := min(total-row, rangeMorsel); left > 0; {
			n := min(left, batchRows)
			ids := vector.New(d.Arena, types.BigInt, int(n))
			values, start := vector.Values[int64](ids), node.Start+int64(row)*node.Step
			for i := range values {
				values[i] = start + int64(i)*node.Step
			}
			if err := emit(d, &vector.Batch{Columns: []*vector.Vector{ids}[:len(node.Output)], Len: int(n)}); err != nil {
				return err
			}
			d.Arena.Rewind(mark)
			op.Cover(int64(n))
			row, left = row+n, left-n
		}
		return nil
	})
}
