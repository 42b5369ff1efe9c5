package scheduler

import (
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/spillway-sql/spillway/rpc"
)

const (
	manyWorkers = 1000
	// Two stages of this many tasks have 2.5 billion pairs of a mapper and a reducer.
	manyTasks = 50_000
)

func employMany(t testing.TB) (Crew, *traffic) {
	s, counts := New(), &traffic{}
	for i := range manyWorkers {
		link := loopLink{t.Context(), make(chan *rpc.WorkerMessage, 1), counts}
		registration := &rpc.Registration{Address: fmt.Sprint("worker", i), MemoryBytes: 1 << 30}
		go func() { _ = s.Employ(t.Context(), registration, link, slog.New(slog.DiscardHandler)) }()
	}
	crew, err := s.Crew(t.Context(), manyWorkers)
	if err != nil {
		t.Fatal(err)
	}
	return crew, counts
}

func TestThousandWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crew, counts := employMany(t)
		if _, err := crew.Run(t.Context(), chain(2, manyTasks, true), nil); err != nil {
			t.Fatal(err)
		}
		if got := counts.tasks.Load(); got != 2*manyTasks {
			t.Errorf("%d tasks ran, want %d", got, 2*manyTasks)
		}
		if got := counts.briefings.Load(); got != 2*manyWorkers {
			t.Errorf("%d plans were sent, want one for each worker and stage", got)
		}
		if got := counts.sourceTasks.Load(); got != manyTasks*manyWorkers {
			t.Errorf("%d outputs were named, want each once to each worker", got)
		}
	})
}

func BenchmarkThousandWorkers(b *testing.B) {
	crew, counts := employMany(b)
	for b.Loop() {
		if _, err := crew.Run(b.Context(), chain(2, manyTasks, true), nil); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(counts.tasks.Load())/b.Elapsed().Seconds(), "tasks/s")
}
