package cast

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// nestedConversion casts an array, a map or a struct part by part, to its own kind or to a string.
func nestedConversion(from, to types.Type, mode expr.Mode) conversion {
	asText := to.Kind == types.KindString
	if !asText && (from.Kind != to.Kind || len(from.Fields) != len(to.Fields)) {
		return conversion{}
	}
	targets, safe := make([]types.Type, len(from.Fields)), true
	for i, field := range from.Fields {
		if targets[i] = to; !asText {
			targets[i] = to.Fields[i].Type
		}
		part := find(field.Type, targets[i], mode)
		if part.compile == nil {
			return conversion{}
		}
		safe = safe && part.safe
	}
	// Outside ANSI mode a failure would leave a NULL key.
	if to.Kind == types.KindMap && mode != expr.ANSI && !keepsKeys(from.Element(), to.Element(), mode) {
		return conversion{}
	}
	return conversion{safe: safe, compile: func(call *expr.Expr, env *expr.Env) (_ expr.Kernel, err error) {
		converters := make([]converter, len(targets))
		for i, target := range targets {
			if converters[i], err = newConverter(from.Fields[i].Type, target, mode, env); err != nil {
				return nil, err
			}
		}
		finish, err := kernel.Retyping(call, env)
		if asText {
			finish, err = kernel.Rows(joinParts)(call, env)
		}
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			v, err := convertParts(a, args[0], converters)
			if err != nil {
				return nil, err
			}
			return finish(a, []*vector.Vector{v}, n)
		}, err
	}}
}

func keepsKeys(from, to types.Type, mode expr.Mode) bool {
	return find(from, to, expr.ANSI).safe || mode == expr.Legacy && from.IsNumeric() && to.IsIntegral()
}

// convertParts returns v with its children cast. Parts of no row are left out, lest they fail.
func convertParts(a *vector.Arena, v *vector.Vector, converters []converter) (_ *vector.Vector, err error) {
	if v.Physical == types.Spans {
		v = kernel.Compact(a, v)
	}
	result := a.Wrap(*v)
	result.Children = slices.Clone(v.Children)
	for i, child := range v.Children {
		if v.Physical == types.Fields {
			child = kernel.Field(a, v, i)
		}
		if result.Children[i], err = converters[i](a, child); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// joinParts writes row i of a nested vector whose children have been cast to strings.
func joinParts(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	v, span, brackets, between := args[0], vector.Span{Offset: uint32(i), Len: 1}, "{}", ", "
	if v.Physical == types.Spans {
		span, between = kernel.At[vector.Span](v, i), " -> "
	}
	if v.Type.Kind == types.KindArray {
		brackets = "[]"
	}
	text := append(r.Buffer, brackets[0])
	for k := range int(span.Len) {
		if k > 0 {
			text = append(text, ", "...)
		}
		for c, child := range v.Children {
			if c > 0 {
				text = append(text, between...)
			}
			if row := int(span.Offset) + k; child.IsNull(row) {
				text = append(text, "null"...)
			} else {
				text = append(text, kernel.Text(child, row)...)
			}
		}
	}
	return r.Bytes(append(text, brackets[1]))
}
