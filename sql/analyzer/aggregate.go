package analyzer

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// grouping is the part of a block that describes its aggregation.
type grouping struct {
	grouped bool
	// starred says that the SELECT list has a star.
	starred bool
	// keys are the distinct grouping expressions, and outputs their columns after grouping.
	keys    []*expr.Expr
	keyAt   exprMap[int]
	outputs []expr.Column
	// sets lists the keys of each grouping set; it is nil for a plain GROUP BY.
	sets [][]int
	// calls are the distinct aggregates, and results the columns that exist only after grouping.
	calls   []plan.AggregateCall
	callFor exprMap[expr.Column]
	results columnSet
	// indicators are the calls of grouping() and grouping_id().
	indicators []indicator
	// regrouped holds the pending work that has been rewritten over the groups.
	regrouped map[*deferred]bool
}

func (b *block) newResult(name string, t types.Type) expr.Column {
	if b.results == nil {
		b.results, b.callFor = columnSet{}, exprMap[expr.Column]{}
	}
	c := b.newColumn(name, t)
	b.results[c.ID] = true
	return c
}

func (b *block) addCall(call plan.AggregateCall) expr.Column {
	key := &expr.Expr{Args: []*expr.Expr{call.Call, cmp.Or(call.Filter, expr.Bool(true)), expr.Bool(call.Distinct)}}
	if c, ok := b.callFor.get(key); ok {
		return c
	}
	call.Column = b.newResult(call.Call.Name, call.Call.Type)
	b.calls = append(b.calls, call)
	b.callFor.put(key, call.Column)
	return call.Column
}

func (b *block) usesAggregate(e *expr.Expr) bool { return b.uses(e, b.results.has) }

// keyIndex returns e's position among the grouping keys, or -1.
func (b *block) keyIndex(e *expr.Expr) int {
	if i, ok := b.keyAt.get(e); ok {
		return i
	}
	return -1
}

func (b *block) addKey(at ast.Node, e *expr.Expr) int {
	if i := b.keyIndex(e); i >= 0 {
		return i
	}
	switch {
	case b.usesAggregate(e):
		fail(at, "GROUP_BY_AGGREGATE", "GROUP BY cannot refer to an aggregate.")
	case b.uses(e, b.isWindow):
		fail(at, "UNSUPPORTED_EXPR_FOR_OPERATOR", "GROUP BY cannot refer to a window function.")
	}
	if b.keyAt == nil {
		b.keyAt = exprMap[int]{}
	}
	b.keyAt.put(e, len(b.keys))
	b.keys = append(b.keys, e)
	return len(b.keys) - 1
}

// key binds one expression of GROUP BY, which may be a position or an alias.
func (b *block) key(e ast.Expr) int {
	i := itemAt(e, b.items, "GROUP_BY_POS_OUT_OF_RANGE")
	if i == nil {
		return b.addKey(e, b.in(groupClause).bind(e))
	}
	if b.starred {
		fail(e, "STAR_GROUP_BY_POS", "GROUP BY cannot use positions if the SELECT list has a *.")
	}
	if b.usesAggregate(i.value) {
		fail(e, "GROUP_BY_POS_AGGREGATE", "GROUP BY refers to the aggregate %s.", quoted(i.name))
	}
	return b.addKey(e, i.value)
}

func (b *block) groupBy(s *ast.Select) {
	b.starred = slices.ContainsFunc(s.Items, isStar)
	switch group := s.GroupBy; {
	case group == nil:
	case slices.ContainsFunc(group.Items, func(i ast.GroupItem) bool { return i.Kind != ast.GroupExprs }):
		b.groupingSets(group)
	case len(group.Items) == 1 && b.isKeywordAll(group.Items[0].Exprs[0]):
		b.groupByAll(group)
	default:
		for _, i := range group.Items {
			b.key(i.Exprs[0])
		}
	}
}

func (b *block) groupByAll(at ast.Node) {
	for _, i := range b.items {
		if !b.usesAggregate(i.value) {
			b.addKey(i.at, i.value)
		}
	}
	if len(b.keys) == 0 && slices.ContainsFunc(b.items, func(i *item) bool { return b.uses(i.value, b.isInput) }) {
		fail(at, "UNRESOLVED_ALL_IN_GROUP_BY", "GROUP BY ALL finds no key: each column also holds an aggregate. List the keys.")
	}
}

// groupPipe checks a pipe operator's aggregates, and puts the keys of AGGREGATE before them.
func (b *block) groupPipe(s *ast.Select) {
	for _, i := range b.items {
		switch aggregates := b.grouped && b.usesAggregate(i.value); {
		case aggregates && s.GroupBy == nil:
			fail(i.at, "PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", "Of the pipe operators, only AGGREGATE can aggregate.")
		case !aggregates && s.GroupBy != nil:
			fail(i.at, "PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION", "%s is no aggregate. List it after GROUP BY.", quoted(i.name))
		}
	}
	if s.GroupBy == nil {
		return
	}
	aggregates, input := b.items, b.in(groupClause).starItems(&ast.Star{Place: s.Place})
	b.items, b.byName, b.indexed = nil, nil, 0
	for _, group := range s.GroupBy.Items {
		key := itemAt(group.Exprs[0], input, "GROUP_BY_POS_OUT_OF_RANGE")
		if key == nil {
			key = b.in(groupClause).item(group.Exprs[0])
		}
		b.addKey(key.at, key.value)
		b.items = append(b.items, key)
	}
	b.items = append(b.items, aggregates...)
}

