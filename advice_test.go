package spillway_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway"
)

// runWithin runs a query under a limit, and returns what system.queries says of it.
func runWithin(t *testing.T, session *spillway.Session, query string, limit int64) (spilled, advised int64) {
	t.Helper()
	expect(t, session, fmt.Sprintf("ALTER WORKLOAD default SET (query_memory = %d)", limit), "")
	must(lines(t.Context(), session, "EXPLAIN ANALYZE "+query))(t)
	last := must(lines(t.Context(), session, "SELECT spilled_bytes, advised_bytes FROM system.queries WHERE state = 'finished' ORDER BY started DESC LIMIT 1"))(t)
	cells := strings.Split(last[0], "|")
	return must(strconv.ParseInt(cells[0], 10, 64))(t), must(strconv.ParseInt(cells[1], 10, 64))(t)
}

var spillingQueries = map[string]string{
	"sort":                   "SELECT * FROM " + facts(600_000) + " ORDER BY h",
	"sort of wide rows":      "SELECT repeat(s, 20) FROM " + facts(60_000) + " ORDER BY h",
	"partitioned window":     "SELECT s, rank() OVER (PARTITION BY id % 5000 ORDER BY h) FROM " + facts(600_000),
	"window of one frame":    "SELECT lead(s, 5) OVER (ORDER BY h), count(*) OVER () FROM " + facts(400_000),
	"groups of one row":      "SELECT s, sum(id), count(*) FROM " + facts(700_000) + " GROUP BY s",
	"groups of many rows":    "SELECT pmod(h, 150000) * 7919, max(s), count(*) FROM " + facts(1_000_000) + " GROUP BY 1",
	"collections":            "SELECT pmod(h, 20000), collect_list(s) FROM " + facts(400_000) + " GROUP BY 1",
	"join":                   "SELECT a.s, b.s FROM " + facts(500_000) + " a JOIN " + facts(300_000) + " b USING (h)",
	"merge join":             "SELECT /*+ MERGE(b) */ a.s, b.s FROM " + facts(400_000) + " a JOIN " + facts(300_000) + " b USING (h)",
	"shared rows":            "WITH f AS (SELECT *, rand(1) r FROM " + facts(600_000) + ") SELECT max(s), max(r) FROM f UNION ALL SELECT min(s), min(h) FROM f",
	"join, groups and sort":  "SELECT a.s, count(*) n, max(b.s) m FROM " + facts(400_000) + " a JOIN " + facts(200_000) + " b ON a.id % 200000 = b.id GROUP BY 1 ORDER BY m",
	"groups, window and top": "SELECT *, sum(n) OVER (PARTITION BY h % 100 ORDER BY s) w FROM (SELECT s, max(h) h, count(*) n FROM " + facts(500_000) + " GROUP BY s) ORDER BY w LIMIT 10",
}

func TestAdviceAvoidsTheSpillAndHalfOfItDoesNot(t *testing.T) {
	const least = 16 * mebibyte
	session := newSession(t, openWithin(t, 1024*mebibyte, 2))
	for name, query := range spillingQueries {
		t.Run(name, func(t *testing.T) {
			spilled, advised := runWithin(t, session, query, least)
			if spilled == 0 {
				t.Fatal("it does not spill")
			}
			if spilled, _ := runWithin(t, session, query, advised); spilled > 0 {
				t.Errorf("it spills within the advised %d MiB", advised/mebibyte)
			}
			if spilled, _ := runWithin(t, session, query, max(advised/2, least)); spilled == 0 {
				t.Errorf("half of the advised %d MiB is enough", advised/mebibyte)
			}
		})
	}
}
