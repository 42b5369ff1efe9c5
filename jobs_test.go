package spillway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
	"github.com/spillway-sql/spillway/coordinator/jobs"
	"github.com/spillway-sql/spillway/rpc"
)

const endlessTotal = "SELECT max(id % 7) FROM range(1000000000000000)"

func startJobs(t *testing.T, workers int, limits jobs.Limits) (*clustertest.Cluster, *spillway.Cluster) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: workers, Threads: 1, Jobs: limits})
	return cluster, connect(t, cluster).Cluster()
}

func submit(t *testing.T, cluster *spillway.Cluster, script string) (id string) {
	t.Helper()
	return must(cluster.Submit(t.Context(), spillway.JobRequest{SQL: script}))(t).Id
}

// results gives each statement's cells, and then the condition of any error, separated by semicolons.
func results(t *testing.T, cluster *spillway.Cluster, id string, encoding spillway.Encoding) string {
	var all []string
	for result, err := range cluster.Results(t.Context(), id, encoding) {
		if err != nil {
			all = append(all, condition(err))
			break
		}
		var cells []string
		for row := range result.TextRows() {
			for _, cell := range row {
				cells = append(cells, cell.String)
			}
		}
		all = append(all, strings.Join(cells, "|"))
	}
	return strings.Join(all, ";")
}

func expectResults(t *testing.T, cluster *spillway.Cluster, id, want string) {
	t.Helper()
	if got := results(t, cluster, id, spillway.Text); got != want {
		t.Errorf("the job gives %q, want %q", got, want)
	}
}

func awaitJob(t *testing.T, cluster *spillway.Cluster, id string, wanted func(*spillway.Job) bool) {
	t.Helper()
	for job, err := range cluster.Watch(t.Context(), id) {
		if wanted(must(job, err)(t)) {
			return
		}
	}
	t.Fatalf("the job ended as %v", must(cluster.Job(t.Context(), id))(t))
}

func finished(job *spillway.Job) bool { return job.Finished != nil }

func resultFiles(cluster *clustertest.Cluster) []string {
	files, _ := filepath.Glob(filepath.Join(cluster.Coordinators[0].Config.Home, "..", "*", "warehouse", "_jobs", "*", "*"))
	return files
}

func TestJobResultsInEveryEncoding(t *testing.T) {
	_, cluster := startJobs(t, 2, jobs.Limits{})
	id := must(cluster.Submit(t.Context(), spillway.JobRequest{
		SQL:      "CREATE TEMP VIEW v AS SELECT timestamp_seconds(0), 's', map('a', 1.50), NULL; SELECT * FROM v; SHOW VIEWS;\n SELECT 1/0; SELECT 2",
		Settings: map[string]string{"spark.sql.session.timeZone": "Asia/Tokyo"},
	}))(t).Id
	expectResults(t, cluster, id, ";1970-01-01 09:00:00|s|{a -> 1.50}|;|v|true;DIVIDE_BY_ZERO")
	if got := results(t, cluster, id, spillway.TextWithJSON); !strings.Contains(got, `09:00:00|s|{"a":1.50}|`) {
		t.Errorf("with JSON the job gives %q", got)
	}
	job := must(cluster.Job(t.Context(), id))(t)
	if job.State != rpc.JobState_JOB_STATE_FAILED || job.StatementsDone != 3 || job.Statements != 5 || job.Rows != 2 || job.Failure.Place.Line != 2 {
		t.Errorf("the job is %v", job)
	}
	for _, err := range cluster.Results(t.Context(), id, spillway.Typed) {
		if err != nil {
			t.Error(err)
		}
		break
	}
}

func TestFetchGoesOnAfterARestart(t *testing.T) {
	const rows = 1_000_000
	servers, cluster := startJobs(t, 2, jobs.Limits{})
	id := submit(t, cluster, fmt.Sprintf("SELECT id FROM range(20000); SELECT id FROM range(%d) ORDER BY id DESC", rows))
	next, statements := int64(rows), 0
	for result, err := range cluster.Results(t.Context(), id, spillway.Typed) {
		if statements++; must(result, err)(t).Schema().NumFields() != 1 || statements == 1 {
			continue // Its rows are left unread.
		}
		for result.Next() {
			if next == rows {
				servers.Coordinators[0].Restart(t)
			}
			for _, n := range result.RecordBatch().Column(0).(*array.Int64).Int64Values() {
				if next--; n != next {
					t.Fatalf("got %d, want %d", n, next)
				}
			}
		}
	}
	if next != 0 || statements != 2 {
		t.Errorf("%d rows are missing, after %d statements", next, statements)
	}
}

