package aggregate

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

const collectList = "collect_list"

func init() {
	register(
		collecting(collectList, "The values that are not NULL, as an array.", coerce.Any, false, "array_agg"),
		collecting("collect_set", "The distinct values that are not NULL, as an array.", coerce.Where("a type without maps", hasNoMap), true),
	)
}

func hasNoMap(t types.Type) bool {
	return t.Kind != types.KindMap && !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !hasNoMap(f.Type) })
}

func collecting(name, summary string, param coerce.Param, distinct bool, aliases ...string) *expr.Function {
	return &expr.Function{
		Name: name, Aliases: aliases, Usage: name + "(x)", Summary: summary, MinArgs: 1, MaxArgs: 1, Safe: expr.AlwaysSafe,
		Bind: coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return b.Result(types.Array(args[0].Type), args...), nil
		}, param),
		StateTypes: stateIsResult,
		Accumulate: func(call *expr.Expr, env *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			c := &collector{states: states[chain]{budget: budget}, typ: call.Type, distinct: distinct, collide: env.Settings.CollideHashes}
			c.open()
			return c, nil
		},
	}
}

// collected returns the call that gathers x, for the functions that need all of a group's values.
// With more columns it gathers structs of x and those, where x is not NULL.
func collected(x *expr.Expr, more ...*expr.Expr) *expr.Expr {
	if len(more) > 0 {
		var fields []types.Field
		var args []*expr.Expr
		for _, e := range slices.Concat([]*expr.Expr{x}, more) {
			fields, args = append(fields, types.Field{Name: "part", Type: e.Type}), append(args, expr.Text("part"), e)
		}
		x = unlessNull(x, expr.NewCall(expr.NamedStruct, types.Struct(fields...), args...))
	}
	return expr.NewCall(collectList, types.Array(x.Type), x)
}

// unlessNull returns result, or NULL where x is.
func unlessNull(x, result *expr.Expr) *expr.Expr {
	return expr.NewCall(expr.Case, result.Type, expr.NewCall(expr.IsNotNull, types.Boolean, x), result, expr.Null(result.Type))
}

// chain is a group's values: how many, and the row of the last.
type chain struct{ last, count uint32 }

// collector keeps all groups' values in one column, each linked to the one before it in its group.
type collector struct {
	states[chain]
	typ               types.Type
	distinct, collide bool

	valueBudget *memory.Budget
	previous    []uint32
	// A list's values are in values. A set's are the second key of seen, beside their group.
	values *vector.Builder
	seen   *keys.Groups
}

func (c *collector) open() {
	c.valueBudget, c.previous = c.budget.Child("values", 0), nil
	if c.distinct {
		c.seen = keys.NewGroups(c.valueBudget, []types.Type{types.Int, c.typ.Element()}, c.collide)
	} else {
		c.values = vector.NewBuilder(c.valueBudget, c.typ.Element())
	}
}

func (c *collector) Resize(groups int) {
	if c.states.Resize(groups); groups == 0 && len(c.previous) > 0 {
		c.valueBudget.Close()
		c.open()
	}
}

func (c *collector) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	if groups, args = withoutNulls(a, groups, args, n); len(groups) == 0 {
		return nil
	}
	from := len(c.previous)
	if c.distinct {
		owners := a.Wrap(vector.Vector{Type: types.Int, Physical: types.Int32, Len: len(groups), Data: memory.Bytes(groups)})
		c.seen.Assign(a, &vector.Batch{Columns: []*vector.Vector{owners, args[0]}, Len: len(groups)})
		groups = vector.Values[uint32](c.seen.Keys().Columns[0])[from:]
	} else {
		c.values.Append(a, args[0])
	}
	c.previous = memory.Resize(c.valueBudget, c.previous, from+len(groups))
	for i, group := range groups {
		state := &c.of[group]
		c.previous[from+i], *state = state.last, chain{uint32(from + i), state.count + 1}
	}
	return nil
}

func (c *collector) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	lists := vector.Flatten(a, state[0])
	groups = groupsOf(a, groups, n)
	rows, owners := memory.Make[uint32](a, vector.BatchRows)[:0], memory.Make[uint32](a, vector.BatchRows)[:0]
	flush := func() error {
		defer a.Rewind(a.Mark())
		defer func() { rows, owners = rows[:0], owners[:0] }()
		return c.Update(a, owners, []*vector.Vector{vector.Select(a, lists.Children[0], rows)}, len(rows))
	}
	for i, span := range vector.Values[vector.Span](lists) {
		for k := range span.Len {
			if rows, owners = append(rows, span.Offset+k), append(owners, groups[i]); len(rows) == vector.BatchRows {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

func (c *collector) State(a *vector.Arena, from, n int) []*vector.Vector {
	lists, total := vector.New(a, c.typ, n), uint32(0)
	spans := vector.Values[vector.Span](lists)
	for i, state := range c.of[from : from+n] {
		spans[i] = vector.Span{Offset: total, Len: state.count}
		total += state.count
	}
	rows := memory.Make[uint32](a, int(total))
	for i, state := range c.of[from : from+n] {
		for row, k := state.last, state.count; k > 0; row, k = c.previous[row], k-1 {
			rows[spans[i].Offset+k-1] = row
		}
	}
	if c.distinct {
		lists.Children = []*vector.Vector{vector.Take(a, c.seen.Keys().Columns[1], rows)}
	} else {
		lists.Children = []*vector.Vector{vector.Take(a, c.values.Vector(), rows)}
	}
	return []*vector.Vector{lists}
}

func (c *collector) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	return c.State(a, from, n)[0], nil
}
