package optimizer_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/operators/operatortest"
	"github.com/spillway-sql/spillway/optimizer"
	"github.com/spillway-sql/spillway/plan/explain"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

// generator draws queries whose relations all have the INT columns a and b.
type generator struct {
	*rapid.T
	names int
}

func (g *generator) oneOf(options ...string) string {
	return rapid.SampledFrom(options).Draw(g.T, "option")
}

func (g *generator) value() string { return g.oneOf("1", "2", "3", "0", "CAST(NULL AS INT)") }

func (g *generator) rows() (rows [][2]string) {
	for range rapid.IntRange(1, 5).Draw(g.T, "rows") {
		rows = append(rows, [2]string{g.value(), g.value()})
	}
	return rows
}

func values(rows [][2]string) string {
	tuples := make([]string, len(rows))
	for i, row := range rows {
		tuples[i] = "(" + row[0] + ", " + row[1] + ")"
	}
	return "SELECT * FROM VALUES " + strings.Join(tuples, ", ") + " v(a, b)"
}

// scope is the columns that a condition may use. The outer ones belong to enclosing queries.
type scope struct{ own, outer []string }

func (s scope) all() []string { return slices.Concat(s.own, s.outer) }

var placeholder = regexp.MustCompile(`\{[a-z]+\}`)

// expand draws a template, and fills in each of its placeholders afresh.
func (g *generator) expand(depth int, s scope, templates ...string) string {
	return placeholder.ReplaceAllStringFunc(g.oneOf(templates...), func(name string) string {
		switch name {
		case "{own}":
			return g.oneOf(s.own...)
		case "{any}":
			return g.oneOf(s.all()...)
		case "{value}":
			return g.value()
		case "{op}":
			return g.oneOf("=", "=", "<", ">=", "<>", "<=>")
		case "{join}":
			return g.oneOf("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		case "{test}":
			return g.condition(depth, s)
		case "{subquery}":
			return "(" + g.relation(depth-1, s.all()) + ")"
		}
		return "(" + g.relation(depth-1, s.outer) + ")"
	})
}

func (g *generator) condition(depth int, s scope) string {
	templates := []string{"{own} = {any}", "{own} {op} {any}", "{any} {op} {value}", "{own} IS NULL", "coalesce({own}, 1) = {any}"}
	if depth > 0 {
		templates = append(templates, "{test} AND {test}", "({test} OR {test})", "NOT ({test})")
	}
	return g.expand(depth-1, s, templates...)
}

func (g *generator) relation(depth int, outer []string) string {
	if depth <= 0 {
		return values(g.rows())
	}
	g.names++
	names := strings.NewReplacer("#", fmt.Sprint(g.names))
	x, y := []string{"x#.a", "x#.b"}, []string{"y#.a", "y#.b"}
	from := func(own []string, templates ...string) string {
		s := scope{strings.Fields(names.Replace(strings.Join(own, " "))), outer}
		return names.Replace(g.expand(depth, s, templates...))
	}
	switch rapid.IntRange(0, 3).Draw(g.T, "shape") {
	case 0:
		return from(x,
			"SELECT * FROM {input} x# WHERE {test}",
			"SELECT {own} AS a, {own} + {any} AS b FROM {input} x# WHERE {test}",
			"SELECT * FROM {input} x# WHERE {test} ORDER BY a, b DESC LIMIT 2",
			"SELECT * FROM {input} x# ORDER BY b, a LIMIT 2 OFFSET 1",
			"SELECT a, rank() OVER (PARTITION BY a ORDER BY b) AS b FROM {input} x# WHERE {test}",
			"SELECT * FROM {input} x# UNION ALL SELECT * FROM {input} y#",
			"WITH w# AS {input} SELECT p.a, q.b FROM w# p {join} w# q ON p.b = q.a WHERE p.a > 0")
	case 1:
		return from(x,
			"SELECT DISTINCT * FROM {input} x# WHERE {test}",
			"SELECT a, int(count(b)) AS b FROM {input} x# WHERE {test} GROUP BY a",
			"SELECT a, int(sum(b)) AS b FROM {input} x# GROUP BY ROLLUP(a, a + 1)",
			"SELECT b AS a, int(sum(a) + 10 * count(*)) AS b FROM {input} x# GROUP BY CUBE(a, b)",
			"SELECT a, int(count(DISTINCT b) + 10 * count(*)) AS b FROM {input} x# GROUP BY a",
			"SELECT int(count(DISTINCT a) FILTER (WHERE b > 1)) AS a, int(sum(DISTINCT b)) AS b FROM {input} x#",
			"SELECT int(count(*)) AS a, max(b) AS b FROM {input} x# WHERE {test}",
			"SELECT int(count(*)) AS a, 7 AS b FROM {input} x# WHERE {test} HAVING count(*) <> 1")
	case 2:
		return from(slices.Concat(x, y),
			"SELECT {own} AS a, {own} AS b FROM {input} x# {join} {input} y# ON {test}",
			"SELECT {own} AS a, {own} AS b FROM {input} x# {join} {input} y# ON x#.a = y#.a WHERE {test}",
			"SELECT x#.b AS a, int(count(y#.b)) AS b FROM {input} x# {join} {input} y# ON x#.a = y#.a GROUP BY x#.b",
			"SELECT {own} AS a, int(sum(CASE WHEN {test} THEN x#.b ELSE 5 END)) AS b FROM {input} x# {join} {input} y# ON x#.a = y#.a GROUP BY 1",
			"SELECT {own} AS a, z#.b FROM {input} x# {join} {input} y# ON x#.a = y#.b {join} {input} z# ON {own} = z#.a")
	}
	return from(x,
		"SELECT * FROM {input} x# WHERE EXISTS {subquery}",
		"SELECT * FROM {input} x# WHERE {test} AND NOT EXISTS {subquery}",
		"SELECT * FROM {input} x# WHERE {own} NOT IN (SELECT a FROM {subquery} y#)",
		"SELECT * FROM {input} x# WHERE {own} IN (SELECT b FROM {subquery} y#)",
		"SELECT a, (SELECT int(count(*)) FROM {subquery} y#) AS b FROM {input} x#",
		"SELECT x#.a, y#.b FROM {input} x# LEFT JOIN LATERAL {subquery} y# ON x#.b <> y#.a")
}

func run(t *rapid.T, sql string, change func(*settings.Settings)) []operatortest.Row {
	rows, _ := runExplained(t, sql, change)
	return rows
}

// runExplained returns the rows of a query, and its plan.
func runExplained(t *rapid.T, sql string, change func(*settings.Settings)) ([]operatortest.Row, string) {
	task := operatortest.NewTask(t, 1<<30)
	task.Query.Settings.FallbackPlanner = settings.NoPlanner
	change(&task.Query.Settings)
	query, err := analyze(sql, task.Query)
	if err != nil {
		t.Fatalf("%v in %s", err, sql)
	}
	if _, err := optimizer.Optimize(query, task.Query, tables); err != nil {
		t.Fatalf("%v in %s", err, sql)
	}
	tree := explain.Plan(query.Root, nil)
	t.Logf("%s\n%s", sql, tree)
	rows, err := operatortest.Collect(task, query.Root)
	if err != nil {
		t.Fatal(err)
	}
	return rows, tree
}

func byCost(*settings.Settings)          {}
func asWritten(s *settings.Settings)     { s.Planner = settings.OriginalPlanner }
func withoutPasses(s *settings.Settings) { s.DisabledPasses = []string{"all"} }

func TestPassesKeepAnswers(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		sql := (&generator{T: t}).relation(3, nil)
		want := run(t, sql, withoutPasses)
		some := rapid.SliceOf(rapid.SampledFrom(optimizer.OptionalPasses())).Draw(t, "disabled")
		for _, change := range []func(*settings.Settings){byCost, asWritten, func(s *settings.Settings) { s.DisabledPasses = some }} {
			operatortest.WantSameRows(t, run(t, sql, change), want)
		}
	})
}

