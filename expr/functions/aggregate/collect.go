package aggregate

import (
	"slices"
	"sync"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const collectList = "collect_list"

func init() {
	register(
		collecting(collectList, "The values that are not NULL, as an array.", coerce.Any, false, "array_agg"),
		collecting("collect_set", "The distinct values that are not NULL, as an array.", coerce.NoMaps, true),
	)
}

func collecting(name, summary string, param coerce.Param, distinct bool, aliases ...string) *expr.Function {
	return &expr.Function{
		Name: name, Aliases: aliases, Usage: name + "(x)", Summary: summary, MinArgs: 1, MaxArgs: 1, Safe: expr.AlwaysSafe,
		Bind: coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return b.Result(types.Array(args[0].Type), args...), nil
		}, param),
		StateTypes: stateIsResult,
		Accumulate: func(call *expr.Expr, env *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			c := &collector{states: states[uint32]{budget: budget}, typ: call.Type, distinct: distinct, collide: env.Settings.CollideHashes}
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

// collector keeps all groups' values in one column, in order of arrival. A group's state is its count of them.
type collector struct {
	states[uint32]
	typ               types.Type
	distinct, collide bool

	valueBudget *memory.Budget
	// A list's values are in values, and their groups in owners. A set's are the keys of seen: the group, and the value.
	values *vector.Builder
	owners []uint32
	seen   *keys.Groups

	// byGroup lists the values' rows group by group, each group's ending at its place in
	// ends. It is made at the first read after a change, and several may read at once.
	arranging     sync.Mutex
	byGroup, ends []uint32
}

func (c *collector) open() {
	c.valueBudget, c.owners, c.byGroup, c.ends = c.budget.Child("values", 0), nil, nil, nil
	if c.distinct {
		c.seen = keys.NewGroups(c.valueBudget, []types.Type{types.Int, c.typ.Element()}, c.collide)
	} else {
		c.values = vector.NewBuilder(c.valueBudget, c.typ.Element())
	}
}

func (c *collector) Resize(groups int) {
	if c.states.Resize(groups); groups == 0 && len(c.owners) > 0 {
		c.valueBudget.Close()
		c.open()
	}
}

func (c *collector) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	if groups, args = withoutNulls(a, groups, args, n); len(groups) == 0 {
		return nil
	}
	from := len(c.owners)
	if c.distinct {
		owners := vector.FromSlice(a, types.Int, groups, nil)
		c.seen.Assign(a, &vector.Batch{Columns: []*vector.Vector{owners, args[0]}, Len: len(groups)})
		c.owners = vector.Values[uint32](c.seen.Keys().Columns[0])
	} else {
		c.values.Append(a, args[0])
		c.owners = memory.Resize(c.valueBudget, c.owners, from+len(groups))
		copy(c.owners[from:], groups)
	}
	// Room to arrange them is taken now, while the table can still be handed on.
	c.byGroup = memory.Resize(c.valueBudget, c.byGroup[:0], len(c.owners))
	c.ends = c.ends[:0]
	for _, group := range c.owners[from:] {
		*simd.At(c.of, group)++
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

// arrange sorts the rows by group, unless that has been done.
func (c *collector) arrange() {
	c.arranging.Lock()
	defer c.arranging.Unlock()
	if len(c.ends) == len(c.of) {
		return
	}
	ends, total := memory.Resize(c.valueBudget, c.ends[:0], len(c.of)), uint32(0)
	for group, count := range c.of {
		ends[group], total = total, total+count
	}
	for row, group := range c.owners {
		end := simd.At(ends, group)
		*simd.At(c.byGroup, *end) = uint32(row)
		*end++
	}
	c.ends = ends
}

func (c *collector) State(a *vector.Arena, from, n int) []*vector.Vector {
	c.arrange()
	lists, total := vector.New(a, c.typ, n), uint32(0)
	spans := vector.Values[vector.Span](lists)
	for i, count := range c.of[from : from+n] {
		spans[i] = vector.Span{Offset: total, Len: count}
		total += count
	}
	var rows []uint32
	if n > 0 {
		end := c.ends[from+n-1]
		rows = c.byGroup[end-total : end]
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
