package sortkey

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func drawRows(t *rapid.T, a *vector.Arena) (Order, *vector.Batch) {
	var order Order
	b := &vector.Batch{Len: rapid.IntRange(1, 90).Draw(t, "rows")}
	for i := range rapid.IntRange(1, 4).Draw(t, "keys") {
		order = append(order, Key{i, rapid.Bool().Draw(t, "descending"), rapid.Bool().Draw(t, "nulls first")})
		b.Columns = append(b.Columns, vectortest.Vector(t, a, vectortest.Type(t, 2), b.Len))
	}
	return order, b
}

func checkSort(t interface{ Fatalf(string, ...any) }, a *vector.Arena, budget *memory.Budget, order Order, b *vector.Batch) {
	want := vector.Sequence(a, 0, b.Len)
	slices.SortStableFunc(want, func(i, j uint32) int { return order.Compare(b, int(i), b, int(j)) })
	if got, _ := Sort(a, budget, order, b); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got[:min(len(got), 100)], want[:min(len(want), 100)])
	}
}

func TestSortAgreesWithAStableComparisonSort(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		order, b := drawRows(t, a)
		checkSort(t, a, vectortest.Budget(t, 1<<30), order, b)
	})
}

func TestBatchComparisonsAgreeWithCompare(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		order, x := drawRows(t, a)
		y := &vector.Batch{Len: x.Len}
		for _, v := range x.Columns {
			y.Columns = append(y.Columns, vectortest.Vector(t, a, v.Type, x.Len))
		}
		changes := order.Changes(a, &vector.Batch{}, x)
		for i, sign := range order.CompareRows(a, x, y) {
			if want := cmp.Compare(order.Compare(x, i, y, i), 0); int(sign) != want {
				t.Fatalf("row %d: got %d, want %d", i, sign, want)
			}
			if want := i == 0 || order.Compare(x, i, x, i-1) != 0; (changes[i] == 1) != want {
				t.Fatalf("row %d: change is %d", i, changes[i])
			}
		}
	})
}

var shapes = map[string]func(r *rand.Rand) vector.Value{
	"uniform": func(r *rand.Rand) vector.Value { return vector.Value{Int: int64(r.Uint64())} },
	"few":     func(r *rand.Rand) vector.Value { return vector.Value{Int: r.Int64N(5), Null: r.IntN(9) == 0} },
	"skewed":  func(r *rand.Rand) vector.Value { return vector.Value{Int: r.Int64() >> r.IntN(64)} },
	"nested": func(r *rand.Rand) vector.Value {
		return vector.Value{Int: r.Int64N(1<<r.IntN(63)) * int64(r.IntN(40)/39)}
	},
	"text": func(r *rand.Rand) vector.Value {
		return vector.Value{Text: "id-" + strings.Repeat("\x00", r.IntN(3)) + fmt.Sprint(r.IntN(3000))[1:]}
	},
	"text with a huge prefix": func(r *rand.Rand) vector.Value {
		return vector.Value{Text: strings.Repeat("x", r.IntN(100)/99*5000) + fmt.Sprint(r.IntN(20)), Null: r.IntN(9) == 0}
	},
	"text that is long": func(r *rand.Rand) vector.Value {
		return vector.Value{Text: fmt.Sprint(r.IntN(2), strings.Repeat("x", 70), r.IntN(300))}
	},
}

func shaped(a *vector.Arena, shape string, n int) *vector.Vector {
	r, values := rand.New(rand.NewPCG(1, 2)), make([]vector.Value, n)
	for i := range values {
		values[i] = shapes[shape](r)
	}
	if strings.HasPrefix(shape, "text") {
		return vector.FromValues(a, types.String, values)
	}
	return vector.FromValues(a, types.BigInt, values)
}

func TestSortOfManyRows(t *testing.T) {
	const n = 20_000
	a, budget := vectortest.Arena(t), vectortest.Budget(t, 1<<30)
	for shape := range shapes {
		b := &vector.Batch{Columns: []*vector.Vector{shaped(a, shape, n), shaped(a, "skewed", n)}, Len: n}
		checkSort(t, a, budget, Order{{Column: 0}, {Column: 1, Descending: true}}, b)
		checkSort(t, a, budget, Order{{Column: 0, Descending: true}}, b)
		checkSort(t, a, budget, Order{{Column: 0, NullsFirst: true}, {Column: 0, Descending: true}, {Column: 1}}, b)
	}
}

// Short values come first, so that the ranges of later batches have more parts.
func TestSortOfManyNestedRows(t *testing.T) {
	const n = 3 * vector.BatchRows
	a, budget, r := vectortest.Arena(t), vectortest.Budget(t, 1<<30), rand.New(rand.NewPCG(1, 2))
	var draw func(t types.Type, most int) vector.Value
	draw = func(t types.Type, most int) vector.Value {
		value := vector.Value{Null: r.IntN(30) == 0, Int: r.Int64N(8) / 7, Text: "xy"[:r.IntN(9)/4]}
		count := len(t.Fields)
		if t.Kind == types.KindArray {
			count = r.IntN(most + 1)
		}
		for k := range count {
			value.Parts = append(value.Parts, draw(t.Fields[k%len(t.Fields)].Type, most/2))
		}
		return value
	}
	numbers := types.Array(types.BigInt)
	record := types.Struct(types.Field{Name: "text", Type: types.String}, types.Field{Name: "numbers", Type: numbers})
	for _, nested := range []types.Type{numbers, record, types.Array(types.String), types.Array(numbers), types.Array(record)} {
		for _, longest := range []int{3, 2 * maxElements} {
			values := make([]vector.Value, n)
			for i := range values {
				values[i] = draw(nested, i*(longest+1)/n)
			}
			b := &vector.Batch{Columns: []*vector.Vector{vector.FromValues(a, nested, values), shaped(a, "few", n)}, Len: n}
			checkSort(t, a, budget, Order{{Column: 0}, {Column: 1}}, b)
			checkSort(t, a, budget, Order{{Column: 0, Descending: true, NullsFirst: true}, {Column: 1}}, b)
		}
	}
}

func BenchmarkSort(b *testing.B) {
	const n = 1 << 20
	for shape := range shapes {
		b.Run(shape, func(b *testing.B) {
			a, budget := vectortest.Arena(b), vectortest.Budget(b, 1<<30)
			batch := &vector.Batch{Columns: []*vector.Vector{shaped(a, shape, n)}, Len: n}
			for b.Loop() {
				rows, _ := Sort(a, budget, Order{{}}, batch)
				memory.Release(budget, rows)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
		})
	}
}
