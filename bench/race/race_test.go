package race

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/bench/duckdb"
	"github.com/spillway-sql/spillway/bench/engine"
	"github.com/spillway-sql/spillway/bench/suite"
)

// TestMain lets the test binary be both child processes: DuckDB, and a Spillway that answers 1 to everything.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case engine.DuckDBCommand:
		if duckdb.Serve(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
	case "sql":
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if strings.Contains(lines.Text(), "crash") {
				panic("out of luck")
			} else if lines.Text() == ";" {
				fmt.Println(`{"columns":[{"name":"n","type":"int"}],"rows":[["1"]],"seconds":0.5}`)
			}
		}
	default:
		m.Run()
	}
}

func TestFailuresAreReportedAndTheRaceGoesOn(t *testing.T) {
	race := Race{
		Spillway: engine.Spillway{Binary: os.Args[0]},
		Limits:   engine.Limits{Threads: 1, Memory: 256 << 20},
		Data:     t.TempDir(),
		Queries:  []suite.Query{{Name: "wrong", SQL: "SELECT 2"}, {Name: "fatal", SQL: "SELECT 1 AS crash"}, {Name: "right", SQL: "SELECT 1"}},
		Runs:     2,
	}
	var out strings.Builder
	if err := race.Run(&out); err == nil || err.Error() != "2 of 3 queries failed: wrong,fatal" {
		t.Errorf("got error %v, want the two failures", err)
	}
	for _, want := range []string{
		`wrong .* FAILED: row 1 is \["1"\], want \["2"\]`, `fatal .* FAILED: \[CRASHED\] .*out of luck`,
		`right +500.0 ms .* ok`, `total +500.0 ms .* 1 of 3 queries`, `peak memory .*MiB .*MiB`,
	} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("no line matches %s in\n%s", want, &out)
		}
	}
}
