// Package cast declares CAST, TRY_CAST and the functions named after types.
package cast

import (
	"fmt"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "Conversion"

func init() {
	family.Function("cast(x)", "x as a value of another type.", bind, compile,
		declare.Written("CAST(x AS type)"), declare.Encoded, declare.Fused(fuse), declare.SafeIf(func(call *expr.Expr) bool {
			return find(call.Args[0].Type, call.Type, call.Mode).safe
		}))
	for _, t := range []types.Type{
		types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
		types.Decimal(10, 0), types.String, types.Binary, types.Date, types.Timestamp,
	} {
		name, _, _ := strings.Cut(t.String(), "(")
		family.Function(name+"(x)", "CAST(x AS "+strings.ToUpper(name)+").", func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
			return b.Cast(args[0], t)
		}, nil)
	}
}

func bind(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	from := args[0].Type
	if from.Kind == types.KindNull && args[0].Op == expr.OpLiteral {
		return expr.Null(b.Target), nil
	}
	if find(from, b.Target, b.Mode).compile == nil {
		return nil, b.Mismatch("%s cannot be cast to %s", typeName(from), typeName(b.Target))
	}
	return b.Result(b.Target, args...), nil
}

func typeName(t types.Type) string { return strings.ToUpper(t.String()) }

func compile(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	from := call.Args[0].Type
	c := find(from, call.Type, call.Mode)
	if c.compile == nil {
		return nil, fmt.Errorf("%s cannot be cast to %s", from, call.Type)
	}
	return c.compile(call, env)
}

// conversion is one way of casting. Its kernel takes a flat vector, which may be a narrow decimal.
type conversion struct {
	// compile is nil if the cast is not allowed.
	compile kernel.Compiler
	// safe says that the kernel never raises an error.
	safe bool
}

// find returns the conversion between two types.
func find(from, to types.Type, mode expr.Mode) conversion {
	switch {
	case from.Equal(to), from.Physical() == types.Views && to.Physical() == types.Views:
		return conversion{compile: kernel.Retyping, safe: true}
	case from.Kind == types.KindNull:
		return conversion{compile: kernel.Of(func(a *vector.Arena, _ []*vector.Vector, n int) (*vector.Vector, error) {
			return vector.NewNulls(a, to, n), nil
		}), safe: true}
	case to.Kind == types.KindNull:
		return conversion{}
	case from.IsNested() || to.IsNested():
		return nestedConversion(from, to, mode)
	case coerce.IsTemporal(from) || coerce.IsTemporal(to):
		c := temporalConversion(from, to, mode)
		if c.compile != nil && from.Kind == types.KindDecimal {
			c.compile = kernel.Flat(c.compile)
		}
		return c
	case to.Kind == types.KindString:
		return conversion{compile: toString(from), safe: true}
	case from.Kind == types.KindString:
		return conversion{compile: fromString(to), safe: mode != expr.ANSI}
	case to.Kind == types.KindBinary && from.IsIntegral() && mode == expr.Legacy:
		return conversion{compile: kernel.Rows(bigEndian), safe: true}
	case from.Kind == types.KindBinary || to.Kind == types.KindBinary:
		return conversion{}
	}
	return conversion{compile: betweenNumbers(from, to), safe: mode != expr.ANSI || alwaysFits(from, to)}
}

// converter casts a flat vector, and returns a flat one that is never narrow.
type converter func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error)

func newConverter(from, to types.Type, mode expr.Mode, env *expr.Env) (converter, error) {
	call := expr.NewCall(expr.Cast, to, expr.Column{Type: from}.Ref())
	call.Mode = mode
	run, err := compile(call, env)
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		if v.Len == 0 {
			return vector.NewNulls(a, to, 0), nil
		}
		v, err := run(a, []*vector.Vector{v}, v.Len)
		if err != nil {
			return nil, err
		}
		return vector.Flatten(a, v), nil
	}, err
}

// Strings returns CAST(v AS STRING), as a flat vector, for a vector of any type and form.
func Strings(env *expr.Env, a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	convert, err := newConverter(v.Type, types.String, expr.NewBinder(env).Mode, env)
	if err != nil {
		return nil, err
	}
	return convert(a, vector.FlattenNarrow(a, v))
}
