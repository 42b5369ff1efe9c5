package spillway_test

import (
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

func TestPlansAdaptToMeasuredSizes(t *testing.T) {
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 3})))
	must(lines(t.Context(), session, "SET spark.sql.autoBroadcastJoinThreshold=64k"))(t)
	const (
		facts = "(SELECT id % 20000 k FROM range(600000)) f"
		// The planner takes the first for few rows and the second for many.
		many = "(SELECT id k, id v FROM range(20000) WHERE id * 0 = 0 AND id * id * 0 = 0 AND id - id = 0) d"
		few  = "(SELECT id k, id v FROM range(200000) WHERE id * id < 100) d"
		// Nine keys in ten are NULL.
		nulls = "(SELECT IF(id % 10 = 0, id, NULL) k, id n FROM range(600000)) f"
		all   = "(SELECT id k, id v FROM range(60000)) d"
	)
	for _, c := range []struct{ query, answer, note string }{
		{"SELECT count(*), sum(v) FROM " + facts + " JOIN " + many + " USING (k)", "600000|5999700000", "shuffled instead of broadcast"},
		{"SELECT count(*), sum(v) FROM " + facts + " JOIN " + few + " USING (k)", "300|1350", "broadcast instead of shuffled"},
		{"SELECT count(*), sum(c) FROM (SELECT count(*) c FROM " + facts + " GROUP BY k % 7)", "7|600000", "read 12 partitions in 1 task"},
		{"SELECT count(*), sum(v), sum(n) FROM " + nulls + " LEFT JOIN " + all + " USING (k)", "600000|179970000|179999700000", "splitting 1 skewed"},
		{"SELECT count(*), sum(v) FROM " + nulls + " JOIN " + all + " USING (k)", "6000|179970000", "IS NOT NULL"},
	} {
		expect(t, session, c.query, c.answer)
		if plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE "+c.query))(t)[0]; !strings.Contains(plan, c.note) {
			t.Errorf("%s\nlacks %q:\n%s", c.query, c.note, plan)
		}
	}
}

func TestRowsThatMayDifferAreNotMadeAgainForANewPlan(t *testing.T) {
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 2})))
	execAll(t, session, "SET spark.sql.autoBroadcastJoinThreshold=64k", "SET planner=original",
		"CREATE TABLE a AS SELECT id % 20000 k FROM range(60000)", "CREATE TABLE b AS SELECT id k FROM range(200000)")
	// Any ten keys filter b, which then turns out small. The join must get the same ten.
	const query = "SELECT count(*) FROM a JOIN b USING (k) JOIN (SELECT id k FROM range(5000) LIMIT 10) r ON b.k = r.k"
	expect(t, session, query, "30")
	plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE "+query))(t)[0]
	if _, limit, _ := strings.Cut(plan, "Limit 10"); !strings.HasPrefix(limit, "  (rows 10,") {
		t.Errorf("the keys were chosen twice:\n%s", plan)
	}
}
