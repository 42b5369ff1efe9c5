package format

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/spillway-sql/spillway"
)

func newSession(t *testing.T) *spillway.Session {
	engine, err := spillway.Open(spillway.Config{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	session, err := engine.NewSession(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// printed returns what a query gives in a format, fitted to a window if there is one.
func printed(t *testing.T, session *spillway.Session, name, query string, window ...Window) (string, *Printer) {
	t.Helper()
	var out strings.Builder
	printer, _ := New(name, &out, false)
	for _, w := range window {
		printer.FitTo(w)
	}
	result, err := session.Run(t.Context(), spillway.Statement{SQL: query, Encoding: printer.Encoding()})
	if err == nil {
		err = printer.Print(result, time.Now())
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), printer
}

// The format report has each cell as the engine casts it.
func TestLinesHoldWhatTheCastGives(t *testing.T) {
	session := newSession(t)
	query := `SELECT id, tinyint(id % 200 - 100) AS t, smallint(-id) AS s, nullif(hash(id) % 5, 0) AS i, xxhash64(id) AS b,
		CAST(hash(id) / 1000 AS decimal(12,2)) AS d, CAST(id / 1e12 AS decimal(20,14)) AS tiny, CAST(xxhash64(id) AS decimal(38,6)) * 1000 AS wide,
		date_add(DATE '1970-01-01', hash(id) % 4000000) AS day, timestamp_seconds(id) AS at, id % 2 = 0 AS even,
		element_at(array(id / 7, double('NaN'), double('-Infinity'), 1e300, NULL), int(id % 5 + 1)) AS x, float(x) AS f,
		IF(id < 3000, 'plain' || id, element_at(array('a,b', '"', 'é\\', 'two\nlines', '', NULL, '\t'), int(id % 7 + 1))) AS text
		FROM range(7000) ORDER BY id`
	for _, ansi := range []string{"true", "false"} {
		printed(t, session, "csv", "SET spark.sql.ansi.enabled="+ansi)
		var want struct {
			Columns []spillway.Column
			Rows    [][]*string
		}
		report, _ := printed(t, session, "report", query)
		asCSV, _ := printed(t, session, "csv", query)
		asJSON, _ := printed(t, session, "json", query)
		records, err := csv.NewReader(strings.NewReader(asCSV)).ReadAll()
		if err != nil || json.Unmarshal([]byte(report), &want) != nil || len(want.Rows) != 7000 || len(records) != 7001 {
			t.Fatalf("%d records, %d rows, %v", len(records), len(want.Rows), err)
		}
		objects := json.NewDecoder(strings.NewReader(asJSON))
		objects.UseNumber()
		for r, row := range want.Rows {
			var object map[string]any
			if err := objects.Decode(&object); err != nil {
				t.Fatal(err)
			}
			for c, cell := range row {
				inCSV, inJSON := records[r+1][c], object[want.Columns[c].Name]
				if cell == nil && (inCSV != "" || inJSON != nil) || cell != nil && (inCSV != *cell || fmt.Sprint(inJSON) != *cell) {
					t.Fatalf("row %d has %q and %v as %s", r, inCSV, inJSON, want.Columns[c].Name)
				}
			}
		}
	}
}

func TestFormulasStayTextInASpreadsheetAndUnchangedInCSV(t *testing.T) {
	session := newSession(t)
	const query = "SELECT '=1+1' AS `@a`, ' -x' AS b, '\\tc' AS c, 'x=1' AS d, -1 AS e, float(-2) AS f, '' AS g, NULL AS h"
	if got, _ := printed(t, session, "spreadsheet", query); got != "\uFEFF"+`"'@a","b","c","d","e","f","g","h"`+"\n\"'=1+1\",\"' -x\",\"'\tc\",\"x=1\",-1,-2.0,\"\",\n" {
		t.Errorf("a spreadsheet gets %q", got)
	}
	if got, p := printed(t, session, "csv", query); got != "@a,b,c,d,e,f,g,h\n=1+1, -x,\tc,x=1,-1,-2.0,\"\",\n" || !p.SawFormula() {
		t.Errorf("CSV is %q, or has no notice", got)
	}
	if _, p := printed(t, session, "csv", "SELECT -1 AS a, float(-1) AS b, 'x=1' AS c"); p.SawFormula() {
		t.Error("negative numbers pass for formulas")
	}
}

func TestTablesFitTheWindow(t *testing.T) {
	session := newSession(t)
	const query = "SELECT id, repeat('日本', 20) AS `名前`, NULL AS n, 'a\\nb\\u001b' AS s, repeat('e\\u0301', 50) AS last FROM range(9000) ORDER BY id"
	got, _ := printed(t, session, "table", query, Window{Width: 54, Rows: 3})
	if want := `┌────────┬───────────────────┬───┬───────────────────┐
│     id │ 名前              │ … │ last              │
│ bigint │ string            │   │ string            │
├────────┼───────────────────┼───┼───────────────────┤
│      0 │ 日本日本日本日本… │ … │ eeeeeeeeeeeeeeee… │
│      1 │ 日本日本日本日本… │ … │ eeeeeeeeeeeeeeee… │
│      ⋮ │ ⋮                 │ ⋮ │ ⋮                 │
│   8999 │ 日本日本日本日本… │ … │ eeeeeeeeeeeeeeee… │
└────────┴───────────────────┴───┴───────────────────┘
9,000 rows (3 shown), 5 columns (3 shown); .rows all shows everything
`; strings.ReplaceAll(got, "\u0301", "") != want {
		t.Errorf("got\n%s", got)
	}
	for width := 10; width < 180; width += 7 {
		got, _ := printed(t, session, "table", query, Window{Width: width, Rows: 40})
		lines := strings.Split(got, "\n")
		frame := text.StringWidthWithoutEscSequences(lines[0])
		if len(lines) != 48 || frame > width || strings.Contains(got, "\x1b") ||
			slices.ContainsFunc(lines[:46], func(line string) bool { return text.StringWidthWithoutEscSequences(line) != frame }) {
			t.Errorf("in %d columns:\n%s", width, got)
		}
	}
	for rows := range 7 {
		got, _ := printed(t, session, "table", fmt.Sprintf("SELECT 'r' || id AS x FROM range(%d)", rows), Window{Width: 80, Rows: 5})
		if strings.Count(got, "│ r") != min(rows, 5) || strings.Contains(got, "⋮") != (rows > 5) || rows > 0 && !strings.Contains(got, fmt.Sprint("r", rows-1)) {
			t.Errorf("%d rows give\n%s", rows, got)
		}
	}
}
