package spillway_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
)

// faulty is a real worker, on which a test can act just before a chosen task.
type faulty struct {
	clustertest.Worker
	home   string
	remove func(error)
	before func(*faulty, *scheduler.Task)
	dead   bool
}

func (w *faulty) Run(ctx context.Context, task *scheduler.Task, deliver scheduler.Deliver) (scheduler.Outcome, error) {
	if w.before(w, task); w.dead {
		// Nobody tells a lost worker to let go. Its link would, and this one has none.
		defer w.Release(task.Query)
	}
	return w.Worker.Run(ctx, task, func(record arrow.RecordBatch) error {
		wire, err := arrowbridge.Marshal(record)
		if err == nil {
			record, err = arrowbridge.Unmarshal(wire)
		}
		if err != nil {
			return err
		}
		return deliver(record)
	})
}

func (w *faulty) die() {
	w.Stop()
	w.remove(sqlerr.New(rpc.WorkerLost, "It was stopped."))
	w.dead = true
}

// withFault returns a session on three workers. In its first query that shuffles,
// act is called before the task that reads the last partition.
func withFault(t *testing.T, act func(*faulty)) *spillway.Session {
	lender, cluster := clustertest.Start(t, clustertest.Config{Workers: 3}), clustertest.Start(t, clustertest.Config{})
	var done atomic.Bool
	before := func(w *faulty, task *scheduler.Task) {
		plan.Walk(task.Fragment.Root, func(n plan.Node) {
			if receive, ok := n.(*plan.Receive); ok && receive.Kind == plan.HashExchange && task.Share.End == receive.Partitions && !done.Swap(true) {
				act(w)
			}
		})
	}
	for _, lent := range lender.Workers {
		w := &faulty{Worker: lent, home: lender.Home, before: before}
		w.remove = cluster.Leader(t).Scheduler.Add(w)
		t.Cleanup(func() { w.remove(context.Canceled) })
	}
	t.Cleanup(func() {
		if !done.Load() {
			t.Error("the fault never struck")
		}
	})
	session := newSession(t, connect(t, cluster))
	// With more tasks than workers, some readers have finished before the last starts.
	must(lines(t.Context(), session, "SET spark.sql.shuffle.partitions=6"))(t)
	return session
}

// eachIDOnce shuffles ids by key, and then sums them so that losing some and repeating others would show.
func eachIDOnce(key string) string {
	return "SELECT count(*), sum(id), sum(id * id), max(n) > 0 FROM (SELECT id, count(*) OVER (PARTITION BY k) n " +
		"FROM (SELECT id, " + key + " k FROM range(300000)))"
}

const allIDs = "300000|44999850000|8999955000050000|true"

func TestWorkerKilledAfterItsMapStage(t *testing.T) {
	expect(t, withFault(t, (*faulty).die), eachIDOnce("id % 1000"), allIDs)
}

func TestFailedFetchRecomputesItsOutput(t *testing.T) {
	// The coordinator is not told, and so learns of the loss only from the tasks that fetch.
	session := withFault(t, func(w *faulty) { w.Stop() })
	must(lines(t.Context(), session, "SET spark.sql.shuffle.partitions=3"))(t)
	expect(t, session, eachIDOnce("id % 1000"), allIDs)
}

func TestOrderDependentShuffleSurvivesALoss(t *testing.T) {
	expect(t, withFault(t, (*faulty).die), eachIDOnce("monotonically_increasing_id() % 997"), allIDs)
}

func TestRandomShuffleSurvivesALoss(t *testing.T) {
	for _, key := range []string{"CAST(rand() * 1000 AS INT)", "left(uuid(), 3)"} {
		expect(t, withFault(t, (*faulty).die), eachIDOnce(key), allIDs)
	}
}

func TestDamagedShuffleOutputIsMadeAgain(t *testing.T) {
	session := withFault(t, func(w *faulty) {
		runs, _ := filepath.Glob(filepath.Join(w.home, "spill", "*", "*.sst"))
		for _, run := range runs {
			_ = os.Truncate(run, 10) // Some are removed meanwhile.
		}
	})
	must(lines(t.Context(), session, "SET debug.force_spill=true"))(t)
	plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE "+eachIDOnce("id % 1000")))(t)[0]
	if !strings.Contains(plan, "output was unreadable") || !strings.Contains(plan, "rows 300,000") {
		t.Errorf("the plan ran as:\n%s", plan)
	}
}

func TestSmallOutputOutlivesItsWorker(t *testing.T) {
	session := withFault(t, (*faulty).die)
	plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE SELECT id % 100, count(*) FROM range(300000) GROUP BY 1"))(t)[0]
	if strings.Contains(plan, "lost output") || strings.Contains(plan, "unreadable") || !strings.Contains(plan, "rows 100,") {
		t.Errorf("the plan ran as:\n%s", plan)
	}
}
