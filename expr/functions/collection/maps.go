package collection

import (
	"slices"
	"strconv"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	maps.Function("map([key, value, ...])", "A map of the given keys and values.", bindMap, nil)
	maps.Function("map_from_arrays(keys, values)", "A map of two arrays of one length.", coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return newMap(b, args[0].Type.Element(), args[1].Type.Element(), args...)
	}, coerce.Array), checkingKeys(compileFromArrays))
	maps.Function("map_from_entries(entries)", "A map of an array of structs of a key and a value; NULL if one of them is NULL.",
		coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			entry := args[0].Type.Element()
			return newMap(b, entry.Fields[0].Type, entry.Fields[1].Type, args...)
		}, arrayOf("structs of two fields", func(t types.Type) bool { return t.Kind == types.KindStruct && len(t.Fields) == 2 })), checkingKeys(unwrapping((*cursor).Add)))
	maps.Function("map_concat([map, ...])", "The entries of all the maps.", coerce.Then(bindMapConcat, coerce.Map), checkingKeys(concatenate))
	maps.Function("map_keys(map)", "An array of the keys.", returning(func(t types.Type) types.Type { return types.Array(t.Element()) }, coerce.Map),
		reshaping(func(_ *vector.Arena, _ types.Type, v *vector.Vector) []*vector.Vector { return v.Children[:1] }), declare.Safe)
	maps.Function("map_values(map)", "An array of the values.", returning(func(t types.Type) types.Type { return types.Array(valueType(t)) }, coerce.Map),
		reshaping(func(_ *vector.Arena, _ types.Type, v *vector.Vector) []*vector.Vector { return v.Children[1:] }), declare.Safe)
	maps.Function("map_entries(map)", "An array of structs of a key and a value.", returning(func(t types.Type) types.Type { return types.Array(types.Struct(t.Fields...)) }, coerce.Map),
		asStructs, declare.Safe)

	structs.Function("named_struct([name, value, ...])", "A struct with the given fields.", bindNamedStruct, compileStruct, declare.Safe, declare.SeesNulls)
	structs.Function("struct([value, ...])", "A struct of the arguments. A field is named after its column, or else col1, col2 and so on.",
		func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			var named []*expr.Expr
			for k, arg := range args {
				named = append(named, expr.Text(nameOf(arg, "col"+strconv.Itoa(k+1))), arg)
			}
			return b.Call(expr.NamedStruct, named...)
		}, nil)
}

// asStructs compiles a function that makes an array of structs of its argument's children.
var asStructs = reshaping(func(a *vector.Arena, t types.Type, v *vector.Vector) []*vector.Vector {
	return []*vector.Vector{newStruct(a, t.Element(), v.Children[0].Len, v.Children...)}
})

// unpair splits arguments that alternate.
func unpair(b expr.Binder, args []*expr.Expr) (firsts, seconds []*expr.Expr, err error) {
	if len(args)%2 != 0 {
		return nil, nil, sqlerr.New("WRONG_NUM_ARGS", "`%s` takes its arguments in pairs. Usage: %s.", b.Function.Name, b.Function.Usage)
	}
	for pair := range slices.Chunk(args, 2) {
		firsts, seconds = append(firsts, pair[0]), append(seconds, pair[1])
	}
	return firsts, seconds, nil
}

func bindNamedStruct(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	names, values, err := unpair(b, args)
	if err != nil {
		return nil, err
	}
	args, fields := slices.Clone(args), make([]types.Field, len(names))
	for k, name := range names {
		if name, err = coerce.Constant(b, name, "a field's name"); err != nil {
			return nil, err
		}
		if name.Type.Kind != types.KindString || name.Value.Null {
			return nil, b.Mismatch("a field's name must be a string")
		}
		args[2*k], fields[k] = name, types.Field{Name: name.Value.Text, Type: values[k].Type}
	}
	return b.Result(types.Struct(fields...), args...), nil
}

