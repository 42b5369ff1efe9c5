package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

func (b *block) isWindow(c expr.Column) bool { return b.isPending(c) && b.pending[c.ID].window != nil }

func (s scope) windowCall(c *ast.Call, name string, f *expr.Function) *expr.Expr {
	switch {
	case s.inAggregate:
		fail(c, "UNSUPPORTED_EXPR_FOR_OPERATOR", "An aggregate cannot hold a window function. Compute it in a subquery.")
	case s.clause != selectClause && s.clause != orderClause || s.cell != nil:
		fail(c, "UNSUPPORTED_EXPR_FOR_OPERATOR", "A window function can stand only in a SELECT list or in ORDER BY.")
	case c.Distinct:
		fail(c, "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "A window function cannot take DISTINCT.")
	case c.Filter != nil:
		fail(c, "UNSUPPORTED_FEATURE", "A window function cannot take FILTER. Use CASE in its argument.")
	}
	s.inWindow, s.parameters = true, nil
	spec := s.windowSpec(c.Over)
	partitionBy := rel.Map(spec.PartitionBy, func(e ast.Expr) *expr.Expr {
		bound := s.bind(e)
		requireOrderable(e, bound.Type, "EXPRESSION_TYPE_IS_NOT_ORDERABLE")
		return bound
	})
	orderBy := s.orderKeys(spec.OrderBy)
	frame, ignoreNulls := s.frame(spec, orderBy), false
	var bound *expr.Expr
	if f.Kind == expr.Aggregate {
		bound = s.bindAggregate(c, name, f)
	} else {
		bound, ignoreNulls = s.call(c, name, s.arguments(c, f)...), c.Nulls == ast.IgnoreNulls
		if len(orderBy) == 0 {
			fail(c, "MISSING_WINDOW_ORDER", "The window function %s needs a window with ORDER BY.", quoted(name))
		}
		if spec.Frame != nil && name != "nth_value" && frame != plan.RunningRows {
			fail(c, "UNSUPPORTED_FEATURE", "The window function %s takes no frame.", quoted(name))
		}
	}
	add := func(call, finish *expr.Expr) expr.Column {
		result := s.newColumn(call.Name, cmp.Or(finish, call).Type)
		s.pending[result.ID] = &deferred{window: &plan.Window{
			PartitionBy: slices.Clone(partitionBy), OrderBy: slices.Clone(orderBy),
			Calls: []plan.WindowCall{{Column: result, Call: call, Finish: finish, IgnoreNulls: ignoreNulls, Frame: frame}},
		}}
		return result
	}
	if call, finish := splitCollecting(bound); finish != nil {
		return add(call, finish).Ref()
	}
	return extractCalls(bound, func(call *expr.Expr) expr.Column { return add(call, nil) })
}

// splitCollecting takes apart a function, such as median, that reduces an array of all
// of a frame's values. The window then does that itself, so that no row carries the array.
func splitCollecting(bound *expr.Expr) (call, finish *expr.Expr) {
	calls := 0
	finish = extractCalls(bound, func(found *expr.Expr) expr.Column {
		call, calls = found, calls+1
		return expr.Column{ID: plan.FinishInput, Type: found.Type}
	})
	if calls != 1 || call.Type.Kind != types.KindArray || finish.Op != expr.OpCall || len(expr.FreeColumns(finish)) != 1 {
		return nil, nil
	}
	return call, finish
}

func (s scope) orderKeys(keys []ast.SortKey) []plan.SortKey {
	return rel.Map(keys, func(key ast.SortKey) plan.SortKey {
		bound := s.bind(key.Expr)
		requireOrderable(key.Expr, bound.Type, "DATATYPE_MISMATCH")
		return plan.SortKey{Expr: bound, Descending: key.Descending, NullsFirst: key.NullsFirst}
	})
}

// windowSpec follows names to the window that they stand for.
func (b *block) windowSpec(window *ast.Window) *ast.Window {
	for steps := 0; window.Name != ""; steps++ {
		i := slices.IndexFunc(b.windows, func(w ast.NamedWindow) bool { return strings.EqualFold(w.Name, window.Name) })
		if i < 0 || steps > len(b.windows) {
			names := rel.Map(b.windows, func(w ast.NamedWindow) string { return w.Name })
			fail(window, "MISSING_WINDOW_SPECIFICATION", "No WINDOW clause defines %s.%s", quoted(window.Name), sqlerr.Suggest(window.Name, names))
		}
		window = b.windows[i].Window
	}
	return window
}

// mergeWindow adds a window's calls to the one with the same partitions and order, if any.
func mergeWindow(windows []*plan.Window, next *plan.Window) []*plan.Window {
	sameKey := func(x, y plan.SortKey) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && x.Expr.Equal(y.Expr)
	}
	for _, window := range windows {
		if slices.EqualFunc(window.PartitionBy, next.PartitionBy, (*expr.Expr).Equal) && slices.EqualFunc(window.OrderBy, next.OrderBy, sameKey) {
			window.Calls = append(window.Calls, next.Calls...)
			return windows
		}
	}
	return append(windows, next)
}

