package arithmetic

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/fused"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// narrowLimit bounds the exact results that are computed in 64 bits, with room to round them.
const narrowLimit = 1 << 62

// decimals compiles +, - or *: in 64 bits for a batch whose values allow it, and otherwise row by row.
func decimals(op simd.Operator) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		xScale, yScale := scales(call)
		xUp, yUp, drop := alignment(op, call)
		rowByRow, err := kernel.Wide(kernel.BinaryRow(func(r *kernel.Row, x, y decimal.Int128) decimal.Int128 {
			var ok bool
			switch op {
			case simd.Multiply:
				x, ok = decimal.Multiply(x, y, drop)
			case simd.Subtract:
				x, ok = decimal.Sum(x, xScale, y.Neg(), yScale, int(call.Type.Scale))
			default:
				x, ok = decimal.Sum(x, xScale, y, yScale, int(call.Type.Scale))
			}
			return r.Fit(x, ok, call.Type)
		}))(call, env)
		if max(xUp, yUp, drop) >= len(decimal.Pow10) {
			return rowByRow, err
		}
		// A result type of few digits holds any result. One of many holds any that is narrow.
		alwaysFits := call.Type.Physical() == types.Int64
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			x, y := vector.Narrow(a, args[0]), vector.Narrow(a, args[1])
			if x.Physical != types.Int64 || y.Physical != types.Int64 {
				return rowByRow(a, args, n)
			}
			if !alwaysFits && fused.Reach(op, vector.Magnitude[int64](a, x)*math.Pow10(xUp), vector.Magnitude[int64](a, y)*math.Pow10(yUp)) >= narrowLimit {
				if op == simd.Multiply && drop == 0 {
					return wideProducts(a, call.Type, x, y, n), nil
				}
				return rowByRow(a, args, n)
			}
			result := vector.NewPhysical(a, call.Type, types.Int64, n)
			result.Valid = kernel.BothValid(a, x, y)
			values := vector.Values[int64](result)
			simd.Combine(op, values, kernel.Scaled(a, kernel.Operand[int64](x), xUp), kernel.Scaled(a, kernel.Operand[int64](y), yUp))
			if drop > 0 {
				for i, exact := range values {
					values[i] = decimal.DivideHalfUp(exact, decimal.Pow10[drop])
				}
			}
			return result, nil
		}, err
	}
}

// alignment returns the digits that the operands gain before op, and that its exact result loses.
func alignment(op simd.Operator, call *expr.Expr) (xUp, yUp, drop int) {
	xScale, yScale := scales(call)
	if op == simd.Multiply {
		return 0, 0, xScale + yScale - int(call.Type.Scale)
	}
	exact := max(xScale, yScale)
	return exact - xScale, exact - yScale, exact - int(call.Type.Scale)
}

func scales(call *expr.Expr) (x, y int) {
	return int(call.Args[0].Type.Scale), int(call.Args[1].Type.Scale)
}

// wideProducts multiplies narrow decimals, whose product never has over 38 digits.
func wideProducts(a *vector.Arena, t types.Type, x, y *vector.Vector, n int) *vector.Vector {
	result := vector.New(a, t, n)
	result.Valid = kernel.BothValid(a, x, y)
	left, right := kernel.Operand[int64](x), kernel.Operand[int64](y)
	products := vector.Values[decimal.Int128](result)
	for i := range products {
		products[i] = decimal.Mul64(left[min(i, len(left)-1)], right[min(i, len(right)-1)])
	}
	return result
}
