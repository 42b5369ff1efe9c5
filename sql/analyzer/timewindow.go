package analyzer

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

const sessionWindow = "session_window"

// isTimeWindow reports whether f is a generator that may stand in any expression.
// All its calls in a block are one column, which has the function's name.
func isTimeWindow(f *expr.Function) bool { return f.Name == "window" || f.Name == sessionWindow }

func (s scope) timeWindow(c *ast.Call) *expr.Expr {
	node := s.generator(c, false)
	if s.timeWindows == nil {
		s.timeWindows, s.timeWindowCall, s.timeWindowName = node.Fields[0].Ref(), node.Array, node.Fields[0].Name
		s.pending[s.timeWindows.Column] = &deferred{generate: node}
	} else if !node.Array.Equal(s.timeWindowCall) {
		fail(c, "UNSUPPORTED_FEATURE", "A SELECT can have only one kind of time window.")
	}
	return s.timeWindows
}

// findTimeWindow binds GROUP BY window(…) early, so that the SELECT list can name it.
func (b *block) findTimeWindow(group *ast.GroupBy) {
	for _, key := range group.Items {
		for _, e := range key.Exprs {
			if f := b.generatorCalled(e); f != nil && isTimeWindow(f) {
				b.in(groupClause).bind(e)
			}
		}
	}
}

// mergeSessions replaces a key that is each row's own window by the session that it
// belongs to: the union of the windows that overlap or touch, among rows equal in the other keys.
func (b *block) mergeSessions(at ast.Node, groups *plan.Aggregate) {
	session := b.keyIndex(b.timeWindows)
	if session < 0 {
		return
	}
	if b.sets != nil {
		fail(at, "UNSUPPORTED_FEATURE", "session_window cannot be used with ROLLUP, CUBE or GROUPING SETS.")
	}
	var others []*expr.Expr
	for i := range groups.Keys {
		key := &groups.Keys[i]
		if key.Expr.IsVolatile() {
			drawn := b.newColumn("key", key.Expr.Type)
			groups.Input, key.Expr = b.extend(groups.Input, []plan.Binding{{Column: drawn, Expr: key.Expr}}), drawn.Ref()
		}
		if i != session {
			others = append(others, key.Expr)
		}
	}
	latest := func(x *expr.Expr, frame plan.Frame, within []*expr.Expr, order ...plan.SortKey) *expr.Expr {
		result := b.newColumn(sessionWindow, x.Type)
		groups.Input = &plan.Window{
			Unary: plan.Over(groups.Input), PartitionBy: slices.Concat(others, within), OrderBy: order,
			Calls: []plan.WindowCall{{Column: result, Call: b.call(at, "max", x), Frame: frame}},
		}
		return result.Ref()
	}
	field := func(i int64) *expr.Expr { return b.call(at, expr.GetField, b.timeWindows, expr.Integer(types.Int, i)) }
	start, end := field(0), field(1)
	reached := latest(end, plan.Frame{End: plan.Bound{Kind: plan.Offset, Rows: -1}}, nil, plan.SortKey{Expr: start})
	opens := b.call(at, "if", b.call(at, expr.GreaterEq, reached, start), expr.Null(start.Type), start)
	first := latest(opens, plan.Frame{Range: true, End: plan.Bound{Kind: plan.CurrentRow}}, nil, plan.SortKey{Expr: start})
	last := latest(end, plan.Frame{}, []*expr.Expr{first})
	merged := b.call(at, expr.NamedStruct, expr.Text("start"), first, expr.Text("end"), last)
	groups.Keys[session] = plan.Binding{Column: b.newColumn(sessionWindow, merged.Type), Expr: merged}
}
