package optimizer_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/optimizer"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/explain"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func newEnv(t testing.TB) *expr.Env {
	env := &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(t, 1<<30)}
	env.Settings.FallbackPlanner = settings.NoPlanner
	return env
}

func explained(t testing.TB, sql string, env *expr.Env, stats catalog.Statistics) string {
	t.Helper()
	query, err := analyze(sql, env)
	if err != nil {
		t.Fatal(err)
	}
	report, err := optimizer.Optimize(query, env, stats)
	if err != nil {
		return "error: " + err.Error()
	}
	return report.String() + "\n" + explain.Plan(query.Root, nil)
}

// TestPlans compares plans with those in testdata. The flag -rewrite records them afresh.
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			env := newEnv(t)
			d.MaybeScanArgs(t, "planner", (*string)(&env.Settings.Planner))
			d.MaybeScanArgs(t, "disabled", &env.Settings.DisabledPasses)
			_, tree, _ := strings.Cut(explained(t, d.Input, env, tables), "\n")
			return tree
		})
	})
}

type unreadable struct{ shop }

func (unreadable) Rows(*catalog.Table) (int64, error) { return 0, errors.New("no footer") }

func chain(count int) string {
	var sql strings.Builder
	sql.WriteString("SELECT count(*) FROM items t0")
	for i := 1; i < count; i++ {
		fmt.Fprintf(&sql, " JOIN items t%d ON t%[1]d.id = t%d.brand", i, i/2)
	}
	return sql.String()
}

func TestPlanners(t *testing.T) {
	for _, c := range []struct {
		name, sql string
		stats     catalog.Statistics
		change    func(*settings.Settings)
		want      string
	}{
		{"cost", chain(50), tables, func(*settings.Settings) {}, "Planner: cost\n"},
		{"original reads no statistics", chain(3), unreadable{tables}, func(s *settings.Settings) { s.Planner = settings.OriginalPlanner }, "Planner: original\n"},
		{"failure", chain(3), unreadable{tables}, func(*settings.Settings) {}, "Planner: original (fallback: order_joins: no footer)\n"},
		{"search budget", chain(70), tables, func(*settings.Settings) {}, "Planner: original (fallback: order_joins: a join of more than 64 tables"},
		{"no fallback", chain(3), unreadable{tables}, func(s *settings.Settings) { s.FallbackPlanner = settings.NoPlanner }, "error: order_joins: no footer"},
		{"unknown pass", chain(1), tables, func(s *settings.Settings) { s.DisabledPasses = []string{"push_filter"} }, "error: [INVALID_CONF_VALUE]"},
	} {
		env := newEnv(t)
		env.Settings = settings.Default()
		c.change(&env.Settings)
		if got := explained(t, c.sql, env, c.stats); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %.100q, want %q", c.name, got, c.want)
		}
	}
}

func TestVerifyFindsAColumnOutOfScope(t *testing.T) {
	query, err := analyze("SELECT id FROM items", newEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	result := expr.ColumnTypes(query.Root.Columns())
	stray := query.NewColumn("stray", result[0])
	if err := rel.Verify(rel.Filter(query.Root, rel.Test(expr.IsNull, stray.Ref())), result); err == nil || !strings.Contains(err.Error(), "stray, which is not in scope") {
		t.Errorf("got %v", err)
	}
}

func TestEveryOptionalPassIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/planner.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range optimizer.OptionalPasses() {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/planner.md lacks %s", name)
		}
	}
}

func BenchmarkLargeQueries(b *testing.B) {
	list := func(count int, format, separator string) string {
		parts := make([]string, count)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i+1)
		}
		return strings.Join(parts, separator)
	}
	for name, sql := range map[string]string{
		"tree":   chain(50),
		"clique": "SELECT * FROM items t0 " + list(49, "JOIN items t%d ON t%[1]d.id = t0.id", " "),
		"union":  list(1000, "SELECT sum(amount) FROM sales WHERE day = %d", " UNION ALL "),
		"in":     "SELECT * FROM sales JOIN items ON item = id WHERE item IN (" + list(10_000, "%d", ",") + ")",
	} {
		b.Run(name, func(b *testing.B) {
			for env := newEnv(b); b.Loop(); {
				explained(b, sql, env, tables)
			}
		})
	}
}

func TestAGlanceAtATableReadsItInOrder(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT day + 1 FROM sales LIMIT 10":              true,
		"SELECT day FROM sales LIMIT 1000000":             false,
		"SELECT day FROM sales WHERE amount = 7 LIMIT 10": false,
		"SELECT day FROM sales ORDER BY amount LIMIT 10":  false,
	} {
		env := newEnv(t)
		query, err := analyze(sql, env)
		if err == nil {
			_, err = optimizer.Optimize(query, env, tables)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := rel.Any(query.Root, func(n plan.Node) bool { scan, ok := n.(*plan.Scan); return ok && scan.Serial }); got != want {
			t.Errorf("%s: one thread reads: %t, want %t", sql, got, want)
		}
	}
}
