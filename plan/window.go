package plan

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
)

// Window adds a column for each call. All share one partitioning and order.
type Window struct {
	Unary
	PartitionBy []*expr.Expr
	OrderBy     []SortKey
	Calls       []WindowCall
	// RankLimit, if positive, allows leaving out the rows whose rank() passes it.
	RankLimit int64
}

// WindowCall is one function of a Window.
type WindowCall struct {
	Column expr.Column
	// Call is an OpCall of an expr.Window or expr.Aggregate function.
	Call *expr.Expr
	// Finish, if not nil, turns an aggregate's result into Column's value, once for
	// each distinct frame. Its only column is that result, under the ID FinishInput.
	Finish *expr.Expr
	// IgnoreNulls is for expr.Window functions; aggregates such as first take it as an argument.
	IgnoreNulls bool
	// Frame is always filled in, with the default if the query gives none.
	Frame Frame
}

// FinishInput is the ID by which WindowCall.Finish names the result of its Call.
const FinishInput expr.ColumnID = -1

// Frame is the rows around the current one that a call sees.
type Frame struct {
	// Range is true for RANGE and false for ROWS.
	Range      bool
	Start, End Bound
}

// RunningRows is the frame of the rows from a partition's first to the current one.
var RunningRows = Frame{End: Bound{Kind: CurrentRow}}

// BoundKind is the kind of one end of a frame.
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota
	CurrentRow
	Offset
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Rows is a ROWS frame's offset, negative for PRECEDING.
	Rows int64
	// Value is a RANGE frame's offset, as the value of the one OrderBy key at
	// which the frame ends: such as key - 3, with the key's type.
	Value *expr.Expr
}

// Columns implements Node.
func (w *Window) Columns() []expr.Column {
	return slices.Concat(w.Input.Columns(), collect(w.Calls, func(c *WindowCall) expr.Column { return c.Column }))
}

// Exprs implements Node.
func (w *Window) Exprs() []**expr.Expr {
	places := append(exprPlaces(w.PartitionBy), keyPlaces(w.OrderBy)...)
	for i := range w.Calls {
		call := &w.Calls[i]
		places = append(places, &call.Call, &call.Frame.Start.Value, &call.Frame.End.Value)
	}
	return places
}
