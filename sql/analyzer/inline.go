package analyzer

import (
	"maps"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/user"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

// A function in SQL is analyzed afresh for each call, with a column for each
// parameter, so that its types never depend on the arguments. Each argument then takes
// its column's place if it is small or needed once, and is otherwise computed under that name.

const (
	// maxCopied is the size of the largest argument that is written out several times.
	maxCopied = 16
	// callSize is what a call counts towards maxSize besides its nodes, for the work that it takes.
	callSize = 32
	// maxNesting bounds a chain of functions, and of the views between them.
	maxNesting = 256
)

// placedText is a definition's text, as parsed for the call at one place.
type placedText struct {
	text string
	pos  sqlerr.Pos
}

func (s *statement) parsed(at ast.Node, text string) ast.Expr {
	key := placedText{text, at.Pos()}
	if s.bodies[key] == nil {
		s.bodies[key] = must(parser.ParseBody(text, at.Pos()))
	}
	return s.bodies[key]
}

// enter returns the context in which f was defined.
func (a analyzer) enter(at ast.Node, f *catalog.Function) analyzer {
	a.grow(callSize)
	view := &View{Name: f.FullName() + functionMark, settings: settingsOf(f.Body), uses: map[string]bool{}}
	// As in Spark, and unlike in a view, bare names are those of the caller's database.
	view.settings.Database = a.env.Expr.Settings.Database
	for _, name := range f.Uses {
		view.uses[name] = true
	}
	chain := []string{view.Name}
	for caller := a.view; caller != nil; caller = caller.parent {
		if chain = append(chain, caller.Name); caller.Name == view.Name {
			slices.Reverse(chain)
			fail(at, "CYCLIC_FUNCTION_REFERENCE", "A function would call itself: %s.", strings.Join(chain, " -> "))
		} else if len(chain) > maxNesting {
			fail(at, "FAILED_TO_PARSE_TOO_COMPLEX", "Functions call each other more than %d levels deep.", maxNesting)
		}
	}
	return a.within(&expansion{View: view, parent: a.view})
}

// bodyOf returns the scope of f's body, whose input is the parameters.
func (a analyzer) bodyOf(f *catalog.Function) scope {
	parameters := rel.Map(f.Parameters, func(p catalog.Column) expr.Column { return a.newColumn(p.Name, p.Type.Type) })
	values := &plan.Values{Leaf: plan.Leaf{Output: parameters}}
	return a.newBlock(newRelation(values, parameters).as(f.Name)).in(bodyClause)
}

// inlineOnce is inline, except that the clauses of a grouped query share the
// subqueries of equal calls, so that such a call can be a grouping key.
func (s scope) inlineOnce(c *ast.Call, f *catalog.Function, args []*expr.Expr) *expr.Expr {
	if s.clause < groupClause || s.inAggregate || len(s.parameters) > 0 {
		return s.inline(c, f, args)
	}
	key := &expr.Expr{Name: f.FullName(), Args: args}
	if known, ok := s.inlined.get(key); ok && (s.clause <= selectClause || s.keyIndex(known) >= 0) {
		return known
	}
	before := len(s.pending)
	result := s.inline(c, f, args)
	isVolatile := func(c expr.Column) bool {
		return s.isPending(c) && slices.ContainsFunc(s.pending[c.ID].places(), func(e **expr.Expr) bool { return (*e).IsVolatile() })
	}
	if len(s.pending) > before && !result.IsVolatile() && !s.uses(result, isVolatile) {
		if s.inlined == nil {
			s.inlined = exprMap[*expr.Expr]{}
		}
		s.inlined.put(key, result)
	}
	return result
}

// inline returns the body of a scalar function for args.
func (s scope) inline(c *ast.Call, f *catalog.Function, args []*expr.Expr) *expr.Expr {
	body := s.enter(c, f).bodyOf(f)
	result := body.cast(c, body.bind(s.parsed(c, f.Body.SQL)), f.Returns.Type)
	hasSubqueries, inLambda := len(body.pending) > 0, len(s.parameters) > 0
	if hasSubqueries && inLambda {
		fail(c, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "A lambda cannot call %s, which holds a subquery.", quoted(f.Name))
	}
	places := []**expr.Expr{&result}
	for _, work := range body.pending {
		places = append(places, work.places()...)
	}
	maps.Copy(s.pending, body.pending)
	rest := body.substitute(args, places, !hasSubqueries)
	// An aggregate takes no volatile argument, but may take a column that was computed from one.
	if hasSubqueries || s.inAggregate && !inLambda && slices.ContainsFunc(args, (*expr.Expr).IsVolatile) {
		s.postpone(rest)
		return result
	}
	return user.Let(plan.BoundColumns(rest), plan.BoundExprs(rest), result)
}

// substitute puts arguments in place of the body's parameters, and returns those
// that must be computed beforehand. With moveSole, size is no bar to one that is used once.
func (b *block) substitute(args []*expr.Expr, places []**expr.Expr, moveSole bool) (rest []plan.Binding) {
	uses := map[expr.ColumnID]int{}
	for _, place := range places {
		(*place).Any(func(e *expr.Expr) bool {
			b.grow(1)
			uses[e.Column]++
			return false
		})
	}
	moved := rel.Substitution{}
	for i, parameter := range b.input.columns {
		before := b.size
		b.repeat(args[i], 1)
		switch size, count := b.size-before, uses[parameter.ID]; {
		case count == 0:
		case !args[i].IsVolatile() && (size <= maxCopied || moveSole && count == 1):
			b.grow(size * (count - 1))
			moved[parameter.ID] = args[i]
		default:
			rest = append(rest, plan.Binding{Column: parameter.Column, Expr: args[i]})
		}
	}
	for _, place := range places {
		*place = moved.Apply(*place)
	}
	return rest
}

// postpone has columns computed when something needs them.
func (b *block) postpone(bindings []plan.Binding) {
	for _, binding := range bindings {
		b.pending[binding.Column.ID] = &deferred{alias: &binding}
	}
}

// userTable returns the rows of a table function, or nil if c calls none.
func (a analyzer) userTable(c *ast.Call) *relation {
	f := a.findFunction(c, a.parts(c, c.Name))
	if f == nil || !f.Table {
		return nil
	}
	rejectModifiers(c, f.Name, expr.Generator)
	caller, body := a.newBlock(oneRow()), a.enter(c, f).bodyOf(f)
	args := caller.in(otherClause).userArguments(c, f)
	r := body.returned(c, f, body.rows(a.parsed(c, f.Body.SQL)))
	caller.postpone(body.substitute(args, exprPlaces(r.node), false))
	if left := caller.provideColumns(caller.input.node, usedAt(exprPlaces(r.node))); left != caller.input.node {
		r = r.over(&plan.Join{Left: left, Right: r.node, Kind: plan.InnerJoin, Dependent: true})
	}
	return r.as(f.Name)
}

// rows analyzes the body of a table function.
func (s scope) rows(body ast.Expr) *relation {
	subquery, ok := body.(*ast.Subquery)
	if !ok || subquery.Kind != ast.ScalarSubquery {
		fail(body, parser.InvalidFunction, "The body of a table function must be a query.")
	}
	inner := s.analyzer
	inner.outer = &s
	return inner.query(subquery.Query)
}

// returned gives r's columns the names and the types that f declares.
func (a analyzer) returned(at ast.Node, f *catalog.Function, r *relation) *relation {
	fields := f.Returns.Fields
	r = r.renamed(at, rel.Map(fields, func(f types.Field) string { return f.Name }), parser.InvalidFunction)
	node := a.exactly(r, rel.Map(fields, func(f types.Field) types.Type { return f.Type }))
	return newRelation(node, node.Columns()).renamed(at, r.names(), sqlerr.Internal)
}
