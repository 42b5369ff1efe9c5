// Package coerce is Spark's type coercion: the type that several values share,
// and the implicit casts that fit arguments to a function's signature.
// Mode Legacy follows Spark with ANSI off; the other modes follow ANSI.
package coerce

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector/types"
)

// Tightest returns the type that holds both x and y without promoting to a
// string or to a decimal wider than both.
func Tightest(mode expr.Mode, x, y types.Type) (types.Type, bool) {
	if x.IsNested() && x.Kind == y.Kind {
		return fieldwise(mode, x, y, Tightest)
	}
	if x.Kind > y.Kind {
		x, y = y, x
	}
	switch {
	case x.Equal(y), x.Kind == types.KindNull:
		return y, true
	case x.IsIntegral() && y.Kind == types.KindDecimal:
		return y, y.Precision-y.Scale >= DecimalFor(x).Precision
	case x.IsNumeric() && (y.IsIntegral() || y.IsFloating()):
		if y.Kind == types.KindFloat && mode != expr.Legacy {
			return types.Double, true
		}
		return y, true
	case IsDatetime(x) && IsDatetime(y):
		if x.Kind == types.KindTimestamp {
			return x, true
		}
		return y, true
	case IsANSIInterval(x) && x.Kind == y.Kind:
		return types.Interval(min(x.From, y.From), max(x.To, y.To)), true
	}
	return types.Null, false
}

// Wider returns the type to which x and y are both cast in CASE, IN, COALESCE and set operations.
func Wider(mode expr.Mode, x, y types.Type) (types.Type, bool) {
	if x.IsNested() && x.Kind == y.Kind {
		return fieldwise(mode, x, y, Wider)
	}
	if t, ok := WiderWithoutStrings(mode, x, y); ok {
		return t, true
	}
	if y.Kind == types.KindString {
		x, y = y, x
	}
	switch {
	case x.Kind != types.KindString || !isAtomic(y):
		return types.Null, false
	case mode == expr.Legacy:
		return x, y.Kind != types.KindBoolean && y.Kind != types.KindBinary
	case y.IsIntegral():
		return types.BigInt, true
	case y.IsNumeric():
		return types.Double, true
	}
	return y, !IsANSIInterval(y)
}

// WiderWithoutStrings is Wider for the places where a string matches only a string.
func WiderWithoutStrings(mode expr.Mode, x, y types.Type) (types.Type, bool) {
	if x.IsNested() && x.Kind == y.Kind {
		return fieldwise(mode, x, y, WiderWithoutStrings)
	}
	if t, ok := Tightest(mode, x, y); ok || !x.IsNumeric() || !y.IsNumeric() {
		return t, ok
	}
	if x.IsFloating() || y.IsFloating() {
		return types.Double, true
	}
	return WiderDecimal(DecimalFor(x), DecimalFor(y)), true
}

// Rule finds the type that two types share: Tightest, Wider or WiderWithoutStrings.
type Rule func(mode expr.Mode, x, y types.Type) (types.Type, bool)

func fieldwise(mode expr.Mode, x, y types.Type, rule Rule) (types.Type, bool) {
	if len(x.Fields) != len(y.Fields) {
		return types.Null, false
	}
	fields := slices.Clone(x.Fields)
	for i, other := range y.Fields {
		var ok bool
		if fields[i].Type, ok = rule(mode, fields[i].Type, other.Type); !ok || !strings.EqualFold(fields[i].Name, other.Name) {
			return types.Null, false
		}
	}
	return types.Type{Kind: x.Kind, Fields: fields}, true
}

// Common returns the Wider type of all of ts; the NULL type for none.
func Common(mode expr.Mode, ts ...types.Type) (types.Type, bool) { return CommonBy(Wider, mode, ts...) }

// CommonBy is Common under another rule.
func CommonBy(rule Rule, mode expr.Mode, ts ...types.Type) (common types.Type, ok bool) {
	// With ANSI off a string joins types that share nothing else, so it goes first.
	if i := slices.IndexFunc(ts, holdsStrings); i >= 0 && mode == expr.Legacy {
		common = ts[i]
	}
	for _, t := range ts {
		if common, ok = rule(mode, common, t); !ok {
			return types.Null, false
		}
	}
	return common, true
}

