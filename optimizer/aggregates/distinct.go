// Package aggregates holds the passes that reshape aggregations.
package aggregates

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/rel"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
)

// RewriteDistinct turns DISTINCT calls into plain ones, over an aggregation that removes the repeats.
func RewriteDistinct(c *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		var streams []stream
		for i := range aggregate.Calls {
			streams = addToStream(streams, &aggregate.Calls[i])
		}
		switch {
		case !slices.ContainsFunc(streams, func(s stream) bool { return s.distinct }):
			return n
		case len(streams) == 1 && streams[0].filter == nil:
			return overDistinctRows(c, aggregate, streams[0])
		}
		return overTaggedRows(c, aggregate, streams)
	})
}

// stream is calls that read the same rows: all plain ones, or the DISTINCT ones with the same arguments and filter.
type stream struct {
	distinct bool
	// args leaves out literals, which functions may need to see as such.
	args   []*expr.Expr
	filter *expr.Expr
	calls  []*plan.AggregateCall
}

func addToStream(streams []stream, call *plan.AggregateCall) []stream {
	var own stream
	if call.Distinct && !rel.IgnoresRepeats(call.Call) {
		_, args := rel.Partition(call.Call.Args, func(arg *expr.Expr) bool { return arg.Op == expr.OpLiteral })
		own = stream{distinct: true, args: rel.WithoutRepeats(args), filter: call.Filter}
	}
	call.Distinct = false
	at := slices.IndexFunc(streams, func(s stream) bool {
		return s.distinct == own.distinct && s.filter.Equal(own.filter) && slices.EqualFunc(s.args, own.args, (*expr.Expr).Equal)
	})
	if at < 0 {
		at, streams = len(streams), append(streams, own)
	}
	streams[at].calls = append(streams[at].calls, call)
	return streams
}

// columnsFor gives expressions a column each, the same one to equal ones.
type columnsFor struct {
	*rel.Context
	bindings []plan.Binding
}

func (f *columnsFor) ref(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpLiteral {
		return e
	}
	return f.column(e).Ref()
}

func (f *columnsFor) column(e *expr.Expr) expr.Column {
	at := slices.IndexFunc(f.bindings, func(b plan.Binding) bool { return b.Expr.Equal(e) })
	if at < 0 {
		at, f.bindings = len(f.bindings), append(f.bindings, f.Bind(e))
	}
	return f.bindings[at].Column
}

// takeKeys makes the keys of aggregate read columns of f.
func (f *columnsFor) takeKeys(aggregate *plan.Aggregate) {
	for i, key := range aggregate.Keys {
		if rel.Passes(key) {
			f.bindings = append(f.bindings, key)
		} else {
			aggregate.Keys[i].Expr = f.column(key.Expr).Ref()
		}
	}
}

func overDistinctRows(c *rel.Context, aggregate *plan.Aggregate, s stream) plan.Node {
	keys := columnsFor{Context: c}
	keys.takeKeys(aggregate)
	for _, call := range s.calls {
		call.Call = call.Call.MapArgs(keys.ref)
	}
	if len(keys.bindings) == 0 {
		keys.column(expr.Bool(true))
	}
	aggregate.Input = &plan.Aggregate{Unary: plan.Over(aggregate.Input), Keys: keys.bindings}
	return aggregate
}

// overTaggedRows repeats each input row for each stream, with the stream's
// number as a tag and only its own arguments filled in. Grouping those rows
// removes the repeats from each DISTINCT stream, and computes the plain calls.
func overTaggedRows(c *rel.Context, aggregate *plan.Aggregate, streams []stream) plan.Node {
	keys, arguments, carried := columnsFor{Context: c}, columnsFor{Context: c}, columnsFor{Context: c}
	keys.takeKeys(aggregate)
	tag := c.NewColumn("stream", types.Int)
	inner := &plan.Aggregate{}
	var results []plan.Binding
	// Each stream's row is NULL apart from these.
	rows := make([]rel.Substitution, len(streams))
	for i, s := range streams {
		number := expr.Integer(types.Int, int64(i))
		tagged := rel.Test(expr.Eq, tag.Ref(), number)
		rows[i] = rel.Substitution{tag.ID: rel.If(s.filter, number)}
		for _, arg := range s.args {
			if column := arguments.column(arg); arg.MayFail() {
				rows[i][column.ID] = rel.If(s.filter, arg)
			} else {
				rows[i][column.ID] = arg
			}
		}
		for _, call := range s.calls {
			result := plan.Binding{Column: call.Column}
			call.Column = c.Fresh(call.Column)
			if result.Expr = call.Column.Ref(); s.distinct {
				call.Call = call.Call.MapArgs(arguments.ref)
			} else {
				names := rel.Substitution{}
				for _, column := range expr.FreeColumns(call.Call, call.Filter) {
					names[column.ID] = carried.ref(column.Ref())
					rows[i][names[column.ID].Column] = column.Ref()
				}
				early := plan.AggregateCall{Column: c.Fresh(call.Column), Call: names.Apply(call.Call), Filter: rel.Both(tagged, names.Apply(call.Filter))}
				inner.Calls = append(inner.Calls, early)
				empty, _ := c.OfNoRows(call.Call)
				call.Call, result.Expr = c.Call("first", early.Column.Ref()), rel.OrElse(result.Expr, empty)
			}
			call.Filter, results = tagged, append(results, result)
		}
	}

	grouped := slices.Concat(plan.BoundColumns(keys.bindings), plan.BoundColumns(arguments.bindings), []expr.Column{tag})
	expand := &plan.Expand{Unary: plan.Over(rel.Extend(aggregate.Input, computed(keys.bindings)...))}
	expand.Output = slices.Concat(grouped, plan.BoundColumns(carried.bindings))
	for _, row := range rows {
		projection := expr.Refs(grouped[:len(keys.bindings)])
		for _, column := range expand.Output[len(projection):] {
			projection = append(projection, cmp.Or(row[column.ID], expr.Null(column.Type)))
		}
		expand.Projections = append(expand.Projections, projection)
	}
	inner.Input, inner.Keys = expand, rel.Pass(grouped)
	// Rows that fail their stream's filter are needed only to keep their group in the result.
	if len(aggregate.Keys) == 0 || len(inner.Calls) > 0 {
		inner.Input = rel.Filter(expand, rel.Test(expr.IsNotNull, tag.Ref()))
	}
	aggregate.Input = inner
	return rel.Project(aggregate, append(rel.Pass(plan.BoundColumns(aggregate.Keys)), results...))
}

func computed(bindings []plan.Binding) []plan.Binding {
	_, own := rel.Partition(bindings, rel.Passes)
	return own
}
