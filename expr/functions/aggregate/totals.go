package aggregate

import (
	"math"
	"math/bits"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// A total's state is its sum, NULL for no rows; then, for wide decimals, the
// sum's carry; then, for a mean, the number of rows.
func totalTypes(call *expr.Expr, mean bool) []types.Type {
	input := call.Args[0].Type
	state := []types.Type{types.Decimal(types.MaxPrecision, 0)}
	if input.IsFloating() {
		state[0] = types.Double
	}
	if input.Physical() == types.Int128 {
		state = append(state, types.BigInt)
	}
	if mean {
		state = append(state, types.BigInt)
	}
	return state
}

func newTotals(budget *memory.Budget, call *expr.Expr, mean bool) expr.Accumulator {
	if call.Args[0].Type.IsFloating() {
		return &floatTotals{totals[float64]{states[total[float64]]{budget: budget}, call, mean}}
	}
	return &exactTotals{totals: totals[int64]{states[total[int64]]{budget: budget}, call, mean}}
}

// total shares a cache line between a group's sum and its count.
type total[T int64 | float64] struct {
	sum   T
	count int64
}

type totals[T int64 | float64] struct {
	states[total[T]]
	call *expr.Expr
	mean bool
}

// add adds values, which are zero wherever valid says NULL.
func (t *totals[T]) add(groups []uint32, values []T, valid vector.Bitmap) {
	states := t.of
	if groups == nil {
		sum := states[0].sum
		for _, value := range values {
			sum += value
		}
		states[0] = total[T]{sum, states[0].count + int64(valid.CountValid(len(values)))}
		return
	}
	values = values[:len(groups)]
	for i, group := range groups {
		state := simd.At(states, group)
		state.sum += values[i]
		state.count++
	}
	for i := range valid.Nulls(len(values)) {
		states[groups[i]].count--
	}
}

func zeroNulls[T int64 | float64](a *vector.Arena, values []T, valid vector.Bitmap) []T {
	if valid != nil {
		values = append(memory.Make[T](a, len(values))[:0], values...)
		for i := range valid.Nulls(len(values)) {
			values[i] = 0
		}
	}
	return values
}

// mergeCounts corrects the counts after states' sums were added as if each were one row.
func (t *totals[T]) mergeCounts(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) {
	if t.mean {
		groups = groupsOf(a, groups, n)
		for i, count := range vector.Values[int64](vector.Flatten(a, state[len(state)-1])) {
			t.of[groups[i]].count += max(count-1, 0)
		}
	}
}

func (t *totals[T]) withCounts(a *vector.Arena, from, n int, state ...*vector.Vector) []*vector.Vector {
	if t.mean {
		counts := vector.New(a, types.BigInt, n)
		values := vector.Values[int64](counts)
		for i, total := range t.of[from : from+n] {
			values[i] = total.count
		}
		state = append(state, counts)
	}
	return state
}

// narrowSums returns the 64-bit sums as a vector of type typ.
func (t *totals[T]) narrowSums(a *vector.Arena, typ types.Type, from, n int) *vector.Vector {
	physical := typ.Physical()
	if physical == types.Int128 {
		physical = types.Int64
	}
	v := vector.NewPhysical(a, typ, physical, n)
	values := vector.Values[T](v)
	for i, total := range t.of[from : from+n] {
		if values[i] = total.sum; total.count == 0 {
			v.SetNull(a, i)
		}
	}
	return v
}

type floatTotals struct{ totals[float64] }

func (t *floatTotals) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, _ int) error {
	v := vector.Flatten(a, args[0])
	t.add(groups, zeroNulls(a, vector.Values[float64](v), v.Valid), v.Valid)
	return nil
}

func (t *floatTotals) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	t.mergeCounts(a, groups, state, n)
	return t.Update(a, groups, state, n)
}

func (t *floatTotals) State(a *vector.Arena, from, n int) []*vector.Vector {
	return t.withCounts(a, from, n, t.narrowSums(a, types.Double, from, n))
}

func (t *floatTotals) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	results := t.narrowSums(a, types.Double, from, n)
	if values := vector.Values[float64](results); t.mean {
		for i := range values {
			values[i] /= float64(t.of[from+i].count)
		}
	}
	return results, nil
}

// wideSum is low + carry * 2^128, which no number of rows overflows.
type wideSum struct {
	low   decimal.Int128
	carry int64
}

func (s *wideSum) add(x decimal.Int128) {
	sum := s.low.Add(x)
	if (s.low.Hi^sum.Hi)&(x.Hi^sum.Hi) < 0 {
		s.carry += x.Hi>>63 | 1
	}
	s.low = sum
}

