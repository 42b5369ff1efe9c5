package aggregate

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
)

const (
	// A hash table of more bytes than this misses the caches too often to beat partitioning.
	cachedTableBytes = 24 << 20
	// From this many groups on, a table whose older half gets no more rows is handed on.
	staleTableGroups = 1 << 15
	// Tables are kept up to this share of the memory limit, so that there is still room to partition them.
	keptShare = 8
	// After a table that hardly reduced its rows, this many times as many skip grouping.
	bypassFactor = 16
)

// consumer takes one driver's input rows.
type consumer struct {
	*aggregator
	table *table
	// program gives the keys and then the unfiltered calls' arguments or, in the Final phase, the states.
	program  *expr.Program
	plain    callSet
	filtered []filteredCalls
	filters  expr.Index

	// rows counts the rows in the table, and bypass those that are yet to skip it.
	rows, bypass int
}

// callSet is some calls and the arguments of all of them.
type callSet struct {
	calls []callArgs
	args  []*expr.Expr
}

// callArgs is a call's number, and how many arguments it has.
type callArgs struct{ call, count int }

// filteredCalls is the calls that have one filter.
type filteredCalls struct {
	callSet
	filter    *expr.Expr
	predicate *expr.Predicate
	program   *expr.Program
}

func (g *aggregator) newConsumer() (c *consumer, err error) {
	c = &consumer{aggregator: g}
	for i, call := range g.node.Calls {
		set, args := &c.plain, call.Call.Args
		if g.node.Phase == plan.Final {
			args = expr.Refs(call.State)
		} else if call.Filter != nil {
			set = c.filteredBy(call.Filter)
		}
		set.calls, set.args = append(set.calls, callArgs{i, len(args)}), append(set.args, args...)
	}
	input, env := g.node.Input.Columns(), g.op.Env
	if c.program, err = expr.Compile(env, input, slices.Concat(plan.BoundExprs(g.node.Keys), c.plain.args)...); err != nil {
		return nil, err
	}
	for i := range c.filtered {
		f := &c.filtered[i]
		if f.predicate, err = expr.CompilePredicate(env, input, f.filter); err != nil {
			return nil, err
		}
		if f.program, err = expr.Compile(env, input, f.args...); err != nil {
			return nil, err
		}
	}
	c.table, err = g.newTable()
	return c, err
}

func (c *consumer) filteredBy(filter *expr.Expr) *callSet {
	at := c.filters.Find(filter)
	if at < 0 || filter.IsVolatile() {
		at, c.filtered = c.filters.Add(filter), append(c.filtered, filteredCalls{filter: filter})
	}
	return &c.filtered[at].callSet
}

func (c *consumer) consume(d *operators.Driver, b *vector.Batch) error {
	a, t := d.Arena, c.table
	columns, err := c.begin(a, b)
	if err != nil {
		return err
	}
	begun := &vector.Batch{Columns: columns, Len: b.Len}
	if c.bypass > 0 {
		c.bypass -= b.Len
		return c.handOnUngrouped(d, b, begun)
	}
	ids := t.assign(a, c.keyOf(begun))
	if err := c.accumulate(a, ids, b, begun); err != nil {
		return err
	}
	if c.rows += b.Len; t.groups == nil || !c.isFull(ids) {
		return nil
	}
	if t.len() > c.rows*3/4 {
		c.bypass = c.rows * bypassFactor
	}
	c.rows = 0
	c.drains.count(t, ids)
	return t.drain(d, c.handOn)
}

// begin returns the keys of b and, in the Final phase, its states. Arguments are left to update.
func (c *consumer) begin(a *vector.Arena, b *vector.Batch) ([]*vector.Vector, error) {
	if c.node.Phase == plan.Final {
		return c.program.Eval(a, b)
	}
	if err := c.program.Start(a, b, nil); err != nil {
		return nil, err
	}
	keys, err := c.program.Outputs(a, 0, len(c.keyTypes))
	return slices.Clone(keys), err
}

// isFull reports whether the table should be handed on, given the groups of the last batch.
func (c *consumer) isFull(ids []uint32) bool {
	t := c.table
	if !t.mayGrow(len(ids)) {
		return true
	}
	if t.len() < staleTableGroups || t.isKept() {
		return false
	}
	stale := t.hasMovedOn(ids) && len(ids) >= vector.BatchRows/4
	return stale && !c.fitsEstimate() || t.budget.Used() > cachedTableBytes && !t.groups.InArray() && t.len() > c.rows/4
}

// hasMovedOn reports whether the groups of a batch all lie in the table's younger half.
func (t *table) hasMovedOn(ids []uint32) bool {
	oldest, _ := simd.MinMax(memory.Cast[int32](memory.Bytes(ids)))
	return int(oldest) > t.len()/2
}

// isKept reports whether the table stays, however poorly it fits the caches. Partitioning
// would copy its strings several times, which costs more than any cache miss.
func (t *table) isKept() bool {
	roomy := t.op.Budget.Used() < t.budget.Limit()/keptShare && t.drains.all.Load() == 0
	return roomy && t.op.Threads <= maxChainedTables && (t.groups.HasParts() || t.hasText && t.node.Phase != plan.Partial)
}

// fitsEstimate reports whether the planner expects so few groups that all will stay in cache.
func (c *consumer) fitsEstimate() bool {
	t, expected := c.table, c.node.Rows
	return float64(t.len()) < 2*expected && expected*float64(t.budget.Used())/float64(t.len()) < cachedTableBytes
}

// handOnUngrouped makes each row a group of its own.
func (c *consumer) handOnUngrouped(d *operators.Driver, b, begun *vector.Batch) error {
	if c.node.Phase == plan.Final {
		return c.handOn(d, begun)
	}
	a, t := d.Arena, c.table
	t.resize(b.Len)
	defer t.resize(0)
	if err := c.accumulate(a, vector.Sequence(a, 0, b.Len), b, begun); err != nil {
		return err
	}
	states, err := t.withCalls(a, c.keyOf(begun), 0, false)
	if err != nil {
		return err
	}
	return c.handOn(d, states)
}

// accumulate adds the rows of b, for which begin gave begun, to the groups ids.
func (c *consumer) accumulate(a *vector.Arena, ids []uint32, b, begun *vector.Batch) error {
	if c.node.Phase == plan.Final {
		return c.table.mergeInto(a, ids, begun)
	}
	if err := c.update(a, c.plain.calls, ids, c.program, len(c.keyTypes), b.Len); err != nil {
		return err
	}
	mark := a.Mark()
	for _, f := range c.filtered {
		a.Rewind(mark)
		passed, err := f.predicate.Select(a, b)
		if err != nil {
			return err
		}
		if len(passed) == 0 {
			continue
		}
		if err := f.program.Start(a, b, passed); err != nil {
			return err
		}
		var passedIDs []uint32
		if ids != nil {
			passedIDs = vector.Pick(a, ids, passed)
		}
		if err := c.update(a, f.calls, passedIDs, f.program, 0, len(passed)); err != nil {
			return err
		}
	}
	return nil
}

// update gives each call its arguments, the outputs of program from next on, while they are still in cache.
func (c *consumer) update(a *vector.Arena, calls []callArgs, ids []uint32, program *expr.Program, next, n int) error {
	for _, call := range calls {
		scratch, mark := a.Borrow()
		args, err := program.Outputs(scratch, next, call.count)
		if err == nil {
			err = c.table.accumulators[call.call].Update(scratch, ids, args, n)
		}
		if a.Return(mark); err != nil {
			return err
		}
		next += call.count
	}
	return nil
}
