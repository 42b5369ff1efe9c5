package logic

import (
	"slices"

	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// part is some rows of a conditional's result, with a value for each.
type part struct {
	rows   []uint32
	values *vector.Vector
}

// merge returns the n rows that parts cover between them, each once.
func merge(a *vector.Arena, t types.Type, n int, parts []part) *vector.Vector {
	parts = slices.DeleteFunc(parts, func(p part) bool { return len(p.rows) == 0 })
	if len(parts) == 1 {
		return parts[0].values
	}
	if t.IsNested() {
		return mergeNested(a, t, n, parts)
	}
	if t.Physical() == types.Views && !slices.ContainsFunc(parts, func(p part) bool { return p.values.Form != vector.Constant }) {
		return mergeLabels(a, t, n, parts)
	}
	physical := types.Int8
	for _, p := range parts {
		if !p.values.IsNullConstant() {
			physical = max(physical, p.values.Physical)
		}
	}
	if physical == types.Int8 {
		physical = t.Physical()
	}
	result := vector.NewPhysical(a, t, physical, n)
	var present []int8
	if slices.ContainsFunc(parts, func(p part) bool { return p.values.MayHaveNulls() }) {
		present = memory.Zeroed[int8](a, n)
		clear(result.Data)
	}
	for _, p := range parts {
		if p.values.IsNullConstant() {
			continue
		}
		if present != nil {
			for i, flag := range presence(a, p.values) {
				present[p.rows[i]] = flag
			}
		}
		if p.values.Physical != physical {
			p.values = vector.Flatten(a, p.values)
		}
		switch physical.Width() {
		case 1:
			scatter[uint8](result, p)
		case 2:
			scatter[uint16](result, p)
		case 4:
			scatter[uint32](result, p)
		case 8:
			scatter[uint64](result, p)
		default:
			scatter[[2]uint64](result, p)
		}
	}
	if present != nil {
		result.Valid = vector.PackFlags(a, present)
	}
	return result
}

func scatter[T any](result *vector.Vector, p part) {
	dst := vector.Values[T](result)
	switch v := p.values; v.Form {
	case vector.Constant:
		value := vector.Values[T](v.Base)[0]
		for _, row := range p.rows {
			*simd.At(dst, row) = value
		}
	case vector.Dictionary:
		entries := vector.Values[T](v.Base)
		for i, code := range v.Codes {
			*simd.At(dst, p.rows[i]) = *simd.At(entries, code)
		}
	default:
		for i, value := range vector.Values[T](v) {
			*simd.At(dst, p.rows[i]) = value
		}
	}
}

// mergeLabels returns constant strings as a dictionary, so that later work is done once for each.
func mergeLabels(a *vector.Arena, t types.Type, n int, parts []part) *vector.Vector {
	codes, labels := memory.Make[uint32](a, n), make([]*vector.Vector, len(parts))
	for k, p := range parts {
		labels[k] = p.values.Base
		for _, row := range p.rows {
			*simd.At(codes, row) = uint32(k)
		}
	}
	return vector.Select(a, vector.Concat(a, t, labels...), codes)
}

func mergeNested(a *vector.Arena, t types.Type, n int, parts []part) *vector.Vector {
	codes, next := memory.Make[uint32](a, n), uint32(0)
	values := make([]*vector.Vector, len(parts))
	for k, p := range parts {
		values[k] = p.values
		for _, row := range p.rows {
			codes[row] = next
			next++
		}
	}
	return vector.Select(a, vector.Concat(a, t, values...), codes)
}

// split returns the rows whose flag is 1, and those whose flag is 0.
func split(a *vector.Arena, rows []uint32, flags []int8) (flagged, rest []uint32) {
	inverse := memory.Make[int8](a, len(flags))
	simd.Not(inverse, flags)
	flagged, rest = vector.FlaggedRows(a, flags), vector.FlaggedRows(a, inverse)
	if rows != nil {
		simd.Gather(flagged, rows, flagged)
		simd.Gather(rest, rows, rest)
	}
	return flagged, rest
}

// keepWhere returns the flat vector v with a NULL wherever flags has a 0.
func keepWhere(a *vector.Arena, v *vector.Vector, flags []int8) *vector.Vector {
	kept := a.Wrap(*v)
	kept.Valid, kept.Identity = vector.PackFlags(a, flags), 0
	kept.Valid = kernel.BothValid(a, kept, v)
	return kept
}
