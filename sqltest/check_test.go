package sqltest

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

func TestCheck(t *testing.T) {
	const sorted = "# A comment.\nquery decimal(3,1),struct<a:int,b:int> rowsort\nSELECT\n1\n----\n1.0\t{1, 2}\n2.0\tNULL\n"
	types := []string{"decimal(3,1)", "struct<a:int,b:int>"}
	double := func(text string) Outcome { return Outcome{Types: []string{"double"}, Rows: []string{text}} }
	overflow := Outcome{Err: sqlerr.New("ARITHMETIC_OVERFLOW", "Too large.")}
	for _, c := range []struct {
		name, file string
		got        Outcome
		passes     bool
	}{
		{"rowsort", sorted, Outcome{Types: types, Rows: []string{"2.0\tNULL", "1.0\t{1, 2}"}}, true},
		{"order", strings.Replace(sorted, " rowsort", "", 1), Outcome{Types: types, Rows: []string{"2.0\tNULL", "1.0\t{1, 2}"}}, false},
		{"missing row", sorted, Outcome{Types: types, Rows: []string{"1.0\t{1, 2}"}}, false},
		{"decimals are text", sorted, Outcome{Types: types, Rows: []string{"1.00\t{1, 2}", "2.0\tNULL"}}, false},
		{"extra row", "query double\nSELECT 1\n----\n", double("1.0"), false},
		{"type", "query float\nSELECT 1\n----\n1.0", double("1.0"), false},
		{"spaces in types", "query intervalday\nSELECT 1\n----\n", Outcome{Types: []string{"interval day"}}, true},
		{"near", "query double\nSELECT 1\n----\n0.3", double("0.30000000000000004"), true},
		{"far", "query double\nSELECT 1\n----\n0.3", double("0.30000000001"), false},
		{"infinity", "query double\nSELECT 1\n----\nInfinity", double("1.0E308"), false},
		{"NaN", "query double\nSELECT 1\n----\nNaN", double("0.0"), false},
		{"success", "statement ok\nSELECT 1", double("1.0"), true},
		{"unwanted error", "statement ok\nSELECT 1", overflow, false},
		{"error", "statement error ARITHMETIC_OVERFLOW\nSELECT 1", overflow, true},
		{"other error", "statement error DIVIDE_BY_ZERO\nSELECT 1", overflow, false},
		{"missing error", "statement error DIVIDE_BY_ZERO\nSELECT 1", double("1.0"), false},
	} {
		records, err := Parse(c.file)
		if err != nil || len(records) != 1 {
			t.Fatalf("%s: got %v and error %v, want one record", c.name, records, err)
		}
		if err := records[0].Check(c.got); (err == nil) != c.passes {
			t.Errorf("%s: got %v, want passes = %v", c.name, err, c.passes)
		}
	}
}

func TestParseNamesTheLineOfABadRecord(t *testing.T) {
	for _, bad := range []string{"SELECT 1", "query int\nSELECT 1", "statement ok", "statement error\nSELECT 1"} {
		if _, err := Parse("statement ok\nSELECT 1\n\n# Next.\n" + bad); err == nil || !strings.HasPrefix(err.Error(), "5: ") {
			t.Errorf("%q: got %v, want an error at line 5", bad, err)
		}
	}
}

func TestRenderRow(t *testing.T) {
	got := RenderRow([]sql.NullString{{}, {Valid: true}, {String: "a\t\\\n ", Valid: true}})
	if want := "NULL\t(empty)\t" + `a\t\\\n `; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
