// Package json declares the functions that read and write JSON text.
package json

import (
	"strconv"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "JSON"

func init() {
	onlyText := coerce.Exactly(types.String)
	family.Function("get_json_object(json, path)", "The value at a path such as '$.a[0].b' or '$.a[*].b', as text. NULL if there is none, or json is malformed.",
		coerce.Returns(types.String, onlyText), kernel.Stateful(getObject), declare.Safe, func(f *expr.Function) { f.Together = "get_json_objects" })
	declare.Internal("get_json_objects", compileObjects, declare.Safe)
	family.Function("json_tuple(json, key[, ...])", "One row with the values of the keys of a JSON object, as text.",
		bindTuple, compileTuple, declare.Generator, declare.SeesNulls, declare.Safe)
	family.Function("json_array_length(json)", "The number of elements of a JSON array; NULL for anything else.", coerce.Returns(types.Int, onlyText),
		kernel.Stateful(arrayLength), declare.Safe)
	family.Function("json_object_keys(json)", "The keys of a JSON object; NULL for anything else.", coerce.Returns(types.Array(types.String), onlyText),
		kernel.Stateful(objectKeys), declare.Safe)
	family.Function("from_json(json, schema[, options])", "Reads json as a struct, an array or a map. What does not fit the schema is NULL, unless the option mode is FAILFAST.",
		record.BindReader(checkSchema), compileReader, declare.SafeIf(record.NeverFails))
	family.Function("to_json(value[, options])", "Writes a struct, an array or a map as JSON.",
		record.BindWriter(coerce.Where("a struct, an array or a map", types.Type.IsNested)), kernel.PerCall(compileWriter))
	family.Function("schema_of_json(json[, options])", "The type of a constant JSON text, as from_json takes it.", record.BindInference(inferSchema), nil)
}

func arrayLength() kernel.Compiler {
	d := document{dialect: pathDialect}
	return kernel.UnaryRow(func(r *kernel.Row, s string) int32 {
		if !d.parse(s) || d.nodes[0].kind != array {
			r.Null()
			return 0
		}
		return int32(d.nodes[0].count)
	})
}

func objectKeys() kernel.Compiler {
	d := document{dialect: pathDialect}
	return kernel.Arrays(func(r *kernel.Row, args []*vector.Vector, i int, out *kernel.List[vector.View]) {
		if !d.parse(kernel.Text(args[0], i)) || d.nodes[0].kind != object {
			r.Null()
			return
		}
		for child := range d.children(0) {
			out.Add(r.Text(d.nodes[child-1].text))
		}
	})
}

func bindTuple(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	fields := make([]types.Field, len(args)-1)
	for i := range fields {
		fields[i] = types.Field{Name: "c" + strconv.Itoa(i), Type: types.String}
	}
	return coerce.Returns(types.Array(types.Struct(fields...)), coerce.Where("STRING", types.String.Equal))(b, args)
}

func compileTuple(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	d := document{dialect: pathDialect}
	var buffer []byte
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result, rows := vector.New(a, call.Type, n), vector.NewNulls(a, call.Type.Element(), n)
		result.Children, rows.Valid = []*vector.Vector{rows}, nil
		for i := range n {
			vector.Values[vector.Span](result)[i] = vector.Span{Offset: uint32(i), Len: 1}
			if args[0].IsNull(i) || !d.parse(kernel.Text(args[0], i)) || d.nodes[0].kind != object {
				continue
			}
			for child := range d.children(0) {
				for k, keys := range args[1:] {
					if d.nodes[child].kind != null && !keys.IsNull(i) && kernel.Text(keys, i) == d.nodes[child-1].text {
						buffer = d.appendText(buffer[:0], child)
						record.Set(rows.Children[k], i, kernel.Copy(a, buffer))
					}
				}
			}
		}
		return result, nil
	}, nil
}
