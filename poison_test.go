package spillway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/jobs"
	"github.com/spillway-sql/spillway/rpc"
)

// To the cluster, a statement that never outlasts its leader is one that kills it.
func TestAJobThatNoLeaderSurvivesIsGivenUpAlone(t *testing.T) {
	servers, cluster := startJobs(t, 0, jobs.Limits{})
	fatal, bystander := submit(t, cluster, "SELECT 1"), submit(t, cluster, "SELECT 2")
	for restarts := 0; !finished(must(cluster.Job(t.Context(), fatal))(t)); restarts++ {
		if restarts > 10*rpc.LeaderLosses {
			t.Fatal("the job is tried for ever")
		}
		servers.Coordinators[0].Restart(t)
		awaitJob(t, cluster, fatal, func(job *spillway.Job) bool { return job.State != rpc.JobState_JOB_STATE_QUEUED })
		time.Sleep(20 * time.Millisecond)
	}
	expectResults(t, cluster, fatal, jobs.Abandoned)
	awaitJob(t, cluster, bystander, func(job *spillway.Job) bool { return job.State == rpc.JobState_JOB_STATE_RUNNING })
	must(cluster.Cancel(t.Context(), bystander))(t)
	expectResults(t, cluster, bystander, jobs.Cancelled)
}

func TestAStatementThatNoLeaderSurvivesIsGivenUp(t *testing.T) {
	servers, _ := startJobs(t, 0, jobs.Limits{})
	session, ended := newSession(t, connect(t, servers)), make(chan error, 1)
	go func() {
		_, err := lines(t.Context(), session, "SELECT 1")
		ended <- err
	}()
	for range 20 * rpc.LeaderLosses {
		select {
		case err := <-ended:
			if condition(err) != "CONNECTION_FAILED" || !strings.Contains(err.Error(), "may be the cause") {
				t.Errorf("the statement ends with %v", err)
			}
			return
		case <-time.After(200 * time.Millisecond):
			servers.Coordinators[0].Restart(t)
		}
	}
	t.Fatal("the statement is tried for ever")
}
