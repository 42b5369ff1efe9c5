package collection

import (
	"math"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	expr.Register(&expr.Function{Name: expr.GetField, MinArgs: 2, MaxArgs: 2, Bind: bindField, Compile: compileField, Strict: true, Encoded: true, Safe: expr.AlwaysSafe})
	expr.Register(&expr.Function{Name: expr.GetItem, MinArgs: 2, MaxArgs: 2, Bind: bindItem, Compile: lookup(fromZero), Strict: true, Safe: func(call *expr.Expr) bool {
		return call.Mode != expr.ANSI || call.Args[0].Type.Kind == types.KindMap
	}})
	arrays.Function("get(array, index)", "The element at index, counting from 0; NULL if there is none.", coerce.Then(coerce.Try(expr.GetItem), coerce.Array, coerce.Int), nil)
	arrays.Function("element_at(collection, key)", "A map's value for key, or an array's element counting from 1, or from the end if key is negative.",
		bindElementAt, lookup(fromOne), declare.SafeIf(func(call *expr.Expr) bool { return call.Args[0].Type.Kind == types.KindMap }))
	arrays.Function("try_element_at(collection, key)", "element_at, but NULL for an index past the end.", coerce.Try("element_at"), nil)

	size := kernel.Unary(func(span vector.Span) int32 { return int32(span.Len) })
	arrays.Function("size(collection)", "How many elements an array or a map has. With ANSI off it is -1 for NULL.",
		coerce.Then(bindSize, coerce.OneOf(coerce.Array, coerce.Map)), size, declare.Alias("cardinality"), declare.Safe)
	arrays.Function("array_size(array)", "How many elements array has.", coerce.Returns(types.Int, coerce.Array), size, declare.Safe)

	arrays.Function("array_contains(array, value)", "Whether array has value; NULL if it has not, but has a NULL.",
		coerce.Then(withElement(coerce.Array, coerce.WiderWithoutStrings, 1, coerce.Returns(types.Boolean, coerce.Orderable)), typed), kernel.Rows(contains), declare.Safe)
	maps.Function("map_contains_key(map, key)", "Whether map has key.", func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		keys, err := b.Call("map_keys", args[0])
		if err != nil {
			return nil, err
		}
		return b.Call(expr.ArrayContains, keys, args[1])
	}, nil)
	arrays.Function("array_position(array, value)", "Where value first stands in array, counting from 1; 0 if nowhere.",
		withElement(coerce.Array, coerce.Tightest, 1, coerce.Returns(types.BigInt, coerce.Orderable)), kernel.Rows(func(_ *kernel.Row, args []*vector.Vector, i int) int64 {
			return int64(position(args, i) + 1)
		}), declare.Safe)
	extreme := coerce.Then(returning(types.Type.Element, coerce.Orderable), coerce.Array)
	arrays.Function("array_min(array)", "The least element that is not NULL.", extreme, furthest(-1), declare.Safe)
	arrays.Function("array_max(array)", "The greatest element that is not NULL.", extreme, furthest(1), declare.Safe)
}

func bindField(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	t, inArray := args[0].Type, args[0].Type.Kind == types.KindArray
	if inArray {
		t = t.Element()
	}
	if t.Kind != types.KindStruct {
		return nil, b.Mismatch("%s has no fields", strings.ToUpper(t.String()))
	}
	if t = t.Fields[args[1].Value.Int].Type; inArray {
		t = types.Array(t)
	}
	return b.Result(t, args...), nil
}

func compileField(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	index := int(call.Args[1].Value.Int)
	return func(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
		if v := args[0]; v.Physical == types.Spans {
			return withChildren(a, call.Type, v, kernel.Field(a, v.Children[0], index)), nil
		}
		return kernel.Field(a, args[0], index), nil
	}, nil
}

func bindItem(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if t := args[0].Type; t.Kind == types.KindMap {
		return returning(valueType, coerce.Map, coerce.To(t.Element()))(b, args)
	}
	args, err := coerce.Args(b, args, coerce.Array, coerce.Integral)
	if err != nil {
		return nil, err
	}
	return returning(valueType, coerce.Any, coerce.BigInt)(b, args)
}

func bindElementAt(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if args[0].Type.Kind == types.KindMap {
		return withElement(coerce.Map, coerce.Tightest, 1, returning(valueType, coerce.Any))(b, args)
	}
	if index := args[1].Type; index.Kind > types.KindInt {
		return nil, b.Mismatch("an array's index must be INT, not %s", strings.ToUpper(index.String()))
	}
	return returning(valueType, coerce.Array, coerce.BigInt)(b, args)
}

