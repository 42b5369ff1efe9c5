package join

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
)

// What is known of a left row, as bits.
const (
	matched int8 = 1 << iota
	// unknown says that a mark join's test gave NULL.
	unknown
)

// matcher is one driver's means of telling which candidate pairs are matches.
type matcher struct {
	*joiner
	condition *expr.Predicate
	test      *expr.Program
	// alternatives has the condition for the candidates of each lookup.
	alternatives []*expr.Predicate
	lookedUp     lookedUp
	// exact says that the candidates in hand have their left rows' keys.
	exact bool
	// owners, unless nil, gives the right rows of the candidates in hand.
	owners []uint32
}

func (j *joiner) newMatcher() (m *matcher, err error) {
	m = &matcher{joiner: j}
	columns := append(j.left.testedColumns(), j.right.testedColumns()...)
	if j.node.Condition != nil {
		m.condition, err = expr.CompilePredicate(j.op.Env, columns, j.node.Condition)
	}
	if j.node.Test != nil && err == nil {
		m.test, err = expr.Compile(j.op.Env, columns, j.node.Test)
	}
	if s := j.finder; s != nil {
		m.alternatives = make([]*expr.Predicate, len(s.lookups))
		for k := 0; k < len(s.lookups) && err == nil; k++ {
			m.alternatives[k], err = expr.CompilePredicate(j.op.Env, columns, expr.Conjunction(onlyLast(s.lookups[:k+1]), j.node.Condition))
		}
	}
	return m, err
}

// pairs is left and right row numbers, side by side.
type pairs struct {
	left, right []uint32
	// everyLeft says that left counts through the whole batch.
	everyLeft bool
}

func (p pairs) keep(a *vector.Arena, positions []uint32) pairs {
	if len(positions) == len(p.left) {
		return p
	}
	return pairs{left: vector.Pick(a, p.left, positions), right: vector.Pick(a, p.right, positions)}
}

// sides returns the given columns of the pairs' rows.
func (p pairs) sides(a *vector.Arena, left *vector.Batch, leftColumns []int, t *table, rightColumns []int) (l, r *vector.Batch) {
	if l = left.Project(leftColumns); !p.everyLeft {
		l = l.Select(a, p.left)
	}
	if r = t.rows.Project(rightColumns); r.Len > 1 {
		return l, r.Select(a, p.right)
	}
	repeated := &vector.Batch{Len: len(p.right)}
	for _, column := range r.Columns {
		repeated.Columns = append(repeated.Columns, vector.Repeat(a, column, repeated.Len))
	}
	return l, repeated
}

func beside(left, right *vector.Batch) *vector.Batch {
	return &vector.Batch{Columns: slices.Concat(left.Columns, right.Columns), Len: left.Len}
}

// probe joins a left batch to a table that has all the right rows that it could match.
func (j *joiner) probe(d *operators.Driver, t *table, left *vector.Batch) error {
	defer d.Arena.Rewind(d.Arena.Mark())
	states := memory.Zeroed[int8](d.Arena, left.Len)
	if err := j.match(d, t, left, states); err != nil {
		return err
	}
	return j.finishLeft(d, left, states)
}

// match emits the matches between a left batch and t, and records them in states and in t.
func (j *joiner) match(d *operators.Driver, t *table, left *vector.Batch, states []int8) error {
	m, err := j.matchers.Get(d)
	if err != nil {
		return err
	}
	if searched, err := m.matchBySearch(d, t, left, states); searched {
		return err
	}
	a, kind := d.Arena, j.node.Kind
	entries, exact := m.first(a, t, left.Project(j.left.keys))
	m.exact = exact
	certain := exact && m.condition == nil && m.test == nil
	// Only whether a left row has a match counts, not which or how many.
	existence := !kind.GivesRight()
	if certain && existence {
		for i, entry := range entries[:len(states)] {
			states[i] |= simd.Flag(entry != 0)
		}
		return nil
	}
	active := firstPairs(a, entries)
	if certain && !kind.GivesLeft() {
		markChains(t, active.right)
		return nil
	}
	return m.walkChains(d, t, left, states, active, t.Next())
}

// walkChains settles the pairs active, and those that follow them by next, which may be nil.
func (m *matcher) walkChains(d *operators.Driver, t *table, left *vector.Batch, states []int8, active pairs, next []uint32) error {
	if next == nil {
		return m.settle(d, t, left, states, active)
	}
	return m.walk(d, t, left, states, active, func(p pairs, done int8) pairs { return advance(p, next, states, done) })
}

