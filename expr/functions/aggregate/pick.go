package aggregate

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	register(
		extreme("min", "The least value.", least), extreme("max", "The greatest value.", greatest),
		extremeBy("min_by", "The x of the row with the least y.", least), extremeBy("max_by", "The x of the row with the greatest y.", greatest),
		positional("first", "The first value.", keepFirst, "first_value"),
		positional("last", "The last value.", keepLast, "last_value"),
		positional("any_value", "One of the values.", keepFirst),
	)
}

func extreme(name, summary string, op foldOp) *expr.Function {
	return &expr.Function{
		Name: name, Usage: name + "(x)", Summary: summary, MinArgs: 1, MaxArgs: 1, Safe: expr.AlwaysSafe,
		Bind:       coerce.ReturnsFirst(coerce.Orderable),
		StateTypes: stateIsResult,
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			if call.Type.Physical() <= types.Int64 {
				return newFold(budget, call.Type, op), nil
			}
			if call.Type.Kind == types.KindDouble {
				return &doubleExtreme{states[bestDouble]{budget: budget}, op}, nil
			}
			if call.Type.Physical() == types.Int128 {
				return newWideExtreme(budget, call.Type, op), nil
			}
			return newPicker(budget, stateIsResult(call), ruleFor(op)), nil
		},
	}
}

func extremeBy(name, summary string, op foldOp) *expr.Function {
	stateTypes := func(call *expr.Expr) []types.Type { return expr.Types(call.Args) }
	return &expr.Function{
		Name: name, Usage: name + "(x, y)", Summary: summary, MinArgs: 2, MaxArgs: 2, Safe: expr.AlwaysSafe,
		Bind:       coerce.ReturnsFirst(coerce.Any, coerce.Orderable),
		StateTypes: stateTypes,
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			p := newPicker(budget, stateTypes(call), ruleFor(op))
			p.tiesReplace = true
			return p, nil
		},
	}
}

// positional declares a function that picks by arrival. The state of one that
// respects NULLs has a second column, which is NULL only if no row has come.
func positional(name, summary string, r rule, aliases ...string) *expr.Function {
	stateTypes := func(call *expr.Expr) []types.Type {
		if ignoreNulls := call.Args[1].Value.Int != 0; ignoreNulls {
			return stateIsResult(call)
		}
		return expr.Types(call.Args)
	}
	return &expr.Function{
		Name: name, Aliases: aliases, Usage: name + "(x[, ignore_nulls])", Summary: summary,
		MinArgs: 1, MaxArgs: 2, Safe: expr.AlwaysSafe,
		Bind: coerce.Defaults(coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			ignoreNulls, err := coerce.Constant(b, args[1], "ignore_nulls")
			if err != nil {
				return nil, err
			}
			return b.Result(args[0].Type, args[0], expr.Bool(ignoreNulls.Value.Int != 0)), nil
		}, coerce.Any, coerce.Exactly(types.Boolean)), expr.Bool(false)),
		StateTypes: stateTypes,
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			return newPicker(budget, stateTypes(call), r), nil
		},
	}
}

// rule says when a row takes the place of the one that a group holds.
type rule uint8

const (
	keepFirst rule = iota
	keepLast
	keepLeast
	keepGreatest
)

func ruleFor(op foldOp) rule {
	if op == least {
		return keepLeast
	}
	return keepGreatest
}

const (
	// inBatch marks a choice that is a row of the batch in hand, not yet of the store.
	inBatch = 1 << 31
	// The store is compacted when it has doubled, and grown by at least this much.
	minGarbageBytes = 1 << 18
)

// picker keeps one whole row of any types for each group. The first column is
// the result. The last decides, and rows in which it is NULL do not count.
type picker struct {
	// A group's state is its row in store plus 1, or 0.
	states[uint32]
	types       []types.Type
	rule        rule
	tiesReplace bool

	storeBudget *memory.Budget
	store       *vector.BatchBuilder
	// The store's size after it was last compacted, and the rows replaced since.
	liveBytes int64
	replaced  int
}

func newPicker(budget *memory.Budget, columns []types.Type, r rule) *picker {
	p := &picker{states: states[uint32]{budget: budget}, types: columns, rule: r}
	p.newStore()
	return p
}

func (p *picker) newStore() {
	p.storeBudget = p.budget.Child("values", 0)
	p.store = vector.NewBatchBuilder(p.storeBudget, p.types)
}

func (p *picker) Resize(groups int) {
	if p.states.Resize(groups); groups == 0 {
		p.store.Reset()
	}
}

