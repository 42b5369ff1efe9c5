package json

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func checkSchema(b expr.Binder, schema types.Type) error {
	if !schema.IsNested() {
		return b.Mismatch("the schema must be a struct, an array or a map, not %s", strings.ToUpper(schema.String()))
	}
	if schema.Kind == types.KindMap && schema.Fields[0].Type.Kind != types.KindString {
		return b.Mismatch("the keys of a map must be strings")
	}
	for _, f := range schema.Fields {
		if f.Type.IsNested() {
			if err := checkSchema(b, f.Type); err != nil {
				return err
			}
		}
	}
	return nil
}

// reader converts documents to vectors.
type reader struct {
	document
	times  *record.Times
	arena  *vector.Arena
	buffer []byte
}

func compileReader(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	options := record.OptionsOf(call)
	times, err := record.NewTimes(options, env, calendar.NewParser)
	r := reader{document: document{dialect: dialectOf(options)}, times: times}
	return record.Reader(call, func(a *vector.Arena, out *vector.Vector, i int, s string) bool {
		if r.arena = a; !r.parse(s) {
			return strings.TrimSpace(s) == ""
		}
		// Where an array of structs is expected, one object is an array of one.
		if out.Type.Kind == types.KindArray && out.Type.Element().Kind == types.KindStruct && r.nodes[0].kind == object {
			row := record.Grow(a, out.Children[0], 1)
			return record.Set(out, i, vector.Span{Offset: uint32(row), Len: 1}) && r.fill(out.Children[0], row, 0)
		}
		return r.nodes[0].kind != null && r.fill(out, i, 0)
	}), err
}

// fill sets row i of v, which is NULL, from node at, and reports whether all of
// that fitted. A struct keeps the fields that did, and so does what holds it.
func (r *reader) fill(v *vector.Vector, i, at int) bool {
	n := r.nodes[at]
	switch {
	case n.kind == null:
		v.Valid.Clear(i)
		return true
	case v.Type.Kind == types.KindStruct && n.kind == object:
		v.Valid.Set(i)
		ok := true
		for child := range r.children(at) {
			for k := range v.Type.Fields {
				if v.Type.Fields[k].Name == r.nodes[child-1].text && !r.fill(v.Children[k], i, child) {
					ok = false
				}
			}
		}
		return ok
	case v.Type.Kind == types.KindArray && n.kind == array, v.Type.Kind == types.KindMap && n.kind == object:
		return r.fillElements(v, i, at)
	case v.Type.Kind == types.KindString && n.kind != text:
		r.buffer = r.appendValue(r.buffer[:0], at)
		return record.Set(v, i, vector.NewView(r.arena, r.buffer))
	case v.Type.Kind == types.KindBinary && n.kind == text:
		data, err := base64.StdEncoding.AppendDecode(r.arena.AllocPacked(len(n.text))[:0], kernel.AsBytes(n.text))
		return err == nil && record.Set(v, i, vector.ViewOf(data))
	case v.Type.Kind == types.KindTimestamp && n.kind == integer:
		seconds, err := strconv.ParseInt(n.text, 10, 64)
		timestamp, fits := calendar.MulAdd(seconds, calendar.Second, 0)
		return err == nil && fits && record.Set(v, i, timestamp)
	}
	return suits(n, v.Type) && record.SetText(r.arena, v, i, n.text, r.times)
}

// suits reports whether a scalar of type t may be read from the node's text.
func suits(n node, t types.Type) bool {
	switch n.kind {
	case boolean:
		return t.Kind == types.KindBoolean
	case integer, float:
		return t.IsNumeric()
	case text:
		return t.Kind == types.KindString || t.Kind == types.KindDecimal || coerce.IsTemporal(t) || t.IsFloating() && isNonNumber(n.text)
	}
	return false
}

func (r *reader) fillElements(v *vector.Vector, i, at int) bool {
	count, values := r.count(at), v.Children[len(v.Children)-1]
	first := values.Len
	for _, child := range v.Children {
		record.Grow(r.arena, child, count)
	}
	ok, row := true, first
	for child := range r.children(at) {
		if v.Type.Kind == types.KindMap {
			record.Set(v.Children[0], row, vector.NewView(r.arena, r.nodes[child-1].text))
		}
		if !r.fill(values, row, child) {
			if ok = false; values.IsNull(row) {
				return false
			}
		}
		row++
	}
	return record.Set(v, i, vector.Span{Offset: uint32(first), Len: uint32(count)}) && ok
}

