package storage_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/parquet/parquettest"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectCondition(t *testing.T, err error, condition string) {
	t.Helper()
	if err == nil || sqlerr.From(err).Condition != condition {
		t.Errorf("got %v, want %s", err, condition)
	}
}

// writeOne writes a file with one value in a column x.
func writeOne(t *testing.T, path string, typ types.Type, value vector.Value) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, parquettest.WriteFile(path, []types.Field{{Name: "x", Type: typ}}, [][]vector.Value{{value}}))
}

// firstColumn returns all of a small table's first column.
func firstColumn(t *testing.T, table *catalog.Table) (values []vector.Value) {
	sample, err := storage.NewStatistics(vectortest.Budget(t, 64<<20)).Sample(vectortest.Arena(t), table, []int{0})
	must(t, err)
	for i := range sample.Len {
		values = append(values, sample.Columns[0].Value(i))
	}
	return values
}

func TestDirectory(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"One.parquet", "many/a.parquet", "many/b/c.PARQ", "twice.parquet", "twice/a.parquet"} {
		writeOne(t, filepath.Join(root, name), types.Int, vector.Value{Int: 1})
	}
	for _, name := range []string{"notes.txt", "broken.parquet", "many/_SUCCESS", "many/.a.parquet.crc", ".hidden.parquet"} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte("not a Parquet file"), 0o600))
	}
	must(t, os.Mkdir(filepath.Join(root, "empty"), 0o700))
	d := storage.NewDirectory(root)
	if names, err := d.TableNames(); err != nil || !slices.Equal(names, []string{"One", "broken", "many", "twice"}) {
		t.Errorf("got %v, %v", names, err)
	}
	for name, files := range map[string]int{"oNE": 1, "many": 2, "notes": 0, "notes.txt": 0, "empty": 0, "../x": 0} {
		if table, err := d.Table(name); err != nil || (table == nil) != (files == 0) || table != nil && len(table.Files) != files {
			t.Errorf("%s: got %v, %v, want %d files", name, table, err, files)
		}
	}
	for path, files := range map[string]int{"One.parquet": 1, "many": 2, "many/*": 2, "[mt]*/a.*": 2} {
		if table, err := d.Path("PARQUET", filepath.Join(root, path)); err != nil || len(table.Files) != files {
			t.Errorf("%s: got %v, %v, want %d files", path, table, err, files)
		}
	}
	_, err := d.Table("broken")
	expectCondition(t, err, "FAILED_READ_FILE")
	_, err = d.Table("twice")
	expectCondition(t, err, "AMBIGUOUS_REFERENCE")
	_, err = d.Path("parquet", filepath.Join(root, "nothing*"))
	expectCondition(t, err, "PATH_NOT_FOUND")
	_, err = d.Path("parquet", filepath.Join(root, "empty"))
	expectCondition(t, err, "UNABLE_TO_INFER_SCHEMA")
	if table, err := storage.NewDirectory("").Table("one"); table != nil || err != nil {
		t.Errorf("without a data folder, got %v, %v", table, err)
	}
}

func TestNothingGoesStale(t *testing.T) {
	root := t.TempDir()
	path, d := filepath.Join(root, "t", "a.parquet"), storage.NewDirectory(root)
	for n := range int64(5) {
		writeOne(t, path, types.Int, vector.Value{Int: n})
		must(t, os.Chtimes(path, time.Time{}, time.Unix(1000, 0)))
		table, err := d.Table("t")
		if must(t, err); firstColumn(t, table)[0].Int != n {
			t.Fatalf("version %d reads as %v", n, firstColumn(t, table))
		}
	}
	writeOne(t, filepath.Join(root, "t", "b.parquet"), types.Int, vector.Value{})
	table, err := d.Table("t")
	if must(t, err); len(table.Files) != 2 {
		t.Fatalf("got %v", table.Files)
	}
	writeOne(t, path, types.String, vector.Value{Text: "longer"})
	_, err = storage.NewStatistics(vectortest.Budget(t, 64<<20)).Sample(vectortest.Arena(t), table, []int{0})
	expectCondition(t, err, "FAILED_READ_FILE")
}

