package record

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Grow adds n NULL rows to a flat vector that is being filled, and returns the first.
// The vector must come from vector.NewNulls.
func Grow(a *vector.Arena, v *vector.Vector, n int) int {
	first := v.Len
	v.Len += n
	v.Data, v.Valid = extend(a, v.Data, v.Len*v.Physical.Width()), extend(a, v.Valid, vector.Words(v.Len))
	if v.Physical == types.Fields {
		for _, child := range v.Children {
			Grow(a, child, n)
		}
	}
	return first
}

// extend lengthens s, whose spare capacity is all zeros, and keeps it so.
func extend[T any](a *vector.Arena, s []T, n int) []T {
	if n > cap(s) {
		s = memory.Extend(a, s, 2*n)
	}
	return s[:n]
}

// Set fills row i of a vector whose physical type is T. It returns true, to end a parser's case.
func Set[T any](v *vector.Vector, i int, value T) bool {
	vector.Values[T](v)[i] = value
	v.Valid.Set(i)
	return true
}

// setInteger fills row i of a vector of any integer width, and reports whether n fits.
func setInteger(v *vector.Vector, i int, n int64) bool {
	switch v.Physical {
	case types.Int8:
		return int64(int8(n)) == n && Set(v, i, int8(n))
	case types.Int16:
		return int64(int16(n)) == n && Set(v, i, int16(n))
	case types.Int32:
		return int64(int32(n)) == n && Set(v, i, int32(n))
	}
	return Set(v, i, n)
}

// SetText fills row i of a scalar vector from text, and reports whether that is a value of its type.
func SetText(a *vector.Arena, v *vector.Vector, i int, text string, times *Times) bool {
	switch t := &v.Type; {
	case v.Physical == types.Views:
		return Set(v, i, vector.NewView(a, text))
	case t.Kind == types.KindBoolean:
		return strings.EqualFold(text, "true") && Set(v, i, true) || strings.EqualFold(text, "false") && Set(v, i, false)
	case t.IsIntegral():
		if n, ok := kernel.ShortInt(text); ok {
			return setInteger(v, i, n)
		}
		n, err := strconv.ParseInt(text, 10, 64)
		return err == nil && setInteger(v, i, n)
	case t.IsFloating():
		x, ok := ParseFloat(text, 8*v.Physical.Width())
		return ok && (t.Kind == types.KindFloat && Set(v, i, float32(x)) || Set(v, i, x))
	case t.Kind == types.KindDecimal:
		x, err := decimal.Parse(strings.ReplaceAll(text, ",", ""), int(t.Scale))
		return err == nil && x.Fits(int(t.Precision)) && (v.Physical == types.Int128 && Set(v, i, x) || Set(v, i, int64(x.Lo)))
	case coerce.IsDatetime(*t):
		n, ok := times.Parse(text, t.Kind)
		return ok && setInteger(v, i, n)
	case coerce.IsANSIInterval(*t):
		n, err := calendar.ParseInterval(text, *t)
		return err == nil && setInteger(v, i, n)
	case t.Kind == types.KindCalendarInterval:
		interval, err := calendar.ParseCalendarInterval(text)
		return err == nil && Set(v, i, interval.Bits())
	}
	return false
}

// ParseFloat reads a number of 32 or 64 bits. One that is too large is infinite.
func ParseFloat(text string, bits int) (float64, bool) {
	if x, ok := kernel.ShortDouble(text); ok && bits == 64 {
		return x, true
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(text), bits)
	return x, !errors.Is(err, strconv.ErrSyntax) && !strings.Contains(text, "_")
}

// Reader returns the kernel of from_json or from_csv. read fills row i of out, which
// starts as NULL, and reports whether the text was well formed.
func Reader(call *expr.Expr, read func(a *vector.Arena, out *vector.Vector, i int, text string) bool) expr.Kernel {
	options := OptionsOf(call)
	corrupt := options.CorruptField(call.Type)
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		out := vector.NewNulls(a, call.Type, n)
		for i := range n {
			if args[0].IsNull(i) || read(a, out, i, kernel.Text(args[0], i)) {
				continue
			}
			if options.FailFast() {
				return nil, sqlerr.New("MALFORMED_RECORD_IN_PARSING", "`%s` cannot read '%s' as %s. The mode PERMISSIVE gives NULLs instead.",
					call.Name, kernel.Text(args[0], i), strings.ToUpper(call.Type.String()))
			}
			if call.Type.Kind == types.KindStruct {
				out.Valid.Set(i)
			}
			if corrupt >= 0 {
				Set(out.Children[corrupt], i, kernel.At[vector.View](args[0], i))
			}
		}
		return out, nil
	}
}

// NeverFails is the Function.Safe of a Reader: its options must leave nothing to refuse.
func NeverFails(call *expr.Expr) bool { return len(OptionsOf(call)) == 0 }
