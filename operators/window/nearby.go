package window

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/sortkey"
	"github.com/spillway-sql/spillway/vector/types"
)

// Rows this close to the current one are few enough to hold beside its batch, and to add up one by one.
const nearRows = 48

// isNear reports whether the frame has only rows within nearRows of the current one.
func (f *frame) isNear() bool {
	near := func(b plan.Bound) bool {
		return b.Kind == plan.CurrentRow || b.Kind == plan.Offset && -nearRows <= b.Rows && b.Rows <= nearRows
	}
	return !f.Range && near(f.Start) && near(f.End)
}

// recent computes a short lag with no first pass, by carrying the last values over from one batch to the next.
func (e *evaluation) recent(x *expr.Expr, back int, otherwise *expr.Expr) function {
	carried, spare := vector.NewBuilder(e.budget, x.Type), vector.NewBuilder(e.budget, x.Type)
	return func(a *vector.Arena) (*vector.Vector, error) {
		values, err := e.eval(a, x)
		if err != nil {
			return nil, err
		}
		defaults, defaultMask, err := e.defaults(a, otherwise)
		if err != nil {
			return nil, err
		}
		all, codes := vector.Concat(a, x.Type, defaults, carried.Vector(), values), memory.Make[uint32](a, values.Len)
		from, code := e.first-int64(back), uint32(all.Len-values.Len-back)
		for i, start := range e.partitions.start[:len(codes)] {
			missing := uint32((from + int64(i) - start) >> 63)
			codes[i] = (code+uint32(i))&^missing | uint32(i)&defaultMask&missing
		}
		n := min(back, all.Len-defaults.Len)
		spare.Reset()
		spare.Append(a, vector.Slice(a, all, all.Len-n, n))
		carried, spare = spare, carried
		return vector.Select(a, all, codes), nil
	}
}

// covered returns a function that gives the values of x from the start of the batch's first frame to the end of its last.
func (e *evaluation) covered(x *expr.Expr, f *frame) function {
	values, loaded := e.valuesTape(x).open(), vector.NewBuilder(e.budget, x.Type)
	return func(a *vector.Arena) (*vector.Vector, error) {
		return loaded.Vector(), values.load(a, loaded, f.from[0], f.to[len(f.to)-1])
	}
}

// nearFloatSums adds up each frame one row after another, and so rounds as Spark does.
func (e *evaluation) nearFloatSums(x *expr.Expr, f *frame) function {
	covered := e.covered(x, f)
	return func(a *vector.Arena) (*vector.Vector, error) {
		v, err := covered(a)
		if err != nil {
			return nil, err
		}
		values, sums, base := vector.Values[float64](v), memory.Make[float64](a, len(f.to)), f.from[0]
		for i := range v.Valid.Nulls(v.Len) {
			values[i] = 0
		}
		for i := range sums {
			sum := 0.0
			for _, value := range values[f.from[i]-base : f.to[i]-base] {
				sum += value
			}
			sums[i] = sum
		}
		return vector.FromSlice(a, types.Double, sums, nil), nil
	}
}

// nearExtreme gives the least or the greatest x of each frame, or the first of them if they tie.
func (e *evaluation) nearExtreme(x *expr.Expr, f *frame, least bool) function {
	covered := e.covered(x, f)
	return func(a *vector.Arena) (*vector.Vector, error) {
		v, err := covered(a)
		if err != nil {
			return nil, err
		}
		// Flipping every bit reverses the order.
		scores, flip := memory.Make[int64](a, v.Len), -int64(simd.Flag(least))
		for i, ordinal := range sortkey.Ordinals(a, v) {
			scores[i] = ordinal ^ flip
		}
		for i := range v.Valid.Nulls(v.Len) {
			scores[i] = math.MinInt64
		}
		// A frame that a NULL wins may still have a value with the lowest score. An empty one gets the NULL after the values.
		rows := best(a, scores, f.from, f.to)
		for i := 0; v.Valid != nil && i < len(rows); i++ {
			for end := uint32(f.to[i] - f.from[0]); rows[i]+1 < end && !v.Valid.Get(int(rows[i])); {
				rows[i]++
			}
		}
		return vector.Select(a, vector.Concat(a, x.Type, v, vector.NewNulls(a, x.Type, 1)), rows), nil
	}
}

// best returns where each frame has its first highest score, or len(scores) if it is empty. scores starts at from[0].
//
// A frame is cut at middle. The best of its first part is looked up, and that of its
// second follows its end. Once a frame starts past middle, its end becomes the next.
func best(a *vector.Arena, scores []int64, from, to []int64) []uint32 {
	rows, upToMiddle := memory.Make[uint32](a, len(to)), memory.Make[uint32](a, len(scores))
	// better returns y if it beats x, with no branch to mispredict.
	better := func(x, y uint32) uint32 {
		return x ^ (x^y)&-uint32(simd.Flag(*simd.At(scores, y) > *simd.At(scores, x)))
	}
	var middle, seen, afterMiddle uint32
	for i := range rows {
		start, end := uint32(from[i]-from[0]), uint32(to[i]-from[0])
		if start == end {
			rows[i] = uint32(len(scores))
			continue
		}
		if start >= middle {
			// The last row before middle belongs to both parts, so that neither is empty.
			middle, seen, afterMiddle = end, end, end-1
			for at, leader := end, end-1; at > start; at-- {
				leader = better(at-1, leader)
				upToMiddle[at-1] = leader
			}
		}
		for ; seen < end; seen++ {
			afterMiddle = better(afterMiddle, seen)
		}
		rows[i] = better(upToMiddle[start], afterMiddle)
	}
	return rows
}
