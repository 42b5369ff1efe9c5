package analyzer

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

// Answers are tested by the SQL suite. These tests cover what it cannot see:
// names, places, messages, the shape of plans, and limits.

// oneTable is a catalog that has only t.
type oneTable struct{}

func (oneTable) Table(name string) (*catalog.Table, error) {
	if !strings.EqualFold(name, "t") {
		return nil, nil
	}
	point := types.Struct(types.Field{Name: "x", Type: types.Int})
	return &catalog.Table{Name: "t", Columns: []types.Field{
		{Name: "id", Type: types.Int}, {Name: "label", Type: types.String},
		{Name: "xs", Type: types.Array(types.Int)}, {Name: "s", Type: point},
	}}, nil
}

func (oneTable) TableNames() ([]string, error) { return []string{"t"}, nil }

func (c oneTable) Path(format, path string) (*catalog.Table, error) {
	if format != "parquet" {
		return nil, nil
	}
	return c.Table(path)
}

func newEnv(t testing.TB) Env {
	budget := memory.NewRoot(64<<20, slog.New(slog.DiscardHandler))
	t.Cleanup(budget.Close)
	return Env{Expr: &expr.Env{Settings: settings.Default(), Budget: budget}, Catalog: oneTable{}, Views: map[string]*View{}}
}

