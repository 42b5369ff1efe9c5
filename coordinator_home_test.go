package spillway_test

import (
	"context"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/coordinator/jobs"
	"github.com/spillway-sql/spillway/coordinator/server"
	"github.com/spillway-sql/spillway/rpc"
)

func TestCoordinatorsHomeOfVersion1Opens(t *testing.T) {
	const job, century = "2cc3a24c90b27583dde9", 100 * 365 * 24 * time.Hour
	home, listener := t.TempDir(), must(rpc.Listen("127.0.0.1:0"))(t)
	must(0, os.CopyFS(home, os.DirFS("testdata/coordinator_home_v1")))(t)
	opened := must(server.Open(server.Config{
		Config: coordinator.Config{Log: slog.New(slog.DiscardHandler)},
		Home:   home, Address: listener.Addr().String(), Jobs: jobs.Limits{Retention: century},
	}))(t)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- opened.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		must(0, <-stopped)(t)
	})
	engine := connectTo(t, listener.Addr().String())
	session := newSession(t, engine)
	execAll(t, session, "SET workload=tight", "DESCRIBE t")
	expect(t, session, "SELECT n FROM docs WHERE _id = 'a'", "2")
	var rows int64
	for result, err := range engine.Cluster().Results(t.Context(), job, spillway.Text) {
		for must(result, err)(t); result.Next(); {
			rows += result.RecordBatch().NumRows()
		}
	}
	if rows != 1 {
		t.Errorf("the job's result has %d rows", rows)
	}
}