// inference finds the type of a document.
type inference struct {
	document
	options record.Options
	times   *record.Times
}

func inferSchema(s string, options record.Options, times *record.Times) (types.Type, error) {
	in := inference{document{dialect: dialectOf(options)}, options, times}
	if strings.TrimSpace(s) == "" {
		return types.String, nil
	}
	if !in.parse(s) {
		return types.Null, sqlerr.New("MALFORMED_RECORD_IN_PARSING", "'%s' is not JSON: it goes wrong at byte %d.", s, len(s)-len(in.rest)+1)
	}
	t, _ := withoutEmptyStructs(in.typeOf(0))
	return t, nil
}

func (in *inference) typeOf(at int) types.Type {
	n := in.nodes[at]
	switch n.kind {
	case null:
		return types.Null
	case array:
		element := types.Null
		for child := range in.children(at) {
			element = commonType(element, in.typeOf(child))
		}
		return types.Array(element)
	case object:
		var fields []types.Field
		for child := range in.children(at) {
			fields = append(fields, types.Field{Name: in.nodes[child-1].text, Type: in.typeOf(child)})
		}
		return mergedStruct(fields)
	case text:
		if _, ok := in.times.Parse(n.text, types.KindTimestamp); ok && in.options.Flag("inferTimestamp", false) {
			return types.Timestamp
		}
		if n.text == "" {
			return types.Null
		}
		return types.String
	}
	_, err := strconv.ParseInt(n.text, 10, 64)
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.text, "-"), ".")
	switch {
	case in.options.Flag("primitivesAsString", false):
		return types.String
	case n.kind == boolean:
		return types.Boolean
	case err == nil:
		return types.BigInt
	case n.kind == integer:
		return record.InferWhole(n.text)
	case in.options.Flag("prefersDecimal", false) && !strings.ContainsAny(n.text, "eEIN") && len(whole+fraction) <= types.MaxPrecision:
		return types.Decimal(len(strings.TrimLeft(whole, "0")+fraction), len(fraction))
	}
	return types.Double
}

// mergedStruct sorts fields by name, and makes one of those with the same name.
func mergedStruct(fields []types.Field) types.Type {
	slices.SortStableFunc(fields, func(f, g types.Field) int { return strings.Compare(f.Name, g.Name) })
	var merged []types.Field
	for _, f := range fields {
		if last := len(merged) - 1; last >= 0 && merged[last].Name == f.Name {
			merged[last].Type = commonType(merged[last].Type, f.Type)
		} else {
			merged = append(merged, f)
		}
	}
	return types.Struct(merged...)
}

func commonType(x, y types.Type) types.Type {
	switch {
	case x.Kind == types.KindNull || x.Equal(y):
		return y
	case y.Kind == types.KindNull:
		return x
	case x.Kind == types.KindStruct && y.Kind == types.KindStruct:
		return mergedStruct(slices.Concat(x.Fields, y.Fields))
	case x.Kind == types.KindArray && y.Kind == types.KindArray:
		return types.Array(commonType(x.Element(), y.Element()))
	case !x.IsNumeric() || !y.IsNumeric():
		return types.String
	case x.IsFloating() || y.IsFloating():
		return types.Double
	}
	x, y = coerce.DecimalFor(x), coerce.DecimalFor(y)
	if wider := coerce.WiderDecimal(x, y); wider.Scale == max(x.Scale, y.Scale) {
		return wider
	}
	return types.Double
}

// withoutEmptyStructs drops the fields that hold nothing, and reports whether anything is left.
func withoutEmptyStructs(t types.Type) (types.Type, bool) {
	switch t.Kind {
	case types.KindArray:
		element, ok := withoutEmptyStructs(t.Element())
		return types.Array(element), ok
	case types.KindStruct:
		var kept []types.Field
		for _, f := range t.Fields {
			if inner, ok := withoutEmptyStructs(f.Type); ok && f.Name != "" {
				kept = append(kept, types.Field{Name: f.Name, Type: inner})
			}
		}
		return types.Struct(kept...), len(kept) > 0
	}
	return t, true
}
