package analyzer

import (
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// SystemTables returns the columns of the system table with a name in lower case, and its rows as literals.
type SystemTables func(name string) (columns []types.Field, rows [][]*expr.Expr, err error)

// systemTable returns the rows that system.name has now, or nil if parts is no such name.
func (a analyzer) systemTable(at ast.Node, parts []string) *relation {
	if a.env.System == nil || len(parts) != 2 || !strings.EqualFold(parts[0], "system") {
		return nil
	}
	columns, rows, err := a.env.System(strings.ToLower(parts[1]))
	check(at, err)
	node := &plan.Values{Tuples: rows}
	for _, column := range columns {
		node.Output = append(node.Output, a.newColumn(column.Name, column.Type))
	}
	return newRelation(node, node.Output)
}
