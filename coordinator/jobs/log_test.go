package jobs

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spillway-sql/spillway/coordinator/consensus"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

func TestLogKeepsItsBoundsThroughASnapshot(t *testing.T) {
	log, index := NewLog(), uint64(0)
	apply := func(c command) error {
		c.Limits, index = Limits{Queue: 100, History: 2}, index+1
		return log.Apply(index, consensus.Encode(c))
	}
	for _, id := range []string{"a", "b", "c", "d", "e", "a"} {
		if err := apply(command{Submit: &record{ID: id, Script: "SELECT 1"}}); err != nil {
			t.Fatal(err)
		}
	}
	done := progress{Outcome: rpc.JobState_JOB_STATE_SUCCEEDED, Finished: time.Unix(100, 0).UTC(), Results: []segment{{"f", 9}}}
	for _, c := range []command{
		{ID: "c", Advance: &done}, {ID: "b", Advance: &done}, {ID: "a", Advance: &done},
		{ID: "d", Advance: &progress{Done: 1, Session: []byte("{}")}}, {ID: "a", Advance: &progress{Done: 5}},
	} {
		if err := apply(c); err != nil {
			t.Fatal(err)
		}
	}
	var snapshot bytes.Buffer
	before := log.list(true)
	if err := log.Snapshot()(gob.NewEncoder(&snapshot)); err != nil {
		t.Fatal(err)
	}
	log = NewLog()
	if err := log.Restore(gob.NewDecoder(&snapshot)); err != nil || !reflect.DeepEqual(log.list(true), before) {
		t.Fatalf("the snapshot differs: %v", err)
	}
	if got := fmt.Sprint(log.history, log.unfinished, log.unfinishedBytes, log.byID["a"].Progress.Done); got != "[b a] [d e] 18 0" {
		t.Errorf("the log is %s", got)
	}
	if _, err := log.check(&record{ID: "f", Script: strings.Repeat(" ", maxQueueBytes)}, DefaultLimits); err == nil || sqlerr.From(err).Condition != QueueFull {
		t.Errorf("too much SQL gives %v", err)
	}
	if err := apply(command{ForgetUpTo: done.Finished}); err != nil || len(log.byID) != 2 {
		t.Errorf("%d jobs are left after expiry: %v", len(log.byID), err)
	}
}