func TestANewLeaderGoesOnWithAJob(t *testing.T) {
	servers := startThree(t, "")
	engine := connectTo(t, servers.Addresses...)
	id := submit(t, engine.Cluster(), "CREATE TEMP VIEW v AS SELECT 7; SELECT uuid(); SELECT count(*) FROM range(100000000) WHERE id % 4 = 0; SELECT * FROM v")
	awaitJob(t, engine.Cluster(), id, func(job *spillway.Job) bool { return job.StatementsDone >= 2 })
	must(0, engine.Close())(t)
	servers.Leader(t).Stop()
	first := must(os.ReadFile(resultFiles(servers)[0]))(t)
	got := strings.Split(results(t, connectTo(t, servers.Addresses...).Cluster(), id, spillway.Text), ";")
	if len(got) != 4 || got[2] != "25000000" || got[3] != "7" || !strings.Contains(string(first), got[1]) {
		t.Errorf("the job gives %q, or has run its second statement again", got)
	}
}

func TestQueueCancelAndRequestIDs(t *testing.T) {
	servers, cluster := startJobs(t, 1, jobs.Limits{Queue: 2, Running: 1})
	request := spillway.JobRequest{SQL: "SELECT 1;" + endlessTotal, RequestID: "r"}
	running, queued := must(cluster.Submit(t.Context(), request))(t).Id, submit(t, cluster, "SELECT 2")
	awaitJob(t, cluster, running, func(job *spillway.Job) bool { return job.StatementsDone == 1 })
	if again := must(cluster.Submit(t.Context(), request))(t); again.Id != running || again.State != rpc.JobState_JOB_STATE_RUNNING {
		t.Errorf("a repeated request gives %v", again)
	}
	for want, refused := range map[string]spillway.JobRequest{
		jobs.QueueFull: {SQL: "SELECT 3"}, jobs.RequestIDReused: {SQL: "SELECT 3", RequestID: "r"}, jobs.Invalid: {SQL: "; -- nothing"},
		"SQL_CONF_NOT_FOUND": {SQL: "SELECT 3", Settings: map[string]string{"nothing": "1"}},
	} {
		if _, err := cluster.Submit(t.Context(), refused); condition(err) != want {
			t.Errorf("%v gives %v, want %s", refused, err, want)
		}
	}
	if status := must(cluster.Status(t.Context()))(t); status.RunningJobs != 1 || status.QueuedJobs != 1 || status.Workers != 1 {
		t.Errorf("the status is %v", status)
	}
	for _, id := range []string{queued, running, running} {
		if job := must(cluster.Cancel(t.Context(), id))(t); job.State != rpc.JobState_JOB_STATE_CANCELLED {
			t.Errorf("a cancelled job is %v", job)
		}
	}
	expectResults(t, cluster, queued, jobs.Cancelled)
	expectResults(t, cluster, running, "1;"+jobs.Cancelled)
	last := submit(t, cluster, "SELECT 4")
	expectResults(t, cluster, last, "4")
	if list := must(cluster.Jobs(t.Context(), 2, false))(t); len(list) != 2 || list[0].Id != last || list[1].Id != queued {
		t.Errorf("the latest jobs are %v", list)
	}
	awaitFreeMemory(t, servers.Workers)
}

func TestHistoryAndResultsAreBounded(t *testing.T) {
	servers, cluster := startJobs(t, 1, jobs.Limits{History: 1, ResultBytes: 1 << 20})
	first := submit(t, cluster, endless)
	expectResults(t, cluster, first, jobs.ResultTooLarge)
	second := submit(t, cluster, "SELECT 'kept' AS k")
	awaitJob(t, cluster, second, finished)
	expectResults(t, cluster, first, jobs.NotFound)
	for _, file := range resultFiles(servers) {
		must(0, os.WriteFile(file, []byte(strings.ReplaceAll(string(must(os.ReadFile(file))(t)), "kept", "bent")), 0o600))(t)
	}
	expectResults(t, cluster, second, ";"+jobs.ResultLost)

	servers.Coordinators[0].Config.Jobs.Retention = 10 * time.Millisecond
	servers.Coordinators[0].Restart(t)
	for deadline := time.Now().Add(time.Minute); len(resultFiles(servers)) > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%v are left", resultFiles(servers))
		}
	}
	expectResults(t, cluster, second, jobs.NotFound)
}

