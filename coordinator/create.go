package coordinator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/storage/keyed"
	"github.com/spillway-sql/spillway/storage/warehouse"
	"github.com/spillway-sql/spillway/vector/types"
)

// checkFree checks that a name is free. Only the commit can tell for sure.
func (s *statement) checkFree(name analyzer.Name) error {
	d, _, err := s.tables.Definition(name.Database, name.Table)
	if d != nil || err == nil && s.inDataFolder(name) {
		return sqlerr.New(warehouse.AlreadyExists, "`%s`.`%s` exists. Choose another name, or use IF NOT EXISTS.", name.Database, name.Table)
	}
	return err
}

func (s *statement) createTable(ctx context.Context, n *ast.CreateTable, name analyzer.Name) (err error) {
	location := cmp.Or(n.Location, n.Options["path"])
	// An external table may take the name under which the data folder offers its files.
	if location == "" || n.Query != nil {
		if err := s.checkFree(name); err != nil {
			return err
		}
	}
	d := &catalog.Definition{
		Database: name.Database, Name: name.Table, Comment: n.Comment, Properties: n.Properties,
		Format: cmp.Or(n.Format, "parquet"), Options: maps.Clone(n.Options), Buckets: n.Buckets,
	}
	if location != "" {
		if d.Location, err = s.files.Locate(location); err != nil {
			return err
		}
		delete(d.Options, "path")
	} else if n.External {
		return sqlerr.New("INVALID_EMPTY_LOCATION", "An external table needs a LOCATION.")
	}
	if err := s.defineColumns(n, d); err != nil {
		return err
	}
	names := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		names[i] = c.Name
	}
	if err := cmp.Or(checkDistinct(d.Columns), partition(d, n.PartitionedBy)); err != nil {
		return err
	}
	if n.Query != nil {
		return s.createAs(ctx, n, d, names)
	}
	return s.tables.Create(d, false)
}

// defineColumns gives d the columns that are declared, or those of a query, another table or its files.
func (s *statement) defineColumns(n *ast.CreateTable, d *catalog.Definition) error {
	declared := slices.Concat(n.Columns, slices.DeleteFunc(slices.Clone(n.PartitionedBy), func(c ast.ColumnDefinition) bool { return c.Type == nil }))
	query := n.Query
	if n.Like != nil {
		name, err := analyzer.NameOf(n.Like, s.scope)
		if err != nil {
			return err
		}
		if like, _ := s.definition(name); like != nil && like.View == nil {
			d.Columns, d.Partitioning, d.Buckets = like.Columns, like.Partitioning, like.Buckets
			if n.Format == "" {
				d.Format, d.Options = like.Format, like.Options
			}
			if like.Keyed != nil && d.Format == like.Format {
				d.Properties = map[string]string{keyed.IDProperty: like.Columns[like.Keyed.ID].Name}
				maps.Copy(d.Properties, n.Properties)
			}
			return nil
		}
		query = queryOf(n.Like)
	}
	var fields []types.Field
	switch {
	case query != nil && len(declared) > 0:
		return sqlerr.New("UNSUPPORTED_FEATURE", "CREATE TABLE AS takes its columns from the query, and declares none.")
	case query != nil:
		q, err := s.analyze(query)
		if err != nil {
			return err
		}
		fields = plan.ResultFields(q.Root, q.Names)
	case len(declared) == 0 && d.Location == "":
		return sqlerr.New("UNABLE_TO_INFER_SCHEMA", "The table needs columns, a query, or a LOCATION with files.")
	case len(declared) == 0:
		found, err := s.files.Infer(&catalog.Table{Name: d.Location, Format: d.Format, Options: d.Options, Declared: true}, d.Location)
		if err != nil {
			return err
		}
		fields, d.Partitioning = found.Columns, found.Partitioning
	}
	for _, field := range fields {
		d.Columns = append(d.Columns, catalog.Column{Name: field.Name, Type: catalog.Type{Type: field.Type}})
	}
	for _, definition := range declared {
		column, err := analyzer.DefineColumn(definition, s.scope)
		if err != nil {
			return err
		}
		d.Columns = append(d.Columns, column)
	}
	return nil
}

func checkDistinct(columns []catalog.Column) error {
	seen := map[string]bool{}
	for _, c := range columns {
		if seen[strings.ToLower(c.Name)] {
			return sqlerr.New("COLUMN_ALREADY_EXISTS", "The table would have two columns named `%s`.", c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
	}
	return nil
}

// partition moves the columns of a PARTITIONED BY clause, if there is one, to the end.
func partition(d *catalog.Definition, clause []ast.ColumnDefinition) error {
	if clause == nil {
		return nil
	}
	var keys []catalog.Column
	for _, key := range clause {
		at := catalog.ColumnNamed(d.Columns, key.Name)
		if at < 0 {
			return sqlerr.At(key.Pos(), "COLUMN_NOT_DEFINED_IN_TABLE", "The partition column `%s` is not among the table's, or is named twice.", key.Name)
		} else if t := d.Columns[at].Type; t.IsNested() || t.Kind == types.KindNull || t.Kind == types.KindCalendarInterval {
			return sqlerr.At(key.Pos(), "INVALID_PARTITION_COLUMN_DATA_TYPE", "A table cannot be partitioned by `%s`, which is %s.", key.Name, t)
		}
		keys = append(keys, d.Columns[at])
		d.Columns = slices.Delete(d.Columns, at, at+1)
	}
	if len(d.Columns) == 0 {
		return sqlerr.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "A table needs a column that is no partition column.")
	}
	d.Columns, d.Partitioning = append(d.Columns, keys...), len(keys)
	return nil
}

func (s *statement) createStoredView(n *ast.CreateStoredView, name analyzer.Name) error {
	d := &catalog.Definition{Database: name.Database, Name: name.Table, Comment: n.Comment, Properties: n.Properties}
	if n.MustExist {
		old, err := s.definition(name)
		if err != nil {
			return err
		}
		d.Comment, d.Properties = old.Comment, old.Properties
	} else if !n.View.Replace || s.inDataFolder(name) {
		if err := s.checkFree(name); err != nil {
			return err
		}
	}
	if err := analyzer.DefineView(n, d, s.scope); err != nil {
		return err
	}
	return s.tables.Create(d, n.View.Replace)
}
