package spillway_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

// heavy holds its memory and threads for days, and gives no row before that.
const heavy = "SELECT count(*) FROM (" + endless + ") GROUP BY id % 50000"

func sessionIn(t *testing.T, engine *spillway.Engine, workload string) *spillway.Session {
	session := newSession(t, engine)
	must(lines(t.Context(), session, "SET workload="+workload))(t)
	return session
}

// awaitRows repeats a statement until it gives want.
func awaitRows(t *testing.T, session *spillway.Session, text, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		got := strings.Join(must(lines(t.Context(), session, text))(t), ";")
		if got == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s\n gives %q\n  want %q", text, got, want)
		}
	}
}

// runInBackground starts a statement, which runs until stop is called or the test ends.
func runInBackground(t *testing.T, session *spillway.Session, text string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := lines(ctx, session, text); ctx.Err() == nil {
			t.Errorf("%s ended by itself: %v", text, err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestWorkloadStatements(t *testing.T) {
	engine := open(t, "", 1)
	session := newSession(t, engine)
	for _, step := range [][2]string{
		{"SELECT name FROM system.workloads", "batch;default;interactive"},
		{"CREATE WORKLOAD Tight WITH (query_memory = '64MiB', priority = -3, memory_share = 0.25, 'time_limit' = '90s')", ""},
		{"SHOW WORKLOADS LIKE 't*'", "tight|0.25|64 MiB|0.7|none|1000|-3|1m30s|none|32 MiB"},
		{"CREATE WORKLOAD tight", "WORKLOAD_ALREADY_EXISTS"},
		{"CREATE WORKLOAD IF NOT EXISTS tight", ""},
		{"ALTER WORKLOAD tight SET (time_limit = none, concurrency = 2, queue_length = 0, soft_limit = 0.5, spill_quota = '1g', broadcast_threshold = 'none')", ""},
		{"ALTER WORKLOAD tight SET (priority = 7, query_memory = '15MiB')", "INVALID_WORKLOAD_PROPERTY"},
		{"ALTER WORKLOAD tight SET (memory_share = 'NaN')", "INVALID_WORKLOAD_PROPERTY"},
		{"ALTER WORKLOAD tight SET (colour = 'red')", "INVALID_WORKLOAD_PROPERTY"},
		{"SELECT * FROM system.workloads WHERE name = 'tight'", "tight|0.25|67108864|0.5|2|0|-3|NULL|1073741824|NULL|0|0"},
		{"SET workload=tigth", "WORKLOAD_NOT_FOUND"},
		{"SET workload=TIGHT", "workload|TIGHT"},
		{"SELECT limit_bytes, soft_limit_bytes FROM system.memory WHERE query IS NOT NULL", ""},
		{"SELECT workload, limit_bytes FROM system.queries WHERE state = 'finished' ORDER BY started DESC LIMIT 1", "tight|67108864"},
		{"CREATE OR REPLACE WORKLOAD tight", ""},
		{"SHOW WORKLOADS 'tight'", "tight|1|none|0.7|none|1000|0|none|none|32 MiB"},
		{"DROP WORKLOAD tight", ""},
		{"SELECT 1", "WORKLOAD_NOT_FOUND"},
		{"RESET workload", ""},
		{"DROP WORKLOAD tight", "WORKLOAD_NOT_FOUND"},
		{"DROP WORKLOAD IF EXISTS tight", ""},
		{"DROP WORKLOAD batch", "CANNOT_DROP_WORKLOAD"},
		{"CREATE WORKLOAD `a/b`", "INVALID_WORKLOAD_NAME"},
		{"SELECT * FROM system.nothing", "TABLE_OR_VIEW_NOT_FOUND"},
	} {
		expect(t, session, step[0], step[1])
	}
	if _, err := spillway.Open(spillway.Config{Home: t.TempDir(), Memory: 15 * mebibyte}); err == nil || !strings.Contains(err.Error(), "Raise --memory") {
		t.Errorf("a budget of 15 MiB gives %v", err)
	}
}

func TestWorkloadsQueueAndRefuse(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		admin := newSession(t, engine)
		expect(t, admin, "CREATE WORKLOAD one WITH (concurrency = 1, queue_length = 1, memory_share = 0.5, query_memory = '40MiB', soft_limit = 0.5)", "")
		const load = "SELECT running, queued FROM system.workloads WHERE name = 'one'"
		session := sessionIn(t, engine, "one")
		stop := runInBackground(t, session, heavy)
		awaitRows(t, admin, "SELECT DISTINCT q.state, m.limit_bytes >> 20, soft_limit_bytes >> 20 FROM system.memory m LEFT JOIN system.queries q ON query = id "+
			"WHERE m.workload = 'one' AND used_bytes > 0 ORDER BY 2", "running|40|20;NULL|128|64")
		expect(t, admin, "SELECT DISTINCT limit_bytes >> 20, threads FROM system.workers", "256|1")
		var queued sync.WaitGroup
		queued.Go(func() { expect(t, session, "SELECT 2", "2") })
		awaitRows(t, admin, load, "1|1")
		expect(t, session, "SELECT 3", "WORKLOAD_QUEUE_FULL")
		stop()
		queued.Wait()
		awaitRows(t, admin, "SELECT state, result_rows, error LIKE '%queue_length%' FROM system.queries WHERE workload = 'one' ORDER BY started",
			"cancelled|0|NULL;finished|1|NULL;failed|0|true")
		awaitRows(t, admin, load, "0|0")
	})
}

func TestWorkloadsLimitTimeAndDisk(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session, sorted := newSession(t, engine), "SELECT count(*) FROM (SELECT lag(s) OVER (ORDER BY h) p FROM "+facts(500_000)+") WHERE p IS NOT NULL"
		expect(t, session, "ALTER WORKLOAD default SET (query_memory = '16MiB', spill_quota = '1MiB')", "")
		expect(t, session, sorted, "SPILL_QUOTA_EXCEEDED")
		expect(t, session, "ALTER WORKLOAD default SET (spill_quota = '200MiB')", "")
		expect(t, session, sorted, "499999")
		awaitRows(t, session, "SELECT sum(disk_bytes), sum(queries) FROM system.workers", "0|0")
		expect(t, session, "ALTER WORKLOAD default SET (time_limit = '20ms')", "")
		expect(t, session, heavy, "QUERY_TIME_LIMIT_EXCEEDED")
	})
}

