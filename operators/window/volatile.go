package window

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// pinVolatile serves expressions, such as rand(), that several tapes need and that
// would differ each time. It returns them, to be computed once and sorted with the
// rows; the node's input columns followed by theirs; and a node that reads those.
func pinVolatile(node *plan.Window) (pinned []*expr.Expr, columns []expr.Column, rewritten *plan.Window) {
	copied := *node
	copied.OrderBy, copied.Calls, columns = slices.Clone(node.OrderBy), slices.Clone(node.Calls), slices.Clip(node.Input.Columns())
	pin := func(x *expr.Expr) *expr.Expr {
		if !x.IsVolatile() {
			return x
		}
		pinned = append(pinned, x)
		// No column of a plan has a negative ID.
		columns = append(columns, expr.Column{ID: -expr.ColumnID(len(pinned)), Type: x.Type})
		return columns[len(columns)-1].Ref()
	}
	for i := range copied.OrderBy {
		copied.OrderBy[i].Expr = pin(copied.OrderBy[i].Expr)
	}
	for i := range copied.Calls {
		call := &copied.Calls[i]
		call.Call = call.Call.MapArgs(pin)
		for _, bound := range []*plan.Bound{&call.Frame.Start, &call.Frame.End} {
			if bound.Value != nil {
				bound.Value = replace(bound.Value, node.OrderBy[0].Expr, copied.OrderBy[0].Expr)
			}
		}
	}
	return pinned, columns, &copied
}

func replace(in, old, with *expr.Expr) *expr.Expr {
	if in.Equal(old) {
		return with
	}
	return in.MapArgs(func(arg *expr.Expr) *expr.Expr { return replace(arg, old, with) })
}
