package cast

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

func toString(from types.Type) kernel.Compiler {
	if from.Kind == types.KindBoolean {
		return kernel.Unary(strconv.FormatBool)
	}
	return kernel.Numbers(
		kernel.Integers(kernel.UnaryRow(integerText[int8]), kernel.UnaryRow(integerText[int16]), kernel.UnaryRow(integerText[int32]), kernel.UnaryRow(integerText[int64])),
		kernel.UnaryRow(floatText[float32]), kernel.UnaryRow(floatText[float64]),
		kernel.Wide(kernel.UnaryRow(func(r *kernel.Row, x decimal.Int128) vector.View {
			if r.Call.Mode == expr.Legacy {
				return r.Bytes(decimal.AppendScientific(r.Buffer, x, int(from.Scale)))
			}
			return r.Bytes(decimal.Append(r.Buffer, x, int(from.Scale)))
		})))
}

func integerText[T simd.Integer](r *kernel.Row, x T) vector.View { return r.Int(int64(x)) }

func floatText[T float32 | float64](r *kernel.Row, x T) vector.View {
	return r.Bytes(kernel.AppendFloat(r.Buffer, x))
}

func fromString(to types.Type) kernel.Compiler {
	switch to.Kind {
	case types.KindBoolean:
		return kernel.UnaryRow(parseBoolean)
	case types.KindFloat:
		return kernel.UnaryRow(parseFloat[float32])
	case types.KindDouble:
		return kernel.UnaryRow(parseFloat[float64])
	case types.KindDecimal:
		return kernel.Wide(kernel.UnaryRow(func(r *kernel.Row, s string) decimal.Int128 {
			x, err := decimal.Parse(trimSpaces(s), int(to.Scale))
			switch {
			case errors.Is(err, decimal.ErrSyntax):
				unreadable(r, s, to)
			case errors.Is(err, decimal.ErrHuge):
				r.Invalid("NUMERIC_OUT_OF_SUPPORTED_RANGE", "The value %.100s has more than 38 digits.", s)
			default:
				r.Fit(x, err == nil, to)
			}
			return x
		}))
	}
	return byInteger(to, kernel.UnaryRow(parseInteger[int8]), kernel.UnaryRow(parseInteger[int16]), kernel.UnaryRow(parseInteger[int32]), kernel.UnaryRow(parseInteger[int64]))
}

func unreadable(r *kernel.Row, s string, to types.Type) {
	if r.Call.Mode != expr.ANSI {
		r.Null()
		return
	}
	r.Invalid("CAST_INVALID_INPUT", "The string '%.100s' cannot be read as %s. TRY_CAST gives NULL instead.", s, typeName(to))
}

// trimSpaces is Java's String.trim.
func trimSpaces(s string) string { return strings.TrimFunc(s, func(c rune) bool { return c <= ' ' }) }

func parseBoolean(r *kernel.Row, s string) bool {
	switch strings.ToLower(calendar.Trim(s)) {
	case "t", "true", "y", "yes", "1":
		return true
	case "f", "false", "n", "no", "0":
	default:
		unreadable(r, s, types.Boolean)
	}
	return false
}

func parseInteger[T simd.Integer](r *kernel.Row, s string) T {
	if x, ok := kernel.ShortInt(s); ok && int64(T(x)) == x {
		return T(x)
	}
	digits := calendar.Trim(s)
	if r.Call.Mode == expr.Legacy {
		// A fraction is dropped, and may be all there is.
		if whole, fraction, found := strings.Cut(digits, "."); found && strings.Trim(fraction, "0123456789") == "" {
			if digits = whole; whole == "" || whole == "+" || whole == "-" {
				return 0
			}
		}
	}
	x, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || int64(T(x)) != x {
		unreadable(r, s, r.Call.Type)
	}
	return T(x)
}

func parseFloat[T float32 | float64](r *kernel.Row, s string) T {
	if x, ok := kernel.ShortDouble(s); ok && r.Call.Type.Kind == types.KindDouble {
		return T(x)
	}
	text := trimSpaces(s)
	// Java allows a suffix after the digits, and a sign before NaN.
	if end := len(text) - 1; end > 0 && strings.IndexByte("dDfF", text[end]) >= 0 && text[end-1] <= '9' {
		text = text[:end]
	} else if text == "-NaN" || text == "+NaN" {
		text = text[1:]
	}
	x, err := strconv.ParseFloat(text, 8*r.Call.Type.Physical().Width())
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(text, "_") {
		unreadable(r, s, r.Call.Type)
	}
	return T(x)
}
