package analyzer

import (
	"math/rand/v2"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
)

// View is a temporary view. It never changes, and each query that names it
// analyzes it afresh, under the settings with which it was made.
type View struct {
	Name string
	// id is new for each temporary view, and 0 for a stored one.
	id         uint64
	definition *ast.CreateView
	settings   settings.Settings
	positional []*expr.Expr
	named      map[string]*expr.Expr
	// columns are the query's as they were when the view was made.
	columns []column
	// uses holds the names that meant temporary views or functions when this one was made.
	// Its other names go on meaning stored ones, even if something hides them later.
	uses map[string]bool
}

// expansion is a view or a function being analyzed, and those that led to it.
type expansion struct {
	*View
	parent   *expansion
	defining bool
}

// NewView checks a view's definition. The caller decides whether the name is
// free, and puts the view in Env.Views.
func NewView(definition *ast.CreateView, env Env) (_ *View, err error) {
	defer sqlerr.Catch(&err)
	view := &View{
		Name: definition.Name, id: rand.Uint64(), definition: definition, settings: env.Expr.Settings,
		positional: env.Positional, named: env.Named, uses: map[string]bool{},
	}
	seen := map[string]bool{}
	for _, name := range newAnalyzer(env).expand(definition, &expansion{View: view, defining: true}).names() {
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
	if view == nil || !a.view.sees(key) {
		return nil
	}
	for user := a.view; user != nil; user = user.parent {
		if strings.EqualFold(user.Name, name) && (!user.defining || user.definition.Replace) {
			fail(at, "RECURSIVE_VIEW", "The view %s would be defined by itself.", quoted(name))
		}
	}
	return a.expand(at, &expansion{View: view, parent: a.view})
}

// sees reports whether a name means a temporary view or function here, which a
// definition then remembers. Outside any expansion, every name does.
func (e *expansion) sees(name string) bool {
	if e != nil && e.defining {
		e.uses[name] = true
	}
	return e == nil || e.uses[name]
}

// requireStored refuses to store a definition that uses something temporary.
func (v *View) requireStored(at ast.Node) {
	for name := range v.uses {
		fail(at, "INVALID_TEMP_OBJ_REFERENCE", "%s is to be stored, so it cannot use %s, which is temporary.", v.Name, name)
	}
}

// within returns the context of a view's query or a function's body.
func (a analyzer) within(view *expansion) analyzer {
	env, exprEnv := *a.env, *a.env.Expr
	exprEnv.Settings = view.settings
	env.Expr, env.Positional, env.Named = &exprEnv, view.positional, view.named
	binder := newBinder(&exprEnv)
	if zone := view.settings.TimeZone; zone != a.env.Expr.Settings.TimeZone || a.binder.Zone != "" {
		binder.Zone = zone
	}
	return analyzer{statement: a.statement, env: &env, binder: binder, view: view}
}

func (a analyzer) expand(at ast.Node, view *expansion) *relation {
	if r := a.cachedView(at, view); r != nil {
		return r
	}
	return a.writeOut(at, view)
}

func (a analyzer) writeOut(at ast.Node, view *expansion) *relation {
	inner := a.within(view)
	r := inner.query(view.definition.Query)
	if view.defining {
		view.columns = r.columns
	} else {
		r = inner.conform(at, r, view.View)
	}
	return r.renamed(at, view.definition.Columns, "CREATE_VIEW_COLUMN_ARITY_MISMATCH")
}

// conform keeps a view's columns and types, whatever has become of what it reads.
func (a analyzer) conform(at ast.Node, r *relation, view *View) *relation {
	byName := map[string][]column{}
	for _, c := range r.columns {
		byName[strings.ToLower(c.Name)] = append(byName[strings.ToLower(c.Name)], c)
	}
	kept, original := &relation{node: r.node}, &relation{columns: view.columns}
	for _, wanted := range view.columns {
		key := strings.ToLower(wanted.Name)
		if len(byName[key]) == 0 {
			fail(at, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE", "The query of the view %s no longer gives %s. Create the view again.", quoted(view.Name), quoted(wanted.Name))
		}
		given := byName[key][0]
		if wider, ok := coerce.Wider(expr.Legacy, given.Type, wanted.Type); !ok || !wider.Equal(wanted.Type) {
			fail(at, "CANNOT_UP_CAST_DATATYPE", "The column %s of the view %s was %s, but is now %s. Create the view again.",
				quoted(wanted.Name), quoted(view.Name), typeName(wanted.Type), typeName(given.Type))
		}
		kept.columns, byName[key] = append(kept.columns, given), byName[key][1:]
	}
	node := a.exactly(kept, original.types())
	return newRelation(node, node.Columns()).renamed(at, original.names(), sqlerr.Internal)
}
