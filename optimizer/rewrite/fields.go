package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/vector/types"
)

// ReadFields makes scans read the fields that are taken from their structs as columns
// of their own, which have statistics and dictionaries. A struct that is then unused is pruned.
func ReadFields(c *rel.Context, root *plan.Node) {
	r := fieldReader{c, map[*plan.Scan][]catalog.FlatColumn{}}
	rel.Each(*root, func(scan *plan.Scan) {
		if slices.ContainsFunc(scan.Output, func(c expr.Column) bool { return c.Type.Kind == types.KindStruct }) && storage.ReadsFields(scan.Table) {
			r.columns[scan] = catalog.Flatten(scan.Table.Columns)
		}
	})
	if len(r.columns) == 0 {
		return
	}
	rel.Up(root, func(n plan.Node) plan.Node {
		for _, e := range n.Exprs() {
			*e = (*e).Rewrite(func(e *expr.Expr) *expr.Expr {
				if e.Is(expr.GetField) && e.Args[0].Op == expr.OpColumn && e.Args[0].Type.Kind == types.KindStruct {
					if field, ok := r.fromInputs(n, e.Args[0].Column, int(e.Args[1].Value.Int)); ok {
						return field.Ref()
					}
				}
				return e
			})
		}
		return n
	})
}

type fieldReader struct {
	*rel.Context
	// columns has an entry for each scan that can read fields.
	columns map[*plan.Scan][]catalog.FlatColumn
}

// fromInputs makes the input of n that has the struct give its field number i too, if it can.
func (r fieldReader) fromInputs(n plan.Node, parent expr.ColumnID, i int) (expr.Column, bool) {
	for _, input := range n.Inputs() {
		if rel.Output(*input).Has(parent) {
			return r.from(*input, parent, i)
		}
	}
	return expr.Column{}, false
}

func (r fieldReader) from(n plan.Node, parent expr.ColumnID, i int) (field expr.Column, ok bool) {
	switch n := n.(type) {
	case *plan.Scan:
		if r.columns[n] == nil {
			break
		}
		at := slices.IndexFunc(n.Output, func(c expr.Column) bool { return c.ID == parent })
		ordinal := r.columns[n][n.Ordinals[at]].FirstField + i
		if known := slices.Index(n.Ordinals, ordinal); known >= 0 {
			return n.Output[known], true
		}
		field = r.NewColumn(n.Output[at].Name+"."+r.columns[n][ordinal].Name, r.columns[n][ordinal].Type)
		n.Output, n.Ordinals = append(slices.Clip(n.Output), field), append(slices.Clip(n.Ordinals), ordinal)
		return field, true
	case *plan.Project:
		if source := rel.Definitions(n.Bindings).Apply(&expr.Expr{Op: expr.OpColumn, Column: parent}); source.Op == expr.OpColumn {
			if field, ok = r.fromInputs(n, source.Column, i); ok {
				rel.Expose(n, []expr.Column{field})
			}
		}
	case *plan.Filter, *plan.Join, *plan.Sort, *plan.Limit, *plan.Window, *plan.Generate:
		return r.fromInputs(n, parent, i)
	}
	return field, ok
}
