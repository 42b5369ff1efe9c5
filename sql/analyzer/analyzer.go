// Package analyzer turns a query's syntax tree into a typed plan. It resolves
// names as Spark does, and lowers SQL's constructs to the few nodes of package plan.
//
// Each piece of FROM becomes a relation: a plan node with the names of its
// columns. Expressions are bound by a scope against a block's input. What needs
// a node of its own (a subquery, window, generator or aggregate) is bound to a
// fresh column at once, and the block adds the node when that column is needed.
package analyzer

import (
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions" // registers the functions that queries call
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// Limits on what a query may grow to as its views, CTEs, grouping sets, pivots
// and other shorthands are written out.
const (
	// maxSize bounds the number of columns and expression nodes.
	maxSize = 4 << 20
	// MaxColumns bounds a SELECT list.
	MaxColumns = 50_000
	// maxPlanDepth bounds the longest chain of plan nodes.
	maxPlanDepth = 4000
)

// Env is what a query's meaning depends on besides its text.
type Env struct {
	// Expr holds the settings, the query's start and a budget for folding constants.
	Expr *expr.Env
	// Catalog may be nil if there are no tables.
	Catalog catalog.Resolver
	// System gives the tables of the schema system. It may be nil.
	System SystemTables
	// Databases may be nil if none are stored. Its tables hide those of Catalog.
	Databases catalog.Databases
	// Views holds the session's temporary views by their names in lower case.
	Views map[string]*View
	// Temporary holds the session's functions likewise, and Functions, which may be nil, finds the others.
	Temporary map[string]*catalog.Function
	Functions Functions
	// Cache may be nil if nothing is cached.
	Cache Cache
	// Positional and Named are literals for the parameters ? and :name.
	Positional []*expr.Expr
	Named      map[string]*expr.Expr
}

// Analyze returns the plan of a query. It never changes the tree.
func Analyze(query *ast.Query, env Env) (result *plan.Query, err error) {
	defer sqlerr.Catch(&err)
	a := newAnalyzer(env)
	return a.finish(query, a.query(query)), nil
}

// finish returns the plan whose result is r.
func (a analyzer) finish(at ast.Node, r *relation) *plan.Query {
	limitDepth(at, r.node, maxPlanDepth)
	a.plan.Root, a.plan.Names = a.exactly(r, r.types()), r.names()
	return a.plan
}

// finishWith returns the plan whose result is values over input, named as columns are.
func (a analyzer) finishWith(at ast.Node, input plan.Node, columns []catalog.Column, values []*expr.Expr) *plan.Query {
	output := make([]expr.Column, len(columns))
	for i, c := range columns {
		output[i] = a.newColumn(c.Name, values[i].Type)
	}
	return a.finish(at, newRelation(rel.Project(input, rel.Assign(output, values)), output))
}

func limitDepth(at ast.Node, node plan.Node, room int) {
	if room == 0 {
		tooDeep(at)
	}
	for _, input := range node.Inputs() {
		limitDepth(at, *input, room-1)
	}
}

func tooDeep(at ast.Node) {
	fail(at, "FAILED_TO_PARSE_TOO_COMPLEX", "Written out, the query chains more than %d operations.", maxPlanDepth)
}

// analyzer is the context of one relation. It is passed by value, so what a
// construct changes for its parts ends with it.
type analyzer struct {
	*statement
	env    *Env
	binder expr.Binder
	// outer is the expression around this subquery, or the left of a lateral join.
	outer *scope
	ctes  *cteScope
	// hints are the join hints of the nearest SELECT, by relation name in lower case.
	hints map[string]plan.JoinStrategy
	// view is the view or the function being expanded, if any.
	view *expansion
}

// statement is what all parts of one analysis share.
type statement struct {
	plan *plan.Query
	size int
	// spellings holds each resolved name without its qualifier, for labels.
	spellings map[*ast.Name][]string
	// userCalls holds each call of a user's function as its label shows it.
	userCalls map[*ast.Call]*ast.Call
	// functions and bodies save finding and parsing a function for each call.
	functions map[Name]*catalog.Function
	bodies    map[placedText]ast.Expr
}

func newAnalyzer(env Env) analyzer {
	shared := &statement{
		plan: &plan.Query{}, spellings: map[*ast.Name][]string{}, userCalls: map[*ast.Call]*ast.Call{},
		functions: map[Name]*catalog.Function{}, bodies: map[placedText]ast.Expr{},
	}
	return analyzer{statement: shared, env: &env, binder: newBinder(env.Expr)}
}

func newBinder(env *expr.Env) expr.Binder {
	binder := expr.NewBinder(env)
	binder.ParseSchema = ParseSchema
	return binder
}

func (s *statement) newColumn(name string, t types.Type) expr.Column {
	s.grow(1)
	return s.plan.NewColumn(name, t)
}

func (s *statement) grow(size int) {
	if s.size += size; s.size > maxSize {
		fail(ast.Place{}, "FAILED_TO_PARSE_TOO_COMPLEX", "Written out, the query has more than %d columns and expressions.", maxSize)
	}
}

// repeat accounts for further copies of e, which would grow exponentially if nested.
func (s *statement) repeat(e *expr.Expr, copies int) {
	e.Any(func(*expr.Expr) bool {
		s.grow(copies)
		return false
	})
}

func (a analyzer) call(at ast.Node, name string, args ...*expr.Expr) *expr.Expr {
	return must(a.binder.At(at.Pos()).Call(name, args...))
}

func (a analyzer) cast(at ast.Node, e *expr.Expr, t types.Type) *expr.Expr {
	return must(a.binder.At(at.Pos()).Cast(e, t))
}

func (a analyzer) fold(e *expr.Expr) *expr.Expr { return must(expr.Fold(a.env.Expr, e)) }

func fail(at ast.Node, condition, format string, args ...any) {
	sqlerr.Throw(sqlerr.At(at.Pos(), condition, format, args...))
}

func check(at ast.Node, err error) {
	if err != nil {
		sqlerr.Throw(sqlerr.Locate(err, at.Pos()))
	}
}

func must[T any](value T, err error) T {
	check(ast.Place{}, err)
	return value
}

func quoted(parts ...string) string { return "`" + strings.Join(parts, "`.`") + "`" }

func typeName(t types.Type) string { return strings.ToUpper(t.String()) }
