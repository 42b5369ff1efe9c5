package analyzer

import (
	"maps"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
)

const catalogName = "spark_catalog"

// databaseOf returns, in lower case, the database that the parts before a table's name stand for.
func databaseOf(parts []string, current string) (database string, ok bool) {
	switch {
	case len(parts) == 0:
		return current, true
	case len(parts) == 1, len(parts) == 2 && strings.EqualFold(parts[0], catalogName):
		return strings.ToLower(parts[len(parts)-1]), true
	}
	return "", false
}

// isIn reports whether parts may stand before the name of c's table.
func (c column) isIn(parts []string) bool {
	database, ok := databaseOf(parts, c.database)
	return ok && database == c.database
}

// Name is a resolved name of a table or a view, in lower case.
type Name struct {
	Database, Table string
	// Bare says that no database was written, so that it may mean a temporary view.
	Bare bool
}

// NameOf returns what a command is about.
func NameOf(target *ast.Target, env Env) (name Name, err error) {
	defer sqlerr.Catch(&err)
	parts := newAnalyzer(env).parts(target, target.Name)
	last := len(parts) - 1
	database, ok := databaseOf(parts[:last], env.Expr.Settings.Database)
	if !ok {
		fail(target, "REQUIRES_SINGLE_PART_NAMESPACE", "%s has too many parts. Write database.table.", quoted(parts...))
	}
	return Name{database, strings.ToLower(parts[last]), last == 0}, nil
}

// stored returns the rows of a stored table or view, of a table in the data folder, or of format.`path`.
func (a analyzer) stored(at ast.Node, parts []string) *relation {
	last := len(parts) - 1
	name := parts[last]
	database, ok := databaseOf(parts[:last], a.env.Expr.Settings.Database)
	var table *catalog.Table
	var err error
	if ok && a.env.Databases != nil {
		var definition *catalog.Definition
		definition, table, err = a.env.Databases.Find(database, name)
		if check(at, err); definition != nil && definition.View != nil {
			return a.storedView(at, definition).as(name).in(database)
		}
	}
	switch {
	case table != nil || a.env.Catalog == nil:
	case database == catalog.DefaultDatabase:
		table, err = a.env.Catalog.Table(name)
	case last == 1:
		table, err = a.env.Catalog.Path(database, name)
	}
	if check(at, err); table == nil {
		candidates := slices.Concat(slices.Collect(maps.Keys(a.env.Views)), a.ctes.names())
		if a.env.Databases != nil {
			candidates = append(candidates, must(a.env.Databases.Names(database))...)
		}
		if a.env.Catalog != nil && database == catalog.DefaultDatabase {
			candidates = append(must(a.env.Catalog.TableNames()), candidates...)
		}
		advice := sqlerr.Suggest(name, candidates)
		if len(candidates) == 0 {
			advice = " --data DIR offers a folder's files as tables, named without their endings, and csv.`path` or parquet.`path` reads one."
		}
		fail(at, "TABLE_OR_VIEW_NOT_FOUND", "There is no table or view %s.%s", quoted(parts...), advice)
	}
	if a.env.Cache != nil {
		table = a.env.Cache.Table(database+"."+strings.ToLower(name), table)
	}
	return a.scan(table).as(name).in(database)
}

// in sets the database of a relation whose columns are its own.
func (r *relation) in(database string) *relation {
	for i := range r.columns {
		r.columns[i].database = database
	}
	return r
}

// DefineView checks a stored view's query, and fills in the columns and the View of d.
func DefineView(n *ast.CreateStoredView, d *catalog.Definition, env Env) (err error) {
	defer sqlerr.Catch(&err)
	definition := *n.View
	definition.Name = d.FullName()
	view := must(NewView(&definition, env))
	view.requireStored(n)
	d.View = storedText(n.SQL, view.settings)
	for i, c := range view.columns {
		if d.View.Outputs = append(d.View.Outputs, c.Name); definition.Columns != nil {
			c.Name = definition.Columns[i]
		}
		d.Columns = append(d.Columns, catalog.Column{Name: c.Name, Type: catalog.Type{Type: c.Type}})
	}
	return nil
}

// storedText returns SQL with the settings that give it its meaning.
func storedText(sql string, current settings.Settings) *catalog.View {
	text := &catalog.View{SQL: sql, Database: current.Database, Settings: map[string]string{}}
	for _, key := range settings.Keys() {
		if value := key.Value(current); strings.HasPrefix(key.Name, "spark.") && value != key.Value(settings.Default()) {
			text.Settings[key.Name] = value
		}
	}
	return text
}

func settingsOf(text *catalog.View) settings.Settings {
	restored := settings.Default()
	restored.Database = text.Database
	for key, value := range text.Settings {
		must(restored.Set(key, value))
	}
	return restored
}

func (a analyzer) storedView(at ast.Node, d *catalog.Definition) *relation {
	for user := a.view; user != nil; user = user.parent {
		if user.Name == d.FullName() {
			fail(at, "RECURSIVE_VIEW", "The view %s would be defined by itself.", quoted(d.Database, d.Name))
		}
	}
	view := &View{Name: d.FullName(), settings: settingsOf(d.View), definition: &ast.CreateView{Query: must(parser.ParseQuery(d.View.SQL))}}
	for i, c := range d.Columns {
		view.definition.Columns = append(view.definition.Columns, c.Name)
		view.columns = append(view.columns, column{Column: expr.Column{Name: d.View.Outputs[i], Type: c.Type.Type}})
	}
	return a.expand(at, &expansion{View: view, parent: a.view})
}
