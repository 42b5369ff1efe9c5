package spillway_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
	"github.com/spillway-sql/spillway/storage/parquet"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// writeTables writes l and r, in files of unlike keys, so that every worker has rows that another needs.
func writeTables(t *testing.T) (folder string) {
	folder = t.TempDir()
	columns := []types.Field{{Name: "k", Type: types.Int}, {Name: "g", Type: types.String}, {Name: "v", Type: types.BigInt}}
	for table, step := range map[string]int64{"l": 2, "r": 3} {
		if err := os.Mkdir(filepath.Join(folder, table), 0o700); err != nil {
			t.Fatal(err)
		}
		for file, name := range []string{"a.parquet", "b.parquet", "c.parquet"} {
			var rows [][]vector.Value
			for i := int64(file); i < 200; i += 3 {
				key := vector.Value{Int: i * step % 170, Null: i == 100}
				rows = append(rows, []vector.Value{key, {Text: strings.Repeat("group ", int(i%4)), Null: i%11 == 0}, {Int: i}})
			}
			if err := parquet.WriteFile(filepath.Join(folder, table, name), columns, rows); err != nil {
				t.Fatal(err)
			}
		}
	}
	return folder
}

func distributedQueries() []string {
	queries := []string{
		"SELECT count(*), sum(v), avg(v), min(g), count(DISTINCT k) FROM l",
		"SELECT count(*), sum(v) FROM l WHERE v % 1000 > 500",
		"SELECT g, count(*) FILTER (WHERE v > 50), count(DISTINCT k), sum(DISTINCT v), sort_array(collect_list(v)) FROM l GROUP BY g",
		"SELECT g, k % 2, sum(v), median(v) FROM l GROUP BY ROLLUP(g, k % 2)",
		"SELECT named_struct('a', array(g), 'z', IF(v % 2 = 0, 0.0D, -0.0D)) s, count(*) FROM l GROUP BY s",
		"SELECT v FROM l ORDER BY v DESC",
		"SELECT v FROM l ORDER BY v LIMIT 7 OFFSET 3",
		"SELECT count(*) FROM (SELECT * FROM l LIMIT 80 OFFSET 150)",
		"SELECT v, rank() OVER (PARTITION BY g ORDER BY k), sum(v) OVER (ORDER BY v), count(*) OVER (PARTITION BY g, k) FROM l",
		"SELECT 1 UNION ALL SELECT v FROM l UNION ALL SELECT count(*) FROM r UNION ALL (SELECT v FROM r ORDER BY v LIMIT 2)",
		"SELECT * FROM (SELECT v, rank() OVER (PARTITION BY g ORDER BY k) n FROM l) WHERE n < 4",
		"SELECT * FROM (SELECT v, row_number() OVER (ORDER BY v DESC) n FROM l) WHERE n < 4",
		"SELECT g, k, sum(sum(v)) OVER (PARTITION BY g), rank() OVER (PARTITION BY g, k % 2 ORDER BY sum(v)) FROM l GROUP BY g, k",
		"SELECT g, k % 2, k % 3, grouping_id(), count(*), sum(v) FROM l GROUP BY ROLLUP(g, k % 2, k % 3)",
		"SELECT g, k, v, grouping_id(), count(*) FROM l WHERE v % 1000 > 500 GROUP BY ROLLUP(g, k, v)",
		"SELECT * FROM (SELECT 1 n, v FROM l UNION ALL SELECT 2, v FROM r UNION ALL SELECT k, v FROM r) FULL JOIN VALUES (2), (-1) t(m) ON n = m",
		"SELECT k FROM l INTERSECT SELECT k FROM r",
		"SELECT g FROM l EXCEPT ALL SELECT g FROM r WHERE v < 99",
		"SELECT v, k NOT IN (SELECT k FROM r), k IN (SELECT k FROM r WHERE v < 50) FROM l",
		"SELECT v FROM l WHERE k NOT IN (SELECT k FROM r)",
		"SELECT v, (SELECT max(v) FROM r WHERE r.k = l.k), (SELECT min(v) FROM r) FROM l",
		"SELECT * FROM (SELECT max(k) m FROM l) JOIN r ON k < m",
		"WITH s AS (SELECT k, sum(v) t FROM l GROUP BY k) SELECT * FROM s a JOIN s b ON a.k = b.k JOIN s c ON a.t = c.k",
		"WITH s AS (SELECT max(v) m FROM l) SELECT m FROM s UNION ALL SELECT v FROM r, s WHERE v = m UNION ALL SELECT m + 1 FROM s",
		"WITH RECURSIVE c(n, d) AS (SELECT v, 0 FROM l WHERE v < 5 UNION ALL SELECT r.v, d + 1 FROM c JOIN r ON r.k = n WHERE d < 3) SELECT * FROM c",
		"SELECT * FROM (SELECT k, sum(v) FROM l GROUP BY k) JOIN (SELECT * FROM r WHERE v < 20) USING (k)",
		"SELECT * FROM (SELECT * FROM r WHERE v < 20) r WHERE NOT EXISTS (SELECT 1 FROM l WHERE l.k = r.k)",
		"SELECT a.v, b.v, c.v FROM l a JOIN r b ON a.k = b.k JOIN l c ON c.g <=> b.g AND c.k = b.k",
	}
	for _, kind := range []string{"INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"} {
		for _, on := range []string{"l.k = r.k", "l.k + 1 = r.k AND l.g <=> r.g AND l.v < r.v", "l.k > r.k + 150"} {
			queries = append(queries, "SELECT * FROM l "+kind+" JOIN r ON "+on)
		}
		queries = append(queries, "SELECT l.k, count(*) FROM l "+kind+" JOIN r ON l.k = r.k GROUP BY l.k")
		if !strings.HasPrefix(kind, "LEFT ") {
			queries = append(queries, "SELECT r.k, count(*) FROM l "+kind+" JOIN r ON l.k = r.k GROUP BY r.k")
		}
	}
	return queries
}

