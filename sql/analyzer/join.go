package analyzer

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
)

var joinKinds = map[ast.JoinKind]plan.JoinKind{
	ast.InnerJoin: plan.InnerJoin, ast.CrossJoin: plan.InnerJoin, ast.LeftJoin: plan.LeftJoin, ast.RightJoin: plan.RightJoin,
	ast.FullJoin: plan.FullJoin, ast.SemiJoin: plan.SemiJoin, ast.AntiJoin: plan.AntiJoin,
}

func (a analyzer) join(j *ast.Join) *relation {
	kind := joinKinds[j.Kind]
	switch {
	case j.Natural && (j.Lateral || j.Kind == ast.CrossJoin):
		fail(j, "INCOMPATIBLE_JOIN_TYPES", "A NATURAL join cannot be LATERAL or CROSS.")
	case j.Lateral && j.Using != nil:
		fail(j, "UNSUPPORTED_FEATURE", "A LATERAL join cannot have USING.")
	case j.Lateral && kind != plan.InnerJoin && kind != plan.LeftJoin:
		fail(j, "INVALID_LATERAL_JOIN_TYPE", "A LATERAL join is INNER, CROSS or LEFT OUTER, not %s.", j.Kind)
	}
	left, inner := a.relation(j.Left), a
	if j.Lateral {
		if r := a.lateralGenerator(j, left); r != nil {
			return r
		}
		inner.outer = new(a.newBlock(left).in(otherClause))
	}
	right := inner.relation(j.Right)
	node := &plan.Join{Left: left.node, Right: right.node, Kind: kind, Dependent: j.Lateral && usesColumnsOf(right.node, left.node)}
	if j.Natural || j.Using != nil {
		return a.joinUsing(j, node, left, right)
	}
	r := left.beside(right, node)
	if j.On != nil {
		// The condition sees both sides, whichever the join gives.
		b := a.newBlock(r.over(&plan.Join{Left: left.node, Right: right.node}))
		condition := b.joinCondition(j)
		if len(b.pending) > 0 && kind == plan.InnerJoin {
			return r.over(b.filter(node, condition))
		}
		node.Condition = condition
		b.provideToSides(j, node)
	}
	if !kind.GivesRight() {
		return left.over(node)
	}
	return r
}

func (b *block) joinCondition(j *ast.Join) *expr.Expr {
	return b.in(otherClause).condition(j.On, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")
}

// provideToSides computes each subquery of a join's condition on the side whose columns it uses.
func (b *block) provideToSides(at ast.Node, join *plan.Join) {
	if len(b.pending) == 0 {
		return
	}
	left, right := setOf(join.Left.Columns()), setOf(join.Right.Columns())
	for _, c := range expr.FreeColumns(join.Condition) {
		switch {
		case !b.isPending(c):
		case !b.uses(c.Ref(), right.has):
			join.Left = b.provide(join.Left, c.Ref())
		case !b.uses(c.Ref(), left.has):
			join.Right = b.provide(join.Right, c.Ref())
		default:
			fail(at, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "A subquery in the condition of an outer, semi or anti join can use only one side's columns.")
		}
	}
}

// joinUsing joins on columns of the same name, which come first and only once in the result.
func (a analyzer) joinUsing(j *ast.Join, node *plan.Join, left, right *relation) *relation {
	names := j.Using
	if j.Natural {
		names = slices.DeleteFunc(left.names(), func(name string) bool { return right.named("", name) == nil })
	}
	var terms []*expr.Expr
	var computed []plan.Binding
	r, keys := &relation{}, columnSet{}
	hide := func(c column) {
		c.hidden = true
		r.hidden = append(r.hidden, c)
	}
	for _, name := range names {
		l, rt := usingColumn(j, left, name, "left"), usingColumn(j, right, name, "right")
		if keys[l.ID] {
			continue
		}
		keys[l.ID], keys[rt.ID] = true, true
		terms = append(terms, a.call(j, expr.Eq, l.Ref(), rt.Ref()))
		merged := l
		switch node.Kind {
		case plan.InnerJoin, plan.LeftJoin:
			hide(rt)
		case plan.RightJoin:
			merged = rt
			hide(l)
		case plan.FullJoin:
			value := a.call(j, expr.Coalesce, l.Ref(), rt.Ref())
			c := a.newColumn(l.Name, value.Type)
			merged, computed = column{Column: c, origin: c.ID}, append(computed, plan.Binding{Column: c, Expr: value})
			hide(l)
			hide(rt)
		}
		r.columns = append(r.columns, merged)
	}
	node.Condition = expr.Conjunction(terms...)
	both := left
	if node.Kind.GivesRight() {
		both = left.beside(right, node)
	}
	for _, c := range both.columns {
		if !keys[c.ID] {
			r.columns = append(r.columns, c)
		}
	}
	r.node, r.hidden = a.extend(node, computed), append(r.hidden, both.hidden...)
	return r
}

func usingColumn(at ast.Node, r *relation, name, side string) column {
	found := r.named("", name)
	if found == nil {
		fail(at, "UNRESOLVED_USING_COLUMN_FOR_JOIN", "The join's %s side has no column %s.%s", side, quoted(name), sqlerr.Suggest(name, r.names()))
	}
	if len(found) > 1 {
		fail(at, "AMBIGUOUS_REFERENCE", "The join's %s side has several columns named %s.", side, quoted(name))
	}
	return found[0]
}
