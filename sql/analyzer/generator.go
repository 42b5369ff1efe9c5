package analyzer

import (
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// generatorCalled returns the generator that e calls, or nil.
func (a analyzer) generatorCalled(e ast.Expr) *expr.Function {
	if c, ok := e.(*ast.Call); ok {
		if f := lookupFunction(a.functionName(c)); f != nil && f.Kind == expr.Generator {
			return f
		}
	}
	return nil
}

// generator binds a generator's call to a node that lacks its input.
func (s scope) generator(c *ast.Call, outer bool) *plan.Generate {
	name := s.functionName(c)
	rejectModifiers(c, name, expr.Generator)
	array := s.call(c, name, s.arguments(c, s.generatorCalled(c))...)
	return &plan.Generate{
		Array:  array,
		Fields: rel.Map(array.Type.Element().Fields, func(f types.Field) expr.Column { return s.newColumn(f.Name, f.Type) }),
		Outer:  outer || strings.HasSuffix(name, "_outer"),
	}
}

// generatorItems binds an entry of a SELECT list if it is a generator, or else returns nil.
func (s scope) generatorItems(e ast.Expr) []*item {
	var names []string
	if alias, ok := e.(*ast.Alias); ok {
		e, names = alias.Expr, alias.Names
	}
	if f := s.generatorCalled(e); f == nil || isTimeWindow(f) {
		return nil
	}
	work := &deferred{generate: s.generator(e.(*ast.Call), false)}
	r := newRelation(nil, work.generate.Fields).renamed(e, names, "UDTF_ALIAS_NUMBER_MISMATCH")
	return rel.Map(r.columns, func(c column) *item {
		s.pending[c.ID] = work
		return &item{at: e, name: c.Name, value: c.Ref(), aliased: true}
	})
}

// generated joins input's rows to those that c makes of them, and names only the new columns.
func (a analyzer) generated(input *relation, c *ast.Call, outer bool) *relation {
	b := a.newBlock(input)
	node := b.in(otherClause).generator(c, outer)
	node.Input = b.provide(input.node, node.Array)
	return newRelation(node, node.Fields)
}

func (a analyzer) lateralView(view *ast.LateralView) *relation {
	input := oneRow()
	if view.Input != nil {
		input = a.relation(view.Input)
	}
	if a.generatorCalled(view.Call) == nil {
		name, condition := a.functionName(view.Call), "UNSUPPORTED_GENERATOR"
		if lookupFunction(name) == nil {
			condition = "UNRESOLVED_ROUTINE"
		}
		fail(view.Call, condition, "LATERAL VIEW needs a generator, such as explode; %s is none.", quoted(name))
	}
	rows := a.generated(input, view.Call, view.Outer)
	return input.beside(rows.renamed(view, view.Columns, "UDTF_ALIAS_NUMBER_MISMATCH").as(view.Name), rows.node)
}

// lateralGenerator analyzes a lateral join with a generator as a Generate
// node, which needs no decorrelation. It returns nil for other joins.
func (a analyzer) lateralGenerator(j *ast.Join, left *relation) *relation {
	alias, ok := j.Right.(*ast.Aliased)
	if !ok {
		alias = &ast.Aliased{Input: j.Right}
	}
	function, ok := alias.Input.(*ast.TableFunction)
	if !ok || a.generatorCalled(function.Call) == nil {
		return nil
	}
	outer := j.Kind == ast.LeftJoin
	if literal, ok := j.On.(*ast.Literal); outer && j.On != nil && (!ok || literal.Kind != ast.Boolean || literal.Text != "true") {
		return nil
	}
	rows := a.generated(left, function.Call, outer)
	r := left.beside(aliased(alias, rows), rows.node)
	if j.On == nil {
		return r
	}
	b := a.newBlock(r)
	return r.over(b.filter(r.node, b.joinCondition(j)))
}
