package joins

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// maxUsefulShare is the share of rows passing above which a runtime filter costs more than it saves.
const maxUsefulShare = 0.8

// PublishFilters makes joins offer their build side's keys to the scans that
// run after it. With an estimator, which may be nil, only filters that should
// remove rows are made, and each scan applies the strongest first.
func PublishFilters(c *rel.Context, e *estimate.Estimator) {
	var shares []float64
	left := remaining{}
	rel.Each(c.Root, func(j *plan.Join) {
		if j.Strategy != plan.Broadcast {
			return
		}
		for _, f := range left.filter(e, j) {
			shares = append(shares, f.share)
			j.Publish = append(j.Publish, plan.RuntimeFilter{ID: len(shares), Key: f.key})
			for i, scan := range f.scans {
				scan.KeyFilters = append(scan.KeyFilters, plan.KeyFilter{ID: len(shares), Column: f.columns[i]})
			}
		}
	})
	rel.Each(c.Root, func(scan *plan.Scan) {
		slices.SortStableFunc(scan.KeyFilters, func(f, g plan.KeyFilter) int { return cmp.Compare(shares[f.ID-1], shares[g.ID-1]) })
	})
}

const (
	// A join's sides are exchanged if that makes the build this many times smaller,
	minGain = 2
	// and, should the filters do nothing, at most this many times larger.
	maxLoss = 4
)

// BuildFilteredSides exchanges the sides of a join whose streamed side the
// runtime filters from above make the smaller one. Ordering cannot see those, as it works upwards.
func BuildFilteredSides(e *estimate.Estimator, root *plan.Node) {
	left := remaining{}
	rel.Each(*root, func(j *plan.Join) {
		streamed, built := e.Of(j.Left).Rows, e.Of(j.Right).Rows
		if canMirror(j.Kind) && left.of(j.Left) < left.of(j.Right) &&
			streamed*left.of(j.Left)*minGain < built*left.of(j.Right) && streamed < built*maxLoss {
			mirror(j)
		}
		left.filter(e, j)
	})
}

// remaining holds the share of a node's rows that the runtime filters of the joins above it leave.
type remaining map[plan.Node]float64

func (r remaining) of(n plan.Node) float64 { return cmp.Or(r[n], 1) }

// keyFilter is a filter on one of a join's keys, and the column of each scan that it reaches.
type keyFilter struct {
	key     int
	share   float64
	scans   []*plan.Scan
	columns []expr.ColumnID
}

// filter returns the filters that j should publish, and takes their effect into r.
func (r remaining) filter(e *estimate.Estimator, j *plan.Join) (filters []keyFilter) {
	for k, key := range j.Keys {
		if j.Kind.KeepsUnmatchedLeft() || key.Nulls == plan.NullsUnknown || rel.ColumnOf(key.Left) == 0 {
			continue
		}
		f := keyFilter{key: k, share: passing(e, j, key, r.of(j.Right))}
		if f.share >= maxUsefulShare {
			continue
		}
		rel.Follow(j.Left, rel.ColumnOf(key.Left), func(n plan.Node, columns []expr.ColumnID) {
			r[n] = r.of(n) * f.share
			if scan, ok := n.(*plan.Scan); ok {
				f.scans, f.columns = append(f.scans, scan), append(f.columns, columns[0])
			}
		})
		if len(f.scans) > 0 {
			filters = append(filters, f)
		}
	}
	return filters
}

// passing returns the share of left rows that pass a filter on key, if only the share built of the right ones arrives.
func passing(e *estimate.Estimator, j *plan.Join, key plan.JoinKey, built float64) float64 {
	const unknown = 0.5
	if e == nil {
		return unknown
	}
	left, right := e.Of(j.Left), e.Of(j.Right)
	m := estimate.NewMatch(left.Rows, max(right.Rows*built, 1))
	m.Add(new(left.Column(key.Left)), new(right.Column(key.Right)))
	return m.Left.Found
}

// reachesScan reports whether a runtime filter on e, over n's output, would reach a scan.
func reachesScan(n plan.Node, e *expr.Expr) (reaches bool) {
	if column := rel.ColumnOf(e); column != 0 {
		rel.Follow(n, column, func(n plan.Node, _ []expr.ColumnID) {
			_, isScan := n.(*plan.Scan)
			reaches = reaches || isScan
		})
	}
	return reaches
}
