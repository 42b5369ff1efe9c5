// Package rel holds what the makers of plans share: sets of columns, ways
// to build and copy plans, and facts that can be proven about them.
//
// Some inputs are matched by position: the root, the arms of a union, and the
// definitions of shared rows. Pin puts a Project on top of each. Below it a
// pass is free to reorder a node's columns or to add some.
package rel

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Context is a query that is being optimized.
type Context struct {
	*plan.Query
	Env *expr.Env
	// Err is the first failure. A pass may go on after it, but its plan is not used.
	Err error
}

// Fail records err, which may be nil.
func (c *Context) Fail(err error) {
	if c.Err == nil {
		c.Err = err
	}
}

// Call binds a function to arguments that are known to suit it.
func (c *Context) Call(name string, args ...*expr.Expr) *expr.Expr {
	call, err := expr.NewBinder(c.Env).Call(name, args...)
	if err != nil {
		c.Fail(err)
		return expr.Null(types.Null)
	}
	return call
}

// Fresh returns a new column like column.
func (c *Context) Fresh(column expr.Column) expr.Column { return c.NewColumn(column.Name, column.Type) }

// Bind gives e a new column.
func (c *Context) Bind(e *expr.Expr) plan.Binding {
	name := e.Name
	if e.Op != expr.OpColumn {
		name = "value"
	}
	return plan.Binding{Column: c.NewColumn(name, e.Type), Expr: e}
}

// Scratch runs work with memory that is freed when it returns. Running out of that memory is an error.
func (c *Context) Scratch(work func(env *expr.Env, a *vector.Arena) error) (err error) {
	env := *c.Env
	env.Budget = c.Env.Budget.Child("planning", 0)
	defer env.Budget.Close()
	defer memory.Recover(&err)
	return work(&env, vector.NewArena(env.Budget))
}

// OfNoRows is expr.OverNoRows.
func (c *Context) OfNoRows(call *expr.Expr) (result *expr.Expr, state []*expr.Expr) {
	result, state, err := expr.OverNoRows(c.Env, call)
	if err != nil {
		c.Fail(err)
		return expr.Null(call.Type), Map(call.Function().StateTypes(call), expr.Null)
	}
	return result, state
}

// Up replaces each node, from the leaves up, by what change returns for it.
func Up(place *plan.Node, change func(plan.Node) plan.Node) {
	plan.EachInput(*place, func(input *plan.Node) { Up(input, change) })
	*place = change(*place)
}

// Down replaces each node by what change returns for it, and then visits the result's inputs.
func Down(place *plan.Node, change func(plan.Node) plan.Node) {
	*place = change(*place)
	plan.EachInput(*place, func(input *plan.Node) { Down(input, change) })
}

// Each calls visit on every node of type T, from the top down.
func Each[T plan.Node](root plan.Node, visit func(T)) {
	plan.Walk(root, func(n plan.Node) {
		if n, ok := n.(T); ok {
			visit(n)
		}
	})
}

// Any reports whether match holds for n or a node below it.
func Any(n plan.Node, match func(plan.Node) bool) bool {
	return match(n) || slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return Any(*input, match) })
}

// AnyExpr reports whether match holds for one of n's own expressions.
func AnyExpr(n plan.Node, match func(*expr.Expr) bool) bool {
	return slices.ContainsFunc(n.Exprs(), func(e **expr.Expr) bool { return *e != nil && match(*e) })
}

// IsVolatile reports whether n or a node below it has a volatile expression.
func IsVolatile(n plan.Node) bool {
	return Any(n, func(n plan.Node) bool { return AnyExpr(n, (*expr.Expr).IsVolatile) })
}

// Positional returns those of n's inputs whose columns it matches by position.
func Positional(n plan.Node) []*plan.Node {
	switch n := n.(type) {
	case *plan.Union, *plan.Recursive:
		return n.Inputs()
	case *plan.With:
		return []*plan.Node{&n.Definition}
	}
	return nil
}

// Pin makes sure that a Project is on top of each input that is matched by position.
func Pin(root *plan.Node) {
	*root = AsProject(*root)
	plan.Walk(*root, func(n plan.Node) {
		for _, input := range Positional(n) {
			*input = AsProject(*input)
		}
	})
}

// Partition splits items, keeping their order, by whether match holds.
func Partition[T any](items []T, match func(T) bool) (yes, no []T) {
	for _, item := range items {
		if match(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// Map returns change's result for each item.
func Map[T, U any](items []T, change func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = change(item)
	}
	return out
}

// Pick returns the items at positions.
func Pick[T any](items []T, positions []int) []T {
	return Map(positions, func(i int) T { return items[i] })
}
