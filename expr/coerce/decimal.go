package coerce

import (
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/vector/types"
)

// minAdjustedScale is the scale that a result keeps when it has too many digits.
const minAdjustedScale = 6

// DecimalFor returns the decimal type that Spark gives to values of type t.
func DecimalFor(t types.Type) types.Type {
	switch t.Kind {
	case types.KindDecimal:
		return t
	case types.KindTinyInt:
		return types.Decimal(3, 0)
	case types.KindSmallInt:
		return types.Decimal(5, 0)
	case types.KindInt:
		return types.Decimal(10, 0)
	case types.KindBigInt:
		return types.Decimal(20, 0)
	case types.KindFloat:
		return types.Decimal(14, 7)
	case types.KindDouble:
		return types.Decimal(30, 15)
	}
	return types.Decimal(types.MaxPrecision, 18)
}

// DecimalOperand is DecimalFor for an operand beside a decimal, where an
// integer literal has only the digits that it needs.
func DecimalOperand(e *expr.Expr) types.Type {
	if e.Op == expr.OpLiteral && e.Type.IsIntegral() && e.Type.Kind != types.KindTinyInt && !e.Value.Null {
		return types.Decimal(len(strings.TrimPrefix(strconv.FormatInt(e.Value.Int, 10), "-")), 0)
	}
	return DecimalFor(e.Type)
}

// WiderDecimal returns the decimal type that holds both x and y. Past 38
// digits it gives up fractional ones.
func WiderDecimal(x, y types.Type) types.Type {
	whole := int(max(x.Precision-x.Scale, y.Precision-y.Scale))
	scale := min(int(max(x.Scale, y.Scale)), types.MaxPrecision-whole)
	return types.Decimal(whole+scale, scale)
}

// BoundedDecimal returns DECIMAL(precision, scale) with both cut to 38.
func BoundedDecimal(precision, scale int) types.Type {
	return types.Decimal(min(precision, types.MaxPrecision), min(scale, types.MaxPrecision))
}

// AdjustedDecimal returns the type of an arithmetic result that would need
// precision and scale. Past 38 digits it gives up fractional ones, down to six.
func AdjustedDecimal(precision, scale int) types.Type {
	if precision <= types.MaxPrecision {
		return types.Decimal(precision, scale)
	}
	return types.Decimal(types.MaxPrecision, max(types.MaxPrecision-(precision-scale), min(scale, minAdjustedScale)))
}
