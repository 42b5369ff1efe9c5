// Package vectortest gives tests memory, and random types and vectors.
package vectortest

import (
	"flag"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Cleaner is a *testing.T, a *testing.B or a *rapid.T.
type Cleaner interface{ Cleanup(func()) }

// Budget returns a query's budget of limit bytes, which lasts until the test ends.
func Budget(t Cleaner, limit int64) *memory.Budget {
	root := memory.NewRoot(limit, slog.New(slog.DiscardHandler))
	query := root.Query("query", 0)
	t.Cleanup(func() {
		query.Close()
		root.Close()
	})
	return query
}

// Arena returns an arena that lasts until the test ends.
func Arena(t Cleaner) *vector.Arena { return vector.NewArena(Budget(t, 1<<30)) }

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

var scalars = []types.Type{
	types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double,
	types.Decimal(12, 2), types.Decimal(38, 4), types.String, types.Date,
}

// Type draws an orderable type, nested at most depth deep.
func Type(t *rapid.T, depth int) types.Type {
	switch shape := rapid.IntRange(0, 7).Draw(t, "shape"); {
	case depth > 0 && shape == 6:
		return types.Array(Type(t, depth-1))
	case depth > 0 && shape == 7:
		return types.Struct(types.Field{Name: "a", Type: Type(t, depth-1)}, types.Field{Name: "b", Type: Type(t, depth-1)})
	}
	return rapid.SampledFrom(scalars).Draw(t, "type")
}

// Value draws a value of type typ. NULLs, repeats and extremes are common.
func Value(t *rapid.T, typ types.Type) vector.Value {
	n := rapid.Int64Range(-6, 7).Draw(t, "value")
	if n == 7 {
		return vector.Value{Null: true}
	}
	switch physical := typ.Physical(); {
	case typ.Kind == types.KindBoolean:
		return vector.Value{Int: n & 1}
	case physical == types.Int128 && n%3 == 0:
		return vector.Int128Value(decimal.Int128{Lo: 1, Hi: n})
	case typ.IsFloating():
		return vector.Value{Float: []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1.5, -2}[max(n, -n)]}
	case physical == types.Views:
		return vector.Value{Text: strings.Repeat("abcd", int(max(n, 0))) + strconv.Itoa(int(n))[:n&1]}
	case typ.IsNested():
		count := int64(1)
		if physical == types.Spans {
			count = n & 3
		}
		var parts []vector.Value
		for range count {
			for _, field := range typ.Fields {
				parts = append(parts, Value(t, field.Type))
			}
		}
		return vector.Value{Parts: parts}
	case typ.IsIntegral() && n == 6:
		return vector.Value{Int: 1<<(8*physical.Width()-1) - 1}
	case typ.IsIntegral() && n == -6:
		return vector.Value{Int: -1 << (8*physical.Width() - 1)}
	}
	return vector.Value{Int: n}
}

// Vector draws n rows of type typ, in any form.
func Vector(t *rapid.T, a *vector.Arena, typ types.Type, n int) *vector.Vector {
	flat := func(n int) *vector.Vector {
		values := make([]vector.Value, n)
		for i := range values {
			values[i] = Value(t, typ)
		}
		return vector.FromValues(a, typ, values)
	}
	switch rapid.IntRange(0, 4).Draw(t, "form") {
	case 3:
		base, codes := flat(5), memory.Make[uint32](a, n)
		base.Identity = vector.NewIdentity()
		for i := range codes {
			codes[i] = rapid.Uint32Range(0, 4).Draw(t, "code")
		}
		return vector.Select(a, base, codes)
	case 4:
		return vector.NewConstant(a, typ, Value(t, typ), n)
	}
	return flat(n)
}
