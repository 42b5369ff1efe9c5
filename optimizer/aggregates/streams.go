package aggregates

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/optimizer/share"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// stream is calls that read the same rows: all of them, or each distinct value of the same arguments that passes the same filter.
type stream struct {
	distinct bool
	// counted says that the calls are percentiles and modes, which are told how often each value came.
	counted bool
	// bandBits, if not 0, says that they are percentiles whose values are sifted instead.
	bandBits int
	// args leaves out literals, which functions may need to see as such.
	args   []*expr.Expr
	filter *expr.Expr
	calls  []*plan.AggregateCall
}

func (s stream) regroups() bool {
	return all(s.calls, func(call *plan.AggregateCall) bool { return regroups(*call) })
}

// intoStreams sorts the calls of aggregate by the stream that each wants. Those with equal keys share one.
func intoStreams(aggregate *plan.Aggregate, want func(*plan.AggregateCall) (own stream, key []*expr.Expr)) (streams []stream) {
	var known expr.Index
	for i := range aggregate.Calls {
		call := &aggregate.Calls[i]
		own, key := want(call)
		at := known.Find(key...)
		if at < 0 {
			at, streams = known.Add(key...), append(streams, own)
		}
		streams[at].calls = append(streams[at].calls, call)
	}
	return streams
}

// byStreams returns a plan for aggregate in which each of its streams gets the rows that it wants. The estimator may be nil.
func byStreams(c *rel.Context, e *estimate.Estimator, aggregate *plan.Aggregate, streams []stream) plan.Node {
	distinct, plain := rel.Partition(streams, func(s stream) bool { return s.distinct })
	switch {
	case len(distinct) == 0 && len(plain) <= 1:
		return aggregate
	case len(streams) == 1 && streams[0].bandBits > 0:
		return siftValues(c, aggregate, streams[0].bandBits)
	case len(distinct) == 1 && distinct[0].bandBits == 0 && distinct[0].filter == nil && all(plain, stream.regroups):
		return overDistinctRows(c, aggregate, streams)
	}
	with := sideBySide(c, aggregate, streams)
	if e == nil {
		return with
	}
	return share.InlineIfCheaper(e, with)
}

// columnsFor gives expressions a column each, the same one to equal ones.
type columnsFor struct {
	*rel.Context
	bindings []plan.Binding
	index    expr.Index
}

func (f *columnsFor) ref(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpLiteral {
		return e
	}
	return f.column(e).Ref()
}

func (f *columnsFor) column(e *expr.Expr) expr.Column {
	at := f.index.Find(e)
	if at < 0 {
		at = f.add(f.Bind(e))
	}
	return f.bindings[at].Column
}

func (f *columnsFor) add(b plan.Binding) int {
	f.bindings = append(f.bindings, b)
	return f.index.Add(b.Expr)
}

// takeKeys makes the keys of aggregate read columns of f.
func (f *columnsFor) takeKeys(aggregate *plan.Aggregate) {
	for i, key := range aggregate.Keys {
		if rel.Passes(key) {
			f.add(key)
		} else {
			aggregate.Keys[i].Expr = f.column(key.Expr).Ref()
		}
	}
}

// overDistinctRows groups first by the keys and the one distinct stream's arguments.
// Plain calls are computed for those groups, and then combined.
func overDistinctRows(c *rel.Context, aggregate *plan.Aggregate, streams []stream) plan.Node {
	keys, inner := columnsFor{Context: c}, &plan.Aggregate{Unary: plan.Over(aggregate.Input)}
	keys.takeKeys(aggregate)
	results, changed := rel.Pass(aggregate.Columns()), rel.Substitution{}
	for _, s := range streams {
		if s.counted {
			x := s.calls[0].Call.Args[0].Args[0]
			count := plan.AggregateCall{Column: c.NewColumn("count", types.BigInt), Call: expr.NewCall(expr.Count, types.BigInt, x)}
			inner.Calls = append(inner.Calls, count)
			for _, call := range s.calls {
				call.Call = withCounts(call.Call, keys.column(x), count.Column)
			}
			continue
		}
		for _, call := range s.calls {
			if s.distinct {
				call.Call = call.Call.MapArgs(keys.ref)
				continue
			}
			early := plan.AggregateCall{Column: c.Fresh(call.Column), Call: call.Call, Filter: call.Filter}
			inner.Calls = append(inner.Calls, early)
			id := call.Column.ID
			*call = plan.AggregateCall{Column: c.Fresh(call.Column), Call: regrouped(early.Call, early.Column)}
			changed[id] = orOfNoRows(c, call.Column, early.Call)
		}
	}
	for i := range results {
		results[i].Expr = changed.Apply(results[i].Expr)
	}
	if len(keys.bindings) == 0 {
		keys.column(expr.Bool(true))
	}
	inner.Keys, aggregate.Input = keys.bindings, inner
	return rel.Project(aggregate, results)
}

// orOfNoRows returns result, or where that is NULL what call gives for no rows.
func orOfNoRows(c *rel.Context, result expr.Column, call *expr.Expr) *expr.Expr {
	empty, _ := c.OfNoRows(call)
	return rel.OrElse(result.Ref(), empty)
}

