package keys_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/keys"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func sameKey(x *vector.Batch, i int, y *vector.Batch, j int) bool {
	for c, column := range x.Columns {
		if vector.Compare(column, i, y.Columns[c], j) != 0 {
			return false
		}
	}
	return true
}

func isDictionary(v *vector.Vector) bool { return v.Form == vector.Dictionary }

func TestGroupsNumberDistinctKeys(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		var columns []types.Type
		for range rapid.IntRange(1, 3).Draw(t, "columns") {
			columns = append(columns, vectortest.Type(t, 2))
		}
		groups := keys.NewGroups(vectortest.Budget(t, 1<<28), columns, rapid.Bool().Draw(t, "collide"))
		for range 4 {
			b := &vector.Batch{Len: rapid.IntRange(1, 20).Draw(t, "rows")}
			for _, typ := range columns {
				v := vectortest.Vector(t, a, typ, b.Len)
				if at := slices.IndexFunc(b.Columns, isDictionary); at >= 0 && isDictionary(v) && rapid.Bool().Draw(t, "share codes") {
					v.Codes = b.Columns[at].Codes
				}
				b.Columns = append(b.Columns, v)
			}
			for row, id := range groups.NewFinder().Find(a, b) {
				want := 0
				for want < groups.Len() && !sameKey(b, row, groups.Keys(), want) {
					want++
				}
				if int(id) != want {
					t.Fatalf("row %d is found in group %d of %d, want %d", row, id, groups.Len(), want)
				}
			}
			// The second time, dictionaries are remembered.
			for range 2 {
				for row, id := range groups.Assign(a, b) {
					for group := range groups.Len() {
						if same := sameKey(b, row, groups.Keys(), group); same != (group == int(id)) {
							t.Fatalf("row %d is in group %d, and its key being group %d's is %v", row, id, group, same)
						}
					}
				}
			}
		}
	})
}

// integers returns n values spread over a range of the given width, which starts below zero.
func integers(a *vector.Arena, random *rand.Rand, n int, width uint64) *vector.Batch {
	v := vector.New(a, types.BigInt, n)
	for i := range n {
		vector.Values[int64](v)[i] = int64(random.Uint64N(min(width, 20_000))*(width/20_000+1) - width/3)
	}
	return &vector.Batch{Columns: []*vector.Vector{v}, Len: n}
}

// These reach the array, the rank bitmap, the packed table and the hashed one.
var widths = []uint64{100, 1 << 16, 1 << 21, 1 << 40, 1<<64 - 1<<16}

func TestGroupsSurviveWideningRanges(t *testing.T) {
	a, random := vectortest.Arena(t), rand.New(rand.NewPCG(1, 2))
	groups, want := keys.NewGroups(vectortest.Budget(t, 1<<28), []types.Type{types.BigInt}, false), map[int64]uint32{}
	for _, width := range slices.Concat(widths, widths) {
		b := integers(a, random, 5000, width)
		for row, id := range groups.Assign(a, b) {
			key := vector.Values[int64](b.Columns[0])[row]
			if _, seen := want[key]; !seen {
				want[key] = uint32(len(want))
			}
			if id != want[key] {
				t.Fatalf("width %d: key %d is in group %d, want %d", width, key, id, want[key])
			}
		}
	}
}

func allAtOnce(budget *memory.Budget) keys.Spread {
	return func(count int, work func(*vector.Arena, int)) error {
		var threads sync.WaitGroup
		for item := range count {
			threads.Go(func() { work(vector.NewArena(budget), item) })
		}
		threads.Wait()
		return nil
	}
}

func TestIndexAndSetFindEveryMatch(t *testing.T) {
	a, budget, random := vectortest.Arena(t), vectortest.Budget(t, 1<<28), rand.New(rand.NewPCG(1, 2))
	for i, width := range slices.Concat(widths, widths) {
		// The second time, several threads share the rows.
		build, probe := integers(a, random, 5000+60_000*(i/len(widths)), width), integers(a, random, 5000, width)
		built, counts := vector.Values[int64](build.Columns[0]), map[int64]int{}
		for _, key := range built {
			counts[key]++
		}
		index, err := keys.NewIndex(budget, allAtOnce(budget), build, []bool{false}, false)
		if err != nil {
			t.Fatal(err)
		}
		passes, strays := make([]int8, probe.Len), 0
		for _, row := range keys.NewSet(budget, a, build.Columns[0]).Select(a, probe.Columns[0]) {
			passes[row] = 1
		}
		for row, entry := range index.First(a, probe) {
			key, found := vector.Values[int64](probe.Columns[0])[row], 0
			for ; entry != 0; entry = index.Next()[entry-1] {
				if built[entry-1] != key {
					t.Fatalf("width %d: key %d led to %d", width, key, built[entry-1])
				}
				found++
			}
			if found != counts[key] || found > 0 && passes[row] == 0 {
				t.Fatalf("width %d: key %d has %d matches and passes %d, want %d matches", width, key, found, passes[row], counts[key])
			}
			if found == 0 {
				strays += int(passes[row])
			}
		}
		if strays > probe.Len/20 {
			t.Errorf("width %d: the set passed %d absent keys", width, strays)
		}
	}
}

// A table as full as any gets has words that overflow their region.
func TestIndexOfManyRegionsChainsEveryRow(t *testing.T) {
	const rows = 1 << 20 / 3
	a, budget, random := vectortest.Arena(t), vectortest.Budget(t, 1<<28), rand.New(rand.NewPCG(3, 4))
	for _, width := range []int64{100 * rows, 1 << 50} {
		v := vector.New(a, types.BigInt, rows)
		values := vector.Values[int64](v)
		for i := range values {
			if values[i] = random.Int64N(width); i%100 == 99 {
				values[i] = values[random.IntN(i)]
			} else if i%1000 == 1 {
				v.SetNull(a, i)
			}
		}
		build := &vector.Batch{Columns: []*vector.Vector{v}, Len: rows}
		index, err := keys.NewIndex(budget, allAtOnce(budget), build, []bool{false}, false)
		if err != nil {
			t.Fatal(err)
		}
		for row, entry := range index.First(a, build) {
			found := false
			for ; entry != 0; entry = index.Next()[entry-1] {
				if found = found || int(entry) == row+1; values[entry-1] != values[row] || v.IsNull(int(entry-1)) {
					t.Fatalf("width %d: row %d led to row %d", width, row, entry-1)
				}
			}
			if found == v.IsNull(row) {
				t.Fatalf("width %d: row %d, with NULL %t, found itself %t", width, row, v.IsNull(row), found)
			}
		}
	}
}
