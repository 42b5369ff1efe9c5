package window

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// Counts and exact sums of any frame are the difference of two prefix totals.
// Those may wrap, so long as the frame's own sum fits in 128 bits; for decimals
// of maxPrefixDigits, that holds up to 17 billion rows of the largest value.
const maxPrefixDigits = 28

var exactSum = types.Decimal(types.MaxPrecision, 0)

// stretch gives, for each row of the current batch, where its frame starts and ends.
type stretch func(a *vector.Arena) (from, to []int64, err error)

// validStretch returns f's stretch among the rows at which none of exprs is NULL.
func (e *evaluation) validStretch(exprs []*expr.Expr, f *frame) stretch {
	if len(exprs) == 0 {
		return func(*vector.Arena) (from, to []int64, err error) { return f.from, f.to, nil }
	}
	seen := int64(0)
	counts := e.record("prefix counts", exprs, []types.Type{types.BigInt}, func(a *vector.Arena, t *tape, b *vector.Batch) error {
		for i, v := range b.Columns {
			b.Columns[i] = vector.FlattenNarrow(a, v)
		}
		prefix := memory.Make[int64](a, b.Len+1)
		vector.Fill(prefix, 1)
		for i := range vector.AllValid(a, b.Columns...).Nulls(b.Len) {
			prefix[i+1] = 0
		}
		count := seen - 1
		for i, valid := range prefix {
			count += valid
			prefix[i] = count
		}
		seen = count
		return writePrefixes(a, e, t, prefix)
	})
	before, after := counts.open(), counts.open()
	return func(a *vector.Arena) (from, to []int64, err error) {
		if from, err = lookUp[int64](a, before, f.from); err == nil {
			to, err = lookUp[int64](a, after, f.to)
		}
		return from, to, err
	}
}

// writePrefixes records the totals before each row of the current batch and after its last.
func writePrefixes[T any](a *vector.Arena, e *evaluation, t *tape, prefix []T) error {
	return writeValues(a, t, prefix[min(e.first, 1):])
}

func (s stretch) lengths(a *vector.Arena) ([]int64, error) {
	from, to, err := s(a)
	lengths := memory.Make[int64](a, len(to))
	for i := range lengths {
		lengths[i] = to[i] - from[i]
	}
	return lengths, err
}

func (e *evaluation) count(args []*expr.Expr, f *frame) function {
	valid := e.validStretch(args, f)
	return func(a *vector.Arena) (*vector.Vector, error) {
		counts, err := valid.lengths(a)
		return vector.FromSlice(a, types.BigInt, counts, nil), err
	}
}

// total has totaler turn each frame's sum and count of x into a result.
func (e *evaluation) total(totaler expr.Totaler, x *expr.Expr, f *frame, sums function) function {
	valid := e.validStretch([]*expr.Expr{x}, f)
	return func(a *vector.Arena) (*vector.Vector, error) {
		counts, err := valid.lengths(a)
		if err != nil {
			return nil, err
		}
		sums, err := sums(a)
		if err != nil {
			return nil, err
		}
		return totaler.FromTotals(a, sums, counts)
	}
}

func (e *evaluation) exactSums(x *expr.Expr, f *frame) function {
	var seen decimal.Int128
	sums := e.record("prefix sums", []*expr.Expr{x}, []types.Type{exactSum}, func(a *vector.Arena, t *tape, b *vector.Batch) error {
		v, prefix := vector.FlattenNarrow(a, b.Columns[0]), memory.Make[decimal.Int128](a, b.Len+1)
		if prefix[0] = seen; v.Physical == types.Int128 {
			copy(prefix[1:], vector.Values[decimal.Int128](v))
		} else {
			for i, value := range keys.Integers(a, v) {
				prefix[i+1] = decimal.FromInt64(value)
			}
		}
		for i := range v.Valid.Nulls(b.Len) {
			prefix[i+1] = decimal.Int128{}
		}
		var sum decimal.Int128
		for i, value := range prefix {
			sum = sum.Add(value)
			prefix[i] = sum
		}
		seen = sum
		return writePrefixes(a, e, t, prefix)
	})
	before, after := sums.open(), sums.open()
	return func(a *vector.Arena) (*vector.Vector, error) {
		from, err := lookUp[decimal.Int128](a, before, f.from)
		if err != nil {
			return nil, err
		}
		to, err := lookUp[decimal.Int128](a, after, f.to)
		for i := range to {
			to[i] = to[i].Sub(from[i])
		}
		return vector.FromSlice(a, exactSum, to, nil), err
	}
}

// runningFloatSums adds from the start of each partition, one row after another, and so rounds as Spark does.
func (e *evaluation) runningFloatSums(x *expr.Expr, f *frame) function {
	sum := 0.0
	sums := e.record("running sums", []*expr.Expr{x}, []types.Type{types.Double}, func(a *vector.Arena, t *tape, b *vector.Batch) error {
		v, running := vector.Flatten(a, b.Columns[0]), memory.Make[float64](a, b.Len)
		for i, value := range vector.Values[float64](v) {
			if e.partitions.isFirst[i] != 0 {
				sum = 0
			}
			if v.Valid.IsValid(i) {
				sum += value
			}
			running[i] = sum
		}
		return writeValues(a, t, running)
	}).open()
	return func(a *vector.Arena) (*vector.Vector, error) {
		running, err := lookUp[float64](a, sums, lastRows(a, f))
		return vector.FromSlice(a, types.Double, running, nil), err
	}
}
