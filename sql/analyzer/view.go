package analyzer

import (
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/sql/ast"
)

// View is a temporary view. It never changes, and each query that names it
// analyzes it afresh, under the settings with which it was made.
type View struct {
	Name       string
	definition *ast.CreateView
	settings   settings.Settings
	positional []*expr.Expr
	named      map[string]*expr.Expr
	// uses holds the names that meant views when this one was made. Its other
	// names go on meaning tables, even if a view hides them later.
	uses map[string]bool
}

// expansion is a view being analyzed, and those that led to it.
type expansion struct {
	*View
	parent   *expansion
	defining bool
}

// NewView checks a view's definition. The caller decides whether the name is
// free, and puts the view in Env.Views.
func NewView(definition *ast.CreateView, env Env) (_ *View, err error) {
	defer catch(&err)
	view := &View{
		Name: definition.Name, definition: definition, settings: env.Expr.Settings,
		positional: env.Positional, named: env.Named, uses: map[string]bool{},
	}
	seen := map[string]bool{}
	for _, name := range newAnalyzer(env).expand(&expansion{View: view, defining: true}).names() {
		if seen[strings.ToLower(name)] {
			fail(definition, "COLUMN_ALREADY_EXISTS", "The view has two columns named %s.", quoted(name))
		}
		seen[strings.ToLower(name)] = true
	}
	return view, nil
}

// viewNamed returns the rows of a view, or nil if name means none here.
func (a analyzer) viewNamed(at ast.Node, name string) *relation {
	key := strings.ToLower(name)
	view := a.env.Views[key]
	if view == nil || a.view != nil && !a.view.defining && !a.view.uses[key] {
		return nil
	}
	for user := a.view; user != nil; user = user.parent {
		if strings.EqualFold(user.Name, name) && (!user.defining || user.definition.Replace) {
			fail(at, "RECURSIVE_VIEW", "The view %s would be defined by itself.", quoted(name))
		}
	}
	if a.view != nil && a.view.defining {
		a.view.uses[key] = true
	}
	return a.expand(&expansion{View: view, parent: a.view})
}

func (a analyzer) expand(view *expansion) *relation {
	env, exprEnv := *a.env, *a.env.Expr
	exprEnv.Settings = view.settings
	env.Expr, env.Positional, env.Named = &exprEnv, view.positional, view.named
	inner := analyzer{statement: a.statement, env: &env, binder: newBinder(&exprEnv), view: view}
	definition := view.definition
	return inner.query(definition.Query).renamed(definition, definition.Columns, "CREATE_VIEW_COLUMN_ARITY_MISMATCH")
}
