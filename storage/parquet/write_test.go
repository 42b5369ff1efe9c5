package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

var null = vector.Value{Null: true}

func newWriter(t rapid.TB, budget *memory.Budget, fields []types.Field, codec string, room int64, out io.Writer) source.Writer {
	format, err := Format{}.Configure(source.Declaration{Columns: fields, Options: map[string]string{"compression": codec}})
	must(t, err)
	w, err := format.NewWriter(budget, room, out)
	must(t, err)
	return w
}

func expectRows(t rapid.TB, cleaner vectortest.Cleaner, path string, fields []types.Field, rows [][]vector.Value) {
	found, columns, err := readFile(cleaner, path, 1000)
	must(t, err)
	if !types.Struct(found...).Equal(types.Struct(fields...)) || len(columns[0]) != len(rows) {
		t.Fatalf("read %d rows of %v, want %d of %v", len(columns[0]), found, len(rows), fields)
	}
	for i, row := range rows {
		for c, want := range row {
			if !columns[c][i].Identical(want) {
				t.Fatalf("row %d of %s is %v, want %v", i, fields[c].Type, columns[c][i], want)
			}
		}
	}
}

func TestReadsWhatItWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	vectortest.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		fields := []types.Field{{Name: "id", Type: types.BigInt}, {Name: "m", Type: types.Map(types.String, vectortest.Type(t, 1))}}
		for i := range 4 {
			fields = append(fields, types.Field{Name: fmt.Sprint("c", i), Type: vectortest.Type(t, 2)})
		}
		rows := randomRows(t, random, fields, 1+random.IntN(600))
		for _, row := range rows {
			for i := 0; i < len(row[1].Parts); i += 2 {
				row[1].Parts[i].Null = false
			}
		}
		var file bytes.Buffer
		a, codec := vectortest.Arena(t), rapid.SampledFrom([]string{"", "", "", "none", "zstd", "gzip"}).Draw(t, "codec")
		w, batch := newWriter(t, a.Budget(), fields, codec, 64<<10<<random.IntN(8), &file), &vector.Batch{Len: len(rows)}
		for c, field := range fields {
			values := make([]vector.Value, len(rows))
			for i, row := range rows {
				values[i] = row[c]
			}
			batch.Columns = append(batch.Columns, vector.FromValues(a, field.Type, values))
		}
		must(t, batch.Select(a, vector.Sequence(a, 0, batch.Len)).Split(a, 1+random.IntN(500), func(b *vector.Batch) error { return w.Write(a, b) }))
		must(t, w.Finish(a))
		must(t, os.WriteFile(path, file.Bytes(), 0o600))
		expectRows(t, t, path, fields, rows)

		// Another implementation finds as many rows, and the bounds hold them all.
		other, err := pq.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
		must(t, err)
		copied, err := pq.CopyRows(pq.RowWriterFunc(func(rows []pq.Row) (int, error) { return len(rows), nil }), pq.MultiRowGroup(other.RowGroups()...).Rows())
		if must(t, err); copied != int64(len(rows)) {
			t.Fatalf("the library reads %d rows of %d", copied, len(rows))
		}
		f, _, err := describePath(path)
		must(t, err)
		for part := range f.Parts() {
			for _, row := range rows[:f.Rows(part)] {
				for c, v := range row {
					s, typ := f.Summary(part, c), fields[c].Type
					if v.Null && s.NoNulls || !v.Null && (s.OnlyNulls || s.Bounded && (source.Compare(typ, v, s.Min) < 0 || source.Compare(typ, v, s.Max) > 0)) {
						t.Fatalf("%+v does not cover %v of %s", s, v, typ)
					}
				}
			}
			rows = rows[f.Rows(part):]
		}
	})
}

func TestColumnsOfManyPages(t *testing.T) {
	fields := []types.Field{
		{Name: "plain", Type: types.BigInt}, {Name: "coded", Type: types.Int}, {Name: "zeros", Type: types.Double},
		{Name: "long", Type: types.String}, {Name: "lists", Type: types.Array(types.String)}, {Name: "flag", Type: types.Boolean},
	}
	rows := make([][]vector.Value, 2*pageEntries+5)
	for i := range rows {
		long := vector.Value{Text: fmt.Sprint(i, strings.Repeat("x", i%150))}
		rows[i] = []vector.Value{
			{Int: int64(i)}, {Int: int64(i / 40 % 700)}, {Float: math.Copysign(0, float64(i%3-1))}, long,
			{Parts: []vector.Value{long, null, long}[:i%4]}, {Int: int64(i % 2)},
		}
		if i%7 == 0 || i > len(rows)-20 {
			rows[i][1+i%5], rows[i][3] = null, null
		}
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, WriteFile(path, fields, rows))
	expectRows(t, t, path, fields, rows)
}

func BenchmarkWrite(b *testing.B) {
	fields := []types.Field{{Name: "id", Type: types.BigInt}, {Name: "code", Type: types.Int}, {Name: "text", Type: types.String}}
	a, batch := vectortest.Arena(b), &vector.Batch{Len: writtenGroupRows}
	for c, field := range fields {
		values := make([]vector.Value, batch.Len)
		for i := range values {
			values[i] = vector.Value{Int: int64(i >> (8 * c)), Text: fmt.Sprint("customer number ", i%1000)}
		}
		batch.Columns = append(batch.Columns, vector.FromValues(a, field.Type, values))
	}
	w := newWriter(b, a.Budget(), fields, "", 64<<20, io.Discard)
	b.SetBytes(int64(batch.Footprint()))
	for b.Loop() {
		must(b, w.Write(a, batch))
	}
}