func (p *picker) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	if args = args[:len(p.types)]; groups == nil && p.rule >= keepLeast && len(args) == 1 {
		values := withFewerRepeats(a, args[0])
		args, n = []*vector.Vector{values}, values.Len
	}
	groups = groupsOf(a, groups, n)
	decider, held := args[len(args)-1], p.store.Batch().Columns[len(args)-1]
	nullable := decider.MayHaveNulls()
	changed := memory.Make[uint32](a, n)[:0]
	for _, row := range p.contenders(a, groups, decider, held) {
		i, group := int(row), groups[row]
		choice := p.of[group]
		if choice != 0 && p.rule == keepFirst || nullable && decider.IsNull(i) {
			continue
		}
		if choice != 0 && p.rule != keepLast {
			var order int
			if choice&inBatch != 0 {
				order = vector.Compare(decider, i, decider, int(choice&^inBatch))
			} else {
				order = vector.Compare(decider, i, held, int(choice-1))
			}
			if order == 0 && !p.tiesReplace || order != 0 && (order < 0) != (p.rule == keepLeast) {
				continue
			}
		}
		if choice&inBatch == 0 {
			changed = append(changed, group)
			p.replaced += int(min(choice, 1))
		}
		p.of[group] = uint32(i) | inBatch
	}
	if len(changed) > 0 {
		p.keep(a, changed, &vector.Batch{Columns: args, Len: n})
	}
	return nil
}

// withFewerRepeats returns the values of v, each once if it is a constant or a small dictionary of strings.
func withFewerRepeats(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v.Form == vector.Constant {
		return vector.Repeat(a, v.Base, min(v.Len, 1))
	}
	if v.Form != vector.Dictionary || v.Physical != types.Views || v.Base.Len > v.Len {
		return v
	}
	used, codes := memory.Zeroed[int8](a, v.Base.Len), v.Codes
	for len(codes) > 0 && simd.CountTrue(used) < len(used) {
		stretch := min(len(codes), max(len(used), 128))
		for _, code := range codes[:stretch] {
			*simd.At(used, code) = 1
		}
		codes = codes[stretch:]
	}
	return vector.Select(a, v.Base, vector.FlaggedRows(a, used))
}

// contenders returns the rows that may take their group's place. Typed loops
// rule out most of the others, before the general comparison sees any.
func (p *picker) contenders(a *vector.Arena, groups []uint32, decider, held *vector.Vector) []uint32 {
	if p.rule < keepLeast || held.Len == 0 || held.Physical != types.Views && !sortkey.HasOrdinals(held.Physical) {
		return vector.Sequence(a, 0, len(groups))
	}
	decider = vector.Flatten(a, decider)
	flags, choices, worse := memory.Make[int8](a, len(groups)), p.of, 1
	if p.rule == keepGreatest {
		worse = -1
	}
	if held.Physical != types.Views {
		// A group without a choice is shown any value, and its rows contend.
		rows := vector.Pick(a, choices, groups)
		for i, choice := range rows {
			rows[i], flags[i] = max(choice, 1)-1, simd.Flag(choice == 0)
		}
		// Flipping every bit reverses the order.
		flip := int64(worse >> 1)
		values, best := sortkey.Ordinals(a, decider), sortkey.Ordinals(a, vector.Take(a, held, rows))
		for i := range flags {
			flags[i] |= simd.Flag(values[i]^flip <= best[i]^flip)
		}
	} else {
		values, best := vector.Values[vector.View](decider), vector.Values[vector.View](held)
		for i, group := range groups {
			order := -worse
			if choice := choices[group]; choice != 0 {
				order = values[i].Compare(&best[choice-1])
			}
			flags[i] = simd.Flag(order == -worse || order == 0 && p.tiesReplace)
		}
	}
	return vector.FlaggedRows(a, flags)
}

// keep copies to the store the rows of b that the changed groups have chosen.
func (p *picker) keep(a *vector.Arena, changed []uint32, b *vector.Batch) {
	rows := memory.Make[uint32](a, len(changed))
	for i, group := range changed {
		rows[i], p.of[group] = p.of[group]&^inBatch, uint32(p.store.Len()+i+1)
	}
	p.store.Append(a, b.Select(a, rows))
	if used := p.storeBudget.Used(); used > 2*p.liveBytes+minGarbageBytes && p.replaced > p.store.Len()/4 {
		p.compact(a)
	}
}

func (p *picker) compact(a *vector.Arena) {
	old, oldBudget := p.store.Batch(), p.storeBudget
	defer oldBudget.Close()
	p.newStore()
	rows := memory.Make[uint32](a, vector.BatchRows)
	for from := 0; from < len(p.of); from += vector.BatchRows {
		rows = rows[:0]
		for group := from; group < min(from+vector.BatchRows, len(p.of)); group++ {
			if p.of[group] != 0 {
				rows = append(rows, p.of[group]-1)
				p.of[group] = uint32(p.store.Len() + len(rows))
			}
		}
		p.store.Append(a, old.Select(a, rows))
	}
	p.liveBytes, p.replaced = p.storeBudget.Used(), 0
}

func (p *picker) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	return p.Update(a, groups, state, n)
}

func (p *picker) State(a *vector.Arena, from, n int) []*vector.Vector {
	rows := memory.Make[uint32](a, n)
	for i, choice := range p.of[from : from+n] {
		rows[i] = choice - 1 // vector.NoRow for none
	}
	state := make([]*vector.Vector, len(p.types))
	for c, held := range p.store.Batch().Columns {
		state[c] = vector.TakeOrNull(a, held, rows)
	}
	return state
}

func (p *picker) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	return p.State(a, from, n)[0], nil
}
