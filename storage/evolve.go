package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// locate returns the position in stored of the field that has the name of
// wanted[i], in that letter case if there is one, or source.Absent.
func locate(stored, wanted []types.Field, i int) int {
	name := wanted[i].Name
	if i < len(stored) && stored[i].Name == name {
		return i
	}
	if exact := slices.IndexFunc(stored, func(f types.Field) bool { return f.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(stored, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// mergeFields returns the fields of both lists, matched by name.
func mergeFields(known, more []types.Field) ([]types.Field, error) {
	if known == nil || types.Struct(known...).Equal(types.Struct(more...)) {
		return more, nil
	}
	merged := slices.Clone(known)
	for i, field := range more {
		at := locate(known, more, i)
		if at == source.Absent {
			merged = append(merged, field)
			continue
		}
		var err error
		if merged[at].Type, err = mergeTypes(merged[at].Type, field.Type); err != nil {
			return nil, fmt.Errorf("in `%s`, %w", field.Name, err)
		}
	}
	return merged, nil
}

// mergeTypes returns a type that holds every value of t and of u exactly.
func mergeTypes(t, u types.Type) (types.Type, error) {
	if t.Kind > u.Kind {
		t, u = u, t
	}
	switch {
	case t.Equal(u), t.Kind == types.KindNull, t.IsIntegral() && u.IsIntegral(), t.IsFloating() && u.IsFloating():
		return u, nil
	case t.IsIntegral() && t.Kind <= types.KindInt && u.IsFloating():
		return types.Double, nil
	case u.Kind == types.KindDecimal && wholeDigits(t) >= 0:
		scale := int(max(t.Scale, u.Scale))
		if precision := max(wholeDigits(t), wholeDigits(u)) + scale; precision <= types.MaxPrecision {
			return types.Decimal(precision, scale), nil
		}
	case t.IsNested() && t.Kind == u.Kind:
		fields, err := mergeFields(t.Fields, u.Fields)
		return types.Type{Kind: t.Kind, Fields: fields}, err
	}
	return t, fmt.Errorf("no type holds both %s and %s", t, u)
}

// Widens reports whether to holds every value of from exactly.
func Widens(from, to types.Type) bool {
	merged, err := mergeTypes(from, to)
	if err != nil || !to.IsNested() || from.Kind != to.Kind {
		return err == nil && merged.Equal(to)
	}
	return merged.Kind == to.Kind && len(merged.Fields) == len(to.Fields) && fieldsFit(from, to, Widens)
}

// readsAs reports whether a file's column can be read as the type that a table declares.
func readsAs(stored, declared types.Type) bool {
	if stored.IsNested() && stored.Kind == declared.Kind {
		return fieldsFit(stored, declared, readsAs)
	}
	return Widens(stored, declared) || relabels(stored, declared)
}

func fieldsFit(from, to types.Type, fits func(from, to types.Type) bool) bool {
	for i, field := range to.Fields {
		if at := locate(from.Fields, to.Fields, i); at != source.Absent && !fits(from.Fields[at].Type, field.Type) {
			return false
		}
	}
	return true
}

// relabels reports whether files, as Spark reads them, do not tell the two types apart.
func relabels(stored, declared types.Type) bool {
	switch declared.Kind {
	case types.KindString, types.KindBinary:
		return stored.Physical() == types.Views
	case types.KindTimestamp, types.KindTimestampNTZ:
		return stored.Kind == types.KindTimestamp || stored.Kind == types.KindTimestampNTZ
	case types.KindYearMonthInterval:
		return stored.Kind == types.KindInt
	case types.KindDayTimeInterval:
		return stored.Kind == types.KindBigInt
	}
	return false
}

// wholeDigits returns the most digits before the point of an exact number, or -1 for other types.
func wholeDigits(t types.Type) int {
	switch {
	case t.IsIntegral():
		return [...]int{3, 5, 10, 20}[t.Kind-types.KindTinyInt]
	case t.Kind == types.KindDecimal:
		return int(t.Precision - t.Scale)
	}
	return -1
}

// widen converts v to the type t, into which its own was merged.
func widen(a *vector.Arena, v *vector.Vector, t types.Type) *vector.Vector {
	if v.Type.Kind == types.KindNull {
		return vector.NewNulls(a, t, v.Len)
	}
	if v = vector.Flatten(a, v); v.Type.Equal(t) {
		return v
	}
	wide := vector.New(a, t, v.Len)
	wide.Valid = v.Valid
	switch {
	case relabels(v.Type, t):
		wide.Data = v.Data
	case t.IsNested():
		wide.Data = v.Data
		for i, field := range t.Fields {
			if at := locate(v.Type.Fields, t.Fields, i); at != source.Absent {
				wide.Children = append(wide.Children, widen(a, v.Children[at], field.Type))
			} else {
				wide.Children = append(wide.Children, vector.NewNulls(a, field.Type, v.Len))
			}
		}
	case v.Physical == types.Float32:
		convert(vector.Values[float64](wide), vector.Values[float32](v))
	case wide.Physical == types.Float64:
		convert(vector.Values[float64](wide), keys.Integers(a, v))
	case wide.Physical == types.Int16:
		convert(vector.Values[int16](wide), keys.Integers(a, v))
	case wide.Physical == types.Int32:
		convert(vector.Values[int32](wide), keys.Integers(a, v))
	case wide.Physical == types.Int64:
		factor := int64(1)
		for range t.Scale - v.Type.Scale {
			factor *= 10
		}
		values := vector.Values[int64](wide)
		for i, value := range keys.Integers(a, v) {
			values[i] = value * factor
		}
	default:
		values := vector.Values[decimal.Int128](wide)
		for i := range values {
			values[i], _ = decimal.Rescale(v.Value(i).Int128(), int(v.Type.Scale), int(t.Scale)) // t has room
		}
	}
	return wide
}

func convert[To, From int16 | int32 | int64 | float32 | float64](to []To, from []From) {
	for i, value := range from {
		to[i] = To(value)
	}
}
