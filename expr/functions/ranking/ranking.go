// Package ranking declares the functions that stand only before OVER.
// The window operator computes them.
package ranking

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/vector/types"
)

// The functions' names, besides expr.RowNumber, and the arguments of their bound calls.
const (
	Rank        = "rank"
	DenseRank   = "dense_rank"
	PercentRank = "percent_rank"
	CumeDist    = "cume_dist"
	NTile       = "ntile"     // positive INT literal
	Lag         = "lag"       // value, INT literal, default
	Lead        = "lead"      // value, INT literal, default
	NthValue    = "nth_value" // value, positive INT literal
)

func init() {
	one := expr.Integer(types.Int, 1)
	functions := []*expr.Function{
		{
			Name: expr.RowNumber, Usage: "row_number()", Summary: "The row's number in its partition, from 1.",
			Bind: coerce.Returns(types.Int),
		},
		rank(Rank, "One more than the number of rows before the row's peers.", types.Int),
		rank(DenseRank, "The number of the row's group of peers, from 1.", types.Int),
		rank(PercentRank, "(rank - 1) / (rows in the partition - 1).", types.Double),
		{
			Name: CumeDist, Usage: "cume_dist()", Summary: "The share of the partition's rows that come before the row or are its peers.",
			Bind: coerce.Returns(types.Double),
		},
		{
			Name: NTile, Usage: "ntile(n)", Summary: "The row's bucket, from 1, when its partition is cut into n of nearly equal size.",
			MaxArgs: 1, Bind: coerce.Defaults(coerce.Then(bindNTile, coerce.Exactly(types.Int)), one),
		},
		shift(Lag, "The value offset rows before the row, or default if there is none.", one),
		shift(Lead, "The value offset rows after the row, or default if there is none.", one),
		{
			Name: NthValue, Usage: "nth_value(x, n)", Summary: "The value at the frame's nth row, counting from 1.",
			MinArgs: 2, MaxArgs: 2, Bind: coerce.Then(bindNthValue, coerce.Any, coerce.Int),
		},
	}
	for _, f := range functions {
		f.Kind, f.Family, f.Safe = expr.Window, "Window", expr.AlwaysSafe
	}
	expr.Register(functions...)
}

// rank declares a function that, as in Spark, ignores any arguments.
func rank(name, summary string, result types.Type) *expr.Function {
	return &expr.Function{
		Name: name, Usage: name + "()", Summary: summary, MaxArgs: expr.Variadic,
		Bind: func(b expr.Binder, _ []*expr.Expr) (*expr.Expr, error) { return b.Result(result), nil },
	}
}

func shift(name, summary string, usualOffset *expr.Expr) *expr.Function {
	return &expr.Function{
		Name: name, Usage: name + "(x[, offset[, default]])", Summary: summary, MinArgs: 1, MaxArgs: 3,
		Bind: coerce.Defaults(bindShift, usualOffset, expr.Null(types.Null)),
	}
}

func bindShift(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	value := args[0].Type
	args, err := coerce.Args(b, args, coerce.To(value), coerce.Int, coerce.To(value))
	if err != nil {
		return nil, err
	}
	offset, err := coerce.Constant(b, args[1], "the offset")
	if err != nil {
		return nil, err
	}
	if offset.Value.Null {
		return nil, b.Mismatch("the offset must not be NULL")
	}
	return b.Result(value, args[0], offset, args[2]), nil
}

func bindNTile(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	return withPositive(b, types.Int, args, "the number of buckets")
}

func bindNthValue(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	return withPositive(b, args[0].Type, args, "the offset")
}

// withPositive binds a call whose last argument must be a positive constant.
func withPositive(b expr.Binder, result types.Type, args []*expr.Expr, what string) (*expr.Expr, error) {
	last := len(args) - 1
	n, err := coerce.Constant(b, args[last], what)
	if err != nil {
		return nil, err
	}
	if n.Value.Null || n.Value.Int <= 0 {
		return nil, b.Mismatch("%s must be positive", what)
	}
	return b.Result(result, append(slices.Clone(args[:last]), n)...), nil
}