// aggregate adds the block's aggregation above node.
func (b *block) aggregate(at ast.Node, node plan.Node) plan.Node {
	result := &plan.Aggregate{Calls: b.calls}
	node = b.provideColumns(node, append(expr.FreeColumns(b.keys...), usedAt(result.Exprs())...))
	available := setOf(node.Columns())
	for _, key := range b.keys {
		binding := plan.Binding{Column: key.AsColumn(), Expr: b.groupable(at, key)}
		if binding.Expr.Op != expr.OpColumn || !available.has(binding.Column) {
			binding.Column = b.newColumn("key", key.Type)
		}
		result.Keys = append(result.Keys, binding)
	}
	if result.Input = node; b.timeWindowName == sessionWindow {
		b.mergeSessions(at, result)
	}
	if b.sets != nil {
		return b.aggregateSets(at, result)
	}
	if len(b.indicators) > 0 {
		fail(b.indicators[0].at, "UNSUPPORTED_GROUPING_EXPRESSION", "grouping() and grouping_id() need ROLLUP, CUBE or GROUPING SETS.")
	}
	if len(result.Keys)+len(result.Calls) == 0 {
		return rel.OneRow()
	}
	b.outputs = plan.BoundColumns(result.Keys)
	return result
}

// groupable puts a map's entries in order, so that equal maps form one group.
func (b *block) groupable(at ast.Node, key *expr.Expr) *expr.Expr {
	if key.Type.Kind == types.KindMap {
		return b.call(at, "map_from_entries", b.call(at, "sort_array", b.call(at, "map_entries", key)))
	}
	return key
}

// regroupSelect rewrites all that follows the aggregation over its output.
func (b *block) regroupSelect(s *ast.Select, having **expr.Expr, order []sortKey) {
	condition := "MISSING_AGGREGATION"
	if len(b.keys) == 0 {
		condition = "MISSING_GROUP_BY"
	}
	for _, i := range b.items {
		// Constants are matched only here: elsewhere a function may need them as they are.
		if key := b.keyIndex(i.value); key >= 0 && i.shared == nil {
			i.value = b.outputs[key].Ref()
		} else {
			i.shared = b.regroup(i.at, i.current(), condition)
		}
	}
	if *having != nil {
		*having = b.regroup(s.Having, *having, "UNRESOLVED_COLUMN")
	}
	for i, key := range order {
		if key.Expr != nil {
			order[i].Expr = b.regroup(key.at, key.Expr, "UNRESOLVED_COLUMN")
		}
	}
}

// regroup replaces the grouping keys in e, and in the pending work that it
// needs, by their columns. No other column of the input may remain.
func (b *block) regroup(at ast.Node, e *expr.Expr, condition string) *expr.Expr {
	if e == nil || e.Op == expr.OpLiteral {
		return e
	}
	if key := b.keyIndex(e); key >= 0 && !e.IsConstant() {
		return b.outputs[key].Ref()
	}
	if e.Op != expr.OpColumn {
		return b.regroupRuns(e).MapArgs(func(arg *expr.Expr) *expr.Expr { return b.regroup(at, arg, condition) })
	}
	if b.isInput(e.AsColumn()) || b.provided[e.Column] {
		fail(at, condition, "The column %s is neither in GROUP BY nor inside an aggregate function.", quoted(e.Name))
	}
	if d := b.pending[e.Column]; d != nil && !b.regrouped[d] {
		if b.regrouped == nil {
			b.regrouped = map[*deferred]bool{}
		}
		b.regrouped[d] = true
		for _, place := range d.places() {
			*place = b.regroup(at, *place, condition)
		}
	}
	return e
}

// regroupElse finds the longest key that was the ELSE of a CASE, and has been merged into its branches.
func (b *block) regroupElse(e *expr.Expr) *expr.Expr {
	found := e
	for i, key := range b.keys {
		start := len(e.Args) - len(key.Args)
		if key.Is(expr.Case) && start > 0 && start < len(found.Args) && slices.EqualFunc(e.Args[start:], key.Args, equivalent) {
			found = expr.NewCall(expr.Case, e.Type, append(e.Args[:start:start], b.outputs[i].Ref())...)
			found.Pos = e.Pos
		}
	}
	return found
}

// regroupRuns finds keys that have been merged into a longer call: a || b in a || b || c.
func (b *block) regroupRuns(e *expr.Expr) *expr.Expr {
	if e.Is(expr.Case) {
		return b.regroupElse(e)
	}
	if !e.Is("concat") && !e.Is(expr.And) && !e.Is(expr.Or) {
		return e
	}
	for i, key := range b.keys {
		size := len(key.Args)
		for start := 0; sameOperator(e, key) && size > 1 && start+size <= len(e.Args); start++ {
			if slices.EqualFunc(e.Args[start:start+size], key.Args, equivalent) {
				shorter := *e
				shorter.Args = slices.Concat(e.Args[:start], []*expr.Expr{b.outputs[i].Ref()}, e.Args[start+size:])
				e = &shorter
			}
		}
	}
	return e
}

// shadowsKey reports whether an alias hides a column from which a grouping key is computed.
func (b *block) shadowsKey() bool {
	used := setOf(expr.FreeColumns(b.keys...))
	return slices.ContainsFunc(b.items, func(i *item) bool {
		return i.aliased && slices.ContainsFunc(b.input.named("", i.name), func(c column) bool { return used[c.ID] })
	})
}

// asKey returns e bound as in GROUP BY if that makes it a grouping key, or else nil.
func (s scope) asKey(e ast.Expr) (key *expr.Expr) {
	var notKey error
	defer sqlerr.Catch(&notKey)
	s.clause, s.keysFirst, s.onTrial = groupClause, false, true
	if bound := s.bind(e); s.keyIndex(bound) >= 0 {
		return bound
	}
	return nil
}
