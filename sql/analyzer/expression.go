package analyzer

import (
	"fmt"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

func (s scope) bind(e ast.Expr) *expr.Expr {
	s.grow(1)
	if s.keysFirst {
		if key := s.asKey(e); key != nil {
			return key
		}
	}
	switch e := e.(type) {
	case *ast.Literal:
		return s.literal(e)
	case *ast.Interval:
		return interval(e)
	case *ast.Parameter:
		return s.parameter(e)
	case *ast.Name:
		return s.name(e)
	case *ast.Operator:
		return s.operator(e)
	case *ast.Call:
		return s.function(e)
	case *ast.Case:
		return s.conditional(e)
	case *ast.Cast:
		binder := s.binder.At(e.Pos())
		if e.Try {
			binder = binder.In(expr.Try)
		}
		target := resolveType(e.Type)
		return must(binder.Cast(s.bind(e.Expr), target))
	case *ast.Row:
		return s.row(e, e.Items)
	case *ast.Field:
		return s.field(e, s.bind(e.Base), e.Name)
	case *ast.Subscript:
		return s.subscript(e)
	case *ast.Subquery:
		return s.subquery(e)
	case *ast.Alias:
		fail(e, "PARSE_SYNTAX_ERROR", "The alias %s cannot stand here.", quoted(e.Names[0]))
	case *ast.Star:
		fail(e, "INVALID_USAGE_OF_STAR_OR_REGEX", "A * can stand only in a SELECT list or among a function's arguments.")
	case *ast.Lambda:
		fail(e, "INVALID_LAMBDA_FUNCTION_CALL", "A lambda can only be an argument of a higher-order function, such as transform.")
	case *ast.NamedArgument:
		fail(e, "NAMED_PARAMETERS_NOT_SUPPORTED", "This function takes no named argument %s.", quoted(e.Name))
	}
	panic(fmt.Sprintf("analyzer: unknown expression %T", e))
}

// condition binds a Boolean expression.
func (s scope) condition(e ast.Expr, errorCondition string) *expr.Expr {
	bound := s.bind(e)
	if bound.Type.Kind != types.KindBoolean {
		fail(e, errorCondition, "The condition %s is %s, not BOOLEAN.", s.label(e), typeName(bound.Type))
	}
	return bound
}

// constant evaluates an expression to a literal.
func (s scope) constant(e ast.Expr, condition, what string) *expr.Expr {
	bound := s.bind(e)
	if !bound.IsConstant() {
		fail(e, condition, "%s must be a constant, unlike %s.", what, s.label(e))
	}
	return s.fold(bound)
}

func (a analyzer) parameter(p *ast.Parameter) *expr.Expr {
	if p.Name == "" {
		if p.Index >= len(a.env.Positional) {
			fail(p, "UNBOUND_SQL_PARAMETER", "Parameter %d has no value.", p.Index+1)
		}
		return a.env.Positional[p.Index]
	}
	value := a.env.Named[p.Name]
	if value == nil {
		fail(p, "UNBOUND_SQL_PARAMETER", "The parameter :%s has no value.", p.Name)
	}
	return value
}

func (s scope) operator(op *ast.Operator) *expr.Expr {
	args := rel.Map(op.Args, s.bind)
	switch op.Op {
	case "likeany", "ilikeany":
		return s.likeEach(op, strings.TrimSuffix(op.Op, "any"), expr.Or, args)
	case "likeall", "ilikeall":
		return s.likeEach(op, strings.TrimSuffix(op.Op, "all"), expr.And, args)
	}
	return s.call(op, op.Op, args...)
}

func (s scope) likeEach(at ast.Node, like, connective string, args []*expr.Expr) *expr.Expr {
	s.repeat(args[0], len(args)-2)
	terms := rel.Map(args[1:], func(pattern *expr.Expr) *expr.Expr { return s.call(at, like, args[0], pattern) })
	if len(terms) == 1 {
		return terms[0]
	}
	return s.call(at, connective, terms...)
}

func (s scope) conditional(c *ast.Case) *expr.Expr {
	var operand *expr.Expr
	if c.Operand != nil {
		operand = s.bind(c.Operand)
		s.repeat(operand, len(c.Branches)-1)
	}
	var args []*expr.Expr
	for _, branch := range c.Branches {
		condition := s.bind(branch.Condition)
		if operand != nil {
			condition = s.call(branch.Condition, expr.Eq, operand, condition)
		}
		args = append(args, condition, s.bind(branch.Result))
	}
	otherwise := expr.Null(types.Null)
	if c.Else != nil {
		otherwise = s.bind(c.Else)
	}
	return s.call(c, expr.Case, append(args, otherwise)...)
}

func (s scope) subscript(e *ast.Subscript) *expr.Expr {
	base, index := s.bind(e.Base), s.bind(e.Index)
	named := index.Op == expr.OpLiteral && index.Type.Kind == types.KindString && !index.Value.Null
	switch {
	case !base.Type.IsNested():
		fail(e, "INVALID_EXTRACT_BASE_FIELD_TYPE", "Cannot take an element from a value of the type %s.", typeName(base.Type))
	case named:
		return s.field(e, base, index.Value.Text)
	case base.Type.Kind == types.KindStruct:
		fail(e, "INVALID_EXTRACT_FIELD_TYPE", "A struct's field is chosen by a string literal.")
	}
	return s.call(e, expr.GetItem, base, index)
}

// subquery binds a subquery to the pending column of its join.
func (s scope) subquery(e *ast.Subquery) *expr.Expr {
	if len(s.parameters) > 0 {
		fail(e, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "A lambda cannot hold a subquery.")
	}
	if s.onTrial {
		fail(e, sqlerr.Internal, "A subquery never equals a grouping key.")
	}
	inner := s.analyzer
	inner.outer = &s
	r := inner.query(e.Query)
	join := &plan.Join{Right: r.node, Kind: plan.MarkJoin}
	var result expr.Column
	if e.Kind == ast.ScalarSubquery {
		if len(r.columns) != 1 {
			fail(e, "INVALID_SUBQUERY_EXPRESSION", "A scalar subquery must give one column, not %d.", len(r.columns))
		}
		value := r.columns[0]
		result = s.newColumn(value.Name, value.Type)
		join.Kind = plan.SingleJoin
		join.Right = rel.Project(r.node, []plan.Binding{{Column: result, Expr: value.Ref()}})
	} else {
		if e.Kind == ast.InSubquery {
			join.Test = s.membership(e, r)
		}
		result = s.newColumn("found", types.Boolean)
		join.Mark = result
	}
	s.pending[result.ID] = &deferred{subquery: join}
	return result.Ref()
}

// membership returns the comparison of IN's values with one row of r.
func (s scope) membership(e *ast.Subquery, r *relation) *expr.Expr {
	written := []ast.Expr{e.Value}
	if row, ok := e.Value.(*ast.Row); ok && (len(r.columns) != 1 || r.columns[0].Type.Kind != types.KindStruct) {
		written = row.Items
	}
	if len(written) != len(r.columns) {
		fail(e, "DATATYPE_MISMATCH", "IN compares %d values with a subquery of %d columns.", len(written), len(r.columns))
	}
	terms := make([]*expr.Expr, len(written))
	for i, c := range r.columns {
		value, candidate := s.item(written[i]).value, c.Ref()
		if value.IsVolatile() {
			value = s.refer(&item{name: "value", value: value})
		}
		if t, ok := coerce.Wider(s.binder.Mode, value.Type, c.Type); ok {
			value, candidate = s.cast(e, value, t), s.cast(e, candidate, t)
		}
		terms[i] = s.call(e, expr.Eq, value, candidate)
	}
	return expr.Conjunction(terms...)
}
