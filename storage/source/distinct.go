package source

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
)

// Distinct returns the different values of the flat vector v, told apart bit by bit, and each row's place among them.
// It returns nil as soon as tooMany holds for the values that it has found in the first so many rows.
func Distinct(a *vector.Arena, v *vector.Vector, tooMany func(values, rows int) bool) (values *vector.Vector, codes []uint32) {
	budget := a.Budget().Child("dictionary", 0)
	defer budget.Close()
	exact := AsBits(a, v)
	groups, codes := keys.NewGroups(budget, []types.Type{exact.Type}, false), memory.Make[uint32](a, v.Len)
	for from, mark := 0, a.Mark(); from < v.Len; {
		n := min(vector.BatchRows, v.Len-from)
		from += copy(codes[from:], groups.Assign(a, &vector.Batch{Columns: []*vector.Vector{vector.Slice(a, exact, from, n)}, Len: n}))
		if a.Rewind(mark); tooMany(groups.Len(), from) {
			return nil, nil
		}
	}
	examples := memory.Make[uint32](a, groups.Len())
	for row, code := range codes {
		examples[code] = uint32(row)
	}
	return vector.FlattenNarrow(a, vector.Select(a, v, examples)), codes
}

// AsBits returns v under a type whose values are equal only if their bits are, unlike -0.0 and 0.0.
func AsBits(a *vector.Arena, v *vector.Vector) *vector.Vector {
	exact := a.Wrap(*v)
	switch v.Physical {
	case types.Float32:
		exact.Type = types.Int
	case types.Float64, types.Int64:
		exact.Type = types.BigInt
	case types.Int128:
		exact.Type = types.Decimal(types.MaxPrecision, 0)
	}
	exact.Physical = exact.Type.Physical()
	return exact
}
