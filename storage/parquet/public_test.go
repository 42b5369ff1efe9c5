package parquet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// publicFile returns the path of one of the Apache Parquet project's test files.
func publicFile(t testing.TB, name string) string {
	folder := os.Getenv("SPILLWAY_PARQUET_FILES")
	if folder == "" {
		t.Skip("SPILLWAY_PARQUET_FILES does not name the folder with the public Parquet test files")
	}
	return filepath.Join(folder, name)
}

type expectedColumn struct {
	Count          int
	Min, Max       *string
	Distinct, True *int
}

func TestPublicFiles(t *testing.T) {
	lines, err := os.ReadFile(publicFile(t, "expected.jsonl"))
	must(t, err)
	for line := range strings.Lines(string(lines)) {
		var want struct {
			File    string
			Rows    int
			Columns map[string]expectedColumn
		}
		must(t, json.Unmarshal([]byte(line), &want))
		t.Run(want.File, func(t *testing.T) {
			fields, columns, err := readFile(t, publicFile(t, want.File), 1000)
			must(t, err)
			for name, expected := range want.Columns {
				i := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == name })
				if i < 0 || len(columns[i]) != want.Rows {
					t.Fatalf("column %s is missing or does not have %d rows", name, want.Rows)
				}
				checkColumn(t, fields[i], columns[i], expected)
			}
		})
	}
}

func checkColumn(t *testing.T, field types.Field, values []vector.Value, want expectedColumn) {
	values = slices.DeleteFunc(values, func(v vector.Value) bool { return v.Null })
	if len(values) != want.Count {
		t.Fatalf("%s has %d values, want %d", field.Name, len(values), want.Count)
	}
	slices.SortFunc(values, func(x, y vector.Value) int { return source.Compare(field.Type, x, y) })
	if want.Min != nil {
		if lo, hi := show(field.Type, values[0]), show(field.Type, values[len(values)-1]); lo != *want.Min || hi != *want.Max {
			t.Errorf("%s runs from %s to %s, want %s to %s", field.Name, lo, hi, *want.Min, *want.Max)
		}
	}
	if want.True != nil {
		if n := len(slices.DeleteFunc(slices.Clone(values), func(v vector.Value) bool { return v.Int == 0 })); n != *want.True {
			t.Errorf("%s is true %d times, want %d", field.Name, n, *want.True)
		}
	}
	if n := len(slices.CompactFunc(values, vector.Value.Identical)); want.Distinct != nil && n != *want.Distinct {
		t.Errorf("%s has %d distinct values, want %d", field.Name, n, *want.Distinct)
	}
}

// show writes a value much as SQL would.
func show(t types.Type, v vector.Value) string {
	switch {
	case v.Null:
		return "null"
	case t.IsNested():
		parts := make([]string, len(v.Parts))
		for i, part := range v.Parts {
			parts[i] = show(t.Fields[i%len(t.Fields)].Type, part)
		}
		return "[" + strings.Join(parts, " ") + "]"
	case t.Physical() == types.Views:
		return v.Text
	case t.IsFloating():
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	case t.Kind == types.KindTimestamp:
		return time.UnixMicro(v.Int).UTC().Format("2006-01-02 15:04:05.999999")
	}
	return decimal.Format(v.Int128(), int(t.Scale))
}

func TestPublicValues(t *testing.T) {
	for _, c := range []struct{ file, column, typ, want string }{
		{"old_list_structure.parquet", "a", "array<array<int>>", "[[1 2] [3 4]]"},
		{"list_columns.parquet", "int64_list", "array<bigint>", "[1 2 3] [null 1] [4]"},
		{"nullable.impala.parquet", "int_array_Array", "array<array<int>>",
			"[[1 2] [3 4]] [[null 1 2 null] [3 null 4] [] null] [null] [] null null [null [5 6]]"},
		{"nullable.impala.parquet", "int_map", "map<string,int>", "[k1 1 k2 100] [k1 2 k2 null] [] [] [] null [k1 null k3 null]"},
		{"repeated_no_annotation.parquet", "phoneNumbers", "struct<phone:array<struct<number:bigint,kind:string>>>",
			"null null [[]] [[[5555555555 null]]] [[[1111111111 home]]] [[[1111111111 home] [2222222222 null] [3333333333 mobile]]]"},
	} {
		fields, columns, err := readFile(t, publicFile(t, c.file), 2)
		must(t, err)
		i := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == c.column })
		got := show(types.Array(fields[i].Type), vector.Value{Parts: columns[i]})
		if fields[i].Type.String() != c.typ || got != "["+c.want+"]" {
			t.Errorf("%s %s is %s %s, want %s [%s]", c.file, c.column, fields[i].Type, got, c.typ, c.want)
		}
	}
}

func TestSparkTimestamps(t *testing.T) {
	_, columns, err := readFile(t, publicFile(t, "int96_from_spark.parquet"), 100)
	must(t, err)
	want := []vector.Value{
		{Int: 1704141296123456}, {Int: 1704070800000000}, {Int: 253402225200000000}, {Int: 1735599600000000}, null, {Int: 9089380393200000000},
	}
	if !slices.EqualFunc(columns[0], want, vector.Value.Identical) {
		t.Errorf("got %v, want %v", columns[0], want)
	}
}
