package analyzer

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

func (a analyzer) literal(l *ast.Literal) *expr.Expr {
	switch l.Kind {
	case ast.Boolean:
		return expr.Bool(l.Text == "true")
	case ast.Number:
		return number(l)
	case ast.String:
		return expr.Text(l.Text)
	case ast.Typed:
		return a.typedLiteral(l)
	}
	return expr.Null(types.Null)
}

func number(l *ast.Literal) *expr.Expr {
	digits := strings.TrimRight(l.Text, "YSLFBD")
	t, bits := types.Double, 64
	switch suffix := l.Text[len(digits):]; {
	case suffix == "Y":
		t, bits = types.TinyInt, 8
	case suffix == "S":
		t, bits = types.SmallInt, 16
	case suffix == "L":
		t = types.BigInt
	case suffix == "F":
		t, bits = types.Float, 32
	case suffix == "BD":
		return decimalLiteral(l, digits)
	case suffix == "" && !strings.Contains(digits, "E"):
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return decimalLiteral(l, digits)
		}
		if int64(int32(n)) == n {
			return expr.Integer(types.Int, n)
		}
		return expr.Integer(types.BigInt, n)
	}
	var value vector.Value
	var err error
	if t.IsIntegral() {
		value.Int, err = strconv.ParseInt(digits, 10, bits)
	} else {
		value.Float, err = strconv.ParseFloat(digits, bits)
	}
	if err != nil {
		fail(l, "INVALID_NUMERIC_LITERAL_RANGE", "The number %s does not fit in %s.", digits, typeName(t))
	}
	return expr.Literal(t, value)
}

// decimalLiteral gives a number just the digits with which it is written.
func decimalLiteral(l *ast.Literal, text string) *expr.Expr {
	mantissa, exponentText, _ := strings.Cut(text, "E")
	exponent, exponentErr := strconv.ParseInt(cmp.Or(exponentText, "0"), 10, 32)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, scale := max(1, len(strings.TrimLeft(whole+fraction, "-0"))), len(fraction)-int(exponent)
	precision := max(digits, scale, digits-scale)
	if exponentErr != nil || precision > types.MaxPrecision {
		fail(l, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "The number has more than %d digits.", types.MaxPrecision)
	}
	scale = max(scale, 0)
	return expr.Literal(types.Decimal(precision, scale), vector.Int128Value(must(decimal.Parse(text, scale))))
}

func (a analyzer) typedLiteral(l *ast.Literal) *expr.Expr {
	zone := must(calendar.LoadZone(a.env.Expr.Settings.TimeZone))
	instant, special := calendar.ParseSpecial(l.Text, a.env.Expr.Now, zone)
	var t types.Type
	var value vector.Value
	var ok bool
	switch l.Type {
	case "DATE":
		date, _ := zone.Split(instant)
		if ok = special; !ok {
			date, ok = calendar.ParseDate(l.Text)
		}
		t, value.Int = types.Date, int64(date)
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		if t, value.Int, ok = types.Timestamp, instant, special; !ok {
			value.Int, ok = calendar.ParseTimestamp(l.Text, zone)
		}
	case "TIMESTAMP_NTZ":
		if t = types.TimestampNTZ; special {
			value.Int, ok = zone.ToWall(instant)
		} else {
			value.Int, ok = calendar.ParseTimestampNTZ(l.Text)
		}
	case "X":
		bytes, err := hex.DecodeString(strings.Repeat("0", len(l.Text)%2) + l.Text)
		t, value.Text, ok = types.Binary, string(bytes), err == nil
	case "INTERVAL":
		var err error
		if value.Int, t, err = calendar.ParseUnits(l.Text); err != nil {
			fail(l, "INVALID_TYPED_LITERAL", "%s", sqlerr.From(err).Message)
		}
		ok = true
	default:
		fail(l, "UNSUPPORTED_TYPED_LITERAL", "There are no literals of the type %s: only DATE, TIMESTAMP, TIMESTAMP_NTZ, TIMESTAMP_LTZ, INTERVAL and X.", l.Type)
	}
	if !ok {
		fail(l, "INVALID_TYPED_LITERAL", "'%s' is not a valid %s.", l.Text, typeName(t))
	}
	return expr.Literal(t, value)
}

func interval(i *ast.Interval) *expr.Expr {
	if i.To != "" {
		part := i.Parts[0]
		t, ok := intervalType(part.Unit, i.To)
		if !ok || t.From == t.To {
			fail(i, "INVALID_INTERVAL_FORMAT", "There is no interval from %s to %s.", part.Unit, i.To)
		}
		value, err := calendar.ParseInterval(part.Value, t)
		if check(i, err); part.Negative {
			value = -value
		}
		return expr.Integer(t, value)
	}
	var text strings.Builder
	for _, part := range i.Parts {
		amount := strings.TrimSpace(part.Value)
		if strings.ContainsFunc(amount, unicode.IsLetter) {
			fail(i, "INVALID_INTERVAL_FORMAT", "'%s' is not a number of %ss.", amount, part.Unit)
		}
		if positive, negative := strings.CutPrefix(amount, "-"); part.Negative && negative {
			amount = positive
		} else if part.Negative {
			amount = "-" + strings.TrimPrefix(amount, "+")
		}
		text.WriteString(" " + amount + " " + part.Unit)
	}
	value, t, err := calendar.ParseUnits(text.String()[1:])
	check(i, err)
	return expr.Integer(t, value)
}

// text returns a literal as CAST(literal AS STRING) gives it.
func (a analyzer) text(literal *expr.Expr) string {
	return a.fold(a.cast(ast.Place{}, literal, types.String)).Value.Text
}
