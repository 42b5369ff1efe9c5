package json

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/expr/kernel"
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
	// places has, for each struct of many fields, their positions by name.
	places map[*types.Field]map[string]int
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
	n := &r.nodes[at]
	switch kind := v.Type.Kind; {
	case n.kind == text && kind == types.KindString && len(r.resolved) == 0:
		return record.Set(v, i, kernel.Part(n.text))
	case n.kind == integer && kind == types.KindBigInt:
		if value, ok := kernel.ShortInt(n.text); ok {
			return record.Set(v, i, value)
		}
	case n.kind == float && kind == types.KindDouble:
		if value, ok := kernel.ShortDouble(n.text); ok {
			return record.Set(v, i, value)
		}
	case n.kind == object && kind == types.KindStruct:
		return r.fillFields(v, i, at)
	case n.kind == array && kind == types.KindArray, n.kind == object && kind == types.KindMap:
		return r.fillElements(v, i, at)
	}
	return r.fillScalar(v, i, at)
}

func (r *reader) fillFields(v *vector.Vector, i, at int) bool {
	v.Valid.Set(i)
	ok, fields, nodes := true, v.Type.Fields, r.nodes[:r.nodes[at].end]
	for key := at + 1; key < len(nodes); key = nodes[key+1].end {
		// Of several fields with one name, the last is filled.
		k, name := len(fields)-1, nodes[key].text
		if k >= fewFields {
			k = r.placesOf(fields)[name] - 1
		}
		for k >= 0 && !sameKey(fields[k].Name, name) {
			k--
		}
		if k >= 0 && !r.fill(v.Children[k], i, key+1) {
			ok = false
		}
	}
	return ok
}

// fewFields is the most among which a key is searched for one by one.
const fewFields = 24

// placesOf returns the position of each field, counting from 1.
func (r *reader) placesOf(fields []types.Field) map[string]int {
	places := r.places[&fields[0]]
	if places == nil {
		places = make(map[string]int, len(fields))
		for k, field := range fields {
			places[field.Name] = k + 1
		}
		if r.places == nil {
			r.places = map[*types.Field]map[string]int{}
		}
		r.places[&fields[0]] = places
	}
	return places
}

// fillScalar has the cases that are too rare to burden fill.
func (r *reader) fillScalar(v *vector.Vector, i, at int) bool {
	n := &r.nodes[at]
	switch {
	case n.kind == null:
		v.Valid.Clear(i)
		return true
	case v.Type.Kind == types.KindBoolean:
		return n.kind == boolean && record.Set(v, i, n.text[0] == 't')
	case v.Type.Kind == types.KindString && n.kind != text:
		r.buffer = r.appendValue(r.buffer[:0], at)
		return record.Set(v, i, kernel.Copy(r.arena, r.buffer))
	case v.Type.Kind == types.KindBinary && n.kind == text:
		data, err := base64.StdEncoding.AppendDecode(r.arena.AllocPacked(len(n.text))[:0], kernel.AsBytes(n.text))
		return err == nil && record.Set(v, i, vector.ViewOf(data))
	case v.Type.Kind == types.KindTimestamp && n.kind == integer:
		seconds, err := strconv.ParseInt(n.text, 10, 64)
		timestamp, fits := calendar.MulAdd(seconds, calendar.Second, 0)
		return err == nil && fits && record.Set(v, i, timestamp)
	}
	return suits(n, &v.Type) && record.SetText(r.arena, v, i, n.text, r.times)
}

// suits reports whether a scalar of type t may be read from the node's text.
func suits(n *node, t *types.Type) bool {
	switch n.kind {
	case integer, float:
		return t.IsNumeric()
	case text:
		return t.Kind == types.KindString || t.Kind == types.KindDecimal || coerce.IsTemporal(*t) || t.IsFloating() && isNonNumber(n.text)
	}
	return false
}

func (r *reader) fillElements(v *vector.Vector, i, at int) bool {
	count, values := int(r.nodes[at].count), v.Children[len(v.Children)-1]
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
