package analyzer

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
)

// functionName returns the name of the function called, in lower case.
func (a analyzer) functionName(c *ast.Call) string {
	return strings.ToLower(strings.Join(a.parts(c, c.Name), "."))
}

// lookupFunction returns a function that SQL may name, or nil.
func lookupFunction(name string) *expr.Function {
	if f := expr.Lookup(name); f != nil && f.Usage != "" {
		return f
	}
	return nil
}

func (s scope) function(c *ast.Call) *expr.Expr {
	name := s.functionName(c)
	switch name {
	case "struct":
		rejectModifiers(c, name, expr.Scalar)
		return s.row(c, c.Args)
	case "grouping", "grouping_id":
		rejectModifiers(c, name, expr.Scalar)
		return s.groupingCall(c, name, rel.Map(c.Args, s.bind))
	}
	f := lookupFunction(name)
	if f == nil {
		return s.userCall(c)
	}
	rejectModifiers(c, name, f.Kind)
	switch {
	case s.clause == bodyClause && f.Kind != expr.Scalar:
		fail(c, parser.InvalidFunction, "A scalar function's body can hold %s only inside a subquery.", quoted(name))
	case name == "input_file_name" && len(c.Args) == 0:
		s.inputs = nil
		return s.fileName(c, s.input.node)
	case isTimeWindow(f):
		return s.timeWindow(c)
	case f.Kind == expr.Generator:
		fail(c, "UNSUPPORTED_GENERATOR", "%s gives rows, so it must be a whole item of a SELECT list, or stand in FROM.", quoted(name))
	case c.Over != nil:
		return s.windowCall(c, name, f)
	case f.Kind == expr.Window:
		fail(c, "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "The window function %s needs an OVER clause.", quoted(name))
	case f.Kind == expr.Aggregate:
		return s.aggregateCall(c, name, f)
	}
	return s.call(c, name, s.arguments(c, f)...)
}

// Functions that take IGNORE NULLS: aggregates as a last argument, window functions as a flag.
var (
	nullSkippingAggregates = []string{"first", "first_value", "last", "last_value", "any_value"}
	nullSkippingWindows    = []string{"lag", "lead", "nth_value"}
)

func rejectModifiers(c *ast.Call, name string, kind expr.Kind) {
	var modifier string
	switch {
	case c.Over != nil && kind != expr.Aggregate && kind != expr.Window:
		fail(c, "UNSUPPORTED_EXPR_FOR_WINDOW", "%s is neither an aggregate nor a window function, so it takes no OVER.", quoted(name))
	case c.Distinct && kind != expr.Aggregate:
		modifier = "DISTINCT"
	case c.Filter != nil && kind != expr.Aggregate:
		modifier = "FILTER"
	case c.WithinGroup != nil && kind != expr.Aggregate:
		modifier = "WITHIN GROUP"
	case c.Nulls == ast.IgnoreNulls && !slices.Contains(nullSkippingAggregates, name) && !slices.Contains(nullSkippingWindows, name):
		modifier = "IGNORE NULLS"
	default:
		return
	}
	fail(c, "INVALID_SQL_SYNTAX", "The function %s does not take %s.", quoted(name), modifier)
}

// countsRows reports whether a call of count has just a star for its argument.
func countsRows(c *ast.Call) bool {
	if len(c.Args) != 1 || c.Distinct {
		return false
	}
	star, ok := c.Args[0].(*ast.Star)
	return ok && star.Qualifier == nil && star.Except == nil
}

func (s scope) arguments(c *ast.Call, f *expr.Function) (args []*expr.Expr) {
	if f.Name == expr.Count && countsRows(c) {
		return nil
	}
	for _, arg := range inOrder(c, f) {
		switch arg := arg.(type) {
		case nil:
			args = append(args, nil)
		case *ast.Star:
			args = append(args, rel.Map(s.star(arg), (*item).current)...)
		case *ast.Lambda:
			args = append(args, s.lambda(arg, f, args))
		default:
			args = append(args, s.bind(arg))
		}
	}
	return args
}

func (s scope) lambda(l *ast.Lambda, f *expr.Function, before []*expr.Expr) *expr.Expr {
	if f.LambdaParams == nil {
		fail(l, "INVALID_LAMBDA_FUNCTION_CALL", "%s is not a higher-order function, and takes no lambda.", quoted(f.Name))
	}
	ts, err := f.LambdaParams(before, len(l.Parameters))
	check(l, err)
	if len(ts) != len(l.Parameters) {
		fail(l, "INVALID_LAMBDA_FUNCTION_CALL", "The lambda of %s takes %d parameters, not %d.", quoted(f.Name), len(ts), len(l.Parameters))
	}
	var parameters []expr.Column
	for i, name := range l.Parameters {
		if slices.ContainsFunc(l.Parameters[:i], func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
			fail(l, "INVALID_LAMBDA_FUNCTION_CALL", "The lambda has two parameters named %s.", quoted(name))
		}
		parameters = append(parameters, s.newColumn(name, ts[i]))
	}
	s.parameters = slices.Concat(s.parameters, parameters)
	return expr.NewLambda(parameters, s.bind(l.Body))
}

// bindAggregate binds an aggregate function with its modifiers, other than FILTER and DISTINCT.
func (s scope) bindAggregate(c *ast.Call, name string, f *expr.Function) *expr.Expr {
	if f.Name == expr.Count && len(c.Args) == 0 {
		fail(c, "WRONG_NUM_ARGS", "`count` needs an argument; count(*) counts rows.")
	}
	if f.Name == expr.Count && len(c.Args) == 1 && !c.Distinct && s.isTableStar(c.Args[0]) {
		fail(c, "INVALID_USAGE_OF_STAR_OR_REGEX", "count(table.*) is ambiguous. Write count(*) for all rows, or list the columns that must not be NULL.")
	}
	args := s.arguments(c, f)
	if c.Nulls == ast.IgnoreNulls && len(args) > 0 {
		args = append(args[:1], expr.Bool(true))
	}
	binder := s.binder.At(c.Pos())
	binder.Order = s.orderKeys(c.WithinGroup)
	return must(binder.Call(name, args...))
}

// extractCalls replaces each aggregate or window call in e by a column.
func extractCalls(e *expr.Expr, columnFor func(call *expr.Expr) expr.Column) *expr.Expr {
	if e.Op == expr.OpCall && e.Function().Kind != expr.Scalar {
		return columnFor(e).Ref()
	}
	return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return extractCalls(arg, columnFor) })
}

