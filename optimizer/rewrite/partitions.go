package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector"
)

// PrunePartitions takes from each filtered scan the files whose partition
// fails the filter, before anything asks for their statistics.
func PrunePartitions(c *rel.Context, root *plan.Node) {
	rel.Each(*root, func(filter *plan.Filter) {
		scan, ok := filter.Input.(*plan.Scan)
		if !ok || scan.Table.Partitioning == 0 {
			return
		}
		for _, term := range filter.Condition.Conjuncts() {
			if kept, ok := passingFiles(c, scan, term); ok {
				pruned := *scan.Table
				pruned.Files, pruned.Details = rel.Pick(pruned.Files, kept), rel.Pick(pruned.Details, kept)
				scan.Table = &pruned
			}
		}
	})
}

// passingFiles reports false unless term can be told from each file's partition.
// One that fails is left to fail at run time, if a row reaches it.
func passingFiles(c *rel.Context, scan *plan.Scan, term *expr.Expr) (kept []int, ok bool) {
	table, columns := scan.Table, expr.FreeColumns(term)
	positions, stored := plan.Positions(scan.Output, columns), len(table.Stored())
	if len(table.Files) == 0 || len(columns) == 0 || term.IsVolatile() ||
		slices.ContainsFunc(positions, func(at int) bool {
			return at < 0 || scan.Ordinals[at] < stored || scan.Ordinals[at] >= len(table.Columns)
		}) {
		return nil, false
	}
	err := c.Scratch(func(env *expr.Env, a *vector.Arena) error {
		predicate, err := expr.CompilePredicate(env, columns, term)
		if err != nil {
			return err
		}
		batch := &vector.Batch{Len: len(table.Files)}
		for i, at := range positions {
			values := rel.Map(table.Details, func(d catalog.Detail) vector.Value { return d.Partition[scan.Ordinals[at]-stored] })
			batch.Columns = append(batch.Columns, vector.FromValues(a, columns[i].Type, values))
		}
		rows, err := predicate.Select(a, batch)
		kept = rel.Map(rows, func(row uint32) int { return int(row) })
		return err
	})
	return kept, err == nil && len(kept) < len(table.Files)
}