// sideBySide aggregates the shared input once for each stream, so that each has
// a key no wider than it needs, and then brings the results of a group together.
func sideBySide(c *rel.Context, aggregate *plan.Aggregate, streams []stream) *plan.With {
	if len(aggregate.Keys) > 0 && all(streams, func(s stream) bool { return s.filter != nil }) {
		// A group whose rows fail every filter is still in the result.
		streams = append(streams, stream{})
	}
	// Keys are computed once, since they may be volatile.
	keys := rel.Map(plan.BoundExprs(aggregate.Keys), c.Bind)
	rows := rel.Extend(aggregate.Input, keys...)
	// A key may have kept its input column's ID, which two nodes must not make: all below get new ones.
	with := &plan.With{Shared: c.NewShared(), Definition: rel.AsProject(c.Duplicate(rows))}
	ordinals := map[expr.ColumnID]int{}
	for i, column := range rows.Columns() {
		ordinals[column.ID] = i
	}
	whole := merged(c, len(keys), rel.Map(streams, func(s stream) part {
		return part{s.aggregate(c, with.Shared, ordinals, plan.BoundColumns(keys)), s.calls}
	}))
	columns, results := whole.groups.Columns(), rel.Substitution{}
	for i, call := range whole.calls {
		results[call.Column.ID] = orOfNoRows(c, columns[len(keys)+i], call.Call)
	}
	values := expr.Refs(columns[:len(keys)])
	for _, call := range aggregate.Calls {
		values = append(values, results[call.Column.ID])
	}
	with.Input = rel.Project(whole.groups, rel.Assign(aggregate.Columns(), values))
	return with
}

// part gives, once for each group that it has, the keys and then the results of some calls.
type part struct {
	groups plan.Node
	calls  []*plan.AggregateCall
}

// mostArms bounds the parts that one union merges, since each is padded with NULLs for all the others.
const mostArms = 8

// merged returns a part with the groups and the calls of all parts.
func merged(c *rel.Context, keys int, parts []part) (whole part) {
	if len(parts) > mostArms {
		chunks := slices.Collect(slices.Chunk(parts, (len(parts)+mostArms-1)/mostArms))
		parts = rel.Map(chunks, func(chunk []part) part {
			if len(chunk) == 1 {
				return chunk[0]
			}
			return merged(c, keys, chunk)
		})
	}
	union := &plan.Union{Output: rel.Map(parts[0].groups.Columns()[:keys], c.Fresh)}
	for _, p := range parts {
		union.Output = append(union.Output, rel.Map(p.groups.Columns()[keys:], c.Fresh)...)
	}
	nulls := plan.BoundExprs(rel.Nulls(union.Output))
	for _, p := range parts {
		values, own := slices.Clone(nulls), expr.Refs(p.groups.Columns())
		copy(values, own[:keys])
		copy(values[keys+len(whole.calls):], own[keys:])
		union.Arms, whole.calls = append(union.Arms, rel.Project(p.groups, rel.Map(values, c.Bind))), append(whole.calls, p.calls...)
	}
	together := &plan.Aggregate{Unary: plan.Over(union), Keys: rel.Pass(union.Output[:keys])}
	for _, column := range union.Output[keys:] {
		together.Calls = append(together.Calls, plan.AggregateCall{Column: c.Fresh(column), Call: onlyValue(c, column)})
	}
	whole.groups = together
	return whole
}

// aggregate computes the stream's calls, by keys, from the shared rows, whose columns have ordinals.
func (s stream) aggregate(c *rel.Context, shared int, ordinals map[expr.ColumnID]int, keys []expr.Column) plan.Node {
	calls := rel.Map(s.calls, func(call *plan.AggregateCall) plan.AggregateCall { return *call })
	used := expr.FreeColumns(append(callExprs(calls), expr.Refs(keys)...)...)
	slices.SortFunc(used, func(x, y expr.Column) int { return ordinals[x.ID] - ordinals[y.ID] })
	reader := rel.Read(shared, rel.Map(used, c.Fresh))
	reader.Ordinals = rel.Map(used, func(column expr.Column) int { return ordinals[column.ID] })
	names := rel.Replacing(used, reader.Output)
	groups := &plan.Aggregate{Unary: plan.Over(reader), Keys: rel.Map(rel.Map(expr.Refs(keys), names.Apply), c.Bind)}
	for _, call := range calls {
		call = plan.AggregateCall{Column: c.Fresh(call.Column), Call: names.Apply(call.Call), Filter: names.Apply(call.Filter)}
		if s.distinct {
			call.Filter = nil
		}
		groups.Calls = append(groups.Calls, call)
	}
	if !s.distinct {
		return groups
	}
	if s.bandBits > 0 {
		return siftValues(c, groups, s.bandBits)
	}
	groups.Input = rel.Filter(reader, names.Apply(s.filter).Conjuncts()...)
	s.calls = nil
	for i := range groups.Calls {
		s.calls = append(s.calls, &groups.Calls[i])
	}
	return overDistinctRows(c, groups, []stream{s})
}

// onlyValue returns a call that gives a group's one value of column that is not NULL.
func onlyValue(c *rel.Context, column expr.Column) *expr.Expr {
	if column.Type.IsIntegral() {
		return c.Call("max", column.Ref())
	}
	return c.Call("first", column.Ref(), expr.Bool(true))
}