// withElement gives argument k and the first argument's elements, or keys, one type, and then calls bind.
func withElement(collection coerce.Param, rule coerce.Rule, k int, bind coerce.Bind) coerce.Bind {
	return func(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
		if args, err = coerce.Args(b, args, collection, coerce.Any); err != nil {
			return nil, err
		}
		t := args[0].Type
		element, ok := rule(coerce.InSession(b).Mode, t.Element(), args[k].Type)
		if !ok {
			return nil, coerce.NoCommonType(b, args[0], args[k])
		}
		t.Fields = slices.Clone(t.Fields)
		t.Fields[0].Type = element
		if args[0], err = coerce.Cast(b, args[0], t); err != nil {
			return nil, err
		}
		if args[k], err = coerce.Cast(b, args[k], element); err != nil {
			return nil, err
		}
		return bind(b, args)
	}
}

// lookup compiles access to a map by key, or to an array by the offset that place finds for an index.
//
//go:noinline
func lookup(place func(r *kernel.Row, index, length int64) (int64, bool)) kernel.Compiler {
	return choosing(func(r *kernel.Row, args []*vector.Vector, span vector.Span) uint32 {
		if args[0].Type.Kind == types.KindMap {
			if k := position(args, r.Index); k >= 0 {
				return span.Offset + uint32(k)
			}
		} else if k, ok := place(r, kernel.At[int64](args[1], r.Index), int64(span.Len)); ok {
			return span.Offset + uint32(k)
		}
		return vector.NoRow
	})
}

func fromZero(r *kernel.Row, index, length int64) (int64, bool) {
	if index < 0 || index >= length {
		r.Invalid("INVALID_ARRAY_INDEX", "The index %d is outside an array of %d elements. get gives NULL instead.", index, length)
		return 0, false
	}
	return index, true
}

func fromOne(r *kernel.Row, index, length int64) (int64, bool) {
	switch {
	case index == 0:
		indexOfZero(r)
	case max(index, -index) > length:
		r.Invalid("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "The index %d is outside an array of %d elements. try_element_at gives NULL instead.", index, length)
	case index < 0:
		return length + index, true
	default:
		return index - 1, true
	}
	return 0, false
}

func indexOfZero(r *kernel.Row) {
	r.Raise(sqlerr.New("INVALID_INDEX_OF_ZERO", "An index cannot be 0: the first element is 1, and the last is -1."))
}

// position returns the offset at which the second argument first stands among the first's elements or keys, or -1.
func position(args []*vector.Vector, i int) int {
	span, elements, wanted := kernel.At[vector.Span](args[0], i), args[0].Children[0], args[1]
	switch {
	case elements.Valid != nil:
	case elements.Physical == types.Int32:
		return slices.Index(vector.Values[int32](elements)[span.Offset:][:span.Len], kernel.At[int32](wanted, i))
	case elements.Physical == types.Int64:
		return slices.Index(vector.Values[int64](elements)[span.Offset:][:span.Len], kernel.At[int64](wanted, i))
	case elements.Physical == types.Views:
		views, view := vector.Values[vector.View](elements)[span.Offset:][:span.Len], &vector.Values[vector.View](wanted)[i]
		for k := range views {
			if views[k].Equal(view) {
				return k
			}
		}
		return -1
	}
	for k := range int(span.Len) {
		if vector.Compare(elements, int(span.Offset)+k, wanted, i) == 0 {
			return k
		}
	}
	return -1
}

func contains(r *kernel.Row, args []*vector.Vector, i int) bool {
	if position(args, i) >= 0 {
		return true
	}
	span, elements := kernel.At[vector.Span](args[0], i), args[0].Children[0]
	for k := 0; k < int(span.Len) && elements.Valid != nil; k++ {
		if elements.IsNull(int(span.Offset) + k) {
			r.Null()
		}
	}
	return false
}

func bindSize(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if b.Mode == expr.Legacy {
		return b.Call(expr.Coalesce, b.Result(types.Int, args...), expr.Integer(types.Int, -1))
	}
	return b.Result(types.Int, args...), nil
}

// furthest chooses the least element for a direction of -1, and the greatest for 1.
func furthest(direction int) kernel.Compiler {
	return kernel.Of(func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		v := args[0]
		if elementCount(v) < v.Children[0].Len {
			v = kernel.Compact(a, v)
		}
		elements, rows := v.Children[0], memory.Make[uint32](a, n)
		integers, flip := integersOf(a, elements), int64(direction>>1)
		for i, span := range vector.Values[vector.Span](v) {
			best := uint32(vector.NoRow)
			switch {
			case !v.Valid.IsValid(i):
			case integers != nil:
				most := int64(math.MinInt64)
				for row := span.Offset; row < span.Offset+span.Len; row++ {
					if x := integers[row] ^ flip; x >= most {
						best, most = row, x
					}
				}
			default:
				for row := span.Offset; row < span.Offset+span.Len; row++ {
					if !elements.IsNull(int(row)) && (best == vector.NoRow || direction*vector.Compare(elements, int(row), elements, int(best)) > 0) {
						best = row
					}
				}
			}
			rows[i] = best
		}
		return vector.TakeOrNull(a, elements, rows), nil
	})
}