func TestSchemasMerge(t *testing.T) {
	null, seven := vector.Value{Null: true}, vector.Value{Int: 7}
	of := func(parts ...vector.Value) vector.Value { return vector.Value{Parts: parts} }
	a, b := types.Field{Name: "a", Type: types.Int}, types.Field{Name: "b", Type: types.Int}
	for _, c := range []struct {
		old, other   types.Type
		merged       string
		stored, want vector.Value
	}{
		{types.TinyInt, types.Int, "int", seven, seven},
		{types.Int, types.Float, "double", seven, vector.Value{Float: 7}},
		{types.Float, types.Double, "double", vector.Value{Float: 1.5}, vector.Value{Float: 1.5}},
		{types.Int, types.Decimal(4, 2), "decimal(12,2)", seven, vector.Value{Int: 700}},
		{types.Decimal(3, 0), types.Decimal(20, 20), "decimal(23,20)", seven, vector.Int128Value(decimal.Mul64(7e10, 1e10))},
		{types.Array(types.Struct(b)), types.Array(types.Struct(a, b)), "array<struct<b:int,a:int>>", of(of(seven)), of(of(seven, null))},
		{types.BigInt, types.Double, "", seven, null},
		{types.Int, types.String, "", seven, null},
	} {
		root := t.TempDir()
		writeOne(t, filepath.Join(root, "a.parquet"), c.old, c.stored)
		writeOne(t, filepath.Join(root, "b.parquet"), c.other, null)
		table, err := storage.NewDirectory("").Path("parquet", root)
		if c.merged == "" {
			expectCondition(t, err, "CANNOT_MERGE_SCHEMAS")
			continue
		}
		must(t, err)
		if got := firstColumn(t, table)[0]; table.Columns[0].Type.String() != c.merged || !got.Identical(c.want) {
			t.Errorf("%s and %s: got %s %v, want %s %v", c.old, c.other, table.Columns[0].Type, got, c.merged, c.want)
		}
	}
}

func TestStatistics(t *testing.T) {
	const n = 40_000
	fields := []types.Field{{Name: "id", Type: types.BigInt}, {Name: "run", Type: types.BigInt}, {Name: "name", Type: types.String}, {Name: "local", Type: types.BigInt}}
	rows := make([][]vector.Value, n)
	for i := range rows {
		rows[i] = []vector.Value{{Int: int64(i)}, {Int: int64(i / 4 * 100)}, {Text: fmt.Sprintf("a long name %08d", i*7%300)}, {Int: int64(i/200*1000 + i%100)}}
		if i%10 == 0 {
			rows[i][2] = vector.Value{Null: true}
		}
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, parquettest.WriteFile(path, fields, rows, pq.MaxRowsPerRowGroup(n/10)))
	table, err := storage.NewDirectory("").Path("parquet", path)
	must(t, err)
	budget := vectortest.Budget(t, 64<<20)
	s := storage.NewStatistics(budget)
	if count, err := s.Rows(table); count != n || err != nil {
		t.Errorf("got %d rows, %v", count, err)
	}
	near := func(got, want float64) bool { return math.Abs(got-want) <= want/5 }
	for i, want := range []catalog.ColumnStatistics{
		{Max: rows[n-1][0], Distinct: n},
		{Max: rows[n-1][1], Distinct: n / 4},
		{Max: vector.Value{Text: "a long name 00000299"}, Distinct: 270, Nulls: n / 10},
		{Max: rows[n-1][3], Distinct: n / 2},
	} {
		got, err := s.Column(table, i)
		if must(t, err); !got.Max.Identical(want.Max) || got.Nulls != want.Nulls || !near(float64(got.Distinct), float64(want.Distinct)) {
			t.Errorf("column %d: got %+v, want about %+v", i, got, want)
		}
	}
	sample, err := s.Sample(vectortest.Arena(t), table, []int{0, 2})
	must(t, err)
	for i := range sample.Len {
		if id := sample.Columns[0].Value(i).Int; !sample.Columns[1].Value(i).Identical(rows[id][2]) {
			t.Fatalf("the sample's columns disagree at row %d", id)
		}
	}
	if sample.Len < 2000 || sample.Columns[0].Value(sample.Len-1).Int < n*3/4 || budget.Used() != 0 {
		t.Errorf("the sample has %d rows, is not spread out, or leaves %d bytes held", sample.Len, budget.Used())
	}
}
