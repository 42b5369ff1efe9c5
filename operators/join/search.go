package join

import (
	"cmp"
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

// finder is how a join finds its candidates among a key's rows, or all rows if it has no keys: by a band or, without keys, by an OR of equalities.
// The join's condition still decides which of them match.
type finder struct {
	// either says that a match passes one of the comparisons, which are equalities. Otherwise it passes all.
	either      bool
	comparisons []plan.Comparison
	// The programs give each comparison's side from the tested columns.
	left, right *operators.Local[expr.Program]
}

// newFinder returns nil if the join's condition offers nothing to search by.
func (j *joiner) newFinder() *finder {
	if j.node.Condition.IsVolatile() {
		return nil
	}
	s, terms := &finder{}, j.node.Condition.Conjuncts()
	for _, term := range terms {
		if !s.either && len(j.node.Keys) == 0 {
			s.comparisons = alternatives(j.node, term)
			s.either = s.comparisons != nil
		}
	}
	if !s.either {
		s.comparisons = bandOf(j.node.Comparisons(terms))
	}
	if s.comparisons == nil {
		return nil
	}
	var left, right []*expr.Expr
	for _, c := range s.comparisons {
		left, right = append(left, c.Left), append(right, c.Right)
	}
	s.left, s.right = j.testedPrograms(&j.left, left), j.testedPrograms(&j.right, right)
	return s
}

func (j *joiner) testedPrograms(s *side, exprs []*expr.Expr) *operators.Local[expr.Program] {
	return operators.NewLocal(j.op, func() (*expr.Program, error) { return expr.Compile(j.op.Env, s.testedColumns(), exprs...) })
}

// alternatives returns an equality from each branch of term, or nil unless that is an OR or an IN whose branches all have one.
func alternatives(node *plan.Join, term *expr.Expr) (equalities []plan.Comparison) {
	if !term.Is(expr.Or) && !term.Is(expr.In) {
		return nil
	}
	for i, branch := range term.Args {
		if term.Is(expr.In) && i == 0 {
			continue
		} else if term.Is(expr.In) {
			branch = expr.NewCall(expr.Eq, types.Boolean, term.Args[0], branch)
		}
		found := node.Comparisons(branch.Conjuncts())
		at := slices.IndexFunc(found, func(c plan.Comparison) bool { return c.Name == expr.Eq && !c.Left.MayFail() && !c.Right.MayFail() })
		if at < 0 {
			return nil
		}
		equalities = append(equalities, found[at])
	}
	return equalities
}

// firstBy returns the condition that a pair passes equality number k, and none before it.
func (s *finder) firstBy(k int) *expr.Expr {
	var terms []*expr.Expr
	for i, c := range s.comparisons[:k+1] {
		term := expr.NewCall(expr.Eq, types.Boolean, c.Left, c.Right)
		if i < k {
			term = expr.NewCall(expr.Not, types.Boolean, expr.NewCall(expr.Coalesce, types.Boolean, term, expr.Bool(false)))
		}
		terms = append(terms, term)
	}
	return expr.Conjunction(terms...)
}

// prepare makes t searchable, unless that is not worth it or there is no room. If a right
// side fails, the table is walked whole, since the condition may keep the row at fault from it.
func (j *joiner) prepare(d *operators.Driver, budget *memory.Budget, t *table) error {
	s := j.finder
	if s == nil || !j.isWorthSearching(t) || !budget.MayGrow(int64(t.rows.Len*len(s.comparisons))*2*keys.IndexBytesPerRow) {
		return nil
	}
	program, err := s.right.Get(d)
	if err != nil {
		return err
	}
	var sides []types.Type
	for _, c := range s.comparisons {
		sides = append(sides, c.Right.Type)
	}
	// The last column is the first entry of each row's key.
	a, values := d.Arena, vector.NewBatchBuilder(budget, append(sides, types.Int))
	defer values.Release()
	defer a.Rewind(a.Mark())
	failure := t.rows.Split(a, j.op.Env.Settings.BatchRows, func(b *vector.Batch) error {
		columns, err := program.Eval(a, b.Project(j.right.tested))
		if err == nil {
			heads := vector.FromSlice(a, types.Int, t.First(a, b.Project(j.right.keys)), nil)
			values.Append(a, &vector.Batch{Columns: append(slices.Clip(columns), heads), Len: b.Len})
		}
		return err
	})
	if failure != nil {
		return nil
	}
	if !s.either {
		t.band = newBand(a, budget, s.comparisons, values.Batch())
		return nil
	}
	for k := range s.comparisons {
		index, err := keys.NewIndex(budget, keys.On(a), values.Batch().Project([]int{k}), []bool{false}, j.op.Env.Settings.CollideHashes)
		if err != nil {
			return err
		}
		t.either = append(t.either, index)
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
	if t.band == nil && t.either == nil {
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
	defer func(whole *expr.Predicate) { m.condition = whole }(m.condition)
	for k, index := range t.either {
		m.condition = m.alternatives[k]
		active := firstPairs(d.Arena, index.First(d.Arena, &vector.Batch{Columns: values[k : k+1], Len: left.Len}))
		if err := m.walkChains(d, t, left, states, active, index.Next()); err != nil {
			return true, err
		}
	}
	return true, nil
}
