package storage

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// sketchRows is how many neighbouring rows are read to estimate a distinct count.
const sketchRows = 8192

// Statistics is a catalog.Statistics that draws on files' metadata and reads a
// little of their data. It is safe for concurrent use.
type Statistics struct{ budget *memory.Budget }

// NewStatistics returns statistics that borrow from budget while they read.
func NewStatistics(budget *memory.Budget) *Statistics { return &Statistics{budget} }

// columnKey identifies a column of one version of a table.
type columnKey struct {
	files  xxh3.Uint128
	column int
	name   string
	typ    string
}

func keyOf(table *catalog.Table, column int) columnKey {
	var files []byte
	for _, file := range table.Files {
		files = append(append(append(files, file.Path...), 0), file.Version...)
	}
	return columnKey{xxh3.Hash128(files), column, table.Column(column).Name, table.Column(column).Type.String()}
}

// Rows implements catalog.Statistics.
func (s *Statistics) Rows(table *catalog.Table) (int64, error) {
	parts, err := Parts(table, nil)
	return totalRows(parts), err
}

func totalRows(parts []Part) (rows int64) {
	for _, part := range parts {
		rows += part.Rows()
	}
	return rows
}

// Column implements catalog.Statistics.
func (s *Statistics) Column(table *catalog.Table, column int) (catalog.ColumnStatistics, error) {
	return remember(keyOf(table, column), func() (stats catalog.ColumnStatistics, bytes int, err error) {
		err = s.withReader(table, column, func(a *vector.Arena, r *Reader, parts []Part) error {
			stats, err = describeColumn(a, r, parts, table.Column(column).Type)
			return err
		})
		return stats, 256 + len(stats.Min.Text) + len(stats.Max.Text), err
	})
}

// withReader calls use with a reader and the parts of one column, and frees all that it allocates.
func (s *Statistics) withReader(table *catalog.Table, column int, use func(*vector.Arena, *Reader, []Part) error) (err error) {
	budget := s.budget.Child("statistics", 0)
	defer budget.Close()
	defer memory.Recover(&err)
	parts, err := Parts(table, []int{column})
	if err != nil {
		return err
	}
	reader, err := NewReader(budget, table)
	if err != nil {
		return err
	}
	defer reader.Close()
	return use(vector.NewArena(budget), reader, parts)
}

func describeColumn(a *vector.Arena, r *Reader, parts []Part, t types.Type) (catalog.ColumnStatistics, error) {
	unknown := vector.Value{Null: true}
	stats := catalog.ColumnStatistics{Min: unknown, Max: unknown}
	var summaries []source.Summary
	var filled []Part
	for _, part := range parts {
		summary := part.Summary(0)
		stats.Nulls += summary.Nulls
		if !summary.OnlyNulls {
			summaries, filled = append(summaries, summary), append(filled, part)
		}
	}
	values := float64(totalRows(parts) - stats.Nulls)
	if len(filled) == 0 || values <= 0 || t.IsNested() {
		return stats, nil
	}

	least, most := 1.0, values
	for _, summary := range summaries {
		least = max(least, float64(summary.Distinct))
	}
	integer := t.Physical() <= types.Int64
	if !slices.ContainsFunc(summaries, func(s source.Summary) bool { return !s.Bounded }) {
		stats.Min = slices.MinFunc(summaries, func(x, y source.Summary) int { return source.Compare(t, x.Min, y.Min) }).Min
		stats.Max = slices.MaxFunc(summaries, func(x, y source.Summary) int { return source.Compare(t, x.Max, y.Max) }).Max
		if integer {
			most = min(most, float64(stats.Max.Int)-float64(stats.Min.Int)+1)
		}
	}
	counted := !slices.ContainsFunc(summaries, func(s source.Summary) bool { return s.Distinct <= 0 })
	if counted {
		var sum float64
		least, sum = distinctBounds(t, summaries)
		most = min(most, sum)
	}
	stats.Distinct = int64(most)
	if counted && (integer || least >= most && t.Physical() != types.Views) {
		return stats, nil
	}
	middle := (len(filled) - 1) / 2
	found, err := sketchPart(a, r, filled[middle])
	if found.values > 0 && isClustered(t, summaries, summaries[middle]) {
		// Other rows then bring other values.
		least = max(least, found.different*values/found.values)
	}
	stats.Distinct = int64(min(most, max(least, found.distinct(values))))
	return stats, err
}

// isClustered reports whether most parts have their values outside the range of one.
func isClustered(t types.Type, summaries []source.Summary, one source.Summary) bool {
	apart := 0
	for _, s := range summaries {
		if s.Bounded && one.Bounded && (source.Compare(t, s.Max, one.Min) < 0 || source.Compare(t, s.Min, one.Max) > 0) {
			apart++
		}
	}
	return 2*apart > len(summaries)
}

// distinctBounds returns the range in which the parts' distinct counts put the table's.
func distinctBounds(t types.Type, summaries []source.Summary) (least, most float64) {
	largest := slices.MaxFunc(summaries, func(x, y source.Summary) int { return int(x.Distinct - y.Distinct) })
	alike := 0
	for _, s := range summaries {
		most += float64(s.Distinct)
		if s.Distinct == largest.Distinct && source.Compare(t, s.Min, largest.Min) == 0 && source.Compare(t, s.Max, largest.Max) == 0 {
			alike++
		}
	}
	// Parts that agree on their count and their range have each seen every value.
	if least = float64(largest.Distinct); alike >= max(2, len(summaries)/4) {
		return least, least
	}
	return least, most
}

// sketch describes some neighbouring rows. Its counts leave out NULLs.
type sketch struct {
	values, runs, different float64
}

func sketchPart(a *vector.Arena, r *Reader, part Part) (s sketch, err error) {
	if err := r.Start(part); err != nil {
		return s, err
	}
	n, err := r.Next(sketchRows)
	if err != nil || n == 0 {
		return s, err
	}
	v, err := r.Read(a, 0, nil, false)
	if err != nil {
		return s, err
	}
	v = vector.Flatten(a, v)
	hashes := keys.Hash(a, []*vector.Vector{v}, n)
	kept := hashes[:0]
	for i, hash := range hashes {
		if v.Valid.IsValid(i) {
			kept = append(kept, hash)
		}
	}
	runs := slices.Compact(kept)
	slices.Sort(runs)
	s.values, s.runs, s.different = float64(len(kept)), float64(len(runs)), float64(len(slices.Compact(runs)))
	return s, nil
}

// distinct estimates the different values among all, taking each run of equal
// ones as an even draw from them.
func (s sketch) distinct(all float64) float64 {
	if s.values == 0 || s.values >= all {
		return s.different
	}
	draws := all * s.runs / s.values
	seen := func(domain, draws float64) float64 { return -domain * math.Expm1(-draws/domain) }
	if s.different == s.runs {
		return draws
	}
	lo, hi := s.different, s.runs*s.runs
	for hi-lo > 0.5 {
		if middle := (lo + hi) / 2; seen(middle, s.runs) < s.different {
			lo = middle
		} else {
			hi = middle
		}
	}
	return math.Round(seen(lo, draws))
}
