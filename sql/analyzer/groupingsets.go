package analyzer

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// maxGroupingSets is the most grouping sets that a GROUP BY may stand for.
	maxGroupingSets = 1 << 12
	// maxSetKeys is the number of bits in grouping_id().
	maxSetKeys = 64
)

// indicator is a call of grouping() or grouping_id(), and the column of its result.
type indicator struct {
	at     ast.Node
	column expr.Column
	args   []*expr.Expr
}

func (s scope) groupingCall(at ast.Node, name string, args []*expr.Expr) *expr.Expr {
	t := types.BigInt
	if name == "grouping" {
		if t = types.TinyInt; len(args) != 1 {
			fail(at, "WRONG_NUM_ARGS", "`grouping` takes one argument, not %d.", len(args))
		}
	}
	if s.inAggregate || s.clause < selectClause || s.clause == orderClause && !s.grouped {
		fail(at, "UNSUPPORTED_GROUPING_EXPRESSION", "%s can stand only after ROLLUP, CUBE or GROUPING SETS have grouped the rows.", quoted(name))
	}
	args = rel.Map(args, s.unaliased)
	for _, known := range s.indicators {
		if known.column.Name == name && slices.EqualFunc(known.args, args, (*expr.Expr).Equal) {
			return known.column.Ref()
		}
	}
	c := s.newResult(name, t)
	s.indicators = append(s.indicators, indicator{at, c, args})
	return c.Ref()
}

func (b *block) groupingSets(group *ast.GroupBy) {
	for _, e := range group.Declared {
		b.key(e)
	}
	b.sets = [][]int{nil}
	for _, i := range group.Items {
		b.sets = crossSets(group, b.sets, b.setsOf(group, i))
	}
	if len(b.keys) > maxSetKeys {
		fail(group, "GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets can have %d keys, not %d.", maxSetKeys, len(b.keys))
	}
}

func (b *block) setsOf(at ast.Node, group ast.GroupItem) (sets [][]int) {
	if group.Kind == ast.GroupExprs {
		return [][]int{rel.Map(group.Exprs, b.key)}
	}
	if group.Kind != ast.GroupSets {
		sets = [][]int{nil}
	}
	for _, part := range group.Items {
		inner := b.setsOf(at, part)
		switch group.Kind {
		case ast.GroupRollup:
			sets = append(crossSets(at, sets[:1], inner), sets...)
		case ast.GroupCube:
			sets = crossSets(at, sets, append(inner, nil))
		default:
			sets = append(sets, inner...)
		}
		limitSets(at, len(sets))
	}
	return sets
}

func limitSets(at ast.Node, count int) {
	if count > maxGroupingSets {
		fail(at, "GROUPING_SIZE_LIMIT_EXCEEDED", "GROUP BY stands for more than %d grouping sets.", maxGroupingSets)
	}
}

func crossSets(at ast.Node, left, right [][]int) (sets [][]int) {
	limitSets(at, len(left)*len(right))
	for _, l := range left {
		for _, r := range right {
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

// aggregateSets puts an Expand below the aggregation, which copies each row
// for each set, with NULL for the keys outside it. The copies carry their set's
// number, which is grouped by too.
func (b *block) aggregateSets(at ast.Node, result *plan.Aggregate) plan.Node {
	var computed []plan.Binding
	for _, key := range result.Keys {
		if key.Expr.Column != key.Column.ID {
			computed = append(computed, key)
		}
		b.outputs = append(b.outputs, b.newColumn(key.Column.Name, key.Column.Type))
	}
	keys := plan.BoundColumns(result.Keys)
	result.Keys = nil
	expand := &plan.Expand{Unary: plan.Over(b.extend(result.Input, computed))}

	arguments := usedAt(result.Exprs())
	for _, c := range arguments {
		expand.Output = append(expand.Output, b.newColumn(c.Name, c.Type))
	}
	rel.Replacing(arguments, expand.Output).ApplyTo(result)
	number := b.newColumn("set", types.Int)
	grouped := append(slices.Clone(b.outputs), number)
	expand.Output = append(expand.Output, grouped...)
	b.grow(len(b.sets) * (len(expand.Output) + len(b.indicators)))

	var totals [][]*expr.Expr
	for n, set := range b.sets {
		row := expr.Refs(arguments)
		for i, key := range keys {
			if slices.Contains(set, i) {
				row = append(row, key.Ref())
			} else {
				row = append(row, expr.Null(key.Type))
			}
		}
		expand.Projections = append(expand.Projections, append(row, expr.Integer(types.Int, int64(n))))
		if len(set) == 0 {
			totals = append(totals, []*expr.Expr{expr.Integer(types.Int, int64(n))})
		}
	}
	result.Input, result.Keys = expand, rel.Pass(grouped)
	var node plan.Node = result
	if totals != nil {
		node, number = b.ensureTotals(at, result, number, totals)
	}
	return b.extend(node, rel.Map(b.indicators, func(i indicator) plan.Binding {
		return plan.Binding{Column: i.column, Expr: b.indicatorValue(i, number)}
	}))
}

// ensureTotals gives each empty grouping set its row even if there is no
// input, by a full join with those sets' numbers.
func (b *block) ensureTotals(at ast.Node, result *plan.Aggregate, number expr.Column, totals [][]*expr.Expr) (plan.Node, expr.Column) {
	wanted, merged := b.newColumn("set", types.Int), b.newColumn("set", types.Int)
	join := &plan.Join{
		Left: result, Right: &plan.Values{Leaf: plan.Leaf{Output: []expr.Column{wanted}}, Tuples: totals},
		Kind: plan.FullJoin, Condition: b.call(at, expr.Eq, number.Ref(), wanted.Ref()),
	}
	bindings := []plan.Binding{{Column: merged, Expr: b.call(at, expr.Coalesce, number.Ref(), wanted.Ref())}}
	for i := range result.Calls {
		call := &result.Calls[i]
		if empty := b.overNoRows(call.Call); !empty.Value.Null {
			final := call.Column
			call.Column = b.newColumn(final.Name, final.Type)
			value := b.call(at, expr.Case, b.call(at, expr.IsNull, number.Ref()), empty, call.Column.Ref())
			bindings = append(bindings, plan.Binding{Column: final, Expr: value})
		}
	}
	return b.extend(join, bindings), merged
}

// overNoRows returns an aggregate's value for an empty group, as a literal.
func (a analyzer) overNoRows(call *expr.Expr) *expr.Expr {
	result, _, err := expr.OverNoRows(a.env.Expr, call)
	return must(result, err)
}

// indicatorValue computes an indicator from the number of a row's set.
func (b *block) indicatorValue(i indicator, number expr.Column) *expr.Expr {
	keys := rel.Map(i.args, b.keyIndex)
	if i.column.Name == "grouping_id" {
		if len(i.args) > 0 && !slices.EqualFunc(i.args, b.keys, (*expr.Expr).Equal) {
			fail(i.at, "GROUPING_ID_COLUMN_MISMATCH", "The arguments of grouping_id must be the grouping keys, in their order.")
		}
		keys = rel.Map(b.keys, b.keyIndex)
	} else if keys[0] < 0 {
		fail(i.at, "GROUPING_COLUMN_MISMATCH", "The argument of grouping must be a grouping key.")
	}
	bySet := vector.Value{Parts: rel.Map(b.sets, func(set []int) (bits vector.Value) {
		for _, key := range keys {
			if bits.Int <<= 1; !slices.Contains(set, key) {
				bits.Int |= 1
			}
		}
		return bits
	})}
	return b.call(i.at, expr.GetItem, expr.Literal(types.Array(i.column.Type), bySet), number.Ref())
}
