// Package analyzer turns a query's syntax tree into a typed plan. It resolves
// names as Spark does, and lowers SQL's constructs to the few nodes of package plan.
package analyzer

import (
	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
)

// Env is what a query's meaning depends on besides its text.
type Env struct {
	// Expr holds the settings, the query's start and a budget for folding constants.
	Expr *expr.Env
	// Catalog may be nil if there are no tables.
	Catalog catalog.Resolver
	// Views holds the session's temporary views by their names in lower case.
	Views map[string]*View
	// Positional and Named are literals for the parameters ? and :name.
	Positional []*expr.Expr
	Named      map[string]*expr.Expr
}

// Analyze returns the plan of a query. It never changes the tree.
func Analyze(query *ast.Query, env Env) (*plan.Query, error) {
	return nil, sqlerr.At(query.Pos(), "UNSUPPORTED_FEATURE", "Queries are not supported.")
}

// View is a temporary view. It never changes, and each query that names it
// analyzes it afresh, under the settings with which it was made.
type View struct {
	Name       string
	definition *ast.CreateView
	settings   settings.Settings
}

// NewView checks a view's definition. The caller decides whether the name is
// free, and puts the view in Env.Views.
func NewView(definition *ast.CreateView, env Env) (*View, error) {
	return &View{Name: definition.Name, definition: definition, settings: env.Expr.Settings}, nil
}
