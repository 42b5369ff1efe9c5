package aggregate

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// modeOfList is the scalar function that finishes a mode, over collect_list.
const modeOfList = "mode_of_list"

// ModeInput gives its first argument. It tells the planner that the values are
// collected for their mode, and by its second whether the greatest wins a tie.
const ModeInput = "mode_input"

func init() {
	register(&expr.Function{
		Name: "mode", Usage: "mode(x[, deterministic]), mode() WITHIN GROUP (ORDER BY x)", MaxArgs: 2, TakesOrder: true,
		Summary: "The most frequent value. Of several, the least, or the first in the given order.",
		Bind:    bindMode,
	})
	expr.Register(
		&expr.Function{Name: modeOfList, Safe: expr.AlwaysSafe, Compile: compileMode},
		&expr.Function{Name: ModeInput, Safe: expr.AlwaysSafe, Compile: kernel.Of(func(_ *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
			return args[0], nil
		})},
	)
}

// soleOrder returns the one key of a WITHIN GROUP clause that names a function's input.
func soleOrder(b expr.Binder) (expr.SortKey, error) {
	if len(b.Order) != 1 {
		return expr.SortKey{}, sqlerr.New("INVALID_WITHIN_GROUP_EXPRESSION", "`%s` needs WITHIN GROUP (ORDER BY …) with one expression.", b.Function.Name)
	}
	return b.Order[0], nil
}

func bindMode(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
	var key expr.SortKey
	switch {
	case len(args) == 0:
		if key, err = soleOrder(b); err != nil {
			return nil, err
		}
		args = []*expr.Expr{key.Expr}
	case len(b.Order) > 0:
		return nil, sqlerr.New("INVALID_WITHIN_GROUP_EXPRESSION", "`mode` takes either an argument or WITHIN GROUP.")
	}
	b.Order = nil
	if args, err = coerce.Args(b, args, coerce.Orderable, coerce.Exactly(types.Boolean)); err != nil {
		return nil, err
	}
	x, descending := args[0], expr.Bool(key.Descending)
	return expr.NewCall(modeOfList, x.Type, collected(expr.NewCall(ModeInput, x.Type, x, descending)), descending), nil
}

// sortedRows returns the rows of a span in the ascending order of their values.
func sortedRows(a *vector.Arena, values *vector.Vector, span vector.Span) []uint32 {
	rows := vector.Sequence(a, int(span.Offset), int(span.Len))
	slices.SortFunc(rows, func(x, y uint32) int { return vector.Compare(values, int(x), values, int(y)) })
	return rows
}

func compileMode(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	descending := call.Args[1].Value.Int != 0
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		values, modes := args[0].Children[0], memory.Make[uint32](a, n)
		order := func(x, y uint32) int { return vector.Compare(values, int(x), values, int(y)) }
		mark := a.Mark()
		for i, span := range vector.Values[vector.Span](args[0]) {
			rows := sortedRows(a, values, span)
			modes[i] = vector.NoRow
			for start, end, longest := 0, 0, 0; start < len(rows); start = end {
				for end < len(rows) && order(rows[start], rows[end]) == 0 {
					end++
				}
				if end-start > longest || end-start == longest && descending {
					modes[i], longest = rows[start], end-start
				}
			}
			a.Rewind(mark)
		}
		return vector.TakeOrNull(a, values, modes), nil
	}, nil
}
