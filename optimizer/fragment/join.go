package fragment

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
)

// fileExpansion is a guess at how much larger rows are in memory than in their files.
const fileExpansion = 4

// side is one input of a join.
type side struct {
	place  *plan.Node
	keys   []*expr.Expr
	layout layout
}

// join brings matching rows together. fits says that every task may have the whole right side.
func (d *distributor) join(n *plan.Join, fits bool) layout {
	left, right := side{place: &n.Left}, side{place: &n.Right}
	if n.Strategy == plan.SortMerge {
		// Each task sorts its own partition.
		left.place, right.place = &n.Left.(*plan.Sort).Input, &n.Right.(*plan.Sort).Input
	}
	for _, k := range n.Keys {
		left.keys, right.keys = append(left.keys, k.Left), append(right.keys, k.Right)
	}
	left.layout, right.layout = d.distribute(left.place), d.distribute(right.place)

	// IN must see a NULL wherever it is.
	canHash := hashable(left.keys) && hashable(right.keys) &&
		!slices.ContainsFunc(n.Keys, func(k plan.JoinKey) bool { return k.Nulls == plan.NullsUnknown })
	wantsBroadcast := !canHash || fits && n.Strategy == plan.Broadcast
	switch {
	case left.layout.single && (right.layout.single || wantsBroadcast) || !canHash && n.Kind.TracksRight():
		d.gather(left.place, left.layout)
		return d.gather(right.place, right.layout)
	case wantsBroadcast && !n.Kind.TracksRight():
		d.exchange(right.place, right.layout, plan.BroadcastExchange, nil)
		return left.layout
	}
	if n.Strategy != plan.SortMerge {
		n.Strategy = plan.ShuffledHash
	}
	return d.shuffle(n.Kind, left, right)
}

// shuffle hashes both sides alike, moving only one if the other already lies well.
func (d *distributor) shuffle(kind plan.JoinKind, left, right side) (joined layout) {
	places := left.layout.among(left.keys)
	if places == nil {
		places = right.layout.among(right.keys)
	}
	for _, s := range []*side{&left, &right} {
		if places != nil {
			s.keys = pick(s.keys, places)
		}
		if !slices.EqualFunc(s.layout.hashed, s.keys, key.has) {
			s.layout = d.hash(s.place, s.layout, s.keys)
		}
	}
	// The NULLs that stand in for a missing match lie in any task.
	joined.hashed = make([]key, len(left.keys))
	for i := range joined.hashed {
		if !kind.KeepsUnmatchedRight() {
			joined.hashed[i] = append(joined.hashed[i], left.layout.hashed[i]...)
		}
		if !kind.KeepsUnmatchedLeft() {
			joined.hashed[i] = append(joined.hashed[i], right.layout.hashed[i]...)
		}
	}
	return joined
}

// size guesses the bytes of n's rows, from the planner's estimate or else from the files below.
func (d *distributor) size(n plan.Node) (bytes float64) {
	if rows := n.Info().Rows; rows > 0 {
		return rows * estimate.Width(n.Columns())
	}
	switch n := n.(type) {
	case *plan.Scan:
		for _, file := range n.Table.Files {
			bytes += float64(file.Size)
		}
		return bytes * fileExpansion * float64(len(n.Output)) / float64(max(1, len(n.Table.Columns)))
	case *plan.Range:
		return float64(n.Count()) * estimate.Width(n.Columns())
	case *plan.Values:
		return float64(len(n.Tuples)) * estimate.Width(n.Columns())
	case *plan.SharedScan:
		if rows, ok := d.shared[n.Shared]; ok {
			return d.size(rows.exchange)
		}
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return estimate.Width(n.Columns())
		}
	}
	for _, input := range n.Inputs() {
		bytes += d.size(*input)
	}
	return bytes
}
