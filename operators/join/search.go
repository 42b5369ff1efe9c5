package join

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// leastSearchedRows is the size from which a table without keys is searched, and not walked whole for each left row.
	leastSearchedRows = 4
	// A table with keys is searched if its chains have longChain rows, and walking them would take stepsPerRow for each of its own.
	longChain, stepsPerRow = 32, 64
	// The chains of so many rows are measured, each up to a length.
	sampledRows, sampledSteps = 32, 1024
)

// errNoRoom ends the preparation of a table.
var errNoRoom = errors.New("no room to search a join's table")

// finder is how a join finds its candidates among a key's rows, or all rows if it has no keys: by a band or, without keys, by lookups.
// The join's condition still decides which of them match.
type finder struct {
	// A match passes one of lookups, or else all of band.
	lookups []lookup
	band    []plan.Comparison
	// The programs give the sides of each of those from the tested columns.
	left, right *operators.Local[expr.Program]
	rightTypes  []types.Type
}

// newFinder returns nil if the join's condition offers nothing to search by.
func (j *joiner) newFinder() *finder {
	condition, s := j.node.Condition, &finder{}
	if condition == nil || condition.IsVolatile() {
		return nil
	}
	if len(j.node.Keys) == 0 {
		s.lookups = lookupsOf(j.node, condition)
	}
	if s.lookups == nil {
		s.band = bandOf(j.node.Comparisons(condition.Conjuncts()))
	}
	var left, right []*expr.Expr
	for _, l := range s.lookups {
		left, right = append(left, l.left), append(right, l.right)
	}
	for _, c := range s.band {
		left, right = append(left, c.Left), append(right, c.Right)
	}
	if left == nil {
		return nil
	}
	for _, side := range right {
		s.rightTypes = append(s.rightTypes, side.Type)
	}
	s.left, s.right = j.testedPrograms(&j.left, left), j.testedPrograms(&j.right, right)
	return s
}

func (j *joiner) testedPrograms(s *side, exprs []*expr.Expr) *operators.Local[expr.Program] {
	return operators.NewLocal(j.op, func() (*expr.Program, error) { return expr.Compile(j.op.Env, s.testedColumns(), exprs...) })
}

// prepare makes t searchable, unless that is not worth it or there is no room. If a right
// side fails, the table is walked whole, since the condition may keep the row at fault from it.
func (j *joiner) prepare(d *operators.Driver, budget *memory.Budget, t *table) error {
	s := j.finder
	hasRoom := func(indexed int) bool { return budget.MayGrow(int64(indexed) * 2 * keys.IndexBytesPerRow) }
	if s == nil || !j.isWorthSearching(t) || !hasRoom(t.rows.Len*len(s.rightTypes)) {
		return nil
	}
	program, err := s.right.Get(d)
	if err != nil {
		return err
	}
	// The last column is the first entry of each row's key.
	a, values := d.Arena, vector.NewBatchBuilder(budget, append(slices.Clip(s.rightTypes), types.Int))
	defer values.Release()
	defer a.Rewind(a.Mark())
	indexed := 0
	failure := t.rows.Split(a, j.op.Env.Settings.BatchRows, func(b *vector.Batch) error {
		columns, err := program.Eval(a, b.Project(j.right.tested))
		if err != nil {
			return err
		}
		for _, column := range columns {
			indexed += valuesIn(a, column)
		}
		if !hasRoom(indexed) {
			return errNoRoom
		}
		heads := vector.FromSlice(a, types.Int, t.First(a, b.Project(j.right.keys)), nil)
		values.Append(a, &vector.Batch{Columns: append(slices.Clip(columns), heads), Len: b.Len})
		return nil
	})
	if failure != nil {
		return nil
	}
	if s.band != nil {
		t.band = newBand(a, budget, s.band, values.Batch())
		return nil
	}
	for _, right := range values.Batch().Columns[:len(s.lookups)] {
		chains, err := j.newLookupTable(a, budget, right)
		if err != nil {
			return err
		}
		t.lookups = append(t.lookups, chains)
	}
	return nil
}

func (j *joiner) isWorthSearching(t *table) bool {
	if len(j.node.Keys) == 0 {
		return t.rows.Len >= leastSearchedRows
	}
	next, steps := t.Next(), 0
	for sample := range min(sampledRows, len(next)) {
		// On average, a row lies halfway along its chain.
		for entry, most := next[sample*len(next)/sampledRows], steps+sampledSteps; entry != 0 && steps < most; entry = next[entry-1] {
			steps++
		}
	}
	chain, leftRows := 2*float64(steps)/sampledRows, cmp.Or(j.node.Left.Info().Rows, float64(t.rows.Len))
	return chain >= longChain && chain*leftRows >= stepsPerRow*float64(t.rows.Len)
}

// matchBySearch is match for a table that can be searched. It reports false if that must be walked after all.
func (m *matcher) matchBySearch(d *operators.Driver, t *table, left *vector.Batch, states []int8) (bool, error) {
	if t.band == nil && t.lookups == nil {
		return false, nil
	}
	values, failure := operators.Eval(m.finder.left, d, left.Project(m.left.tested))
	if failure != nil {
		return false, nil
	}
	if t.band != nil {
		m.exact = t.Exact()
		active, floors := t.band.first(d.Arena, values, t.First(d.Arena, left.Project(m.left.keys)))
		return true, m.walk(d, t, left, states, active, func(p pairs, done int8) pairs {
			return t.band.within(advance(p, t.band.next, states, done), floors)
		})
	}
	return true, m.matchByLookups(d, t, left, states, values)
}
