package vector_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func values(v *vector.Vector) []vector.Value {
	out := make([]vector.Value, v.Len)
	for i := range out {
		out[i] = v.Value(i)
	}
	return out
}

func wantValues(t *rapid.T, v *vector.Vector, want []vector.Value) {
	t.Helper()
	if got := values(v); !(vector.Value{Parts: got}).Identical(vector.Value{Parts: want}) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestSlicesAndSelectionsKeepValues(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a := vectortest.Arena(t)
		v := vectortest.Vector(t, a, vectortest.Type(t, 2), rapid.IntRange(1, 200).Draw(t, "rows"))
		all := values(v)
		wantValues(t, vector.Flatten(a, v), all)
		from := rapid.IntRange(0, v.Len).Draw(t, "from")
		wantValues(t, vector.Slice(a, v, from, v.Len-from), all[from:])

		rows, want := memory.Make[uint32](a, 9), make([]vector.Value, 9)
		for i := range rows {
			rows[i], want[i] = vector.NoRow, vector.Value{Null: true}
			if row := rapid.IntRange(-1, v.Len-1).Draw(t, "row"); row >= 0 {
				rows[i], want[i] = uint32(row), all[row]
			}
		}
		wantValues(t, vector.TakeOrNull(a, v, rows), want)
	})
}

func TestBuilderOwnsWhatIsAppended(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		a, typ := vectortest.Arena(t), vectortest.Type(t, 2)
		b := vector.NewBuilder(vectortest.Budget(t, 1<<28), typ)
		for range 2 {
			var want []vector.Value
			for range 3 {
				v := vectortest.Vector(t, a, typ, rapid.IntRange(0, 100).Draw(t, "rows"))
				want = append(want, values(v)...)
				b.Append(a, v)
				// The next vector is written over this one.
				a.Rewind(vector.Mark{})
			}
			wantValues(t, b.Vector(), want)
			b.Reset()
		}
	})
}
