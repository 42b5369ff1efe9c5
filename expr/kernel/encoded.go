package kernel

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Operand returns the values of a flat vector, or the one value of a Constant.
func Operand[T any](v *vector.Vector) []T {
	if v.Form == vector.Constant {
		return vector.Values[T](v.Base)[:1]
	}
	return vector.Values[T](v)
}

// BothValid returns the rows at which neither argument of a Strict, Encoded
// function is NULL. The bitmap may be an argument's own.
func BothValid(a *vector.Arena, x, y *vector.Vector) vector.Bitmap {
	switch {
	case x.Valid == nil:
		return y.Valid
	case y.Valid == nil:
		return x.Valid
	}
	return vector.AllValid(a, x, y)
}

// Retype returns v's rows as values of t, which stores them in the same way.
// A decimal may gain digits, and is then narrow.
func Retype(a *vector.Arena, v *vector.Vector, t types.Type) *vector.Vector {
	v = a.Wrap(*v)
	if v.Type, v.Identity = t, 0; v.Form != vector.Flat {
		v.Base = Retype(a, v.Base, t)
	}
	return v
}

// Retyping is the Compiler of a function that only changes its argument's type.
func Retyping(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
		return Retype(a, args[0], call.Type), nil
	}, nil
}

// Flat lets a kernel that takes only flat vectors serve an Encoded function.
func Flat(compile Compiler) Compiler {
	return adapt(compile, func(t types.Type) types.Type { return t })
}

// Wide is Flat for a kernel that reads and writes all decimals, whatever their
// precision, as decimal.Int128. Its results must fit the call's type, which
// Row.Call does not give.
func Wide(compile Compiler) Compiler {
	return adapt(compile, func(t types.Type) types.Type {
		if t.Kind == types.KindDecimal {
			t.Precision = types.MaxPrecision
		}
		return t
	})
}

func adapt(compile Compiler, stored func(types.Type) types.Type) Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		inner := *call
		inner.Type = stored(call.Type)
		run, err := compile(&inner, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			args = slices.Clone(args)
			for i, v := range args {
				args[i] = vector.Flatten(a, Retype(a, v, stored(v.Type)))
			}
			v, err := run(a, args, n)
			if err != nil || call.Type.Kind != types.KindDecimal {
				return v, err
			}
			return Retype(a, vector.Narrow(a, v), call.Type), nil
		}, err
	}
}

// Fit returns x if ok holds and x fits the decimal type t, and is otherwise Invalid.
func (r *Row) Fit(x decimal.Int128, ok bool, t types.Type) decimal.Int128 {
	if !ok || !x.Fits(int(t.Precision)) {
		r.Invalid("NUMERIC_VALUE_OUT_OF_RANGE", "The value does not fit in DECIMAL(%d,%d). A try_ function gives NULL instead.", t.Precision, t.Scale)
	}
	return x
}

// Compact returns a flat vector of arrays or maps whose children hold exactly
// the rows' elements, in order. A NULL's span is empty.
func Compact(a *vector.Arena, v *vector.Vector) *vector.Vector {
	v = vector.Flatten(a, v)
	spans, next, tight := vector.Values[vector.Span](v), uint32(0), true
	for i, span := range spans {
		tight = tight && span.Offset == next && (span.Len == 0 || v.Valid.IsValid(i))
		next += span.Len
	}
	if tight && int(next) == v.Children[0].Len {
		return v
	}
	picks := NewPicks(a, v.Len)
	for i, span := range spans {
		if v.Valid.IsValid(i) {
			picks.AddSpan(span)
		}
		picks.End(i)
	}
	return picks.Vector(v.Type, v.Valid, v.Children...)
}