func TestThePlannerFollowsTheWorkload(t *testing.T) {
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 2})))
	for properties, broadcasts := range map[string]bool{"priority = 0": true, "broadcast_threshold = '1KiB'": false, "query_memory = '16MiB'": false} {
		expect(t, session, "CREATE OR REPLACE WORKLOAD default WITH ("+properties+")", "")
		plan := must(lines(t.Context(), session, "EXPLAIN SELECT * FROM range(100000000) a JOIN range(1500000) b ON a.id = b.id"))(t)[0]
		if strings.Contains(plan, "Exchange broadcast") != broadcasts {
			t.Errorf("with %s:\n%s", properties, plan)
		}
	}
}

func TestBatchQueriesCannotStarveAnInteractiveOne(t *testing.T) {
	engine := openWithin(t, 64*mebibyte, 1)
	batch, interactive := sessionIn(t, engine, "batch"), sessionIn(t, engine, "interactive")
	for range 6 {
		runInBackground(t, batch, heavy)
	}
	// The batch queries never end, so each answer shows that it did not wait for them.
	awaitRows(t, interactive, "SELECT running, queued FROM system.workloads WHERE name = 'batch'", "4|2")
	awaitRows(t, interactive, "SELECT count(*) > 0 FROM system.memory WHERE workload = 'batch' AND used_bytes > 0", "true")
	expect(t, interactive, "SELECT count(DISTINCT s) FROM "+facts(200_000), "200000")
}

func TestUnreadResultsMakeWayAndStayWhole(t *testing.T) {
	const rows = 400_000
	for name, start := range map[string]func() *spillway.Engine{
		"embedded": func() *spillway.Engine { return openWithin(t, 16*mebibyte, 2) },
		"cluster": func() *spillway.Engine {
			return connect(t, clustertest.Start(t, clustertest.Config{Workers: 1, Memory: 16 * mebibyte}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			session := newSession(t, start())
			expect(t, session, "ALTER WORKLOAD default SET (concurrency = 3)", "")
			var unread []*spillway.Result
			// These are more than the workload has seats, and than the worker has room.
			for range 4 {
				statement := spillway.Statement{SQL: "SELECT id, s FROM " + facts(rows) + " ORDER BY id DESC", Encoding: spillway.Text}
				result := must(session.Run(t.Context(), statement))(t)
				defer result.Close()
				unread = append(unread, result)
			}
			expect(t, session, "SELECT 1", "1")
			for _, result := range unread {
				left := rows
				for row := range result.TextRows() {
					if left--; row[0].String != fmt.Sprint(left) {
						t.Fatalf("%s stands in place of %d", row[0].String, left)
					}
				}
				if left != 0 || result.Err() != nil {
					t.Errorf("%d rows are missing: %v", left, result.Err())
				}
			}
		})
	}
}

func TestAFailedDiskFailsOnlyTheQueryThatNeedsIt(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "disk")
	if err := os.WriteFile(folder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	config := spillway.Config{Home: t.TempDir(), SpillDirs: []string{folder}, Memory: 16 * mebibyte, Log: slog.New(slog.DiscardHandler)}
	session, query := newSession(t, closeAtEnd(t, must(spillway.Open(config))(t))), "SELECT count(DISTINCT s) FROM "+facts(500_000)
	expect(t, session, query, "SPILL_FAILED")
	expect(t, session, "SELECT used_bytes, disk_bytes FROM system.workers", "0|0")
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	expect(t, session, query, "500000")
}
