//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
)

func TestClusters(t *testing.T) {
	if testing.Short() {
		t.Skip("this starts clusters of processes")
	}
	folder := t.TempDir()
	program, err := build(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("each scenario", func(t *testing.T) {
		t.Parallel()
		if err := (options{program: program, runs: len(scenarios), rounds: 2, parallel: len(scenarios)}).run(t.Context(), t.Output()); err != nil {
			t.Error(err)
		}
	})
	t.Run("a file of queries", func(t *testing.T) {
		t.Parallel()
		p := replay{file: filepath.Join(folder, "queries.sql"), data: filepath.Join(folder, "data"), memory: "64MiB"}
		if err := writeOrders(filepath.Join(p.data, "orders")); err != nil {
			t.Fatal(err)
		}
		script := strings.Join(preamble, ";") + strings.Repeat(";"+strings.Join(queries[:3], ";"), 3)
		if err := os.WriteFile(p.file, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := (options{program: program, replay: p}).run(t.Context(), &out); err != nil || !strings.Contains(out.String(), "11 of 11 answers") {
			t.Errorf("%v\n%s", err, &out)
		}
	})
}

func TestSeedsRepeatAndReachEveryFault(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(1000) {
		_, rounds := plan(seed, 2)
		if _, again := plan(seed, 2); fmt.Sprint(rounds) != fmt.Sprint(again) {
			t.Errorf("seed %d gives %v and then %v", seed, rounds, again)
		}
		for _, r := range rounds {
			seen[r.name] = true
		}
	}
	for _, s := range scenarios {
		for _, f := range s.faults {
			if !seen[f.name] {
				t.Errorf("no seed gives %q", f.name)
			}
		}
	}
}

func TestHistoryShowsLostAndRepeatedChanges(t *testing.T) {
	for name, c := range map[string]struct {
		created, shown effect
		sound          bool
	}{
		"kept":     {effect{applied: true}, effect{true, 7}, true},
		"lost":     {effect{applied: true}, effect{true, 0}, false},
		"repeated": {effect{applied: false}, effect{true, 7}, false},
	} {
		h := history{operations: map[string][]porcupine.Operation{"w": {
			{Input: change{"CREATE", "w", 7}, Output: c.created, Call: 1, Return: 2},
			{Input: change{verb: "SHOW", name: "w"}, Output: c.shown, Call: 3, Return: 4},
		}}}
		if err := h.check(); (err == nil) != c.sound {
			t.Errorf("a change that is %s gives %v", name, err)
		}
	}
}

func TestReportsMatchOnlyInSubstance(t *testing.T) {
	read := func(rows string) (line reportLine) {
		if err := json.Unmarshal([]byte(`{"columns":[{"type":"int"},{"type":"double"}],"rows":[`+rows+`]}`), &line); err != nil {
			t.Fatal(err)
		}
		return line
	}
	for rows, want := range map[string]bool{
		`["2",null],["1","0.30000000000000004"]`: true, `["1","0.31"],["2",null]`: false, `["1","0.3"]`: false, `["1","0.3"],["2","0"]`: false,
	} {
		if got := read(`["1","0.3"],["2",null]`).matches(read(rows)); got != want {
			t.Errorf("%s matches: %v", rows, got)
		}
	}
}
