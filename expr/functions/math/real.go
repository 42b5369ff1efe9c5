// Package math declares the mathematical and bitwise functions.
package math

import (
	"math"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector/types"
)

const family = "Math"

func init() {
	expr.Register(&expr.Function{
		Name: "sqrt", Family: family, Usage: "sqrt(x)", Summary: "The square root of x.",
		MinArgs: 1, MaxArgs: 1, Strict: true, Safe: expr.AlwaysSafe,
		Bind:    coerce.Returns(types.Double, coerce.Double),
		Compile: kernel.Unary(math.Sqrt),
	})
}
