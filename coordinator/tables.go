package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/storage/warehouse"
)

const (
	// CatalogName is that of the only catalog.
	CatalogName   = "spark_catalog"
	tableNotFound = "TABLE_OR_VIEW_NOT_FOUND"
	// notStored is the condition for changing a table of the data folder.
	notStored = "UNSUPPORTED_TABLE_OPERATION"
)

// openTables gives the statement the stored tables, until the function that it returns is called.
func (s *statement) openTables(ctx context.Context) (closeTables func()) {
	c, env := s.session.coordinator, *s.env
	// The statement's own budget is closed once its query is planned.
	env.Budget = c.budget.Child("tables", 0)
	s.files = c.tables.In(ctx, &env, c.threads)
	s.tables = c.warehouse.Open(ctx, &env, s.files)
	s.scope.Catalog, s.scope.Databases, s.scope.Functions = s.files, s.tables, functionSource{s, ctx}
	tables := s.tables
	return func() {
		defer env.Budget.Close()
		tables.Close()
	}
}

// ignoring returns err, unless lenient is set and it has the given condition.
func ignoring(lenient bool, condition string, err error) error {
	if err != nil && lenient && sqlerr.From(err).Condition == condition {
		return nil
	}
	return err
}

func (s *statement) tableCommand(ctx context.Context, command ast.TableCommand) (*answer, error) {
	s.tables.CommitUnder(ctx)
	if n, ok := command.(*ast.ShowDatabases); ok {
		return s.showDatabases(n)
	}
	target := command.About()
	if target.Name.Parts == nil && target.Name.Computed == nil {
		return newAnswer(), nil // REFRESH of a path, or CLEAR CACHE
	}
	name, err := analyzer.NameOf(target, s.scope)
	if err != nil {
		return nil, err
	}
	switch n := command.(type) {
	case *ast.CreateDatabase, *ast.DropDatabase, *ast.DescribeDatabase, *ast.Use:
		return s.databaseCommand(n, name)
	case *ast.ShowTable:
		return s.showTable(n, name)
	case *ast.CreateTable:
		err = ignoring(n.IfNotExists, warehouse.AlreadyExists, s.createTable(ctx, n, name))
	case *ast.CreateStoredView:
		err = ignoring(n.IfNotExists, warehouse.AlreadyExists, s.createStoredView(n, name))
	case *ast.CreateFunction:
		err = s.createFunction(ctx, n, name)
	case *ast.DropFunction:
		err = ignoring(n.IfExists, warehouse.FunctionNotFound, s.dropFunction(n, name))
	case *ast.DropTable:
		err = ignoring(n.IfExists, tableNotFound, ignoring(n.IfExists, notStored, s.drop(name, false)))
	case *ast.Cache:
		err = s.cacheTable(ctx, n, name)
	case *ast.Uncache:
		err = s.uncache(n, name)
	case *ast.Refresh:
		// Files are listed afresh for every statement, so all that is left is to find the table.
		_, err = s.analyze(queryOf(target))
	default:
		err = s.changeTable(ctx, command, name)
	}
	return newAnswer(), err
}

func queryOf(target *ast.Target) *ast.Query {
	return &ast.Query{Place: target.Place, Body: &ast.Table{Place: target.Place, Name: target.Name}}
}

func (s *statement) databaseCommand(command ast.TableCommand, name analyzer.Name) (*answer, error) {
	if !name.Bare && name.Database != CatalogName {
		return nil, sqlerr.New("SCHEMA_NOT_FOUND", "There is no catalog `%s`. The only one is `spark_catalog`.", name.Database)
	}
	switch n := command.(type) {
	case *ast.CreateDatabase:
		if name.Table == "system" {
			return nil, sqlerr.New("SCHEMA_ALREADY_EXISTS", "The name `system` is taken by the engine's own tables.")
		}
		return newAnswer(), ignoring(n.IfNotExists, "SCHEMA_ALREADY_EXISTS", s.tables.CreateDatabase(catalog.Database{Name: name.Table, Comment: n.Comment}))
	case *ast.DropDatabase:
		return newAnswer(), ignoring(n.IfExists, "SCHEMA_NOT_FOUND", s.tables.DropDatabase(name.Table, n.Cascade))
	}
	database, err := s.tables.Database(name.Table)
	if err != nil {
		return nil, err
	}
	if _, ok := command.(*ast.Use); !ok {
		return newAnswer("info_name", "info_value").add("Catalog Name", CatalogName).add("Namespace Name", database.Name).add("Comment", database.Comment), nil
	}
	return newAnswer(), s.session.change(func(next *state) error {
		next.settings.Database = database.Name
		return nil
	})
}