func TestClusterGivesTheEmbeddedAnswers(t *testing.T) {
	data := writeTables(t)
	cluster := clustertest.Start(t, clustertest.Config{Workers: 3, Data: data})
	remote, embedded := connect(t, cluster), newSession(t, open(t, data, 2))
	answer := func(t *testing.T, session *spillway.Session, query string) []string {
		rows, err := lines(t.Context(), session, query)
		if err != nil {
			t.Errorf("%s: %v", query, err)
		}
		if !strings.HasPrefix(query, "SELECT v FROM l ORDER BY") {
			slices.Sort(rows)
		}
		return rows
	}
	for _, setting := range []string{
		"planner=cost", "planner=original", "spark.sql.autoBroadcastJoinThreshold=-1", "spark.sql.shuffle.partitions=7",
		"spark.sql.autoBroadcastJoinThreshold=200", "spark.sql.autoBroadcastJoinThreshold=1500",
		"debug.force_join=broadcast", "debug.force_join=merge", "debug.force_spill=true",
	} {
		t.Run(setting, func(t *testing.T) {
			session := newSession(t, remote)
			must(lines(t.Context(), session, "SET "+setting))(t)
			for _, query := range distributedQueries() {
				if got, want := answer(t, session, query), answer(t, embedded, query); !slices.Equal(got, want) {
					t.Errorf("%s\n gives %d rows: %.200q\n  want %d rows: %.200q", query, len(got), strings.Join(got, ";"), len(want), strings.Join(want, ";"))
				}
			}
		})
	}
	awaitFreeMemory(t, cluster.Workers)
}

func awaitFreeMemory(t *testing.T, workers []clustertest.Worker) {
	t.Helper()
	for _, w := range workers {
		for deadline := time.Now().Add(time.Minute); w.Budget().Used() > 0; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("an idle worker holds %d bytes", w.Budget().Used())
			}
		}
	}
}

func TestExchangesAreOnlyWhereNeeded(t *testing.T) {
	data := writeTables(t)
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 2, Data: data})))
	exchanges := func(session *spillway.Session, query string) string {
		var kinds []string
		for _, after := range strings.Split(must(lines(t.Context(), session, "EXPLAIN "+query))(t)[0], "Exchange ")[1:] {
			kinds = append(kinds, strings.Fields(after)[0])
		}
		return strings.Join(kinds, " ")
	}
	const joinAndGroup = "SELECT l.k, max(l.v + r.v) FROM l JOIN r ON l.k = r.k GROUP BY l.k"
	for _, c := range [][3]string{
		{"1m", "SELECT 1", ""},
		{"1m", "SELECT v FROM l WHERE k > 1", ""},
		{"1m", "SELECT sum(v) FROM l", "gather"},
		{"1m", joinAndGroup, "hash"},
		{"1m", "SELECT v FROM l JOIN range(9) ON k = id", "broadcast"},
		{"1m", "SELECT * FROM (SELECT k, sum(v) FROM l GROUP BY k) JOIN (SELECT k, sum(v) FROM r GROUP BY k) USING (k)", "hash hash"},
		{"1m", "SELECT k, rank() OVER (PARTITION BY g ORDER BY sum(v)) FROM l GROUP BY k, g", "hash"},
		{"10", joinAndGroup, "hash hash"},
		{"10", "SELECT v FROM l WHERE k NOT IN (SELECT k FROM r)", "broadcast"},
		{"1m", "SELECT * FROM l FULL JOIN r ON l.k = r.k", "hash hash"},
	} {
		must(lines(t.Context(), session, "SET spark.sql.autoBroadcastJoinThreshold="+c[0]))(t)
		if got := exchanges(session, c[1]); got != c[2] {
			t.Errorf("%s, with a threshold of %s, has the exchanges %q; want %q", c[1], c[0], got, c[2])
		}
	}
	if got := exchanges(newSession(t, open(t, data, 2)), joinAndGroup); got != "" {
		t.Errorf("an embedded plan has the exchanges %q", got)
	}
	if plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE SELECT sum(v) FROM l"))(t)[0]; !strings.Contains(plan, "rows 200,") {
		t.Errorf("the workers' rows are not summed:\n%s", plan)
	}
}