func holdsStrings(t types.Type) bool {
	return t.Kind == types.KindString || t.Kind == types.KindArray && holdsStrings(t.Element())
}

// Comparable returns the type in which x and y are compared by =, < and their kin.
func Comparable(mode expr.Mode, x, y types.Type) (types.Type, bool) {
	if x.IsNested() && x.Kind == y.Kind {
		if SameShape(x, y) {
			return x, true
		}
		return Tightest(mode, x, y)
	}
	if y.Kind == types.KindString {
		x, y = y, x
	}
	if mode == expr.Legacy && x.Kind == types.KindString && isAtomic(y) {
		if y.Kind == types.KindDecimal {
			return types.Double, true
		}
		return y, !IsANSIInterval(y)
	}
	return Wider(mode, x, y)
}

// SameShape reports whether x and y differ at most in the names of fields.
func SameShape(x, y types.Type) bool {
	if !x.IsNested() {
		return x.Equal(y)
	}
	return x.Kind == y.Kind && slices.EqualFunc(x.Fields, y.Fields, func(f, g types.Field) bool { return SameShape(f.Type, g.Type) })
}

// Unify casts exprs to their Common type, or reports a mismatch for the function being bound.
func Unify(b expr.Binder, exprs ...*expr.Expr) ([]*expr.Expr, types.Type, error) {
	return UnifyBy(Wider, b, exprs...)
}

// UnifyBy is Unify under another rule.
func UnifyBy(rule Rule, b expr.Binder, exprs ...*expr.Expr) ([]*expr.Expr, types.Type, error) {
	t, ok := CommonBy(rule, b.Mode, expr.Types(exprs)...)
	if !ok {
		return nil, t, NoCommonType(b, exprs...)
	}
	cast, err := CastAll(b, t, exprs...)
	return cast, t, err
}

// NoCommonType returns the error for arguments whose types do not go together.
func NoCommonType(b expr.Binder, exprs ...*expr.Expr) error {
	var names []string
	for _, e := range exprs {
		if name := strings.ToUpper(e.Type.String()); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return b.Mismatch("it cannot take the types %s together", strings.Join(names, ", "))
}

// CastAll casts each of exprs to t, implicitly.
func CastAll(b expr.Binder, t types.Type, exprs ...*expr.Expr) (cast []*expr.Expr, err error) {
	cast = make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		if cast[i], err = Cast(b, e, t); err != nil {
			return nil, err
		}
	}
	return cast, nil
}

// Cast is an implicit cast. Even under a try_ function it runs in the session's mode.
func Cast(b expr.Binder, e *expr.Expr, t types.Type) (*expr.Expr, error) {
	return InSession(b).Cast(e, t)
}

// InSession returns b in the session's mode if it is in Mode Try, which changes no coercion.
func InSession(b expr.Binder) expr.Binder {
	if b.Mode == expr.Try {
		b.Mode = expr.NewBinder(b.Env).Mode
	}
	return b
}

// IsDatetime reports whether t is DATE or a timestamp.
func IsDatetime(t types.Type) bool {
	return t.Kind >= types.KindDate && t.Kind <= types.KindTimestampNTZ
}

// IsANSIInterval reports whether t is a year-month or a day-time interval.
func IsANSIInterval(t types.Type) bool {
	return t.Kind == types.KindYearMonthInterval || t.Kind == types.KindDayTimeInterval
}

// IsInterval reports whether t is an interval of any kind.
func IsInterval(t types.Type) bool { return IsANSIInterval(t) || t.Kind == types.KindCalendarInterval }

// IsTemporal reports whether t is a date, a timestamp or any interval.
func IsTemporal(t types.Type) bool {
	return t.Kind >= types.KindDate && t.Kind <= types.KindCalendarInterval
}

func isAtomic(t types.Type) bool {
	return t.Kind != types.KindNull && t.Kind < types.KindCalendarInterval
}