func (s scope) aggregateCall(c *ast.Call, name string, f *expr.Function) *expr.Expr {
	inner := s
	inner.inAggregate, inner.parameters = true, nil
	bound, filter := inner.bindAggregate(c, name, f), s.cell
	if c.Filter != nil {
		inner.inFilter = true
		if filter = inner.condition(c.Filter, "INVALID_AGGREGATE_FILTER"); s.cell != nil {
			filter = expr.Conjunction(s.cell, filter)
		}
	}
	if bound.IsVolatile() {
		fail(c, "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", "Compute the random argument of %s in a subquery.", quoted(name))
	}
	owner := s.aggregateOwner(c, expr.FreeColumns(bound, filter))
	owner.allowAggregate(c, name)
	return extractCalls(bound, func(call *expr.Expr) expr.Column {
		return owner.addCall(plan.AggregateCall{Call: call, Filter: filter, Distinct: c.Distinct})
	})
}

// aggregateOwner returns the level that computes an aggregate: an outer query
// if the aggregate uses only its columns and stands in its HAVING clause.
func (s scope) aggregateOwner(at ast.Node, used []expr.Column) scope {
	if s.outer == nil || len(used) == 0 || slices.ContainsFunc(used, func(c expr.Column) bool { return !s.outer.isInput(c) }) {
		return s
	}
	if s.outer.clause != havingClause {
		fail(at, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "Only a subquery in HAVING can aggregate the outer query's columns alone.")
	}
	return *s.outer
}

func (s scope) allowAggregate(at ast.Node, name string) {
	switch {
	case s.inFilter:
		fail(at, "INVALID_AGGREGATE_FILTER", "FILTER cannot hold the aggregate %s.", quoted(name))
	case s.inAggregate:
		fail(at, "NESTED_AGGREGATE_FUNCTION", "The aggregate %s stands inside another. Compute it in a subquery.", quoted(name))
	case s.clause == whereClause:
		fail(at, "INVALID_WHERE_CONDITION", "WHERE cannot hold the aggregate %s. Use HAVING.", quoted(name))
	case s.clause == groupClause:
		fail(at, "GROUP_BY_AGGREGATE", "GROUP BY cannot hold the aggregate %s.", quoted(name))
	case s.clause == otherClause, s.clause == orderClause && !s.grouped:
		fail(at, "UNSUPPORTED_EXPR_FOR_OPERATOR", "The aggregate %s cannot stand here, where nothing is grouped.", quoted(name))
	}
}
