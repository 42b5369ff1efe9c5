package aggregate

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// joinedInList is the scalar function that finishes a listagg, over collect_list.
const joinedInList = "listagg_of_list"

func init() {
	register(&expr.Function{
		Name: "listagg", Aliases: []string{"string_agg"}, Usage: "listagg(x[, separator]) [WITHIN GROUP (ORDER BY …)]",
		Summary: "The values that are not NULL, joined into one string.", MinArgs: 1, MaxArgs: 2, TakesOrder: true,
		Bind: bindListagg,
	})
	expr.Register(&expr.Function{Name: joinedInList, Safe: expr.AlwaysSafe, Compile: compileListagg})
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
	var keys, directions []*expr.Expr
	for _, key := range order {
		keys, directions = append(keys, key.Expr), append(directions, expr.Bool(key.Descending), expr.Bool(key.NullsFirst))
	}
	return expr.NewCall(joinedInList, args[0].Type, slices.Concat([]*expr.Expr{collected(args[0], keys...), separator}, directions)...), nil
}

func compileListagg(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	separator := call.Args[1].Value.Text
	// With an order, an item is a struct of the value and then the keys.
	var order sortkey.Order
	for direction := range slices.Chunk(call.Args[2:], 2) {
		order = append(order, sortkey.Key{Column: len(order) + 1, Descending: direction[0].Value.Int != 0, NullsFirst: direction[1].Value.Int != 0})
	}
	return kernel.RowsWithNulls(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		span, values := kernel.At[vector.Span](args[0], i), args[0].Children[0]
		if span.Len == 0 {
			r.Null()
			return vector.View{}
		}
		rows := vector.Sequence(r.Arena, int(span.Offset), int(span.Len))
		if order != nil {
			items := vector.Batch{Columns: values.Children}
			slices.SortStableFunc(rows, func(x, y uint32) int { return order.Compare(&items, int(x), &items, int(y)) })
			values = values.Children[0]
		}
		joined, views := r.Buffer, vector.Values[vector.View](values)
		for _, row := range rows {
			if joined = append(append(joined, views[row].Bytes()...), separator...); !r.Fits(len(joined) - len(separator)) {
				return vector.View{}
			}
		}
		return r.Bytes(joined[:len(joined)-len(separator)])
	})(call, env)
}