// frame binds a window's frame. It may widen the key of a RANGE frame in place.
func (s scope) frame(window *ast.Window, orderBy []plan.SortKey) plan.Frame {
	written := window.Frame
	switch {
	case written == nil && len(orderBy) == 0:
		return plan.Frame{}
	case written == nil:
		return plan.Frame{Range: true, End: plan.Bound{Kind: plan.CurrentRow}}
	case written.Start.Kind == ast.UnboundedFollowing || written.End.Kind == ast.UnboundedPreceding:
		fail(window, "DATATYPE_MISMATCH", "A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING.")
	case written.Range && len(orderBy) == 0 && (written.Start.Kind != ast.UnboundedPreceding || written.End.Kind != ast.UnboundedFollowing):
		fail(window, "DATATYPE_MISMATCH", "A RANGE frame needs ORDER BY.")
	}
	offsetType := types.Int
	if written.Range && (written.Start.Offset != nil || written.End.Offset != nil) {
		if len(orderBy) != 1 {
			fail(window, "DATATYPE_MISMATCH", "A RANGE frame with an offset needs exactly one ORDER BY key.")
		}
		if offsetType = orderBy[0].Expr.Type; offsetType.Kind == types.KindDecimal {
			// The frame may end beyond the largest key.
			wider := coerce.BoundedDecimal(int(offsetType.Precision)+1, int(offsetType.Scale))
			orderBy[0].Expr = s.cast(window, orderBy[0].Expr, wider)
		}
	}
	start, end := s.frameOffset(written.Start, written.Range, offsetType), s.frameOffset(written.End, written.Range, offsetType)
	if start != nil && end != nil && s.fold(s.call(window, expr.Greater, start, end)).Value.Int == 1 {
		fail(window, "DATATYPE_MISMATCH", "The frame starts after its end.")
	}
	bound := func(kind ast.BoundKind, offset *expr.Expr) plan.Bound {
		switch {
		case kind == ast.CurrentRow:
			return plan.Bound{Kind: plan.CurrentRow}
		case offset == nil:
			return plan.Bound{Kind: plan.Unbounded}
		case !written.Range:
			return plan.Bound{Kind: plan.Offset, Rows: offset.Value.Int}
		}
		key, step := orderBy[0], expr.Add
		if key.Descending {
			step = expr.Subtract
		}
		return plan.Bound{Kind: plan.Offset, Value: s.cast(window, s.call(window, step, key.Expr, offset), key.Expr.Type)}
	}
	return plan.Frame{Range: written.Range, Start: bound(written.Start.Kind, start), End: bound(written.End.Kind, end)}
}

// frameOffset returns a bound's offset as a literal, negative for PRECEDING, or nil.
func (s scope) frameOffset(bound ast.Bound, isRange bool, key types.Type) *expr.Expr {
	at := bound.Offset
	if at == nil {
		return nil
	}
	offset := s.constant(at, "DATATYPE_MISMATCH", "A frame's offset")
	var suits bool
	switch t := offset.Type; {
	case !isRange:
		suits = t.Kind == types.KindInt
	case key.IsNumeric():
		if suits = t.IsNumeric(); suits {
			offset = s.cast(at, offset, key)
		}
	case key.Kind == types.KindDate:
		suits = t.Kind == types.KindInt || t.Kind == types.KindYearMonthInterval || t.Equal(types.Interval(types.Day, types.Day))
	case coerce.IsDatetime(key):
		suits = coerce.IsANSIInterval(t) || t.Kind == types.KindCalendarInterval
	default:
		suits = coerce.IsANSIInterval(t) && t.Kind == key.Kind
	}
	if !suits {
		fail(at, "DATATYPE_MISMATCH", "An offset of the type %s does not suit a frame that is measured in %s.", typeName(offset.Type), typeName(key))
	}
	if bound.Kind == ast.Preceding {
		offset = s.call(at, expr.Negate, offset)
	}
	if offset = s.fold(offset); offset.Value.Null {
		fail(at, "DATATYPE_MISMATCH", "A frame's offset cannot be NULL.")
	}
	return offset
}
