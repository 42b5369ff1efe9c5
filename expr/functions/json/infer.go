package json

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector/types"
)

func inferSchema(s string, options record.Options, times *record.Times) (types.Type, error) {
	if strings.TrimSpace(s) == "" {
		return types.String, nil
	}
	d := NewDecoder(options, times)
	if d.emptyIsNull = true; !d.parse(s) {
		return types.Null, sqlerr.New("MALFORMED_RECORD_IN_PARSING", "'%s' is not JSON: it goes wrong at byte %d.", s, len(s)-len(d.rest)+1)
	}
	var shape Shape
	d.Observe(&shape, 0)
	t, _ := WithoutEmptyStructs(shape.Type())
	return t, nil
}

// Shape is what the values seen at one place have in common. The zero Shape has seen none.
type Shape struct {
	// typ has no Fields: a struct's are in fields, and an array's in element.
	typ     types.Type
	element *Shape
	fields  map[string]*Shape
	// name is the key of a field. first and next spare a look-up where objects keep their order.
	name        string
	first, next *Shape
}

// Type returns the type that holds all the values. It is that of NULL if they were all null.
func (s *Shape) Type() types.Type {
	switch s.typ.Kind {
	case types.KindArray:
		return types.Array(s.element.Type())
	case types.KindStruct:
		var fields []types.Field
		for name, field := range s.fields {
			fields = append(fields, types.Field{Name: name, Type: field.Type()})
		}
		return mergedStruct(fields)
	}
	return s.typ
}

// Observe widens s to hold the value at a node.
func (d *Decoder) Observe(s *Shape, at int) {
	switch n, kind := &d.nodes[at], s.typ.Kind; {
	case n.kind == null || kind == types.KindString:
	case n.kind == array && (kind == types.KindNull || kind == types.KindArray):
		if kind == types.KindNull {
			s.typ.Kind, s.element = types.KindArray, &Shape{}
		}
		for child := range d.children(at) {
			d.Observe(s.element, child)
		}
	case n.kind == object && (kind == types.KindNull || kind == types.KindStruct):
		if kind == types.KindNull {
			s.typ.Kind, s.fields = types.KindStruct, map[string]*Shape{}
		}
		expected := &s.first
		for child := range d.children(at) {
			if key := d.nodes[child-1].text; *expected == nil || (*expected).name != key {
				*expected = d.field(s, key)
			}
			d.Observe(*expected, child)
			expected = &(*expected).next
		}
	case n.kind == array || n.kind == object:
		s.typ = types.String
	case n.kind == integer && kind == types.KindBigInt && len(n.text) < 19, n.kind == float && kind == types.KindDouble:
	default:
		s.typ = commonType(s.typ, d.scalarType(n))
	}
}

func (d *Decoder) field(s *Shape, key string) *Shape {
	field := s.fields[key]
	if field == nil {
		field = &Shape{name: strings.Clone(key)}
		s.fields[field.name] = field
		d.Fields++
	}
	return field
}

func (d *Decoder) scalarType(n *node) types.Type {
	if n.kind == text {
		if d.timestamps {
			if _, ok := d.times.Parse(n.text, types.KindTimestamp); ok {
				return types.Timestamp
			}
		}
		if n.text == "" && d.emptyIsNull {
			return types.Null
		}
		return types.String
	}
	switch whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.text, "-"), "."); {
	case d.onlyStrings:
		return types.String
	case n.kind == boolean:
		return types.Boolean
	case n.kind == integer:
		if _, err := strconv.ParseInt(n.text, 10, 64); err == nil {
			return types.BigInt
		}
		return record.InferWhole(n.text)
	case d.decimals && !strings.ContainsAny(n.text, "eEIN") && len(whole+fraction) <= types.MaxPrecision:
		return types.Decimal(max(1, len(strings.TrimLeft(whole, "0")+fraction)), len(fraction))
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

// MergeStructs returns the inferred type that holds the values of two structs.
func MergeStructs(x, y types.Type) types.Type { return mergedStruct(slices.Concat(x.Fields, y.Fields)) }

func commonType(x, y types.Type) types.Type {
	switch {
	case x.Kind == types.KindNull || x.Equal(y):
		return y
	case y.Kind == types.KindNull:
		return x
	case x.Kind == types.KindStruct && y.Kind == types.KindStruct:
		return MergeStructs(x, y)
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

// WithoutEmptyStructs drops the fields that hold nothing, and reports whether anything is left.
func WithoutEmptyStructs(t types.Type) (types.Type, bool) {
	switch t.Kind {
	case types.KindArray:
		element, ok := WithoutEmptyStructs(t.Element())
		return types.Array(element), ok
	case types.KindStruct:
		var kept []types.Field
		for _, f := range t.Fields {
			if inner, ok := WithoutEmptyStructs(f.Type); ok && f.Name != "" {
				kept = append(kept, types.Field{Name: f.Name, Type: inner})
			}
		}
		return types.Struct(kept...), len(kept) > 0
	}
	return t, true
}