func TestGroupingBeforeJoinsKeepsAnswers(t *testing.T) {
	const many = "(SELECT int(id % 4) AS a, int(nullif(id % 5, 2)) AS b FROM range(200)) x"
	early := 0
	vectortest.Check(t, func(t *rapid.T) {
		g, s := &generator{T: t}, scope{own: []string{"x.a", "y.a", "y.b"}}
		sql := g.expand(1, s, "SELECT y.b, sum(x.b), avg(x.b), count(x.b)", "SELECT y.b, count(*), min(x.b)",
			"SELECT y.b, sum(CASE WHEN {test} THEN x.b END), avg(CASE WHEN {test} THEN x.b ELSE 5 END)") +
			g.expand(1, s, " FROM "+many+" {join} {input} y ON x.a = y.a", " FROM {input} y {join} "+many+" ON x.a = y.a AND {test}") +
			g.oneOf(" GROUP BY y.b", " GROUP BY ROLLUP(y.b)")
		rows, tree := runExplained(t, sql, byCost)
		if strings.Contains(tree, "PartialAggregate by [a") {
			early++
		}
		operatortest.WantSameRows(t, rows, run(t, sql, withoutPasses))
	})
	if early == 0 {
		t.Error("no query was grouped before its join")
	}
}

// A lateral subquery must give what it gives for each outer row alone, with that row's values written into it.
func TestDecorrelationKeepsAnswers(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		g := &generator{T: t}
		outer, subquery := g.rows(), g.relation(rapid.IntRange(1, 3).Draw(t, "depth"), []string{"o.a", "o.b"})
		var want []operatortest.Row
		for _, row := range outer {
			alone := strings.NewReplacer("o.a", row[0], "o.b", row[1]).Replace("SELECT o.a, o.b, s.* FROM (" + subquery + ") s")
			want = append(want, run(t, alone, withoutPasses)...)
		}
		for _, change := range []func(*settings.Settings){byCost, withoutPasses} {
			operatortest.WantSameRows(t, run(t, "SELECT * FROM ("+values(outer)+") o, LATERAL ("+subquery+") s", change), want)
		}
	})
}
