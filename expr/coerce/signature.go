package coerce

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector/types"
)

// Param is what a function expects of one argument.
type Param struct {
	name string
	// accepts reports that a type needs no cast.
	accepts func(types.Type) bool
	// convert returns the type to which any other is implicitly cast.
	convert func(types.Type) (types.Type, bool)
}

// Parameters of one type.
var (
	Boolean      = To(types.Boolean)
	Int          = To(types.Int)
	BigInt       = To(types.BigInt)
	Float        = To(types.Float)
	Double       = To(types.Double)
	String       = To(types.String)
	Binary       = To(types.Binary)
	Date         = To(types.Date)
	Timestamp    = To(types.Timestamp)
	TimestampNTZ = To(types.TimestampNTZ)
)

// Parameters that take a class of types, each as it is.
var (
	Any       = Where("any type", func(types.Type) bool { return true })
	Orderable = Where("a type that can be ordered", types.Type.IsOrderable)
	NoMaps    = Where("a type without maps", func(t types.Type) bool { return !t.Holds(types.KindMap) })
	// Numeric casts a string or NULL to DOUBLE.
	Numeric  = class("a number", types.Type.IsNumeric, types.Double, types.KindString)
	Integral = class("an integer", types.Type.IsIntegral, types.Int)
	// Decimal casts any other number or a string to its DecimalFor type.
	Decimal = Param{"DECIMAL", isKind(types.KindDecimal), func(t types.Type) (types.Type, bool) {
		return DecimalFor(t), canCastImplicitly(t, types.Double)
	}}
	// AnyTimestamp takes both timestamp types, and casts a string or a date to TIMESTAMP.
	AnyTimestamp = OneOf(Timestamp, TimestampNTZ)
	YearMonth    = class("a year-month interval", isKind(types.KindYearMonthInterval), types.Interval(types.Year, types.Month))
	DayTime      = class("a day-time interval", isKind(types.KindDayTimeInterval), types.Interval(types.Day, types.Second))
	Array        = class("an array", isKind(types.KindArray), types.Array(types.Null))
	Map          = class("a map", isKind(types.KindMap), types.Map(types.Null, types.Null))
	Struct       = Where("a struct", isKind(types.KindStruct))
)

func isKind(kind types.Kind) func(types.Type) bool {
	return func(t types.Type) bool { return t.Kind == kind }
}

// class takes the types that pass accepts, and casts NULL and the kinds from to usual.
func class(name string, accepts func(types.Type) bool, usual types.Type, from ...types.Kind) Param {
	return Param{name, accepts, func(t types.Type) (types.Type, bool) {
		return usual, t.Kind == types.KindNull || slices.Contains(from, t.Kind)
	}}
}

// To takes t, and whatever can be implicitly cast to it.
func To(t types.Type) Param {
	return Param{strings.ToUpper(t.String()), t.Equal, func(from types.Type) (types.Type, bool) { return t, canCastImplicitly(from, t) }}
}

// Exactly takes only t and NULL.
func Exactly(t types.Type) Param { return class(strings.ToUpper(t.String()), t.Equal, t) }

// Where takes the types that pass accepts, and casts nothing.
func Where(name string, accepts func(types.Type) bool) Param {
	return Param{name, accepts, func(t types.Type) (types.Type, bool) { return t, false }}
}

// OneOf takes what any of params takes as it is, or else casts for the first that can.
func OneOf(params ...Param) Param {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return Param{
		strings.Join(names, " or "),
		func(t types.Type) bool {
			return slices.ContainsFunc(params, func(p Param) bool { return p.accepts(t) })
		},
		func(t types.Type) (types.Type, bool) {
			for _, p := range params {
				if to, ok := p.convert(t); ok {
					return to, true
				}
			}
			return t, false
		},
	}
}

// canCastImplicitly reports whether a function that expects the type to takes a from.
func canCastImplicitly(from, to types.Type) bool {
	if from.Kind == types.KindString && isAtomic(to) {
		return true
	}
	if from.Kind == types.KindArray && to.Kind == types.KindArray {
		return canCastImplicitly(from.Element(), to.Element())
	}
	return CanAssign(from, to)
}

// CanAssign reports whether a value of type from may be stored in a column of type to.
func CanAssign(from, to types.Type) bool {
	if from.Kind == to.Kind {
		return slices.EqualFunc(from.Fields, to.Fields, func(f, g types.Field) bool { return CanAssign(f.Type, g.Type) })
	}
	return from.Kind == types.KindNull || from.IsNumeric() && to.IsNumeric() ||
		IsDatetime(from) && IsDatetime(to) || to.Kind == types.KindString && !from.IsNested()
}

// Args fits each argument to its parameter. The last parameter serves all further arguments.
func Args(b expr.Binder, args []*expr.Expr, params ...Param) (fitted []*expr.Expr, err error) {
	fitted = slices.Clone(args)
	for i, arg := range args {
		p := params[min(i, len(params)-1)]
		if p.accepts(arg.Type) {
			continue
		}
		to, ok := p.convert(arg.Type)
		if !ok {
			return nil, b.Mismatch("argument %d must be %s, not %s", i+1, p.name, strings.ToUpper(arg.Type.String()))
		}
		if fitted[i], err = Cast(b, arg, to); err != nil {
			return nil, err
		}
	}
	return fitted, nil
}

// Bind is the type of expr.Function.Bind.
type Bind = func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error)

// Then returns a Bind that fits the arguments to params and passes them to bind.
func Then(bind Bind, params ...Param) Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		args, err := Args(b, args, params...)
		if err != nil {
			return nil, err
		}
		return bind(b, args)
	}
}

// Returns is the Bind of a function with the given result type and parameters.
func Returns(result types.Type, params ...Param) Bind {
	return Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) { return b.Result(result, args...), nil }, params...)
}

// ReturnsFirst is the Bind of a function whose result has its first argument's type.
func ReturnsFirst(params ...Param) Bind {
	return Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return b.Result(args[0].Type, args...), nil
	}, params...)
}

// Defaults returns bind with optional arguments filled in: defaults stand for
// the last of the function's MaxArgs arguments.
func Defaults(bind Bind, defaults ...*expr.Expr) Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return bind(b, slices.Concat(args, defaults[len(defaults)-(b.Function.MaxArgs-len(args)):]))
	}
}

// Try is the Bind of a try_ function: the function name in Mode Try.
func Try(name string) Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) { return b.In(expr.Try).Call(name, args...) }
}

// Constant folds an argument that must have one value for the whole query into a literal.
func Constant(b expr.Binder, arg *expr.Expr, what string) (*expr.Expr, error) {
	if !arg.IsConstant() {
		return nil, b.Mismatch("%s must be a constant", what)
	}
	return expr.Fold(b.Env, arg)
}
