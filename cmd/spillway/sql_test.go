package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/spillway-sql/spillway/cmd/internal/program"
)

type outcome struct {
	status         int
	stdout, stderr string
}

var seconds = regexp.MustCompile(`"seconds":\d+\.\d+`)

func runCommand(t *testing.T, stdin io.Reader, args ...string) outcome {
	var stdout, stderr strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"sql", "--home", t.TempDir()}, args...))
	root.SetIn(stdin)
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	status := program.Run(t.Context(), root)
	return outcome{status, seconds.ReplaceAllString(stdout.String(), `"seconds":0`), stderr.String()}
}

func TestFormats(t *testing.T) {
	const query = `SELECT 1.50 AS d, 'a,"b"' AS s, '' AS e, NULL AS n, double('NaN') AS f, true AS b, array(1, NULL) AS a`
	for format, want := range map[string]string{
		"csv":  "d,s,e,n,f,b,a\n" + `1.50,"a,""b""","",,NaN,true,"[1, null]"` + "\n",
		"json": `{"d":1.50,"s":"a,\"b\"","e":"","n":null,"f":"NaN","b":true,"a":[1,null]}` + "\n",
		"report": `{"columns":[{"name":"d","type":"decimal(3,2)"},{"name":"s","type":"string"},{"name":"e","type":"string"},` +
			`{"name":"n","type":"void"},{"name":"f","type":"double"},{"name":"b","type":"boolean"},{"name":"a","type":"array\u003cint\u003e"}],` +
			`"rows":[["1.50","a,\"b\"","",null,"NaN","true","[1, null]"]],"seconds":0}` + "\n",
		"table": `┌──────┬───────┬───┬──────┬─────┬──────┬───────────┐
│    d │ s     │ e │ n    │   f │ b    │ a         │
├──────┼───────┼───┼──────┼─────┼──────┼───────────┤
│ 1.50 │ a,"b" │   │ NULL │ NaN │ true │ [1, null] │
└──────┴───────┴───┴──────┴─────┴──────┴───────────┘
1 row
`,
	} {
		if got := runCommand(t, nil, "--format", format, "-e", query); got != (outcome{stdout: want}) {
			t.Errorf("%s gives %+v, want\n%s", format, got, want)
		}
	}
}

func TestScriptsFromAnyReader(t *testing.T) {
	const script = "\uFEFFSELECT 'é;' AS a; -- not; here\n/* nor; here */ SELECT 2 AS b;;\n  SELECT 'é', nme FROM (SELECT 1 AS name); SELECT 4 AS d"
	for _, stdin := range []io.Reader{strings.NewReader(script), iotest.OneByteReader(strings.NewReader(script))} {
		got := runCommand(t, stdin, "--format=csv", "--keep-going")
		if got.status != 1 || got.stdout != "a\né;\nb\n2\nd\n4\n" ||
			!strings.HasSuffix(got.stderr, "(line 3, column 15)\n  SELECT 'é', nme FROM (SELECT 1 AS name)\n              ^\n") {
			t.Errorf("got %+v", got)
		}
	}
	if got := runCommand(t, strings.NewReader(script), "--format=csv"); got.status != 1 || strings.Contains(got.stdout, "4") {
		t.Errorf("without --keep-going, got %+v", got)
	}
}

func TestReportHasALineForEveryStatement(t *testing.T) {
	t.Setenv("SPILLWAY_FORMAT", "report")
	t.Setenv("SPILLWAY_KEEP_GOING", "true")
	got := runCommand(t, nil, "-e", "CREATE TEMP VIEW v AS SELECT 1; SELECT 1 / (id - 9000) FROM range(10000); SELECT id FROM range(2)")
	lines := strings.Split(got.stdout, "\n")
	if got.status != 1 || len(lines) != 4 || lines[0] != `{"columns":[],"rows":[],"seconds":0}` ||
		!strings.HasPrefix(lines[1], `{"error":{"condition":"DIVIDE_BY_ZERO","message":"`) || !strings.Contains(lines[2], `[["0"],["1"]]`) {
		t.Errorf("got %+v", got)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	folder := t.TempDir()
	script := filepath.Join(folder, "script.sql")
	for path, text := range map[string]string{filepath.Join(folder, "broken.parquet"): "PAR1 is not enough", script: "\n\nSELECT * FROM broken"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"-e", "SELEC 1"}, `PARSE_SYNTAX_ERROR.*line 1, column 1`},
		{[]string{"-e", "SELECT * FROM brokn", "--data", folder}, "TABLE_OR_VIEW_NOT_FOUND.*`broken`.*column 15"},
		{[]string{"-f", script, "--data", folder}, `script\.sql.*broken\.parquet.*line 3`},
		{[]string{"-f", script + "x"}, `script\.sqlx`},
		{[]string{"-e", "", "--data", folder + "/absent"}, `absent`},
		{[]string{"-e", "SELECT 1", "-f", script}, `execute file`},
		{[]string{"--memroy", "1g"}, "Did you mean `--memory`"},
		{[]string{"--memory", "much"}, `256MiB`},
		{[]string{"--memory", "1k"}, `at least`},
		{[]string{"--threads", "0"}, `from 1`},
		{[]string{"--format", "jsno"}, "Did you mean `json`"},
		{[]string{"--connect", "nowhere"}, `missing port`},
		{[]string{"-e", "SELECT '" + strings.Repeat("x", 5<<20)}, `limit`},
		{[]string{"-e", "SELECT `\x1b[2J`"}, `\\u001b`},
	} {
		got := runCommand(t, nil, c.args...)
		if got.status != 1 || got.stdout != "" || !regexp.MustCompile("^Error: .*"+c.want).MatchString(got.stderr) ||
			strings.Contains(got.stderr, "goroutine") || strings.Contains(got.stderr, "\x1b") {
			t.Errorf("%.80q gives %+v, want %s", c.args, got, c.want)
		}
	}
}
