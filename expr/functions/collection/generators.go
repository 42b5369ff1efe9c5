package collection

import (
	"slices"
	"strconv"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	for _, g := range []struct {
		name, param, summary string
		bind                 coerce.Bind
	}{
		{"explode", "collection", "A row for each element of an array, or each entry of a map", bindExplode("explode_rows")},
		{"posexplode", "collection", "Like explode, with each row's position from 0", bindExplode("posexplode_rows", types.Field{Name: "pos", Type: types.Int})},
		{"inline", "input", "A row for each struct of an array", bindInline},
	} {
		generators.Function(g.name+"("+g.param+")", g.summary+".", g.bind, nil, declare.Generator)
		generators.Function(g.name+"_outer("+g.param+")", g.summary+"; one row of NULLs if there are none.", g.bind, nil, declare.Generator)
	}
	generators.Function("stack(rows, value[, ...])", "The values, laid out in the given number of rows.", bindStack, nil, declare.Generator)

	declare.Internal("explode_rows", asStructs, declare.Safe)
	declare.Internal("posexplode_rows", func(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
		return func(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
			v := kernel.Compact(a, args[0])
			fields := append([]*vector.Vector{offsets(a, v)}, v.Children...)
			return withChildren(a, call.Type, v, newStruct(a, call.Type.Element(), fields[0].Len, fields...)), nil
		}, nil
	}, declare.Safe)
	// A NULL struct is a row of NULLs.
	declare.Internal("inline_rows", reshaping(func(a *vector.Arena, t types.Type, v *vector.Vector) []*vector.Vector {
		rows := newStruct(a, t.Element(), v.Children[0].Len, v.Children[0].Children...)
		for k := range rows.Children {
			rows.Children[k] = kernel.Field(a, v.Children[0], k)
		}
		return []*vector.Vector{rows}
	}), declare.Safe)
}

var collections = coerce.Where("an array or a map", func(t types.Type) bool { return t.Physical() == types.Spans })

func bindExplode(internal string, leading ...types.Field) coerce.Bind {
	return coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		fields := slices.Concat(leading, args[0].Type.Fields)
		if args[0].Type.Kind == types.KindArray {
			fields[len(leading)].Name = "col"
		}
		return declare.As(b, internal).Result(types.Array(types.Struct(fields...)), args...), nil
	}, collections)
}

var bindInline = coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	return declare.As(b, "inline_rows").Result(args[0].Type, args...), nil
}, arrayOf("structs", func(t types.Type) bool { return t.Kind == types.KindStruct }))

// maxStackRows bounds the rows of stack, each of which becomes an expression.
const maxStackRows = 1 << 16

func bindStack(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	count, err := coerce.Constant(b, args[0], "the number of rows")
	if err != nil {
		return nil, err
	}
	if count.Type.Kind != types.KindInt || count.Value.Int < 1 || count.Value.Int > maxStackRows {
		return nil, b.Mismatch("the number of rows must be an INT from 1 to %d", maxStackRows)
	}
	values, rows := args[1:], make([]*expr.Expr, count.Value.Int)
	fields := make([]types.Field, (len(values)+len(rows)-1)/len(rows))
	for k, value := range values {
		field := &fields[k%len(fields)]
		if field.Name = "col" + strconv.Itoa(k%len(fields)); field.Type.Kind == types.KindNull {
			field.Type = value.Type
		} else if value.Type.Kind != types.KindNull && !coerce.SameShape(field.Type, value.Type) {
			return nil, b.Mismatch("%s has values of types %s and %s", field.Name, field.Type, value.Type)
		}
	}
	for i := range rows {
		var named []*expr.Expr
		for k, field := range fields {
			value := expr.Null(field.Type)
			if at := i*len(fields) + k; at < len(values) {
				if value, err = b.Cast(values[at], field.Type); err != nil {
					return nil, err
				}
			}
			named = append(named, expr.Text(field.Name), value)
		}
		rows[i] = expr.NewCall(expr.NamedStruct, types.Struct(fields...), named...)
	}
	return b.Call("array", rows...)
}
