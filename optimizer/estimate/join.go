package estimate

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// Side is one input of a Match.
type Side struct {
	Rows float64
	// Found is the share of its rows whose keys the other side has.
	Found float64
}

// Match estimates how the rows of two inputs pair up. Start it with NewMatch, and Add each key.
type Match struct {
	Left, Right Side
	Keys        int
	// Residual is the share of pairs that pass the join's other terms.
	Residual float64
	// eligible is the share of pairs with keys that are not NULL and are within the other side's range.
	eligible                 float64
	domain, largest, sources float64
}

// NewMatch returns the match of a cross join.
func NewMatch(leftRows, rightRows float64) Match {
	return Match{Left: Side{leftRows, 1}, Right: Side{rightRows, 1}, Residual: 1, eligible: 1, domain: 1, largest: 1}
}

// facing returns c within the range of other, and the share of its rows that can then match.
func (c *Column) facing(other *Column, rows float64) (Column, float64) {
	// Ranges that do not meet are more likely stale than true.
	if !c.Ranged || !other.Ranged || c.Min > other.Max || other.Min > c.Max {
		return *c, 1 - c.Nulls
	}
	inside, share := c.clipped(other.Min, other.Max)
	// Values that something unknown has picked are taken to lie where they can match, as far as they fit.
	if c.unplaced || rows < c.originRows/2 {
		count := min(c.Distinct, rows)
		share = max(share, min(1, inside.Domain/count))
		inside.Distinct = count * share
	}
	return inside, share * (1 - c.Nulls)
}

// Add takes in the equality of a left and a right column.
func (m *Match) Add(l, r *Column) {
	left, leftShare := l.facing(r, m.Left.Rows)
	right, rightShare := r.facing(l, m.Right.Rows)
	domain := max(left.Domain, right.Domain, 1)
	m.Keys++
	m.eligible *= leftShare * rightShare
	m.domain, m.largest, m.sources = m.domain*domain, max(m.largest, domain), max(m.sources, l.Source, r.Source)
	m.Left.Found *= leftShare * min(right.Distinct, m.Right.Rows*rightShare) / domain
	m.Right.Found *= rightShare * min(left.Distinct, m.Left.Rows*leftShare) / domain
}

// Meet describes two columns after they have been joined as equal.
func Meet(l, r *Column) Column {
	left, _ := l.facing(r, maxRows)
	right, _ := r.facing(l, maxRows)
	met := left
	if right.Distinct < left.Distinct {
		met = right
	}
	met.Nulls, met.Domain, met.Source = 0, max(left.Domain, right.Domain), max(l.Source, r.Source)
	return met
}

// Pairs returns how many pairs of rows have equal keys.
func (m *Match) Pairs() float64 {
	// Several keys are seldom independent: they have no more combinations than their tables have rows.
	return m.Left.Rows * m.Right.Rows * m.eligible / max(min(m.domain, m.sources), m.largest)
}

// Mirrored returns m with its sides exchanged.
func (m *Match) Mirrored() Match {
	mirrored := *m
	mirrored.Left, mirrored.Right = m.Right, m.Left
	return mirrored
}

// minUnmatched is the share of rows taken to have no match even if all seem to have one.
const minUnmatched = 0.1

// Rows returns the size of a join's output.
func (m *Match) Rows(kind plan.JoinKind) float64 {
	pairs := m.Pairs() * m.Residual
	matched := func(s Side) float64 { return min(s.Rows*s.Found, pairs) }
	unmatched := func(s Side) float64 { return max(s.Rows-matched(s), s.Rows*minUnmatched) }
	rows := pairs
	switch kind {
	case plan.SemiJoin:
		rows = matched(m.Left)
	case plan.RightSemiJoin:
		rows = matched(m.Right)
	case plan.AntiJoin:
		rows = unmatched(m.Left)
	case plan.RightAntiJoin:
		rows = unmatched(m.Right)
	case plan.SingleJoin, plan.MarkJoin:
		rows = m.Left.Rows
	default:
		if kind.KeepsUnmatchedLeft() {
			rows += m.Left.Rows - matched(m.Left)
		}
		if kind.KeepsUnmatchedRight() {
			rows += m.Right.Rows - matched(m.Right)
		}
	}
	return min(max(rows, 1), maxRows)
}

// Together describes the columns of several nodes, as if they had been joined into rows.
func Together(rows float64, parts ...*Estimate) *Estimate {
	return &Estimate{Rows: rows, describe: func(id expr.ColumnID) (Column, bool) {
		for _, part := range parts {
			if c, ok := part.lookUp(id); ok {
				c.Distinct = min(c.Distinct, part.Rows)
				return c, true
			}
		}
		return Column{}, false
	}}
}

// minResidual bounds what a join's other terms are believed to remove: their
// parts about one table have mostly been counted at that table already.
const minResidual = 0.1

// Residual returns the share of the pairs x that pass a join's term.
func (x *Estimate) Residual(term *expr.Expr) float64 { return max(x.Share(term), minResidual) }

// Match returns how the inputs of j pair up.
func (e *Estimator) Match(j *plan.Join) Match {
	m, _ := e.match(j)
	return m
}

// match also describes the key columns of the pairs.
func (e *Estimator) match(j *plan.Join) (Match, map[expr.ColumnID]Column) {
	left, right := e.Of(j.Left), e.Of(j.Right)
	m, met := NewMatch(left.Rows, right.Rows), map[expr.ColumnID]Column{}
	keys, rest := rel.JoinKeys(j)
	for _, key := range keys {
		l, r := left.Column(key.Left), right.Column(key.Right)
		m.Add(&l, &r)
		both := Meet(&l, &r)
		if key.Left.Op == expr.OpColumn && !j.Kind.KeepsUnmatchedLeft() {
			both.origin, both.originRows = l.origin, l.originRows
			met[key.Left.Column] = both
		}
		if key.Right.Op == expr.OpColumn && !j.Kind.KeepsUnmatchedRight() {
			both.origin, both.originRows = r.origin, r.originRows
			met[key.Right.Column] = both
		}
	}
	m.Residual = Together(max(left.Rows, right.Rows), left, right).Residual(expr.Conjunction(rest...))
	return m, met
}

func (e *Estimator) join(j *plan.Join) Estimate {
	left, right := e.Of(j.Left), e.Of(j.Right)
	m, met := e.match(j)
	rows := m.Rows(j.Kind)
	inputs := Together(rows, left, right)
	cost := left.Cost + right.Cost + min(m.Cost(), new(m.Mirrored()).Cost())
	return Estimate{rows, cost, func(id expr.ColumnID) (Column, bool) {
		if c, ok := met[id]; ok {
			return c, true
		}
		return inputs.lookUp(id)
	}}
}

// pairsPerRow is how many pairs a join must compare for each row of its inputs before more passes over those pay.
const pairsPerRow = 8

// PairsMany reports whether the keys of j leave far more pairs of rows than its inputs have rows.
func (e *Estimator) PairsMany(j *plan.Join) bool {
	m := e.Match(j)
	return m.Pairs() > pairsPerRow*(m.Left.Rows+m.Right.Rows)
}
