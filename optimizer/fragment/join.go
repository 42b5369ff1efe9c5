package fragment

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

const (
	// fileExpansion is a guess at how much larger rows are in memory than in their files.
	fileExpansion = 4
	// smallBytes is a build side that costs less to broadcast than a shuffle's stages do.
	smallBytes = 1 << 20
	// replicatedBytes bounds what all tasks together read of a table that each reads whole.
	replicatedBytes = 4 << 20
)

// side is one input of a join.
type side struct {
	place *plan.Node
	keys  []*expr.Expr
	// notNull lists the keys in which a NULL makes a row useless to the join.
	notNull []*expr.Expr
	layout  layout
	// sent is the hash exchange that the side was given, if any.
	sent *plan.Exchange
	// replicated says that each task computes all of it.
	replicated bool
}

// join brings matching rows together.
func (d *distributor) join(n *plan.Join) layout {
	rightBytes := d.size(n.Right)
	small := rightBytes <= d.broadcastBytes
	left, right := d.sides(n)
	// IN must see a NULL wherever it is.
	canHash := hashable(left.keys) && hashable(right.keys) &&
		!slices.ContainsFunc(n.Keys, func(k plan.JoinKey) bool { return k.Nulls == plan.NullsUnknown })
	mayChange := canHash && !n.Kind.TracksRight() && !left.layout.single &&
		!n.Hinted && n.Strategy != plan.SortMerge && d.template.Settings.ForceJoin == ""
	// Each further task builds all of a broadcast, which must cost less than moving the other side.
	limit := min(d.broadcastBytes, max(smallBytes, 2*d.size(n.Left)/float64(d.width-1)))
	if mayChange && left.layout.among(left.keys) != nil && !d.replicates(*right.place) {
		limit = -1 // The other side need not move.
	}
	wantsBroadcast := !canHash || n.Strategy == plan.Broadcast && (rightBytes <= limit || n.Hinted || small && !mayChange)
	if first, ok := d.revised[n.ID]; ok && mayChange {
		return d.rejoin(n, left, right, first)
	}
	if small {
		defer d.offerFilters(n, right)
	}
	switch {
	case wantsBroadcast && (!n.Kind.TracksRight() || left.layout.single) && d.replicates(*right.place):
		plan.Walk(*right.place, func(below plan.Node) {
			if scan, ok := below.(*plan.Scan); ok {
				scan.Whole, right.replicated = true, true
			}
		})
		if n.Kind.TracksRight() {
			return single
		}
		return left.layout
	case left.layout.single && (right.layout.single || wantsBroadcast) || !canHash && n.Kind.TracksRight():
		d.gather(left.place, left.layout)
		return d.gather(right.place, right.layout)
	case wantsBroadcast && !n.Kind.TracksRight():
		if sent := d.exchange(right.place, right.layout, plan.BroadcastExchange, nil); mayChange {
			d.sendings[sent].build = &build{join: n.ID, limit: limit, kind: plan.BroadcastExchange}
		}
		return left.layout
	}
	joined := d.shuffle(n, left, right)
	if mayChange && left.sent != nil && right.sent != nil && d.broadcastBytes > 0 {
		d.sendings[right.sent].build = &build{n.ID, limit, plan.HashExchange, right.keys, right.notNull}
		d.sendings[left.sent].after = right.sent
	}
	return joined
}

func (d *distributor) sides(n *plan.Join) (left, right *side) {
	left, right = &side{place: &n.Left}, &side{place: &n.Right}
	if n.Strategy == plan.SortMerge {
		// Each task sorts its own partition.
		left.place, right.place = &n.Left.(*plan.Sort).Input, &n.Right.(*plan.Sort).Input
	}
	for _, k := range n.Keys {
		left.keys, right.keys = append(left.keys, k.Left), append(right.keys, k.Right)
		if k.Nulls == plan.NullsDiffer && !n.Kind.KeepsUnmatchedLeft() {
			left.notNull = append(left.notNull, k.Left)
		}
		if k.Nulls == plan.NullsDiffer && !n.Kind.KeepsUnmatchedRight() {
			right.notNull = append(right.notNull, k.Right)
		}
	}
	left.layout, right.layout = d.distribute(left.place), d.distribute(right.place)
	return left, right
}

// replicates reports whether n reads so little that each task had better do so itself than wait for a stage.
func (d *distributor) replicates(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Scan:
		return len(n.KeyFilters) == 0 && repeatable(n) && storedBytes(n)*float64(d.width) <= min(replicatedBytes, d.broadcastBytes)
	case *plan.Filter, *plan.Project:
		return d.replicates(*n.Inputs()[0]) && repeatable(n)
	}
	return false
}

// storedBytes guesses how much of its files a scan reads.
func storedBytes(n *plan.Scan) (bytes float64) {
	if n.Table.Keyed != nil || n.Source != nil {
		return math.Inf(1) // it has no files to go by
	}
	for _, file := range n.Table.Files {
		bytes += float64(file.Size)
	}
	if n.Table.Format != "parquet" {
		return bytes
	}
	return bytes * float64(len(n.Output)) / float64(max(1, len(n.Table.Columns)))
}

// rejoin gives a join the other strategy than it had at first. It reads the right side as that was sent.
func (d *distributor) rejoin(n *plan.Join, left, right *side, first build) layout {
	if first.kind == plan.HashExchange {
		right.keys, right.notNull = first.keys, first.notNull
		d.send(right)
		d.sendings[right.sent].readAs, n.Strategy = plan.BroadcastExchange, plan.Broadcast
		d.offerFilters(n, right)
		return left.layout
	}
	d.sendings[d.exchange(right.place, right.layout, plan.BroadcastExchange, nil)].readAs = plan.KeepExchange
	right.layout = spread
	return d.shuffle(n, left, right)
}

// send hashes a side. Rows with NULL keys, which would all go to one task, are dropped first if they may be.
func (d *distributor) send(s *side) {
	var tested, terms []*expr.Expr
	for _, k := range s.keys {
		if key(s.notNull).has(k) {
			tested, terms = append(tested, k), append(terms, rel.Test(expr.IsNotNull, k))
		}
	}
	if terms != nil {
		*s.place = d.identify(&plan.Filter{Unary: above(*s.place), Condition: expr.Conjunction(terms...)}, "not null", tested...)
	}
	s.sent, s.layout = d.exchange(s.place, s.layout, plan.HashExchange, s.keys), hashedOn(s.keys)
}

// shuffle hashes both sides alike, moving only one if the other already lies well.
func (d *distributor) shuffle(n *plan.Join, left, right *side) (joined layout) {
	if n.Strategy != plan.SortMerge {
		n.Strategy = plan.ShuffledHash
	}
	places := left.layout.among(left.keys)
	if places == nil {
		places = right.layout.among(right.keys)
	}
	for _, s := range []*side{left, right} {
		if places != nil {
			s.keys = pick(s.keys, places)
		}
		if !slices.EqualFunc(s.layout.hashed, s.keys, key.has) {
			d.send(s)
		}
	}
	// The NULLs that stand in for a missing match lie in any task.
	joined.hashed = make([]key, len(left.keys))
	for i := range joined.hashed {
		if !n.Kind.KeepsUnmatchedRight() {
			joined.hashed[i] = append(joined.hashed[i], left.layout.hashed[i]...)
		}
		if !n.Kind.KeepsUnmatchedLeft() {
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
		return storedBytes(n) * fileExpansion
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
