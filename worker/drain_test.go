package worker

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/scheduler"
)

func TestDrainWaitsForQueriesButNotForEver(t *testing.T) {
	for release, want := range map[time.Duration]time.Duration{time.Second: time.Second, time.Hour: drainPatience} {
		synctest.Test(t, func(t *testing.T) {
			w, err := New(Config{Home: t.TempDir(), Memory: 64 << 20, Log: slog.New(slog.DiscardHandler)})
			if err != nil {
				t.Fatal(err)
			}
			fragment := &plan.Fragment{Root: &plan.Values{}, Tasks: 1, Settings: settings.Default()}
			if _, err := w.Run(t.Context(), &scheduler.Task{Query: 1, Briefing: &scheduler.Briefing{Fragment: fragment}}, nil); err != nil {
				t.Fatal(err)
			}
			defer time.AfterFunc(release, func() { w.Release(1) }).Stop()
			stopped, stop := context.WithCancel(t.Context())
			stop()
			started := time.Now()
			if <-w.DrainAfter(stopped).Done(); time.Since(started) != want {
				t.Errorf("draining took %v, want %v", time.Since(started), want)
			}
			if err := w.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}
