package spillway_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway"
)

func TestGroupsAndRowsMayOutgrowTheBudget(t *testing.T) {
	config := spillway.Config{Home: t.TempDir(), Memory: 16 << 20, Threads: 2, Log: slog.New(slog.DiscardHandler)}
	session := newSession(t, closeAtEnd(t, must(spillway.Open(config))(t)))
	for query, want := range map[string]string{
		"SELECT median(id), percentile(id, array(0, 0.25)) FROM range(2000001)":                "1000000.0|[0.0, 500000.0]",
		"SELECT mode(least(id, 1999990)) FROM range(2000000)":                                  "1999990",
		"SELECT sum(length(reverse(repeat(CAST(id % 10 AS STRING), 20000)))) FROM range(3000)": "60000000",
	} {
		if got := must(lines(t.Context(), session, query))(t); strings.Join(got, "\n") != want {
			t.Errorf("%s gave %v, want %s", query, got, want)
		}
	}
}

func TestJoinsArePlannedDownByTheirSize(t *testing.T) {
	session := newSession(t, open(t, "", 2))
	for rows, want := range map[string]string{"1000": "BroadcastJoin", "100000000": "ShuffledHashJoin", "1000000000000": "SortMergeJoin"} {
		plan := must(lines(t.Context(), session, "EXPLAIN SELECT count(*) FROM range("+rows+") a JOIN range("+rows+") b USING (id)"))(t)
		if !strings.Contains(plan[0], want) {
			t.Errorf("%s rows are planned as %s, want a %s", rows, plan[0], want)
		}
	}
}
