package spillway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway"
)

func TestTheFirstRowsAreTheSameWithACutoff(t *testing.T) {
	session := newSession(t, openWithin(t, 256*mebibyte, 2))
	expect(t, session, "CREATE TABLE t (id BIGINT, n INT, x DOUBLE, s STRING, d DECIMAL(30,2)) USING parquet", "")
	for part := range 8 {
		insert := `INSERT INTO t SELECT id, nullif(hash(id) %% 500, 7), CASE id %% 4001 WHEN 1 THEN double('NaN') WHEN 2 THEN NULL ELSE -id / 3 END,
			md5(string(id %% 9000)), id * 1e20BD FROM range(%d, %d)`
		must(lines(t.Context(), session, fmt.Sprintf(insert, part*3000, part*3000+3000)))(t)
	}
	for _, from := range []string{"t", "(SELECT * FROM t WHERE n > 0 UNION ALL SELECT * FROM t WHERE n < -400)", "t LEFT JOIN range(0, 24000, 7) USING (id)"} {
		for _, key := range []string{"id", "n", "x", "s", "d"} {
			for _, order := range []string{"", "DESC", "NULLS LAST", "DESC NULLS FIRST"} {
				query := fmt.Sprintf("SELECT * FROM %s ORDER BY %s %s, id LIMIT 20", from, key, order)
				must(lines(t.Context(), session, "SET disabled_passes=publish_cutoffs"))(t)
				want := must(lines(t.Context(), session, query))(t)
				must(lines(t.Context(), session, "RESET disabled_passes"))(t)
				if got := must(lines(t.Context(), session, query))(t); !slices.Equal(got, want) {
					t.Errorf("%s gave %q, want %q", query, got, want)
				}
			}
		}
	}
	if plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE SELECT * FROM t ORDER BY id DESC LIMIT 3"))(t); !strings.Contains(plan[0], "skipped") {
		t.Errorf("no part was skipped:\n%s", plan[0])
	}
}

func TestJoinsGiveTheSameRowsWithACutoff(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session := newSession(t, engine)
		expect(t, session, "CREATE TABLE t (id BIGINT, n INT, x DOUBLE) USING parquet", "")
		for part := range 4 {
			insert := "INSERT INTO t SELECT id, nullif(hash(id) %% 50, 7), CASE id %% 401 WHEN 1 THEN double('NaN') WHEN 2 THEN NULL ELSE id / 3 END FROM range(%d, %d)"
			must(lines(t.Context(), session, fmt.Sprintf(insert, part*300, part*300+300)))(t)
		}
		for _, from := range []string{
			"t",
			"(SELECT id, max(n) n, x FROM t GROUP BY id, x)",
			"(SELECT id, n, sum(id) OVER (PARTITION BY n) x FROM t)",
			"(SELECT u.id, u.n, t.x FROM t FULL JOIN t u ON t.id = u.n)",
			"(SELECT bigint(n) id, n, x FROM t)",
		} {
			for _, test := range []string{
				"id BETWEEN (SELECT min(id) + 20 FROM t) AND (SELECT max(id) - 400 FROM t)",
				"id < (SELECT max(id) * 10000000000 FROM t)",
				"n > (SELECT max(n) FROM t WHERE id < 0)",
				"n >= (SELECT max(n) - 5 FROM t) AND x > (SELECT avg(id) / 3 FROM t)",
				"id > (SELECT avg(id) + 300 FROM t v WHERE v.n = o.n)",
				"EXISTS (SELECT 1 FROM t v WHERE v.id < 90 AND v.n = o.n AND o.x < v.x)",
			} {
				query := fmt.Sprintf("SELECT count(*), sum(id), sum(n) FROM %s o WHERE %s", from, test)
				must(lines(t.Context(), session, "SET disabled_passes=publish_cutoffs"))(t)
				want := must(lines(t.Context(), session, query))(t)
				must(lines(t.Context(), session, "RESET disabled_passes"))(t)
				expect(t, session, query, want[0])
			}
		}
	})
}
