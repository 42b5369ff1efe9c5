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

// These functions are scalar ones, which finish the work, over collect_list.
const (
	modeOfList   = "mode_of_list"
	joinedInList = "listagg_of_list"
)

// ModeInput gives its first argument. It tells the planner that the values are
// collected for their mode, and by its second whether the greatest wins a tie.
const ModeInput = "mode_input"

func init() {
	register(&expr.Function{
		Name: "mode", Usage: "mode(x[, deterministic]), mode() WITHIN GROUP (ORDER BY x)", MaxArgs: 2, TakesOrder: true,
		Summary: "The most frequent value. Of several, the least, or the first in the given order.",
		Bind:    bindMode,
	}, &expr.Function{
		Name: "listagg", Aliases: []string{"string_agg"}, Usage: "listagg(x[, separator]) [WITHIN GROUP (ORDER BY …)]",
		Summary: "The values that are not NULL, joined into one string.", MinArgs: 1, MaxArgs: 2, TakesOrder: true,
		Bind: bindListagg,
	})
	expr.Register(
		&expr.Function{Name: modeOfList, Safe: expr.AlwaysSafe, Compile: compileMode},
		&expr.Function{Name: ModeInput, Safe: expr.AlwaysSafe, Compile: kernel.Of(func(_ *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
			return args[0], nil
		})},
		&expr.Function{Name: joinedInList, Safe: expr.AlwaysSafe, Compile: compileListagg},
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

// bindListagg gives the list, the separator, and for each key whether it descends and has NULLs first.
func bindListagg(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	order, param := b.Order, coerce.String
	if b.Order = nil; args[0].Type.Kind == types.KindBinary {
		param = coerce.Binary
	}
	args, err := coerce.Args(b, append(args[:len(args):len(args)], expr.Null(types.Null)), param)
	if err != nil {
		return nil, err
	}
	separator, err := coerce.Constant(b, args[1], "the separator")
	if err != nil {
		return nil, err
	}
	// The constant key gives the list structs even without an order.
	keys, directions := []*expr.Expr{expr.Bool(true)}, []*expr.Expr{expr.Bool(false), expr.Bool(false)}
	for _, key := range order {
		keys, directions = append(keys, key.Expr), append(directions, expr.Bool(key.Descending), expr.Bool(key.NullsFirst))
	}
	return expr.NewCall(joinedInList, args[0].Type, slices.Concat([]*expr.Expr{collected(args[0], keys...), separator}, directions)...), nil
}

func compileListagg(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	separator, directions := call.Args[1].Value.Text, call.Args[2:]
	return kernel.RowsWithNulls(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		span, parts := kernel.At[vector.Span](args[0], i), args[0].Children[0].Children
		if span.Len == 0 {
			r.Null()
			return vector.View{}
		}
		rows := vector.Sequence(r.Arena, int(span.Offset), int(span.Len))
		slices.SortStableFunc(rows, func(x, y uint32) int {
			for k, key := range parts[1:] {
				reversed := directions[2*k].Value.Int != 0
				if key.IsNull(int(x)) || key.IsNull(int(y)) {
					reversed = directions[2*k+1].Value.Int == 0
				}
				if order := vector.Compare(key, int(x), key, int(y)); order != 0 && reversed {
					return -order
				} else if order != 0 {
					return order
				}
			}
			return 0
		})
		joined := r.Buffer
		for _, row := range rows {
			joined = append(append(joined, kernel.Text(parts[0], int(row))...), separator...)
		}
		return r.Bytes(joined[:len(joined)-len(separator)])
	})(call, env)
}