func TestJobsWaitForTheirWorkload(t *testing.T) {
	servers, cluster := startJobs(t, 1, jobs.Limits{})
	request := spillway.JobRequest{SQL: "SELECT 5", Workload: "narrow"}
	if _, err := cluster.Submit(t.Context(), request); condition(err) != "WORKLOAD_NOT_FOUND" {
		t.Errorf("an unknown workload gives %v", err)
	}
	session := newSession(t, connect(t, servers))
	expect(t, session, "CREATE WORKLOAD narrow WITH (concurrency = 1, queue_length = 0)", "")
	expect(t, session, "SET workload=narrow", "workload|narrow")
	seated := must(session.Query(t.Context(), endlessTotal))(t)
	id := must(cluster.Submit(t.Context(), request))(t).Id
	awaitJob(t, cluster, id, func(job *spillway.Job) bool { return job.State == rpc.JobState_JOB_STATE_RUNNING })
	expect(t, session, "SELECT 1", "WORKLOAD_QUEUE_FULL")
	seated.Close()
	expectResults(t, cluster, id, "5")
}

// Each of these statements fails if it is run twice, or if the one before it is left out.
func TestChangesTakeEffectOnceThroughRestarts(t *testing.T) {
	const pairs = 150
	servers, cluster := startJobs(t, 0, jobs.Limits{})
	session := newSession(t, connect(t, servers))
	id := submit(t, cluster, strings.Repeat("CREATE WORKLOAD of_job; DROP WORKLOAD of_job;", pairs))
	milestones := make(chan struct{}, pairs)
	go func() {
		defer close(milestones)
		for pair := range pairs {
			expect(t, session, "CREATE WORKLOAD of_session", "")
			if pair%15 == 0 {
				milestones <- struct{}{}
			}
			expect(t, session, "DROP WORKLOAD of_session", "")
		}
	}()
	for range milestones {
		servers.Coordinators[0].Restart(t)
	}
	expectResults(t, cluster, id, strings.Repeat(";", 2*pairs-1))
}

func TestInsertsTakeEffectOnceThroughRestarts(t *testing.T) {
	const inserts = 24
	servers, cluster := startJobs(t, 1, jobs.Limits{})
	session := newSession(t, connect(t, servers))
	for _, statement := range []string{"CREATE DATABASE d", "USE d", "CREATE TABLE t (n INT)"} {
		expect(t, session, statement, "")
	}
	id := submit(t, cluster, "USE d; CREATE TABLE u AS SELECT 1 AS n;"+strings.Repeat("INSERT INTO u VALUES (1);", inserts-1))
	milestones := make(chan int, inserts)
	go func() {
		defer close(milestones)
		for n := range inserts {
			if expect(t, session, "INSERT INTO t VALUES (1)", ""); n%3 == 0 {
				milestones <- n
			}
		}
	}()
	for n := range milestones {
		time.Sleep(time.Duration(n) * time.Millisecond) // so that restarts meet different steps of a write
		servers.Coordinators[0].Restart(t)
	}
	expectResults(t, cluster, id, strings.Repeat(";", inserts))
	expect(t, session, "SELECT count(*) FROM t UNION ALL SELECT count(*) FROM u", fmt.Sprint(inserts, ";", inserts))
}

func TestAFinishedJobUncachesItsViews(t *testing.T) {
	servers, cluster := startJobs(t, 1, jobs.Limits{})
	const cached = "SELECT count(*) FROM system.cache"
	expectResults(t, cluster, submit(t, cluster, "CACHE TABLE v AS SELECT id FROM range(10); "+cached), ";1")
	awaitRows(t, newSession(t, connect(t, servers)), cached, "0")
}

func TestUnreadResultsWithNoticesHideNoLaterOnes(t *testing.T) {
	data := t.TempDir()
	must(0, os.WriteFile(data+"/a.csv", []byte("1,2\n3,x\n"), 0o600))(t)
	cluster := connect(t, clustertest.Start(t, clustertest.Config{Workers: 1, Data: data})).Cluster()
	id := submit(t, cluster, "CREATE TABLE t (a INT, b INT) USING csv LOCATION '"+data+"/a.csv'; SELECT * FROM t, range(200000); SELECT 1; SELECT 1/0")
	var conditions []string
	for _, err := range cluster.Results(t.Context(), id, spillway.Typed) {
		if err == nil {
			conditions = append(conditions, "ok")
		} else {
			conditions = append(conditions, condition(err))
		}
	}
	if got := strings.Join(conditions, " "); got != "ok ok ok DIVIDE_BY_ZERO" {
		t.Errorf("the results are %s", got)
	}
}
