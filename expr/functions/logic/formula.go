package logic

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
)

// repeatableNodes is the size of the largest expression that is written twice into a tree.
const repeatableNodes = 64

// formula defines a function by an expression that names its first argument
// twice. A call becomes that expression, which the optimizer can see into,
// unless the argument is volatile, or so large that nesting would double the
// tree at each level. Such a call stays, and applies the formula to its arguments' values.
type formula coerce.Bind

func (f formula) bind(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	nodes := 0
	large := args[0].Any(func(*expr.Expr) bool {
		nodes++
		return nodes > repeatableNodes
	})
	expanded, err := f(b, args)
	if err != nil || !large && !args[0].IsVolatile() {
		return expanded, err
	}
	return b.Result(expanded.Type, args...), nil
}

// over returns the formula of call, over a column for each argument.
func (f formula) over(call *expr.Expr, env *expr.Env) ([]expr.Column, *expr.Expr, error) {
	columns, args := make([]expr.Column, len(call.Args)), slices.Clone(call.Args)
	for i, arg := range args {
		// A literal's digits bear on the type in which it is compared.
		if columns[i] = (expr.Column{ID: expr.ColumnID(i + 1), Type: arg.Type}); arg.Op != expr.OpLiteral {
			args[i] = columns[i].Ref()
		}
	}
	e, err := f(expr.Binder{Env: env, Mode: call.Mode, Pos: call.Pos}, args)
	return columns, e, err
}

func (f formula) compile(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	columns, e, err := f.over(call, env)
	if err != nil {
		return nil, err
	}
	branches, err := expr.CompileBranches(env, columns, e)
	if err != nil {
		return nil, err
	}
	return branches[0].Eval, nil
}

// formulaIsSafe holds where comparing the arguments needs no cast that can fail.
func formulaIsSafe(call *expr.Expr) bool {
	return call.Mode != expr.ANSI || !slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return !arg.Type.Equal(call.Args[0].Type) })
}
