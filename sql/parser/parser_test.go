package parser

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
)

var placePattern = regexp.MustCompile(`"At":\{[^}]*\}`)

// shape renders a statement's tree without its places.
func shape(t *testing.T, text string) string {
	t.Helper()
	statement, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	encoded, err := json.Marshal(statement)
	if err != nil {
		t.Fatal(err)
	}
	return placePattern.ReplaceAllString(string(encoded), "")
}

var synonyms = [][2]string{
	{"SELECT 1 + 2 * 3 - 4", "SELECT (1 + (2 * 3)) - 4"},
	{"SELECT a | b ^ c & d << 1 + 2", "SELECT a | (b ^ (c & (d << (1 + 2))))"},
	{"SELECT NOT a = 1 AND b OR c", "SELECT ((NOT (a = 1)) AND b) OR c"},
	{"SELECT -a::int", "SELECT -(CAST(a AS INT))"},
	{"SELECT a + 1 || b", "SELECT concat(a + 1, b)"},
	{"SELECT a <> b, a IS NOT DISTINCT FROM b", "SELECT NOT a == b, a <=> b"},
	{"SELECT a NOT LIKE ALL ('x', 'y')", "SELECT NOT a LIKE ANY ('x', 'y')"},
	{`SELECT 'it''s' '\u0041\101\uD83D\uDE00', r'\n'`, `SELECT "it'sAA😀", '\\n'`},
	{`SELECT a AS "order count", b limit, 1a`, "SELECT a AS `order count`, b AS `limit`, 1a"},
	{"SELECT /* a /* b */ c */ 1 -- d", "SELECT 1;"},
	{"SELECT extract(year FROM d), substring(s FROM 1 FOR 2)", "SELECT extract('year', d), substring(s, 1, 2)"},
	{"SELECT trim(LEADING 'x' FROM s), position(a IN b)", "SELECT ltrim('x', s), position(a, b)"},
	{"SELECT dateadd(DAY, f(1, 2), t)", "SELECT timestampadd(DAY, f(1, 2), t)"},
	{"SELECT first(a IGNORE NULLS)", "SELECT first(a) IGNORE NULLS"},
	{"SELECT f() OVER (ROWS 1 PRECEDING)", "SELECT f() OVER (ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)"},
	{"SELECT ((SELECT 1) + 2)", "SELECT (SELECT 1) + 2"},
	{"SELECT x::array<array<int>>", "SELECT CAST(x AS ARRAY< ARRAY<INT> >)"},
	{"SELECT 1 FROM ((SELECT 1) a JOIN b)", "SELECT 1 FROM (SELECT 1) AS a INNER JOIN b"},
	{"SELECT 1 FROM t GROUP BY a, b WITH CUBE", "SELECT 1 FROM t GROUP BY CUBE (a, (b))"},
	{"FROM t SELECT a WHERE b ORDER BY a DESC", "SELECT a FROM t WHERE b ORDER BY a DESC NULLS LAST"},
	{"SET TIME ZONE INTERVAL '-08:30' HOUR TO MINUTE", "SET TIME ZONE '-08:30'"},
	{"SET `a.b` = x y;", "SET a.b=x y"},
}