// walk settles pairs in rounds, each of which takes one step along every chain. Short rounds are pooled.
func (m *matcher) walk(d *operators.Driver, t *table, left *vector.Batch, states []int8, active pairs, step func(p pairs, done int8) pairs) (err error) {
	a, size := d.Arena, m.op.Env.Settings.BatchRows
	pooled := pairs{left: memory.Make[uint32](a, 2*size)[:0], right: memory.Make[uint32](a, 2*size)[:0]}
	for len(active.left) > 0 && err == nil {
		if len(active.left) > size/2 {
			err = m.settle(d, t, left, states, active)
		} else {
			pooled.left, pooled.right = append(pooled.left, active.left...), append(pooled.right, active.right...)
		}
		if len(pooled.left) >= size && err == nil {
			err = m.settle(d, t, left, states, pooled)
			pooled.left, pooled.right = pooled.left[:0], pooled.right[:0]
		}
		active = step(active, simd.Flag(!m.node.Kind.GivesRight()))
	}
	if err != nil {
		return err
	}
	return m.settle(d, t, left, states, pooled)
}

func firstPairs(a *vector.Arena, entries []uint32) pairs {
	simd.Add32(entries, entries, vector.NoRow)
	if vector.AllRows(entries) {
		return pairs{vector.Sequence(a, 0, len(entries)), entries, true}
	}
	left, n := memory.Make[uint32](a, len(entries)), uint32(0)
	for i, row := range entries {
		*simd.At(left, n), *simd.At(entries, n) = uint32(i), row
		n += uint32(simd.Flag(row != vector.NoRow))
	}
	return pairs{left: left[:n], right: entries[:n]}
}

// advance moves each pair to its next candidate, dropping those that have none
// and those whose left row's state has a bit of done.
func advance(p pairs, next []uint32, states []int8, done int8) pairs {
	// The loads come first, so that their cache misses overlap.
	simd.Gather(p.right, next, p.right)
	n := uint32(0)
	for i, entry := range p.right {
		row := *simd.At(p.left, uint32(i))
		*simd.At(p.left, n), *simd.At(p.right, n) = row, entry-1
		n += uint32(simd.Flag(entry != 0) & simd.Flag(*simd.At(states, row)&done == 0))
	}
	return pairs{p.left[:n], p.right[:n], p.everyLeft && int(n) == len(p.left)}
}

// markChains flags every row that has the key of one of firsts, walking each chain once.
func markChains(t *table, firsts []uint32) {
	next := t.Next()
	for _, row := range firsts {
		for t.matched[row] == 0 {
			t.matched[row] = 1
			if next == nil || next[row] == 0 {
				break
			}
			row = next[row] - 1
		}
	}
}

// settle finds the matches among candidate pairs, and acts on them.
func (m *matcher) settle(d *operators.Driver, t *table, left *vector.Batch, states []int8, p pairs) error {
	a := d.Arena
	defer a.Rewind(a.Mark())
	if err := m.op.Cancelled(); err != nil {
		return err
	}
	if m.owners != nil {
		p.right = vector.Pick(a, m.owners, p.right)
	}
	if !m.exact && len(m.left.keys) > 0 && len(p.left) > 0 {
		l, r := p.sides(a, left, m.left.keys, t, m.right.keys)
		p = p.keep(a, vector.FlaggedRows(a, keys.Equal(a, l, r)))
	}
	if m.condition != nil && len(p.left) > 0 {
		passed, err := m.condition.Select(a, beside(p.sides(a, left, m.left.tested, t, m.right.tested)))
		if err != nil {
			return err
		}
		p = p.keep(a, passed)
	}
	if len(p.left) == 0 {
		return nil
	}
	if err := m.record(a, t, left, states, p); err != nil {
		return err
	}
	if kind := m.node.Kind; kind.GivesLeft() && kind.GivesRight() {
		return m.emit(d, beside(p.sides(a, left, m.left.output, t, m.right.output)))
	}
	return nil
}

func (m *matcher) record(a *vector.Arena, t *table, left *vector.Batch, states []int8, p pairs) error {
	if flags := t.matched; flags != nil {
		for _, row := range p.right {
			*simd.At(flags, row) = 1
		}
	}
	switch kind := m.node.Kind; {
	case m.test != nil:
		results, err := m.test.Eval(a, beside(p.sides(a, left, m.left.tested, t, m.right.tested)))
		if err != nil {
			return err
		}
		tests := vector.Flatten(a, results[0])
		for i, passed := range vector.Values[int8](tests) {
			if !tests.Valid.IsValid(i) {
				passed = unknown
			}
			states[p.left[i]] |= passed
		}
	case kind == plan.SingleJoin:
		for _, row := range p.left {
			if states[row] == matched {
				return sqlerr.New("SCALAR_SUBQUERY_TOO_MANY_ROWS", "A subquery that is used as a value returned more than one row.")
			}
			states[row] = matched
		}
	case kind == plan.SemiJoin || kind.KeepsUnmatchedLeft():
		for _, row := range p.left {
			*simd.At(states, row) = matched
		}
	}
	return nil
}
