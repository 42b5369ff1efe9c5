package misc

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// The analyzer binds these functions itself where they may stand, so Bind sees only misplaced calls.
func init() {
	placed := func(family declare.Family, usage, summary, condition, place string) {
		family.Function(usage, summary, func(b expr.Binder, _ []*expr.Expr) (*expr.Expr, error) {
			return nil, sqlerr.New(condition, "`%s` can stand only %s.", b.Function.Name, place)
		}, nil)
	}
	const ungrouped, withSets = "UNSUPPORTED_GROUPING_EXPRESSION", "in a query with ROLLUP, CUBE or GROUPING SETS"
	placed("Aggregate", "grouping(key)", "1 if the row's grouping set leaves the key out, and else 0.", ungrouped, withSets)
	placed("Aggregate", "grouping_id([key, ...])", "The grouping of each key as the bits of a number, the first key highest.", ungrouped, withSets)
	placed("Generator", "range(startOrEnd[, end[, step[, partitions]]])", "In FROM, a table of the numbers id from the start, by default 0, to before the end.", "UNRESOLVED_ROUTINE", "in FROM")
}
