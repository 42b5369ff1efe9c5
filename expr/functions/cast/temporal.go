// Package cast declares CAST, TRY_CAST and the functions named after types.
package cast

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector/types"
)

// conversion is one way of casting. Its kernel takes a flat vector that is never narrow.
type conversion struct {
	// compile is nil if the cast is not allowed.
	compile kernel.Compiler
	// safe says that the kernel never raises an error.
	safe bool
}

// temporalConversion returns the cast between two different scalar types, of
// which at least one is a date, a timestamp or an interval, and neither is NULL's.
func temporalConversion(from, to types.Type, mode expr.Mode) conversion {
	return conversion{}
}
