package cached

import (
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/vector"
)

// Rows describes one version of a view's rows. It never changes.
type Rows struct {
	Version uint64
	// Source computes them. It keeps the time at which it was planned, and so does current_timestamp() in it.
	Source  *plan.Fragment
	InOrder bool
	// Count is measured if Columns is not nil, and else estimated.
	Count   int64
	Columns []catalog.ColumnStatistics
	// Sample has some rows, by column. Only the columns of simple types mean anything.
	Sample [][]vector.Value
}

// NewRows describes the rows of a plan without exchanges. They have a part for each worker if the plan allows.
func NewRows(version uint64, source *plan.Fragment, workers int) *Rows {
	if source.Tasks = 1; divides(source.Root) {
		source.Tasks = workers
	}
	return &Rows{Version: version, Source: source, InOrder: rel.IsSorted(source.Root), Count: int64(source.Root.Info().Rows)}
}

// Mark returns the names under which workers keep the rows.
func (r *Rows) Mark(id uint64) *catalog.Cached {
	version := cache.Hash(r.Version, r.Source.Tasks, r.Source.Now)
	return &catalog.Cached{ID: id, Versions: []uint64{version}, Version: version}
}

// Version returns a hash of all that the rows of an analyzed plan depend on, apart from the time.
func Version(root plan.Node, s settings.Settings) uint64 {
	return cache.Hash(root, s.ANSI, s.TimeZone, s.TimeParserPolicy, s.MapKeyPolicy)
}

// IsVolatile reports whether a plan calls a function such as rand(). As in Spark, such a view is computed by every query.
func IsVolatile(root plan.Node) (volatile bool) {
	plan.Walk(root, func(n plan.Node) {
		volatile = volatile || slices.ContainsFunc(n.Exprs(), func(e **expr.Expr) bool { return *e != nil && (*e).IsVolatile() })
	})
	return volatile
}

// divides reports whether tasks that never meet can each give a fixed share of a plan's rows.
func divides(root plan.Node) bool {
	all := true
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			all = all && !n.InOrder
		case *plan.Range, *plan.Project, *plan.Filter, *plan.Generate, *plan.Union:
		default:
			all = false
		}
	})
	return all
}

// Statistics describes the tables that stand for views, and leaves others to the Statistics in it.
type Statistics struct {
	catalog.Statistics
	Views map[*catalog.Table]*Rows
}

// Rows implements catalog.Statistics.
func (s Statistics) Rows(table *catalog.Table) (int64, error) {
	if rows := s.Views[table]; rows != nil {
		return rows.Count, nil
	}
	return s.Statistics.Rows(table)
}

// Column implements catalog.Statistics.
func (s Statistics) Column(table *catalog.Table, column int) (stats catalog.ColumnStatistics, err error) {
	switch rows := s.Views[table]; {
	case rows == nil:
		return s.Statistics.Column(table, column)
	case rows.Columns != nil:
		return rows.Columns[column], nil
	}
	stats.Min.Null, stats.Max.Null = true, true
	return stats, nil
}

// Sample implements catalog.Statistics.
func (s Statistics) Sample(a *vector.Arena, table *catalog.Table, columns []int) (*vector.Batch, error) {
	rows := s.Views[table]
	if rows == nil {
		return s.Statistics.Sample(a, table, columns)
	}
	sample := &vector.Batch{}
	for i := 0; i < len(columns) && rows.Sample != nil; i++ {
		if !isSimple(table.Columns[columns[i]].Type) {
			return &vector.Batch{}, nil
		}
		v := vector.FromValues(a, table.Columns[columns[i]].Type, rows.Sample[columns[i]])
		sample.Columns, sample.Len = append(sample.Columns, v), v.Len
	}
	return sample, nil
}
