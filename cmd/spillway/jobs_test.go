package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/cmd/internal/program"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

func TestJobCommands(t *testing.T) {
	cluster := clustertest.Start(t, clustertest.Config{Workers: 1, Threads: 1})
	// expect runs a command, whose two outputs together must match a pattern.
	expect := func(status int, pattern string, args ...string) string {
		t.Helper()
		var output strings.Builder
		root := newRoot()
		root.SetArgs(append(args, "--connect", cluster.Address))
		root.SetIn(strings.NewReader("SELECT max(id % 7) FROM range(1000000000000000)"))
		root.SetOut(&output)
		root.SetErr(&output)
		if got := program.Run(t.Context(), root); got != status || !regexp.MustCompile(pattern).MatchString(output.String()) {
			t.Errorf("%q ends with %d and prints\n%s\nwant %d and %s", args, got, output.String(), status, pattern)
		}
		return strings.TrimSpace(output.String())
	}
	const anID = `^[0-9a-f]{20}\n$`
	good := expect(0, anID, "submit", "-e", "SELECT 1/0 AS q, array(1) AS a; SELECT '\x1b' AS s", "--set", "spark.sql.ansi.enabled=false", "--request-id", "r")
	expect(0, "^q,a\n,\\[1\\]\ns\n\x1b\n$", "results", good, "--format=csv")
	expect(0, `^{"q":null,"a":\[1\]}\n`, "results", good, "--format=json")
	expect(0, good+` +succeeded +default +2/2 +2 .*SELECT '\\u001b'`, "status", good, "--watch")
	expect(1, "JOB_REQUEST_ID_REUSED", "submit", "-e", "SELECT 2", "--request-id", "r")

	bad := expect(0, anID, "submit", "-e", "SELECT 1 AS n; SELECT 1/0")
	expect(1, `^{"columns":\[{"name":"n","type":"int"}\],"rows":\[\["1"\]\].*\n{"error":{"condition":"DIVIDE_BY_ZERO".*\n$`, "results", bad, "--format=report")
	expect(1, `Error: \[DIVIDE_BY_ZERO\].*line 1, column`, "results", bad)

	long := expect(0, anID, "submit")
	expect(0, `^{"id":"`+long+`".*\n$`, "jobs", "--unfinished", "--json")
	expect(0, long+" +cancelled", "cancel", long)
	expect(0, `^JOB .*\n`+long+`.*\n`+bad+` +failed .*\n`+good, "jobs")
	expect(1, "JOB_NOT_FOUND", "results", "none")
	expect(0, `(?s)`+cluster.Address+` leader.*workers +1\n`, "status")

	expect(1, "no majority", "members", "remove", cluster.Address)
	joining := cluster.Join(t).Config.Address
	expect(0, joining, "members", "add", joining)
	expect(0, `^coordinator +`+cluster.Address+` leader\nterm`, "members", "remove", joining)
}
