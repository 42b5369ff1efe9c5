package source

import (
	"strings"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Compare orders two values of a type that a Summary can bound. Neither is NULL.
func Compare(t types.Type, x, y vector.Value) int {
	switch {
	case t.IsFloating():
		return vector.CompareFloats(x.Float, y.Float)
	case t.Physical() == types.Views:
		return strings.Compare(x.Text, y.Text)
	}
	return x.Int128().Cmp(y.Int128())
}