// analyze runs a script of view definitions and a last query.
func analyze(env Env, script string) (query *plan.Query, err error) {
	for _, piece := range parser.Split(script) {
		statement, err := parser.ParseAt(piece.Text, piece.Pos)
		switch s := statement.(type) {
		case *ast.Query:
			query, err = Analyze(s, env)
		case *ast.CreateView:
			var view *View
			if view, err = NewView(s, env); err == nil && (s.Replace || env.Views[strings.ToLower(s.Name)] == nil) {
				env.Views[strings.ToLower(s.Name)] = view
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return query, nil
}

func mustAnalyze(t testing.TB, env Env, script string) *plan.Query {
	t.Helper()
	query, err := analyze(env, script)
	if err != nil {
		t.Fatalf("%.200s: %v", script, err)
	}
	return query
}

// The names are those that Spark 4.1.2 gives.
func TestColumnNames(t *testing.T) {
	for written, want := range map[string]string{
		"t.ID":                        "ID",
		"s.X":                         "X",
		"t.s.x + 1":                   "(s.x + 1)",
		"-id":                         "(- id)",
		"id <> 1":                     "(NOT (id = 1))",
		"id IN (1, 2)":                "(id IN (1, 2))",
		"id > 1 AND true AND false":   "(((id > 1) AND true) AND false)",
		"label || label":              "concat(label, label)",
		"id::double":                  "id",
		"CAST(id + 1 AS STRING)":      "CAST((id + 1) AS STRING)",
		"CASE id WHEN 1 THEN 2 END":   "CASE WHEN (id = 1) THEN 2 END",
		"1.50":                        "1.50",
		"1e3":                         "1000.0",
		"DATE '2020-1-1'":             "DATE '2020-01-01'",
		"INTERVAL 1 YEAR 2 MONTHS":    "INTERVAL '1-2' YEAR TO MONTH",
		"current_date":                "current_date()",
		"(SELECT 1)":                  "scalarsubquery()",
		"COUNT(*)":                    "count(1)",
		"count(DISTINCT id)":          "count(DISTINCT id)",
		"sum(id) FILTER (WHERE id>1)": "sum(id) FILTER (WHERE (id > 1))",
		"rank() OVER (ORDER BY id)":   "RANK() OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)",
		`id AS "order count"`:         "order count",
	} {
		if got := mustAnalyze(t, newEnv(t), "SELECT "+written+" FROM t").Names; !slices.Equal(got, []string{want}) {
			t.Errorf("%s is named %q, want %q", written, got, want)
		}
	}
}

func TestErrorsPointAndSuggest(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT id,\n  lable FROM t":                  "[UNRESOLVED_COLUMN] There is no column `lable`. Did you mean `label`? (line 2, column 3)",
		"SELECT a.lable FROM t a":                     "Did you mean `a`.`label`? (line 1, column 8)",
		"SELECT s.y FROM t":                           "Did you mean `x`? (line 1, column 8)",
		"SELECT uper(label) FROM t":                   "Did you mean `upper`",
		"WITH sales AS (FROM t) FROM sale":            "Did you mean `sales`? (line 1, column 29)",
		"SELECT CAST(id AS strng) FROM t":             "Did you mean `string`? (line 1, column 19)",
		"SELECT id FROM t a, t b":                     "`id` could be any of `a`.`id`, `b`.`id`. (line 1, column 8)",
		"SELECT count(*), label FROM t":               "The column `label` is neither in GROUP BY nor inside an aggregate function. (line 1, column 18)",
		"SELECT rank() OVER () FROM t":                "needs a window with ORDER BY",
		"FROM t |> WHERE rank() OVER (ORDER BY id)>1": "A window function can stand only in",
	} {
		if _, err := analyze(newEnv(t), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestParameters(t *testing.T) {
	env := newEnv(t)
	env.Positional = []*expr.Expr{expr.Text("label"), expr.Integer(types.Int, 7)}
	query := mustAnalyze(t, env, "SELECT IDENTIFIER(?) FROM t LIMIT ?")
	if limit := query.Root.(*plan.Limit); limit.Count != 7 || query.Names[0] != "label" {
		t.Errorf("got %v and a limit of %d", query.Names, limit.Count)
	}
	env.Named = map[string]*expr.Expr{"v": expr.Text("id")}
	value := mustAnalyze(t, env, "SELECT :v FROM t").Root.(*plan.Project).Bindings[0].Expr
	if !value.Equal(expr.Text("id")) {
		t.Errorf("a parameter's text became %+v", value)
	}
}

// outline lists a plan's nodes from the top, without its projections.
func outline(root plan.Node) string {
	var words []string
	plan.Walk(root, func(node plan.Node) {
		word := strings.TrimPrefix(fmt.Sprintf("%T", node), "*plan.")
		if join, ok := node.(*plan.Join); ok {
			word = map[plan.JoinKind]string{plan.SemiJoin: "Semi", plan.AntiJoin: "Anti", plan.MarkJoin: "Mark", plan.SingleJoin: "Single"}[join.Kind] + word
			if join.Dependent {
				word = "Dependent" + word
			}
		}
		if word != "Project" {
			words = append(words, word)
		}
	})
	return strings.Join(words, " ")
}

func TestLowering(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT 1 FROM t WHERE id IN (SELECT id FROM t) AND id > 0":        "SemiJoin Filter Scan Scan",
		"SELECT 1 FROM t a WHERE NOT EXISTS (FROM t |> WHERE id < a.id)":   "DependentAntiJoin Scan Filter Scan",
		"SELECT 1 FROM t WHERE id NOT IN (SELECT id FROM t)":               "Filter MarkJoin Scan Scan",
		"SELECT (SELECT a.id) FROM t a GROUP BY id":                        "DependentSingleJoin Aggregate Scan Values",
		"SELECT 1 FROM t, LATERAL explode(xs)":                             "Generate Scan",
		"WITH once AS (FROM t), never AS (FROM t) FROM once":               "Scan",
		"WITH twice AS (FROM t) SELECT 1 FROM twice a, twice b":            "With Scan Join SharedScan SharedScan",
		"SELECT /*+ BROADCAST(b) */ 1 FROM default.t a, parquet.`t` b":     "Join Scan Hint Scan",
		"SELECT sum(id) OVER w, max(id) OVER w FROM t WINDOW w AS ()":      "Window Scan",
		"CREATE TEMP VIEW t AS SELECT * FROM t LIMIT 1; SELECT id FROM t ": "Limit Scan",
	} {
		if got := outline(mustAnalyze(t, newEnv(t), text).Root); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// series joins n copies of pattern, in which %[1]d counts from 0 and %[2]d from 1.
func series(n int, pattern, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(pattern, i, i+1)
	}
	return strings.Join(parts, separator)
}

var largeQueries = map[string]string{
	"nested BETWEEN": "SELECT " + strings.Repeat("(", 40) + "true" + strings.Repeat(" BETWEEN true AND true)", 40),
	"IN":             "SELECT 1 FROM t WHERE id IN (" + series(10000, "%[2]d", ",") + ")",
	"OR":             "SELECT 1 FROM t WHERE " + series(10000, "id = %[2]d AND label > ''", " OR "),
	"UNION":          series(1000, "SELECT %[2]d, id FROM t", " UNION ALL "),
	"VALUES":         "VALUES " + series(10000, "(%[2]d, 'a')", ","),
	"joins":          "SELECT 1 FROM t t0 " + series(100, "JOIN t t%[2]d ON t%[1]d.id = t%[2]d.id", " "),
	"aggregates":     "SELECT " + series(10000, "sum(id + %[2]d)", ",") + " FROM t",
	"subqueries":     "SELECT " + series(1000, "(SELECT id + %[2]d)", ",") + " FROM t",
	"aliases":        "SELECT id AS a0, " + series(200, "a%[1]d + a%[1]d AS a%[2]d", ",") + " FROM t",
	"CTEs":           "WITH c0 AS (FROM t), " + series(200, "c%[2]d AS (FROM c%[1]d UNION ALL FROM c%[1]d)", ",") + " FROM c200",
}

func TestLargeQueriesStayLinear(t *testing.T) {
	for name, text := range largeQueries {
		size := 0
		for _, place := range exprPlaces(mustAnalyze(t, newEnv(t), text).Root) {
			(*place).Any(func(*expr.Expr) bool {
				size++
				return false
			})
		}
		if size > 10*len(text) {
			t.Errorf("%s: %d bytes became %d expression nodes", name, len(text), size)
		}
	}
}

func BenchmarkLargeQueries(b *testing.B) {
	for name, text := range largeQueries {
		b.Run(name, func(b *testing.B) {
			env := newEnv(b)
			for b.Loop() {
				mustAnalyze(b, env, text)
			}
		})
	}
}

func TestGrowthIsRefused(t *testing.T) {
	const tooComplex = "FAILED_TO_PARSE_TOO_COMPLEX"
	for _, c := range []struct{ name, text, condition string }{
		{"CASE", "SELECT " + strings.Repeat("CASE ", 40) + "1" + strings.Repeat(" WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40), tooComplex},
		{"stars", strings.Repeat("SELECT *, *, *, * FROM (", 20) + "SELECT 1" + strings.Repeat(")", 20), tooComplex},
		{"CTEs", "WITH c0 AS (FROM t), " + series(maxPlanDepth, "c%[2]d AS (FROM c%[1]d)", ",") + " FROM c4000", tooComplex},
		{"subqueries", "SELECT " + series(2*maxPlanDepth, "(SELECT %[2]d)", ","), tooComplex},
		{"CUBE", "SELECT 1 FROM t GROUP BY CUBE (" + series(40, "id + %[2]d", ",") + ")", "GROUPING_SIZE_LIMIT_EXCEEDED"},
	} {
		if _, err := analyze(newEnv(t), c.text); err == nil || sqlerr.From(err).Condition != c.condition {
			t.Errorf("%s: got %v, want %s", c.name, err, c.condition)
		}
	}
}

func TestCountTakesAStructsStarButNotATables(t *testing.T) {
	mustAnalyze(t, newEnv(t), "SELECT count(s.*), count(DISTINCT t.*) FROM t")
	if _, err := analyze(newEnv(t), "SELECT count(t.*) FROM t"); err == nil || sqlerr.From(err).Condition != "INVALID_USAGE_OF_STAR_OR_REGEX" {
		t.Errorf("got %v", err)
	}
}

func FuzzAnalyze(f *testing.F) {
	f.Add("SELECT DISTINCT label l, sum(id) OVER (ORDER BY id RANGE 1 PRECEDING), s.* FROM t WHERE id IN (SELECT 1) ORDER BY 1 LIMIT 2")
	f.Add("SELECT grouping(label), count(*) n FROM t a LEFT JOIN t USING (label) GROUP BY ROLLUP (label) HAVING n > (SELECT 1.5)")
	f.Add("WITH RECURSIVE n(i) AS (VALUES 1 UNION ALL SELECT i + 1 FROM n) FROM n PIVOT (sum(i) FOR i IN (1 x)) |> SET x = 2 |> AGGREGATE max(x)")
	f.Add("CREATE TEMP VIEW v AS SELECT * EXCEPT (s.x) FROM t LATERAL VIEW explode(xs) e AS y; FROM v UNPIVOT (a FOR b IN (id, y)) EXCEPT ALL FROM v")
	f.Add("SELECT transform(xs, x -> x::long), INTERVAL '1' DAY, CASE id WHEN 1 THEN xs[0] END FROM t, LATERAL (SELECT 1) x, range(3) r(n)")
	f.Fuzz(func(t *testing.T, script string) {
		query, err := analyze(newEnv(t), script)
		if err != nil && sqlerr.From(err).Condition == sqlerr.Internal {
			t.Fatal(err)
		}
		if query != nil && len(query.Names) != len(query.Root.Columns()) {
			t.Fatalf("%d names for %d columns", len(query.Names), len(query.Root.Columns()))
		}
	})
}
