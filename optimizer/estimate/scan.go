package estimate

import (
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// minHits is how many sampled rows must pass a filter for them to tell more than statistics do.
	minHits = 8
	// evenlySampledRows is the size up to which a table's sample leaves no long stretch out.
	evenlySampledRows = 1 << 18
)

func (e *Estimator) scan(n *plan.Scan, filter *expr.Expr) Estimate {
	count, err := e.stats.Rows(n.Table)
	e.Fail(err)
	e.origins++
	rows, origin := max(float64(count), 1), e.origins
	whole := &Estimate{rows, rows * readCost(n.Output), memoized(n, func(at int) Column {
		c := e.tableColumn(n.Table, n.Ordinals[at], rows)
		c.origin, c.originRows = origin, rows
		return c
	})}
	if filter == nil {
		return *whole
	}
	f := filtering{whole, map[expr.ColumnID]Column{}}
	share := f.all(filter)
	sample := e.sample(n, filter)
	if sample.rows == 0 {
		return f.result(share)
	}
	hits, size := float64(len(sample.passed)), float64(sample.rows)
	if hits >= minHits || size >= rows {
		share = hits / size
	} else {
		share = min(max(share, hits/2/size), (hits+1)/size)
	}
	filtered := f.result(share)
	if rows > evenlySampledRows {
		return filtered
	}
	// A filter on one column often picks a stretch of another, as a year does of a date's key.
	return Estimate{filtered.Rows, filtered.Cost, memoized(n, func(at int) Column {
		c, _ := filtered.lookUp(n.Output[at].ID)
		if _, direct := f.narrowed[n.Output[at].ID]; direct || !c.Ranged {
			return c
		}
		if hits < minHits && size < rows {
			c.unplaced = true
		} else if lo, hi, ok := e.sampledRange(n.Table, n.Ordinals[at], sample.passed); ok && c.within(lo, hi) < 0.5 {
			distinct := c.Distinct
			c, _ = c.clipped(lo, hi)
			c.Distinct = min(distinct, c.Domain)
		}
		return c
	})}
}

// memoized describes the columns of a scan, each once, by their positions.
func memoized(n *plan.Scan, describe func(at int) Column) func(expr.ColumnID) (Column, bool) {
	known := map[int]Column{}
	return func(id expr.ColumnID) (Column, bool) {
		at := position(n.Output, id)
		if at < 0 {
			return Column{}, false
		}
		if _, ok := known[at]; !ok {
			known[at] = describe(at)
		}
		return known[at], true
	}
}

func (e *Estimator) tableColumn(table *catalog.Table, ordinal int, rows float64) Column {
	stats, err := e.stats.Column(table, ordinal)
	e.Fail(err)
	t := table.Column(ordinal).Type
	c := Column{Distinct: float64(stats.Distinct), Nulls: min(float64(stats.Nulls)/rows, 1), Source: rows}
	lo, hasMin := number(t, stats.Min)
	hi, hasMax := number(t, stats.Max)
	c.Min, c.Max, c.Ranged = lo, hi, hasMin && hasMax && lo <= hi
	if c.Distinct <= 0 {
		if c.Distinct = rows; c.Ranged && (t.IsIntegral() || t.Kind == types.KindDate) {
			c.Distinct = min(rows, hi-lo+1)
		}
	}
	c.Domain = c.Distinct
	return c
}

// sampledFilter is the outcome of running a filter on a table's sample.
type sampledFilter struct {
	table *catalog.Table
	// filter names each column by its ordinal plus 1, so that scans of one table can share the outcome.
	filter *expr.Expr
	// rows is the size of the sample, or 0 if the filter could not be run.
	rows   int
	passed []uint32
}

func (e *Estimator) sample(n *plan.Scan, filter *expr.Expr) sampledFilter {
	used := expr.FreeColumns(filter)
	positions := plan.Positions(n.Output, used)
	if slices.Contains(positions, -1) || rel.HasLambda(filter) {
		return sampledFilter{}
	}
	ordinals := rel.Pick(n.Ordinals, positions)
	columns := slices.Clone(used)
	for i := range columns {
		columns[i].ID = expr.ColumnID(ordinals[i] + 1)
	}
	s := sampledFilter{table: n.Table, filter: rel.Replacing(used, columns).Apply(filter)}
	for _, known := range e.sampled[n.Table.Name] {
		if known.filter.Equal(s.filter) && rel.SameTable(known.table, s.table) {
			return known
		}
	}
	e.Fail(e.Scratch(func(env *expr.Env, a *vector.Arena) error {
		batch, err := e.stats.Sample(a, n.Table, ordinals)
		if err != nil || batch.Len == 0 {
			return err
		}
		// A filter that fails here tells nothing; whether the query fails is for its run to say.
		if predicate, err := expr.CompilePredicate(env, columns, s.filter); err == nil {
			if passed, err := predicate.Select(a, batch); err == nil {
				s.rows, s.passed = batch.Len, slices.Clone(passed)
			}
		}
		return nil
	}))
	e.sampled[n.Table.Name] = append(e.sampled[n.Table.Name], s)
	return s
}

// sampledRange returns the range of a column's values in some rows of the table's sample.
func (e *Estimator) sampledRange(table *catalog.Table, ordinal int, rows []uint32) (lo, hi float64, ok bool) {
	e.Fail(e.Scratch(func(_ *expr.Env, a *vector.Arena) error {
		batch, err := e.stats.Sample(a, table, []int{ordinal})
		if err != nil || len(rows) == 0 {
			return err
		}
		if v := vector.Flatten(a, vector.Select(a, batch.Columns[0], rows)); v.Physical <= types.Int64 && v.Type.Scale == 0 {
			least, most, found := keys.Bounds(v)
			lo, hi, ok = float64(least), float64(most), found
		}
		return nil
	}))
	return lo, hi, ok
}
