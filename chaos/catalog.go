//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/spillway-sql/spillway"
)

const changesInRound = 4

// workloadNames are few, so that clients contend for them.
var workloadNames = []string{"north", "south"}

// change is a statement about a workload, which serves as a register that holds its concurrency.
type change struct {
	verb, name string
	value      int
}

// effect is what a change answered: whether it applied, and for SHOW the value, or 0 if there is none.
type effect struct {
	applied bool
	value   int
}

func (c change) String() string {
	switch c.verb {
	case "CREATE", "ALTER":
		return fmt.Sprintf("%s WORKLOAD %s WITH (concurrency = %d)", c.verb, c.name, c.value)
	case "DROP":
		return "DROP WORKLOAD " + c.name
	}
	return fmt.Sprintf("SHOW WORKLOADS LIKE '%s'", c.name)
}

// register is how one workload must behave. A change that is applied twice shows as one refused without cause.
var register = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		value, c, e := state.(int), input.(change), output.(effect)
		switch possible := (value == 0) == (c.verb == "CREATE"); {
		case c.verb == "SHOW":
			return e.value == value, value
		case !possible:
			return !e.applied, value
		case c.verb == "DROP":
			return e.applied, 0
		}
		return e.applied, c.value
	},
}

// history is the changes of a run, by name.
type history struct {
	mu         sync.Mutex
	start      time.Time
	operations map[string][]porcupine.Operation
}

// record makes a change by means of apply, and notes when it could have taken effect.
func (h *history) record(c change, apply func() answer) error {
	called := time.Since(h.start)
	got := apply()
	returned := time.Since(h.start)
	e := effect{applied: got.condition == ""}
	if !e.applied && !strings.HasPrefix(got.condition, "WORKLOAD_") {
		return fmt.Errorf("%v gives %v", c, got)
	}
	if cells := strings.Split(got.rows, "\t"); len(cells) > concurrencyColumn {
		e.value, _ = strconv.Atoi(cells[concurrencyColumn]) // Anything else is no value that was written.
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations[c.name] = append(h.operations[c.name], porcupine.Operation{Input: c, Output: e, Call: int64(called), Return: int64(returned)})
	return nil
}

// check fails unless some order of the changes, each between its call and its return, explains their effects.
func (h *history) check() error {
	for _, name := range slices.Sorted(maps.Keys(h.operations)) {
		if porcupine.CheckOperations(register, h.operations[name]) {
			continue
		}
		var lines strings.Builder
		for _, o := range h.operations[name] {
			fmt.Fprintf(&lines, "\n  %v to %v: %v gives %+v", time.Duration(o.Call), time.Duration(o.Return), o.Input, o.Output)
		}
		return fmt.Errorf("the catalog's history is not linearizable:%s", &lines)
	}
	return nil
}

// concurrencyColumn is where SHOW WORKLOADS has it.
const concurrencyColumn = 4

func (w work) pickChange() change {
	verbs := []string{"CREATE", "CREATE", "ALTER", "DROP", "SHOW"}
	return change{verbs[w.random.IntN(len(verbs))], workloadNames[w.random.IntN(len(workloadNames))], 1 + w.random.IntN(1000)}
}

func (r *run) changeInSession(ctx context.Context, session *spillway.Session, c change) error {
	return r.history.record(c, func() answer { return ask(ctx, session, c.String()) })
}

// changeCatalog makes changes in a session.
func (r *run) changeCatalog(ctx context.Context, w work) {
	for range changesInRound {
		r.report(r.changeInSession(ctx, r.sessions[1], w.pickChange()))
	}
}

// changeCatalogByJob makes a change in a job, which a new leader may have to finish.
func (r *run) changeCatalogByJob(ctx context.Context, w work) {
	c := w.pickChange()
	r.report(r.history.record(c, func() answer { return r.runJob(ctx, nil, c.String()) }))
}

func (r *run) checkCatalog(ctx context.Context) error {
	for _, name := range workloadNames {
		if err := r.changeInSession(ctx, r.sessions[1], change{verb: "SHOW", name: name}); err != nil {
			return err
		}
	}
	return r.history.check()
}
