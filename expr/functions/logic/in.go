package logic

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// fewCandidates is the most that are compared one by one rather than looked up.
	fewCandidates = 4
	// bitmapSpan is the widest range of integers that is kept as a bitmap.
	bitmapSpan = 1 << 18
)

func init() {
	predicates.Function("in(x, candidate[, ...])", "Whether x equals a candidate; NULL if it equals none and one is NULL.",
		bindIn, nil, declare.Written("x IN (candidate, ...)"), declare.Lazy(compileIn), declare.Safe, declare.SeesNulls)
}

func bindIn(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	t := args[0].Type
	if slices.ContainsFunc(args, func(arg *expr.Expr) bool { return !coerce.SameShape(arg.Type, t) }) {
		var ok bool
		if t, ok = coerce.Common(b.Mode, expr.Types(args)...); !ok {
			return nil, coerce.NoCommonType(b, args...)
		}
	}
	args, err := coerce.CastAll(b, t, args...)
	if err != nil {
		return nil, err
	}
	return coerce.Returns(types.Boolean, coerce.Orderable)(b, args)
}

// membership sets a flag for each row of a flat vector that a set holds.
type membership func(a *vector.Arena, flags []int8, v *vector.Vector)

func compileIn(call *expr.Expr, env *expr.Env, input []expr.Column) (expr.Kernel, error) {
	var literals []vector.Value
	computed, hasNull := []*expr.Expr{call.Args[0]}, false
	for _, candidate := range call.Args[1:] {
		switch {
		case candidate.Op != expr.OpLiteral:
			computed = append(computed, candidate)
		case candidate.Value.Null:
			hasNull = true
		default:
			literals = append(literals, candidate.Value)
		}
	}
	holds := newMembership(call.Args[0].Type, literals)
	branches, err := expr.CompileBranches(env, input, computed...)
	return func(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
		v, err := branches[0].Eval(a, columns, n)
		if err != nil {
			return nil, err
		}
		v = vector.FlattenNarrow(a, v)
		found := memory.Zeroed[int8](a, n)
		holds(a, found, v)
		if !hasNull && len(branches) == 1 {
			return vector.FromFlags(a, found, v.Valid), nil
		}
		present, known := presence(a, v), vector.NewBitmap(a, n, !hasNull)
		for _, candidate := range branches[1:] {
			mark := a.Mark()
			open := memory.Make[int8](a, n)
			simd.Not(open, found)
			simd.And(open, open, present)
			rows := vector.FlaggedRows(a, open)
			if len(rows) == 0 {
				break
			}
			w, err := candidate.EvalRows(a, columns, n, rows)
			if err != nil {
				return nil, err
			}
			w = vector.FlattenNarrow(a, w)
			for i, equal := range equality.test(a, vector.FlattenNarrow(a, vector.Select(a, v, rows)), w) {
				if w.Valid.IsValid(i) {
					found[rows[i]] = equal
				} else {
					known.Clear(int(rows[i]))
				}
			}
			a.Rewind(mark)
		}
		result := junction(true).result(a, found, known)
		result.Valid = kernel.BothValid(a, result, v)
		return result, nil
	}, err
}

func newMembership(t types.Type, values []vector.Value) membership {
	switch physical := t.Physical(); {
	case len(values) <= fewCandidates || t.IsNested():
		return func(a *vector.Arena, flags []int8, v *vector.Vector) {
			for _, value := range values {
				mark := a.Mark()
				simd.Or(flags, flags, equality.test(a, v, vector.NewConstant(a, t, value, v.Len)))
				a.Rewind(mark)
			}
		}
	case physical == types.Views:
		return stringMembership(values)
	case physical <= types.Int64:
		return integerMembership(values)
	}
	// NaNs and zeros are each one key.
	key := func(v vector.Value) [3]int64 {
		if math.IsNaN(v.Float) {
			return [3]int64{2: -1}
		}
		return [3]int64{v.Int, v.High, int64(math.Float64bits(v.Float + 0))}
	}
	set := setOf(values, key)
	return func(_ *vector.Arena, flags []int8, v *vector.Vector) {
		for i := range flags {
			flags[i] = set[key(v.Value(i))]
		}
	}
}

func setOf[K comparable](values []vector.Value, key func(vector.Value) K) map[K]int8 {
	set := make(map[K]int8, len(values))
	for _, value := range values {
		set[key(value)] = 1
	}
	return set
}

func stringMembership(values []vector.Value) membership {
	// Most strings are turned away by their length and first bytes alone.
	const headBits = 12
	slot := func(head uint64) int { return int(head * 0x9E3779B97F4A7C15 >> (64 - headBits)) }
	set, heads := setOf(values, func(v vector.Value) string { return v.Text }), make(vector.Bitmap, vector.Words(1<<headBits))
	for _, value := range values {
		var prefix [4]byte
		copy(prefix[:], value.Text)
		heads.Set(slot(uint64(len(value.Text)) | uint64(binary.LittleEndian.Uint32(prefix[:]))<<32))
	}
	return func(_ *vector.Arena, flags []int8, v *vector.Vector) {
		views := vector.Values[vector.View](v)
		for i := range views {
			if heads.Get(slot(views[i].Head)) {
				flags[i] = set[views[i].Text()]
			}
		}
	}
}

func integerMembership(values []vector.Value) membership {
	byInt := func(v, w vector.Value) int { return cmp.Compare(v.Int, w.Int) }
	lo := slices.MinFunc(values, byInt).Int
	span := uint64(slices.MaxFunc(values, byInt).Int - lo)
	if span >= bitmapSpan {
		set := setOf(values, func(v vector.Value) int64 { return v.Int })
		return func(a *vector.Arena, flags []int8, v *vector.Vector) {
			for i, x := range keys.Integers(a, v) {
				flags[i] = set[x]
			}
		}
	}
	// The bit past the span stays clear, and stands for all values outside.
	bitmap := make(vector.Bitmap, vector.Words(int(span)+2))
	for _, value := range values {
		bitmap.Set(int(value.Int - lo))
	}
	return func(a *vector.Arena, flags []int8, v *vector.Vector) {
		for i, x := range keys.Integers(a, v) {
			flags[i] = simd.Flag(bitmap.Get(int(min(uint64(x-lo), span+1))))
		}
	}
}
