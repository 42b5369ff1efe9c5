package spillway_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

func TestTablesKeepTheirRowsAndNoOthers(t *testing.T) {
	data := t.TempDir()
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 1, Threads: 1, Data: filepath.Dir(data)})))
	run := func(statements ...string) {
		t.Helper()
		for _, statement := range statements {
			expect(t, session, statement, "")
		}
	}

	run("CREATE TABLE raw (n INT, p STRING) PARTITIONED BY (p)", "INSERT INTO raw SELECT 1, CAST(X'41FF' AS STRING)")
	expect(t, session, "SELECT n, hex(p) FROM raw", "1|41FF")
	run("CREATE TABLE dotted (n INT, `.p` INT) PARTITIONED BY (`.p`)", "INSERT INTO dotted VALUES (1, 2)")
	expect(t, session, "SELECT * FROM dotted", "1|2")

	run("CREATE TABLE inside LOCATION '"+data+"/t/own' AS SELECT 1 AS n",
		"CREATE TABLE outside (n INT, p INT) PARTITIONED BY (p) LOCATION '"+data+"/t'",
		"ALTER TABLE outside ADD PARTITION (p=7) LOCATION '"+data+"/t/own'")
	expect(t, session, "SELECT * FROM outside", "1|7")
	run("ALTER TABLE outside DROP PARTITION (p=7)")
	expect(t, session, "SELECT count(*) FROM outside", "0")

	run("CREATE TABLE linking LOCATION '" + data + "/u' AS SELECT 2 AS n")
	must(0, os.Symlink(data+"/t/own", data+"/u/link"))(t)
	expect(t, session, "INSERT OVERWRITE linking VALUES (3)", "UNSUPPORTED_OVERWRITE")
	expect(t, session, "SELECT * FROM inside", "1")

	// The cluster's home is another of this test's folders.
	run("CREATE TABLE everything (n INT) LOCATION '" + filepath.Dir(data) + "'")
	expect(t, session, "INSERT OVERWRITE everything VALUES (4)", "UNSUPPORTED_OVERWRITE")
	expect(t, session, "SELECT n FROM raw", "1")
}
