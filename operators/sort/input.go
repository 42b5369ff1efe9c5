package sort

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// Shape describes the rows being sorted.
type Shape struct {
	Types []types.Type
	Order sortkey.Order
}

// Keys returns the columns that an order reads, their types, and the same order over those columns alone.
func (s Shape) Keys(order sortkey.Order) (columns []int, columnTypes []types.Type, alone sortkey.Order) {
	for i, key := range order {
		columns, columnTypes = append(columns, key.Column), append(columnTypes, s.Types[key.Column])
		key.Column = i
		alone = append(alone, key)
	}
	return columns, columnTypes, alone
}

// Input is a node's rows, followed by a column for each carried expression and each key that has none yet.
type Input struct {
	Shape
	// Width is the number of the node's own columns.
	Width int
	op    *operators.Context
	node  plan.Node
	exprs []*expr.Expr

	load        Load
	leadersPeak int64
}

// NewInput returns the rows of node, an input of op, ready to be sorted by keys.
func NewInput(op *operators.Context, node plan.Node, keys []plan.SortKey, carried ...*expr.Expr) *Input {
	in := &Input{op: op, node: node, exprs: expr.Refs(node.Columns())}
	in.Width, in.exprs = len(in.exprs), append(in.exprs, carried...)
	for _, key := range keys {
		column := slices.IndexFunc(in.exprs, key.Expr.Equal)
		if column < 0 {
			column, in.exprs = len(in.exprs), append(in.exprs, key.Expr)
		}
		in.Order = append(in.Order, sortkey.Key{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	in.Types = expr.Types(in.exprs)
	return in
}

// Run pushes the rows into emit, less any number of those that fall outside quota.
func (in *Input) Run(quota Quota, emit operators.Emit) error {
	op, programs := in.op, operators.Programs(in.op, in.node, in.exprs...)
	locals := operators.NewLocal(op, func() (*leaders, error) { return newLeaders(op, in.Shape, quota, emit), nil })
	err := op.Run(in.node, func(d *operators.Driver, b *vector.Batch) error {
		columns, err := operators.Eval(programs, d, b)
		if err != nil {
			return err
		}
		if b = (&vector.Batch{Columns: columns, Len: b.Len}); quota.Rows <= 0 {
			return emit(d, b)
		}
		own, err := locals.Get(d)
		if err != nil {
			return err
		}
		return own.add(d, b)
	})
	if err != nil || quota.Rows <= 0 {
		return err
	}
	return op.Serial(func(d *operators.Driver) error {
		for _, own := range locals.All() {
			if err := own.finish(d); err != nil {
				return err
			}
		}
		return nil
	})
}

// Sort returns the rows in order, sorted on all drivers. At most the first top will be read.
func (in *Input) Sort(quota Quota, top int64) (sorted *Sorted, err error) {
	op := in.op
	sorters := operators.NewLocal(op, func() (*Sorter, error) { return NewSorter(op, in.Shape, top), nil })
	defer func() {
		if sorted == nil {
			(&Sorted{sorters: sorters.All()}).Close()
		}
	}()
	err = in.Run(quota, func(d *operators.Driver, b *vector.Batch) error {
		sorter, err := sorters.Get(d)
		if err != nil {
			return err
		}
		return sorter.Add(d.Arena, b)
	})
	if err != nil {
		return nil, err
	}
	if quota.Rows > 0 {
		in.leadersPeak = op.Budget.Peak()
	}
	all := sorters.All()
	if err := op.Parallel(len(all), func(d *operators.Driver, i int) error { return all[i].Finish(d.Arena) }); err != nil {
		return nil, err
	}
	in.measure(all)
	err = op.Serial(func(d *operators.Driver) (err error) {
		sorted, err = Merge(d.Arena, 1, all...)
		return err
	})
	return sorted, err
}