func TestSynonymsHaveOneTree(t *testing.T) {
	for _, pair := range synonyms {
		if a, b := shape(t, pair[0]), shape(t, pair[1]); a != b {
			t.Errorf("%s\n%s\ndiffers from %s\n%s", pair[0], a, pair[1], b)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		text, condition string
		line, column    int32
	}{
		{"SELEC 1", "PARSE_SYNTAX_ERROR", 1, 1},
		{"SELECT 'é',\n  (1 + FROM t", "PARSE_SYNTAX_ERROR", 2, 8},
		{"SELECT 'é', 'open", "PARSE_SYNTAX_ERROR", 1, 13},
		{"SELECT 1; SELECT 2", "PARSE_SYNTAX_ERROR", 1, 11},
		{"SELECT a, FROM t", "TRAILING_COMMA_IN_SELECT", 1, 9},
		{"SELECT 1 /* open", "UNCLOSED_BRACKETED_COMMENT", 1, 10},
		{"SELECT ?, :a", "INVALID_QUERY_MIXED_QUERY_PARAMETERS", 1, 11},
		{"GRANT ALL ON t TO me", "UNSUPPORTED_FEATURE", 1, 1},
		{"ALTER DATABASE d SET LOCATION 'x'", "UNSUPPORTED_FEATURE", 1, 1},
		{"CREATE TEMPORARY TABLE t (a INT)", "UNSUPPORTED_FEATURE", 1, 1},
		{"DELETE t", "PARSE_SYNTAX_ERROR", 1, 8},
		{"TRUNCATE t", "PARSE_SYNTAX_ERROR", 1, 10},
		{" -- nothing", "PARSE_EMPTY_STATEMENT", 1, 12},
	} {
		_, err := Parse(c.text)
		if err == nil {
			t.Fatalf("%s: no error", c.text)
		}
		if e := sqlerr.From(err); e.Condition != c.condition || e.Pos != (sqlerr.Pos{Line: c.line, Column: c.column}) {
			t.Errorf("%s: got %v, want %s at %d:%d", c.text, err, c.condition, c.line, c.column)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, link := range []string{" UNION ALL SELECT 1", " OR a = 1 AND b", ", 1 + 2"} {
		if _, err := Parse("SELECT 1" + strings.Repeat(link, 10*maxDepth)); err != nil {
			t.Errorf("many of %q: %v", link, err)
		}
	}
	half := strings.Repeat("+1", maxDepth/2)
	for name, text := range map[string]string{
		"parentheses":  "SELECT " + strings.Repeat("(", 2*maxDepth),
		"NOT":          "SELECT " + strings.Repeat("NOT ", 2*maxDepth) + "a",
		"signs":        "SELECT " + strings.Repeat("- ", 2*maxDepth) + "a",
		"nested sums":  "SELECT ((1" + half + ")" + half + ")" + half,
		"joins":        "FROM t" + strings.Repeat(" JOIN t", 2*maxDepth),
		"types":        "SELECT a::" + strings.Repeat("array<", 2*maxDepth),
		"set operator": "SELECT 1" + strings.Repeat(" UNION SELECT 1 EXCEPT SELECT 1", maxDepth),
		"size":         "SELECT 1" + strings.Repeat(" ", MaxStatementBytes),
	} {
		if _, err := Parse(text); err == nil || sqlerr.From(err).Condition != "FAILED_TO_PARSE_TOO_COMPLEX" {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSplit(t *testing.T) {
	got := Split("-- a;\nSELECT ';' /* ; */ , `;`;; # ;\n SELECT 'open;")
	want := []Piece{
		{"SELECT ';' /* ; */ , `;`", sqlerr.Pos{Line: 2, Column: 1}, 30, true},
		{"#", sqlerr.Pos{Line: 2, Column: 28}, 34, true},
		{"SELECT 'open;", sqlerr.Pos{Line: 3, Column: 2}, 51, false},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestParseSchema(t *testing.T) {
	for _, text := range []string{"date INT, b decimal(5,2) NOT NULL", "struct<date: int, b: decimal(5, 2)>"} {
		schema, err := ParseSchema(text)
		if err != nil {
			t.Fatal(err)
		}
		if f := schema.Fields; len(f) != 2 || f[0].Name != "date" || !reflect.DeepEqual(f[1].Type.Sizes, []int{5, 2}) {
			t.Errorf("%s: got %+v", text, schema)
		}
	}
}

func TestSetKeepsItsValueAsWritten(t *testing.T) {
	statement, err := Parse("SET spark.sql.session.timeZone = America/New_York ;")
	if err != nil {
		t.Fatal(err)
	}
	if set := statement.(*ast.Set); set.Key != "spark.sql.session.timeZone" || set.Value != "America/New_York" {
		t.Errorf("got %+v", set)
	}
}

func FuzzParse(f *testing.F) {
	for _, pair := range synonyms {
		f.Add(pair[0])
	}
	f.Add("WITH RECURSIVE n(i) AS (VALUES 1) FROM n TABLESAMPLE (5 PERCENT) PIVOT (sum(a) FOR b IN (1 x)) |> SET a = x -> 1")
	f.Add("CREATE TEMP VIEW v AS SELECT /*+ MERGE(t) */ * EXCEPT (a) FROM t LATERAL VIEW explode(x) e AS y; SHOW TABLES")
	f.Fuzz(func(t *testing.T, script string) {
		for _, piece := range Split(script) {
			statement, err := ParseAt(piece.Text, piece.Pos)
			if (statement == nil) == (err == nil) {
				t.Fatalf("got %v and %v", statement, err)
			}
			if err != nil && sqlerr.From(err).Pos.Line < piece.Pos.Line {
				t.Fatalf("%v lies before its statement at %v", err, piece.Pos)
			}
		}
	})
}
