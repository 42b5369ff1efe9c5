package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/warehouse"
)

func (s *statement) rename(n *ast.Rename, d *catalog.Definition) error {
	to, err := analyzer.NameOf(&n.To, s.scope)
	if err != nil {
		return err
	}
	if to.Bare {
		to.Database = d.Database
	}
	if err := s.checkFree(to); err != nil {
		return err
	}
	return s.tables.Alter(d, func(d *catalog.Definition) error {
		d.Database, d.Name = to.Database, to.Table
		return nil
	})
}

func setProperties(n *ast.SetProperties, d *catalog.Definition) {
	if d.Properties == nil {
		d.Properties = map[string]string{}
	}
	if maps.Copy(d.Properties, n.Properties); n.Unset {
		for key := range n.Properties {
			delete(d.Properties, key)
		}
	}
}

func (s *statement) alterColumns(d *catalog.Definition, edit func(*catalog.Definition) error) error {
	return s.tables.Alter(d, func(d *catalog.Definition) error { return cmp.Or(edit(d), checkDistinct(d.Columns)) })
}

const cannotChange = "NOT_SUPPORTED_CHANGE_COLUMN"

// storedColumn returns the position of a column that is no partition column.
func storedColumn(d *catalog.Definition, name string) (int, error) {
	at := catalog.ColumnNamed(d.Columns, name)
	if at < 0 {
		return 0, sqlerr.New("UNRESOLVED_COLUMN", "`%s` has no column `%s`.", d.FullName(), name)
	} else if at >= len(d.Stored()) {
		return 0, sqlerr.New("CANNOT_ALTER_PARTITION_COLUMN", "`%s` is a partition column of `%s`.", name, d.FullName())
	}
	return at, nil
}

func (s *statement) addColumns(n *ast.AddColumns, d *catalog.Definition) error {
	for _, definition := range n.Columns {
		column, err := analyzer.DefineColumn(definition, s.scope)
		if err != nil {
			return err
		} else if column.Default != "" {
			return sqlerr.New("UNSUPPORTED_FEATURE", "An added column is NULL in old rows, so it takes no DEFAULT. ALTER COLUMN SET DEFAULT gives one to new rows.")
		}
		at := len(d.Stored())
		if definition.First {
			at = 0
		} else if definition.After != "" {
			if at, err = storedColumn(d, definition.After); err != nil {
				return err
			}
			at++
		}
		d.Columns = slices.Insert(d.Columns, at, column)
	}
	return nil
}

func dropColumns(n *ast.DropColumns, d *catalog.Definition) error {
	for _, name := range n.Columns {
		if at, err := storedColumn(d, name); err == nil {
			d.Columns = slices.Delete(d.Columns, at, at+1)
		} else if err := ignoring(n.IfExists, "UNRESOLVED_COLUMN", err); err != nil {
			return err
		}
	}
	if len(d.Stored()) == 0 {
		return sqlerr.New(cannotChange, "`%s` would have no column left but partition columns.", d.FullName())
	}
	return nil
}

func (s *statement) alterColumn(n *ast.AlterColumn, d *catalog.Definition) error {
	at, err := storedColumn(d, n.Column)
	if err != nil {
		return err
	}
	c := &d.Columns[at]
	if n.Type != nil {
		wide, err := analyzer.DefineColumn(ast.ColumnDefinition{Place: n.Place, Type: n.Type}, s.scope)
		if err != nil {
			return err
		}
		holdsText := wide.Length == 0 || c.Length > 0 && wide.Length >= c.Length && (!wide.Padded || c.Padded && wide.Length == c.Length)
		if !holdsText || !storage.Widens(c.Type.Type, wide.Type.Type) {
			return sqlerr.New(cannotChange, "The column `%s` is %s, and %s does not hold all its values.", c.Name, declaredType(*c), declaredType(wide))
		}
		c.Type, c.Length, c.Padded = wide.Type, wide.Length, wide.Padded
	}
	c.Name, c.Default, c.Comment = *cmp.Or(n.NewName, &c.Name), *cmp.Or(n.Default, &c.Default), *cmp.Or(n.Comment, &c.Comment)
	return analyzer.CheckDefault(n, *c, s.scope)
}

// fullSpec returns a PARTITION clause that must give so many values.
func (s *statement) fullSpec(clause []ast.PartitionValue, d *catalog.Definition, values int) (catalog.PartitionSpec, error) {
	spec, err := analyzer.PartitionSpec(clause, d, s.scope)
	if err == nil && (len(clause) < values || slices.ContainsFunc(clause, func(p ast.PartitionValue) bool { return p.Value == nil })) {
		err = sqlerr.New("INVALID_PARTITION_OPERATION", "The PARTITION clause lacks the value of a partition column of `%s`.", d.FullName())
	}
	return spec, err
}

func (s *statement) alterPartitions(n *ast.AlterPartitions, d *catalog.Definition) (err error) {
	specs, partitions, values := make([]catalog.PartitionSpec, len(n.Partitions)), make([]warehouse.Partition, len(n.Partitions)), d.Partitioning
	if n.Drop {
		values = 1
	}
	for i, clause := range n.Partitions {
		if specs[i], err = s.fullSpec(clause, d, values); err != nil {
			return err
		}
		if partitions[i].Spec = specs[i]; n.Locations[i] != "" {
			if partitions[i].Location, err = s.files.Locate(n.Locations[i]); err != nil {
				return err
			}
		}
	}
	if n.Drop {
		return s.tables.DropPartitions(d, specs, n.Lenient)
	}
	return s.tables.AddPartitions(d, partitions, n.Lenient)
}

// analyzeTable records a table's size for DESCRIBE. The planner asks the files themselves.
func (s *statement) analyzeTable(ctx context.Context, n *ast.Analyze, d *catalog.Definition) error {
	_, table, err := s.tables.Find(d.Database, d.Name)
	if err != nil || table == nil {
		return err
	}
	var bytes int64
	for _, file := range table.Files {
		bytes += file.Size
	}
	statistics := fmt.Sprint(bytes, " bytes")
	if !n.NoScan {
		count, err := parser.ParseQuery("SELECT count(*) FROM " + quoteName(d.Database) + "." + quoteName(d.Name))
		if err != nil {
			return err
		}
		var rows firstColumn
		if err := s.query(ctx, count, Typed, &rows); err != nil {
			return err
		}
		statistics += ", " + rows.cells[0] + " rows"
	}
	return s.tables.Alter(d, func(d *catalog.Definition) error {
		d.Statistics = statistics
		return nil
	})
}