func compileStruct(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result := vector.New(a, call.Type, n)
		for pair := range slices.Chunk(args, 2) {
			result.Children = append(result.Children, pair[1])
		}
		return result, nil
	}, nil
}

func newMap(b expr.Binder, key, value types.Type, args ...*expr.Expr) (*expr.Expr, error) {
	if key.Holds(types.KindMap) {
		return nil, b.Mismatch("a map's key cannot be or hold a map")
	}
	return b.Result(types.Map(key, value), args...), nil
}

func bindMap(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	keys, values, err := unpair(b, args)
	if err != nil {
		return nil, err
	}
	columns := make([]*expr.Expr, 2)
	for k, elements := range [][]*expr.Expr{keys, values} {
		if columns[k], err = b.Call("array", elements...); err != nil {
			return nil, err
		}
	}
	return b.Call("map_from_arrays", columns...)
}

func bindMapConcat(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 0 {
		return empty(types.Map(types.String, types.String)), nil
	}
	args, t, err := coerce.Unify(b, args...)
	return b.Result(t, args...), err
}

func compileFromArrays(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		for i, keys := range vector.Values[vector.Span](args[0]) {
			if values := kernel.At[vector.Span](args[1], i); keys.Len != values.Len && !args[0].IsNull(i) && !args[1].IsNull(i) {
				return nil, sqlerr.New("INVALID_PARAMETER_VALUE", "A map cannot be made of %d keys and %d values.", keys.Len, values.Len)
			}
		}
		spans, children := zip(a, args, n)
		return withChildren(a, call.Type, spans, children...), nil
	}, nil
}

// checkingKeys passes a kernel's maps through checkKeys.
func checkingKeys(compile kernel.Compiler) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		run, err := compile(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			v, err := run(a, args, n)
			if err != nil {
				return nil, err
			}
			return checkKeys(a, env, v)
		}, err
	}
}

// checkKeys refuses NULL keys, and treats repeated ones as the session's policy says.
func checkKeys(a *vector.Arena, env *expr.Env, v *vector.Vector) (*vector.Vector, error) {
	keys := withoutNegativeZero(a, v.Children[0])
	set, keyRows, valueRows := rowSet{arena: a, values: keys}, kernel.NewPicks(a, v.Len), kernel.NewPicks(a, v.Len)
	for i, span := range vector.Values[vector.Span](v) {
		set.reset(span.Len)
		for row := span.Offset; row < span.Offset+span.Len && !v.IsNull(i); row++ {
			switch entry := set.find(row); {
			case keys.IsNull(int(row)):
				return nil, sqlerr.New("NULL_MAP_KEY", "A map's key cannot be NULL.")
			case entry.mark == 0:
				keyRows.Add(row)
				valueRows.Add(row)
				entry.mark = uint32(len(valueRows.Open()))
			case env.Settings.MapKeyPolicy == "LAST_WIN":
				valueRows.Open()[entry.mark-1] = row
			default:
				return nil, sqlerr.New("DUPLICATED_MAP_KEY", "The key %v is in a map twice. SET spark.sql.mapKeyDedupPolicy=LAST_WIN keeps the last value.",
					expr.Literal(keys.Type, keys.Value(int(row))))
			}
		}
		keyRows.End(i)
		valueRows.End(i)
	}
	result := keyRows.Vector(v.Type, v.Valid, keys)
	result.Children = append(result.Children, vector.Take(a, v.Children[1], valueRows.Rows()))
	return result, nil
}

func withoutNegativeZero(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if !v.Type.IsFloating() {
		return v
	}
	result := vector.New(a, v.Type, v.Len)
	if result.Valid = v.Valid; v.Physical == types.Float32 {
		simd.Combine(simd.Add, vector.Values[float32](result), vector.Values[float32](v), []float32{0})
	} else {
		simd.Combine(simd.Add, vector.Values[float64](result), vector.Values[float64](v), []float64{0})
	}
	return result
}
