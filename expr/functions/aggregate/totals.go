package aggregate

import (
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
		return &floatTotals{totals: totals[float64]{states[total[float64]]{budget: budget}, call, mean}}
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

// add adds to their groups the values that valid does not mark as NULL.
func (t *totals[T]) add(a *vector.Arena, groups []uint32, values []T, valid vector.Bitmap) {
	if isSparse(valid, len(values)) {
		rows := valid.SetRows(a, len(values))
		groups, values, valid = vector.Pick(a, groups, rows), vector.Pick(a, values, rows), nil
	}
	values = vector.ZeroNulls(a, values, valid)
	switch {
	case len(t.of) <= simd.FewGroups && !t.call.Args[0].Type.IsFloating() && simd.Enabled():
		sums, counts := simd.SumFewGroups(groups, memory.Cast[int64](memory.Bytes(values)))
		for group := range t.of {
			t.of[group].sum += T(sums[group])
			t.of[group].count += counts[group]
		}
		for i := range valid.Nulls(len(values)) {
			t.of[groups[i]].count--
		}
	case valid != nil:
		addFlagged(t.of, groups, values, valid.Flags(a, len(values)))
	default:
		addToGroups(t.of, groups, values)
	}
}

func addToGroups[T int64 | float64](states []total[T], groups []uint32, values []T) {
	values = values[:len(groups)]
	for i, group := range groups {
		state := simd.At(states, group)
		state.sum += values[i]
		state.count++
	}
}

func addFlagged[T int64 | float64](states []total[T], groups []uint32, values []T, counted []int8) {
	values, counted = values[:len(groups)], counted[:len(groups)]
	for i, group := range groups {
		state := simd.At(states, group)
		state.sum += values[i]
		state.count += int64(counted[i])
	}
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

// orderedRows is how many doubles a sum without groups adds in order, as Spark does within a partition.
const orderedRows = 1 << 14

type floatTotals struct {
	totals[float64]
	// Without groups, rows counts those up to orderedRows, and lanes takes the rest.
	rows  int
	lanes *simd.Lanes
}

func (t *floatTotals) Resize(groups int) {
	if t.totals.Resize(groups); groups == 0 {
		t.rows, t.lanes = 0, nil
	}
}

func (t *floatTotals) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	v := vector.Flatten(a, args[0])
	if groups != nil {
		t.add(a, groups, vector.Values[float64](v), v.Valid)
		return nil
	}
	values, ordered := vector.ZeroNulls(a, vector.Values[float64](v), v.Valid), min(n, orderedRows-t.rows)
	sum := t.of[0].sum
	for _, value := range values[:ordered] {
		sum += value
	}
	t.rows, t.of[0] = t.rows+ordered, total[float64]{sum, t.of[0].count + int64(v.Valid.CountValid(n))}
	if ordered < n {
		if t.lanes == nil {
			t.lanes = new(simd.Lanes)
		}
		t.lanes.Add(values[ordered:])
	}
	return nil
}

func (t *floatTotals) sums(a *vector.Arena, from, n int) *vector.Vector {
	sums := t.narrowSums(a, types.Double, from, n)
	if t.lanes != nil && from == 0 && n > 0 {
		vector.Values[float64](sums)[0] += t.lanes.Total()
	}
	return sums
}

func (t *floatTotals) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	t.mergeCounts(a, groups, state, n)
	return t.Update(a, groups, state, n)
}

func (t *floatTotals) State(a *vector.Arena, from, n int) []*vector.Vector {
	return t.withCounts(a, from, n, t.sums(a, from, n))
}

func (t *floatTotals) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	results := t.sums(a, from, n)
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
	// unmeasured counts the rows since bound was last taken from the sums themselves.
	unmeasured int
	// wide is nil until it is needed.
	wide []wideSum
}

func (t *exactTotals) Resize(groups int) {
	if t.totals.Resize(groups); groups == 0 {
		memory.Release(t.budget, t.wide)
		t.bound, t.unmeasured, t.wide = 0, 0, nil
	} else if t.wide != nil {
		t.wide = memory.Extend(t.budget, t.wide, groups)
	}
}

func (t *exactTotals) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	v := vector.Narrow(a, vector.FlattenNarrow(a, args[0]))
	if v.Physical == types.Int128 {
		t.addWide(groupsOf(a, groups, n), vector.Values[decimal.Int128](v), v.Valid)
		return nil
	}
	if groups == nil && v.Physical == types.Int32 && t.hasRoomFor(1<<31, n) {
		addAll[int32](a, &t.of[0], v)
		return nil
	}
	values := keys.Integers(a, v)
	v = vector.FromSlice(a, types.BigInt, values, v.Valid)
	if t.hasRoomFor(vector.Magnitude[int64](a, v), n) {
		if groups == nil {
			addAll[int64](a, &t.of[0], v)
		} else {
			t.add(a, groups, values, v.Valid)
		}
		return nil
	}
	wide := memory.Make[decimal.Int128](a, n)
	for i, value := range values {
		wide[i] = decimal.FromInt64(value)
	}
	t.addWide(groupsOf(a, groups, n), wide, v.Valid)
	return nil
}

func addAll[T int32 | int64](a *vector.Arena, to *total[int64], v *vector.Vector) {
	to.sum += simd.Sum(vector.ZeroNulls(a, vector.Values[T](v), v.Valid))
	to.count += int64(v.Valid.CountValid(v.Len))
}

// narrowRoom is the most that one batch may add to a 64-bit sum, and the most that measure leaves in one.
const narrowRoom = 1 << 61

// hasRoomFor raises the bound by what n values of a magnitude could add to a sum, if that stays well within 64 bits.
func (t *exactTotals) hasRoomFor(magnitude float64, n int) bool {
	// The factor covers the rounding of the product.
	most := magnitude * float64(n) * (1 + 1e-9)
	if t.unmeasured += n; most >= narrowRoom {
		return false
	}
	// Measuring waits until it costs less than the rows did.
	if t.bound > 2*narrowRoom && t.unmeasured >= len(t.of) {
		t.measure()
	}
	if t.bound > 2*narrowRoom {
		return false
	}
	t.bound += int64(most)
	return true
}

// measure moves the large sums to wide, and lowers the bound to the rest.
func (t *exactTotals) measure() {
	t.bound, t.unmeasured = 0, 0
	for group := range t.of {
		if sum := &t.of[group].sum; max(*sum, -*sum) > narrowRoom {
			t.wide = memory.Extend(t.budget, t.wide, len(t.of))
			t.wide[group].add(decimal.FromInt64(*sum))
			*sum = 0
		} else {
			t.bound = max(t.bound, *sum, -*sum)
		}
	}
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
