package analyzer

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// ViewBindings is what a view learnt when it was made, and its text does not tell.
type ViewBindings struct {
	ID      uint64
	Columns []types.Field
	// Uses are the names that meant views.
	Uses []string
}

// Bindings returns what RestoreView needs beside the view's definition.
func (v *View) Bindings() (ViewBindings, settings.Settings) {
	columns := rel.Map(v.columns, func(c column) types.Field { return types.Field{Name: c.Name, Type: c.Type} })
	return ViewBindings{ID: v.id, Columns: columns, Uses: slices.Sorted(maps.Keys(v.uses))}, v.settings
}

// RestoreView makes a view again as it was, whatever has become of what it
// reads. It takes only the settings and the parameters from env.
func RestoreView(definition *ast.CreateView, bindings ViewBindings, env Env) *View {
	view := &View{
		Name: definition.Name, id: cmp.Or(bindings.ID, rand.Uint64()), definition: definition, settings: env.Expr.Settings,
		positional: env.Positional, named: env.Named, uses: map[string]bool{},
		columns: rel.Map(bindings.Columns, func(f types.Field) column { return column{Column: expr.Column{Name: f.Name, Type: f.Type}} }),
	}
	for _, name := range bindings.Uses {
		view.uses[name] = true
	}
	return view
}