func (s *statement) isTemporary(name analyzer.Name) bool {
	return name.Bare && s.scope.Views[name.Table] != nil
}

// inDataFolder reports whether --data offers a table of the name.
func (s *statement) inDataFolder(name analyzer.Name) bool {
	if name.Database != catalog.DefaultDatabase {
		return false
	}
	names, _ := s.files.TableNames() // a folder that cannot be listed offers none
	return slices.ContainsFunc(names, func(offered string) bool { return strings.EqualFold(offered, name.Table) })
}

// definition returns a stored table or view.
func (s *statement) definition(name analyzer.Name) (*catalog.Definition, error) {
	if s.isTemporary(name) {
		return nil, sqlerr.New("EXPECT_TABLE_NOT_VIEW", "`%s` is a temporary view.", name.Table)
	}
	d, _, err := s.tables.Definition(name.Database, name.Table)
	if d != nil || err != nil {
		return d, err
	}
	if s.inDataFolder(name) {
		return nil, sqlerr.New(notStored, "`%s` comes from the data folder, and can only be queried. To write there, create a table with that LOCATION.", name.Table)
	}
	names, err := s.tables.Names(name.Database)
	return nil, cmp.Or[error](err, sqlerr.New(tableNotFound, "There is no table or view `%s`.`%s`.%s", name.Database, name.Table, sqlerr.Suggest(name.Table, names)))
}

func (s *statement) dropView(ctx context.Context, n *ast.DropView) (*answer, error) {
	s.tables.CommitUnder(ctx)
	name, err := analyzer.NameOf(&ast.Target{Place: n.Place, Name: ast.Identifier{Parts: n.Name}}, s.scope)
	if err != nil {
		return nil, err
	}
	return newAnswer(), ignoring(n.IfExists, tableNotFound, s.drop(name, true))
}

// drop removes a view or a table. As in Spark, either statement removes a temporary view.
func (s *statement) drop(name analyzer.Name, view bool) error {
	if s.isTemporary(name) {
		return s.session.change(func(next *state) error {
			delete(next.views, name.Table)
			delete(next.sources, name.Table)
			return nil
		})
	}
	d, err := s.definition(name)
	if err != nil {
		return err
	}
	if (d.View != nil) != view {
		return sqlerr.New("WRONG_COMMAND_FOR_OBJECT_TYPE", "Use DROP %s for `%s`.", kindOf(d), d.FullName())
	}
	return s.tables.Drop(d)
}

func kindOf(d *catalog.Definition) string {
	if d.View != nil {
		return "VIEW"
	}
	return "TABLE"
}

func (s *statement) changeTable(ctx context.Context, command ast.TableCommand, name analyzer.Name) error {
	d, err := s.definition(name)
	if err != nil {
		if _, ok := command.(*ast.Analyze); ok && s.inDataFolder(name) {
			return nil // the planner asks the files themselves
		}
		return err
	}
	switch n := command.(type) {
	case *ast.Rename:
		return s.rename(n, d)
	case *ast.SetProperties:
		return s.tables.Alter(d, func(d *catalog.Definition) error { setProperties(n, d); return nil })
	}
	if d.View != nil {
		return sqlerr.New("EXPECT_TABLE_NOT_VIEW", "`%s` is a view.", d.FullName())
	}
	switch n := command.(type) {
	case *ast.Insert:
		return s.insert(ctx, n, nil, d)
	case *ast.Change:
		return s.change(ctx, n, d)
	case *ast.Load:
		return s.load(ctx, n, d)
	case *ast.Truncate:
		spec, err := s.fullSpec(n.Partition, d, len(n.Partition))
		if err != nil {
			return err
		} else if d.Keyed != nil {
			return s.loadDocuments(ctx, nil, d, true)
		}
		return s.tables.Truncate(d, spec)
	case *ast.Repair:
		return s.tables.Repair(d)
	case *ast.Analyze:
		return s.analyzeTable(ctx, n, d)
	case *ast.AlterPartitions:
		return s.alterPartitions(n, d)
	case *ast.AddColumns:
		return s.alterColumns(d, func(d *catalog.Definition) error { return s.addColumns(n, d) })
	case *ast.DropColumns:
		return s.alterColumns(d, func(d *catalog.Definition) error { return dropColumns(n, d) })
	case *ast.AlterColumn:
		return s.alterColumns(d, func(d *catalog.Definition) error { return s.alterColumn(n, d) })
	}
	return fmt.Errorf("nothing runs a %T", command)
}
