package simplify

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// comparison puts a literal on the right, and in the type of what it is compared with.
func comparison(e *expr.Expr) *expr.Expr {
	if e.Args[0].Op == expr.OpLiteral && e.Args[1].Op != expr.OpLiteral {
		e = rel.Test(expr.Mirrored(e.Name), e.Args[1], e.Args[0])
	}
	return withoutCast(e)
}

// withoutCast rewrites a comparison of CAST(x AS wider) with literals into one
// of x, if its type holds them exactly. Scans can prune by such a comparison.
func withoutCast(e *expr.Expr) *expr.Expr {
	cast := e.Args[0]
	if !cast.Is(expr.Cast) || !widens(cast.Args[0].Type, cast.Type) {
		return e
	}
	args := []*expr.Expr{cast.Args[0]}
	for _, arg := range e.Args[1:] {
		literal := narrowed(arg, args[0].Type)
		if literal == nil {
			return e
		}
		args = append(args, literal)
	}
	return withoutCast(withArgs(e, args))
}

var integerDigits = map[types.Kind]int{types.KindTinyInt: 3, types.KindSmallInt: 5, types.KindInt: 10, types.KindBigInt: 19}

// widens reports whether from and to are exact numeric types, and to holds every value of from.
func widens(from, to types.Type) bool {
	switch {
	case from.IsIntegral() && to.IsIntegral():
		return from.Kind <= to.Kind
	case to.Kind != types.KindDecimal:
		return false
	case from.IsIntegral():
		return integerDigits[from.Kind] <= int(to.Precision-to.Scale)
	}
	return from.Kind == types.KindDecimal && from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
}

// narrowed returns the literal e in the narrower type t, or nil if that does not hold it.
func narrowed(e *expr.Expr, t types.Type) *expr.Expr {
	if e.Op != expr.OpLiteral || e.Value.High != 0 {
		return nil
	}
	if e.Value.Null {
		return expr.Null(t)
	}
	n := e.Value.Int
	for range e.Type.Scale - t.Scale {
		if n%10 != 0 {
			return nil
		}
		n /= 10
	}
	bound := math.Pow10(int(t.Precision))
	if t.IsIntegral() {
		bound = math.Ldexp(1, 8*t.Physical().Width()-1)
	}
	if math.Abs(float64(n)) >= bound {
		return nil
	}
	return expr.Integer(t, n)
}
