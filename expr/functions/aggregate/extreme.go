package aggregate

import (
	"math"
	"math/bits"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// doubleExtreme keeps the least or the greatest double of each group: the first of equals, with NaN above all else.
type doubleExtreme struct {
	states[bestDouble]
	op foldOp
}

// bestDouble is NaN until its group has a row, so that the first one always contends.
type bestDouble struct {
	value float64
	seen  bool
}

func (e *doubleExtreme) Resize(groups int) {
	old := min(len(e.of), groups)
	e.states.Resize(groups)
	vector.Fill(e.of[old:], bestDouble{value: math.NaN()})
}

func (e *doubleExtreme) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	v := vector.Flatten(a, args[0])
	groups, states := groupsOf(a, groups, n), e.of
	values := vector.Values[float64](v)[:len(groups)]
	if e.op == least {
		for i := nextBelow(states, groups, values, 0); i < n; i = nextBelow(states, groups, values, i+1) {
			if best := &states[groups[i]]; v.Valid.IsValid(i) && (!best.seen || !math.IsNaN(values[i])) {
				*best = bestDouble{values[i], true}
			}
		}
		return nil
	}
	for i := nextAbove(states, groups, values, 0); i < n; i = nextAbove(states, groups, values, i+1) {
		if best := &states[groups[i]]; v.Valid.IsValid(i) && (!best.seen || !math.IsNaN(best.value)) {
			*best = bestDouble{values[i], true}
		}
	}
	return nil
}

// nextBelow returns the first row from i on that is less than its group's best, or where either is NaN.
func nextBelow(states []bestDouble, groups []uint32, values []float64, i int) int {
	for i < len(groups) && *simd.At(values, uint32(i)) >= simd.At(states, *simd.At(groups, uint32(i))).value {
		i++
	}
	return i
}

func nextAbove(states []bestDouble, groups []uint32, values []float64, i int) int {
	for i < len(groups) && *simd.At(values, uint32(i)) <= simd.At(states, *simd.At(groups, uint32(i))).value {
		i++
	}
	return i
}

func (e *doubleExtreme) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	return e.Update(a, groups, state, n)
}

func (e *doubleExtreme) State(a *vector.Arena, from, n int) []*vector.Vector {
	return []*vector.Vector{column(a, types.Double, n, func(i int) (float64, bool) { return e.of[from+i].value, e.of[from+i].seen })}
}

func (e *doubleExtreme) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	return e.State(a, from, n)[0], nil
}

// wideExtreme keeps the least or the greatest decimal of over 18 digits. Flipping bits makes
// the one wanted the greatest as an unsigned number, and leaves 0, which no decimal becomes, for none.
type wideExtreme struct {
	states[unsigned128]
	typ  types.Type
	flip unsigned128
}

type unsigned128 struct{ lo, hi uint64 }

func newWideExtreme(budget *memory.Budget, t types.Type, op foldOp) *wideExtreme {
	flip := unsigned128{0, 1 << 63}
	if op == least {
		flip = unsigned128{^flip.lo, ^flip.hi}
	}
	return &wideExtreme{states[unsigned128]{budget: budget}, t, flip}
}

func (e *wideExtreme) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	groups, args = withoutNulls(a, groups, args, n)
	states, flip := e.of, e.flip
	for i, value := range vector.Values[decimal.Int128](args[0])[:len(groups)] {
		x, best := unsigned128{value.Lo ^ flip.lo, uint64(value.Hi) ^ flip.hi}, simd.At(states, groups[i])
		_, borrow := bits.Sub64(best.lo, x.lo, 0)
		if _, better := bits.Sub64(best.hi, x.hi, borrow); better != 0 {
			*best = x
		}
	}
	return nil
}

func (e *wideExtreme) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	return e.Update(a, groups, state, n)
}

func (e *wideExtreme) State(a *vector.Arena, from, n int) []*vector.Vector {
	return []*vector.Vector{column(a, e.typ, n, func(i int) (decimal.Int128, bool) {
		best := e.of[from+i]
		return decimal.Int128{Lo: best.lo ^ e.flip.lo, Hi: int64(best.hi ^ e.flip.hi)}, best != unsigned128{}
	})}
}

func (e *wideExtreme) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	return e.State(a, from, n)[0], nil
}
