package analyzer

import (
	"net/url"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// fileNameColumn is the name under which a scan gives input_file_name().
const fileNameColumn = "input_file_name()"

// fileName makes the scan below node give each row's file, and returns that column.
func (a analyzer) fileName(at ast.Node, node plan.Node) *expr.Expr {
	switch n := node.(type) {
	case *plan.Scan:
		if n.Table.Keyed != nil || n.Table.IsView() {
			return expr.Text("")
		}
		if last := len(n.Output) - 1; n.Table.Partitioning == 0 || n.Output[last].Name != fileNameColumn {
			n.Output, n.Ordinals = append(slices.Clip(n.Output), a.newColumn(fileNameColumn, types.String)), append(n.Ordinals, len(n.Table.Columns))
			n.Table = withFileNames(*n.Table)
		}
		return n.Output[len(n.Output)-1].Ref()
	case *plan.Project:
		name := a.fileName(at, n.Input)
		n.Bindings = slices.Clip(n.Bindings)
		rel.Expose(n, expr.FreeColumns(name))
		return name
	case *plan.Filter, *plan.Hint, *plan.Generate, *plan.Limit, *plan.Sort:
		return a.fileName(at, *node.Inputs()[0])
	case *plan.Values, *plan.Range:
		return expr.Text("")
	}
	fail(at, "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION", "input_file_name() needs rows straight from one table. Select it there, in a subquery.")
	return nil
}

func withFileNames(table catalog.Table) *catalog.Table {
	table.Columns = append(slices.Clip(table.Columns), types.Field{Name: fileNameColumn, Type: types.String})
	table.Partitioning, table.Cached = table.Partitioning+1, nil
	details := make([]catalog.Detail, len(table.Files))
	copy(details, table.Details)
	for i, file := range table.Files {
		uri := file.Path
		if strings.HasPrefix(uri, "/") {
			uri = (&url.URL{Scheme: "file", Path: uri}).String()
		}
		details[i].Partition = append(slices.Clip(details[i].Partition), vector.Value{Text: uri})
	}
	table.Details = details
	return &table
}
