package coordinator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
)

func (s *statement) showDatabases(n *ast.ShowDatabases) (*answer, error) {
	if n.Current {
		return newAnswer("catalog", "namespace").add(CatalogName, s.env.Settings.Database), nil
	}
	names, err := s.tables.Databases()
	listing, matches := newAnswer("namespace"), namePattern(n.Pattern)
	for _, name := range names {
		if matches(name) {
			listing.add(name)
		}
	}
	return listing, err
}

func (s *statement) databaseShown(n *ast.Show) string {
	return cmp.Or(strings.TrimPrefix(strings.ToLower(strings.Join(n.Schema, ".")), CatalogName+"."), s.env.Settings.Database)
}

func (s *statement) showTables(n *ast.Show) (*answer, error) {
	database := s.databaseShown(n)
	if _, err := s.tables.Database(database); err != nil {
		return nil, err
	}
	names, err := s.tables.Names(database)
	listing, matches := newAnswer("namespace", "tableName"), namePattern(n.Pattern)
	if n.Kind == ast.ShowViews {
		listing = newAnswer("namespace", "viewName")
		names = slices.DeleteFunc(names, func(name string) bool {
			d, _, _ := s.tables.Definition(database, name)
			return d == nil || d.View == nil
		})
	} else if database == catalog.DefaultDatabase && err == nil {
		var offered []string
		offered, err = s.files.TableNames()
		names = slices.Compact(slices.Sorted(slices.Values(append(names, offered...))))
	}
	listing.addFlag("isTemporary")
	for _, name := range names {
		if matches(name) {
			listing.add(database, name, strconv.FormatBool(false))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.scope.Views)) {
		if matches(name) {
			listing.add("", name, strconv.FormatBool(true))
		}
	}
	return listing, err
}

func (s *statement) showTable(n *ast.ShowTable, name analyzer.Name) (*answer, error) {
	d, err := s.definition(name)
	if n.What == "COLUMNS" {
		described, err := s.describeTable(&ast.DescribeTable{Place: n.Place, Table: &ast.Table{Place: n.Place, Name: n.Name}})
		if err != nil {
			return nil, err
		} else if d != nil {
			described.rows = described.rows[:len(d.Columns)]
		}
		described.fields = described.fields[:1]
		return described, nil
	} else if err != nil {
		return nil, err
	}
	switch n.What {
	case "CREATE":
		return newAnswer("createtab_stmt").add(createStatement(d)), nil
	case "PARTITIONS":
		if d.Partitioning == 0 {
			return nil, sqlerr.New("INVALID_PARTITION_OPERATION", "`%s` is not partitioned.", d.FullName())
		}
		spec, err := s.fullSpec(n.Partition, d, 0)
		if err != nil {
			return nil, err
		}
		folders, err := s.tables.Partitions(d, spec)
		listing := newAnswer("partition")
		for _, folder := range folders {
			listing.add(folder)
		}
		return listing, err
	}
	listing := newAnswer("key", "value")
	for _, key := range slices.Sorted(maps.Keys(d.Properties)) {
		if n.Key == "" || n.Key == key {
			listing.add(key, d.Properties[key])
		}
	}
	return listing, nil
}

func (s *statement) describeTable(n *ast.DescribeTable) (*answer, error) {
	name, err := analyzer.NameOf(&ast.Target{Place: n.Place, Name: n.Table.Name}, s.scope)
	if err != nil {
		return nil, err
	}
	d, folder, err := s.tables.Definition(name.Database, name.Table)
	if err != nil {
		return nil, err
	} else if d == nil || s.isTemporary(name) {
		return s.describe(&ast.Query{Place: n.Place, Body: n.Table})
	}
	listing := newAnswer("col_name", "data_type", "comment")
	addColumns := func(columns []catalog.Column) {
		for _, c := range columns {
			if c.Comment == "" {
				listing.add(c.Name, declaredType(c))
			} else {
				listing.add(c.Name, declaredType(c), c.Comment)
			}
		}
	}
	if addColumns(d.Columns); d.Partitioning > 0 {
		listing.add("# Partition Information", "", "").add("# col_name", "data_type", "comment")
		addColumns(d.Keys())
	}
	if defaults := slices.DeleteFunc(slices.Clone(d.Columns), func(c catalog.Column) bool { return c.Default == "" }); len(defaults) > 0 {
		listing.add("", "", "").add("# Column Default Values", "", "")
		for _, c := range defaults {
			listing.add(c.Name, declaredType(c), c.Default)
		}
	}
	if !n.Extended {
		return listing, nil
	}
	kind, view := "MANAGED", catalog.View{}
	if d.View != nil {
		kind, view, folder = "VIEW", *d.View, ""
	} else if d.Location != "" {
		kind = "EXTERNAL"
	}
	if strings.HasPrefix(folder, "/") {
		folder = "file:" + folder
	}
	listing.add("", "", "").add("# Detailed Table Information", "", "")
	for _, fact := range [][2]string{
		{"Catalog", CatalogName}, {"Database", d.Database}, {"Table", d.Name}, {"Type", kind}, {"Provider", d.Format},
		{"Buckets", d.Buckets}, {"Comment", d.Comment}, {"View Text", view.SQL}, {"Table Properties", pairs(d.Properties)},
		{"Statistics", d.Statistics}, {"Location", folder}, {"Storage Properties", pairs(d.Options)},
	} {
		if fact[1] != "" {
			listing.add(fact[0], fact[1], "")
		}
	}
	return listing, nil
}