// exactTotals sums integers, decimals and intervals. A batch that provably
// cannot overflow any 64-bit sum is added with no checks; others go to wide.
type exactTotals struct {
	totals[int64]
	// bound is at least the magnitude of every 64-bit sum.
	bound int64
	// wide is nil until it is needed.
	wide []wideSum
}

func (t *exactTotals) Resize(groups int) {
	if t.totals.Resize(groups); groups == 0 {
		memory.Release(t.budget, t.wide)
		t.bound, t.wide = 0, nil
	} else if t.wide != nil {
		t.wide = memory.Extend(t.budget, t.wide, groups)
	}
}

func (t *exactTotals) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	v := vector.FlattenNarrow(a, args[0])
	if v.Physical == types.Int128 {
		v = narrowed(a, v)
	}
	if v.Physical == types.Int128 {
		t.addWide(groupsOf(a, groups, n), vector.Values[decimal.Int128](v), v.Valid)
		return nil
	}
	values := zeroNulls(a, keys.Integers(a, v), v.Valid)
	if n == 0 || t.hasRoomFor(values) {
		t.add(groups, values, v.Valid)
		return nil
	}
	wide := memory.Make[decimal.Int128](a, n)
	for i, value := range values {
		wide[i] = decimal.FromInt64(value)
	}
	t.addWide(groupsOf(a, groups, n), wide, v.Valid)
	return nil
}

// hasRoomFor raises the bound by what values could add to a sum, if that stays within 64 bits.
func (t *exactTotals) hasRoomFor(values []int64) bool {
	lo, hi := simd.MinMax(values)
	magnitude := max(uint64(max(hi, 0)), -uint64(min(lo, 0)))
	overflow, most := bits.Mul64(magnitude, uint64(len(values)))
	if overflow != 0 || most > uint64(math.MaxInt64-t.bound) {
		return false
	}
	t.bound += int64(most)
	return true
}

func (t *exactTotals) addWide(groups []uint32, values []decimal.Int128, valid vector.Bitmap) {
	t.wide = memory.Extend(t.budget, t.wide, len(t.of))
	for i, group := range groups {
		if valid.IsValid(i) {
			t.wide[group].add(values[i])
			t.of[group].count++
		}
	}
}

func (t *exactTotals) exact(group int) (sum wideSum) {
	if t.wide != nil {
		sum = t.wide[group]
	}
	sum.add(decimal.FromInt64(t.of[group].sum))
	return sum
}

func (t *exactTotals) hasCarry() bool { return t.call.Args[0].Type.Physical() == types.Int128 }

func (t *exactTotals) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	t.mergeCounts(a, groups, state, n)
	if t.hasCarry() {
		groups := groupsOf(a, groups, n)
		for i, carry := range vector.Values[int64](vector.Flatten(a, state[1])) {
			if carry != 0 {
				t.wide = memory.Extend(t.budget, t.wide, len(t.of))
				t.wide[groups[i]].carry += carry
			}
		}
	}
	return t.Update(a, groups, state, n)
}

func (t *exactTotals) State(a *vector.Arena, from, n int) []*vector.Vector {
	sumType := types.Decimal(types.MaxPrecision, 0)
	var state []*vector.Vector
	if t.wide == nil {
		state = append(state, t.narrowSums(a, sumType, from, n))
	} else {
		state = append(state, column(a, sumType, n, func(i int) (decimal.Int128, bool) { return t.exact(from + i).low, t.of[from+i].count > 0 }))
	}
	switch {
	case t.hasCarry() && t.wide == nil:
		state = append(state, vector.NewConstant(a, types.BigInt, vector.Value{}, n))
	case t.hasCarry():
		state = append(state, column(a, types.BigInt, n, func(i int) (int64, bool) { return t.exact(from + i).carry, true }))
	}
	return t.withCounts(a, from, n, state...)
}

// FromTotals implements expr.Totaler.
func (t *floatTotals) FromTotals(a *vector.Arena, sums *vector.Vector, counts []int64) (*vector.Vector, error) {
	return t.load(a, t, sums, counts)
}

// FromTotals implements expr.Totaler.
func (t *exactTotals) FromTotals(a *vector.Arena, sums *vector.Vector, counts []int64) (*vector.Vector, error) {
	return t.load(a, t, sums, counts)
}

// load is FromTotals for the accumulator of which t is a part.
func (t *totals[T]) load(a *vector.Arena, whole expr.Accumulator, sums *vector.Vector, counts []int64) (*vector.Vector, error) {
	n := len(counts)
	whole.Resize(0)
	whole.Resize(n)
	if err := whole.Update(a, vector.Sequence(a, 0, n), []*vector.Vector{sums}, n); err != nil {
		return nil, err
	}
	for i, count := range counts {
		t.of[i].count = count
	}
	return whole.Result(a, 0, n)
}
