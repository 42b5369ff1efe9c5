package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// pivot groups by the columns that the clause does not mention, and computes
// each aggregate once for each value, filtered to that value's rows.
func (a analyzer) pivot(p *ast.Pivot) *relation {
	input := a.relation(p.Input)
	b := a.newBlock(input)
	s := b.in(selectClause)
	subject := s.bind(p.Columns[0])
	if len(p.Columns) > 1 {
		subject = s.row(p, p.Columns)
	}
	requireOrderable(p, subject.Type, "INCOMPARABLE_PIVOT_COLUMN")
	var cells []*item
	for _, value := range p.Values {
		constant, name := b.pivotValue(value, subject.Type)
		s.cell = a.call(value, expr.NullSafeEq, subject, constant)
		cells = append(cells, s.pivotCell(p, name)...)
	}
	mentioned := setOf(usedAt((&plan.Aggregate{Calls: b.calls}).Exprs()))
	for _, c := range input.columns {
		if !mentioned[c.ID] {
			b.items = append(b.items, columnItem(p, c))
			b.addKey(p, c.Ref())
		}
	}
	b.items = append(b.items, cells...)
	node := b.aggregate(p, input.node)
	b.regroupSelect(nil, new(*expr.Expr), nil)
	return b.project(node, nil)
}

// pivotValue returns a value of the IN list, cast to t, and the name of its column.
func (b *block) pivotValue(e ast.Expr, t types.Type) (*expr.Expr, string) {
	var name string
	if alias, ok := e.(*ast.Alias); ok {
		e, name = alias.Expr, alias.Names[0]
	}
	value := b.in(otherClause).constant(e, "NON_LITERAL_PIVOT_VALUES", "A value of PIVOT")
	cast, err := b.binder.At(e.Pos()).Cast(value, t)
	if err != nil {
		fail(e, "PIVOT_VALUE_DATA_TYPE_MISMATCH", "The value is %s, but the pivot column is %s.", typeName(value.Type), typeName(t))
	}
	if name == "" {
		if name = "null"; !value.Value.Null {
			name = b.text(value)
		}
	}
	return b.fold(cast), name
}

// pivotCell binds the aggregates for one value.
func (s scope) pivotCell(p *ast.Pivot, name string) []*item {
	items := rel.Map(p.Aggregates, func(e ast.Expr) *item {
		i := s.item(e)
		if !s.usesAggregate(i.value) || s.uses(i.value, s.isInput) {
			fail(e, "MISSING_AGGREGATION", "PIVOT needs an aggregate expression, unlike %s.", i.name)
		}
		if len(p.Aggregates) == 1 {
			i.name = name
		} else {
			i.name = name + "_" + i.name
		}
		return i
	})
	// Spark gives a cell without rows NULL, even for count, if all the results are numbers or Booleans.
	if slices.ContainsFunc(items, func(i *item) bool { return !i.value.Type.IsNumeric() && i.value.Type.Kind != types.KindBoolean }) {
		return items
	}
	for _, i := range items {
		if !s.isNullOverNoRows(i.value) {
			rows := s.addCall(plan.AggregateCall{Call: s.call(p, expr.Count), Filter: s.cell})
			hasRows := s.call(p, expr.Greater, rows.Ref(), expr.Integer(types.BigInt, 0))
			i.value = s.call(p, expr.Case, hasRows, i.value, expr.Null(i.value.Type))
		}
	}
	return items
}

func (b *block) isNullOverNoRows(e *expr.Expr) bool {
	for _, call := range slices.Backward(b.calls) {
		if call.Column.ID == e.Column {
			return b.overNoRows(call.Call).Value.Null
		}
	}
	return false
}

// unpivot expands each row into one for each group of columns.
func (a analyzer) unpivot(u *ast.Unpivot) *relation {
	input := a.relation(u.Input)
	s := a.newBlock(input).in(otherClause)
	groups := rel.Map(u.Groups, func(group ast.UnpivotGroup) []*expr.Expr {
		if len(group.Columns) != len(u.ValueColumns) {
			fail(group.Columns[0], "UNPIVOT_VALUE_SIZE_MISMATCH", "UNPIVOT makes %d value columns, but this group has %d.", len(u.ValueColumns), len(group.Columns))
		}
		return rel.Map(group.Columns, func(name *ast.Name) *expr.Expr {
			bound := s.name(name)
			if bound.Op != expr.OpColumn {
				fail(name, "UNPIVOT_REQUIRES_ATTRIBUTES", "UNPIVOT takes whole columns, unlike %s.", s.label(name))
			}
			return bound
		})
	})
	moved := setOf(expr.FreeColumns(slices.Concat(groups...)...))
	kept := &relation{columns: slices.DeleteFunc(slices.Clone(input.columns), func(c column) bool { return moved[c.ID] })}
	expand := &plan.Expand{Unary: plan.Over(input.node)}
	expand.Output = append(a.freshColumns(kept, kept.types()), a.newColumn(u.NameColumn, types.String))
	var present []*expr.Expr
	for i, name := range u.ValueColumns {
		ts := rel.Map(groups, func(group []*expr.Expr) types.Type { return group[i].Type })
		t, ok := coerce.CommonBy(coerce.WiderWithoutStrings, a.binder.Mode, ts...)
		if !ok {
			fail(u, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "The columns that become %s have no type in common.", quoted(name))
		}
		for _, group := range groups {
			group[i] = a.cast(u, group[i], t)
		}
		c := a.newColumn(name, t)
		expand.Output, present = append(expand.Output, c), append(present, a.call(u, expr.IsNotNull, c.Ref()))
	}
	a.grow(len(groups) * len(expand.Output))
	for i, group := range u.Groups {
		names := rel.Map(group.Columns, func(name *ast.Name) string { return s.columnName(name) })
		label := expr.Text(cmp.Or(group.Alias, strings.Join(names, "_")))
		expand.Projections = append(expand.Projections, slices.Concat(kept.refs(), []*expr.Expr{label}, groups[i]))
	}
	r := newRelation(expand, expand.Output)
	for i, c := range kept.columns {
		r.columns[i].table = c.table
	}
	switch {
	case u.IncludeNulls:
		return r
	case len(present) > 1:
		return r.over(rel.Filter(expand, a.call(u, expr.Or, present...)))
	}
	return r.over(rel.Filter(expand, present...))
}