func TestFiltersReachOtherStages(t *testing.T) {
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 3, Data: writeTables(t)})))
	// The keys of r are 0, 3, 6 and 9, in different files. l has 0 and 6, three times each.
	const query = "SELECT /*+ BROADCAST(r) */ count(*), sum(n) FROM (SELECT k, count(*) n FROM l GROUP BY k) JOIN r USING (k) WHERE v < 4"
	expect(t, session, query, "2|6")
	plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE "+query))(t)[0]
	if !regexp.MustCompile(`(?s)Exchange hash.*Scan l [^\n]*key filters[^\n]*rows 6,`).MatchString(plan) {
		t.Errorf("the scan below the exchange is not filtered:\n%s", plan)
	}
}

func TestShuffleLargerThanMemory(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: 2, Memory: 24 << 20})
	const query = "SELECT count(*), sum(n) FROM (SELECT count(*) n FROM range(2000000) GROUP BY concat('a rather long key ', id % 1500000))"
	expect(t, newSession(t, connect(t, cluster)), query, "1500000|2000000")
	awaitFreeMemory(t, cluster.Workers)
}

func TestLeavingClientFreesWorkers(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: 2})
	engine := connect(t, cluster)
	result := must(newSession(t, engine).Query(t.Context(), "SELECT * FROM ("+endless+") JOIN range(1000) r(k) ON id % 1000 = k"))(t)
	if !result.Next() {
		t.Fatal(result.Err())
	}
	if err := engine.Close(); err != nil {
		t.Fatal(err)
	}
	awaitFreeMemory(t, cluster.Workers)
}

func TestLostNodesFailQueries(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: 3})
	session := newSession(t, connect(t, cluster))
	interrupt := func(tasks int, stop func()) string {
		// Once rows of every task are out, none can be tried again.
		result := must(session.Query(t.Context(), "SELECT spark_partition_id() FROM ("+endless+")"))(t)
		for seen := map[string]bool{}; len(seen) < tasks && result.Next(); {
			seen[result.RecordBatch().Column(0).ValueStr(0)] = true
		}
		for stop(); result.Next(); {
		}
		return condition(result.Err())
	}
	if got := interrupt(3, cluster.Workers[1].Stop); got != "WORKER_LOST" {
		t.Errorf("losing a worker gives %s", got)
	}
	expect(t, session, "SELECT count(DISTINCT id % 100) FROM range(500000)", "100")
	if got := interrupt(2, cluster.StopCoordinator); got != "CONNECTION_FAILED" {
		t.Errorf("losing the coordinator gives %s", got)
	}
	awaitFreeMemory(t, cluster.Workers)
}

func TestRemoteSQLStaysUnderData(t *testing.T) {
	data, elsewhere := writeTables(t), writeTables(t)
	if err := os.Symlink(filepath.Join(elsewhere, "l"), filepath.Join(data, "link")); err != nil {
		t.Fatal(err)
	}
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 1, Data: data})))
	count := func(path string) string { return "SELECT count(*) FROM parquet.`" + path + "`" }
	expect(t, session, count(data+"/l/*.parquet"), "200")
	for _, path := range []string{elsewhere + "/l", elsewhere + "/absent", data + "/../" + filepath.Base(elsewhere) + "/l", data + "/link", data + "/*"} {
		expect(t, session, count(path), "PATH_NOT_ALLOWED")
	}
	expect(t, session, "SELECT count(*) FROM link", "PATH_NOT_ALLOWED")
	expect(t, newSession(t, open(t, data, 1)), count(elsewhere+"/l"), "200")
}
