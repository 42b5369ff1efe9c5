package spillway_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
	"github.com/spillway-sql/spillway/storage/parquet"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func openHome(t *testing.T, home string, memory int64) *spillway.Session {
	config := spillway.Config{Home: home, Memory: memory, Threads: 2, Log: slog.New(slog.DiscardHandler)}
	return newSession(t, closeAtEnd(t, must(spillway.Open(config))(t)))
}

func execAll(t *testing.T, session *spillway.Session, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if err := session.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%.200s: %v", statement, err)
		}
	}
}

func expectEntries(t *testing.T, pattern string, want int) {
	t.Helper()
	if found := must(filepath.Glob(pattern))(t); len(found) != want {
		t.Errorf("%s matches %q, want %d", pattern, found, want)
	}
}

// putInt writes, as another tool would, a file with one INT column and one row.
func putInt(t *testing.T, path, column string, value int64) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
	must(0, parquet.WriteFile(path, []types.Field{{Name: column, Type: types.Int}}, [][]vector.Value{{{Int: value}}}))(t)
}

func byPath(folder string) string { return "parquet.`" + folder + "`" }

func TestHomeOfVersion1Opens(t *testing.T) {
	home := t.TempDir()
	must(0, os.CopyFS(home, os.DirFS("testdata/home_v1")))(t)
	session := openHome(t, home, 64<<20)
	execAll(t, session, "INSERT INTO shop.sale (id, day) VALUES (3, DATE '2024-01-03')")
	expect(t, session, "SELECT * FROM shop.sale ORDER BY id", "1|1.50|[a]|NULL|2024-01-01;2|2.50|NULL|two|2024-01-02;3|0.00|NULL|NULL|2024-01-03")
	expect(t, session, "SELECT * FROM shop.total", "3")
	expect(t, session, "SHOW PARTITIONS shop.sale", "day=2023-12-31;day=2024-01-01;day=2024-01-02;day=2024-01-03")
}

func TestRunsShareAHome(t *testing.T) {
	home := t.TempDir()
	first := openHome(t, home, 64<<20)
	expect(t, first, "SELECT 1", "1")
	expectEntries(t, home+"/*", 0)
	execAll(t, first, "CREATE TABLE added (n BIGINT)", "CREATE TABLE replaced AS SELECT id FROM range(5000)")
	var runs sync.WaitGroup
	for run := range 3 {
		session := openHome(t, home, 64<<20)
		runs.Go(func() {
			for i := range 4 {
				expect(t, session, fmt.Sprint("INSERT INTO added SELECT ", 4*run+i), "")
				expect(t, session, "INSERT OVERWRITE replaced SELECT * FROM range(5000)", "")
				expect(t, session, "SELECT count(*), sum(id) FROM replaced", "5000|12497500")
			}
		})
	}
	runs.Wait()
	expect(t, first, "SELECT count(*), sum(n) FROM added", "12|66")
	execAll(t, first, "DROP TABLE added", "DROP TABLE replaced")
	expectEntries(t, home+"/warehouse/*", 0)
}

func TestOverwrites(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session := newSession(t, engine)
		execAll(t, session, "CREATE TABLE t PARTITIONED BY (k) AS SELECT id, id % 3 AS k FROM range(9000)")
		expect(t, session, "INSERT OVERWRITE t SELECT id div (id - 8999), 0 FROM range(9000)", "DIVIDE_BY_ZERO")
		execAll(t, session, "INSERT OVERWRITE t SELECT id + 1, k FROM t WHERE k > 0")
		expect(t, session, "SELECT count(*), sum(id), count(DISTINCT input_file_name()) FROM t", "6000|27006000|2")
	})
}

func TestOldFilesAfterAlter(t *testing.T) {
	session := openHome(t, t.TempDir(), 64<<20)
	execAll(t, session,
		"CREATE TABLE t (a INT, b INT, d DECIMAL(3,1), s STRUCT<x: INT>)", "INSERT INTO t VALUES (1, 2, 2.5, struct(3))",
		"ALTER TABLE t RENAME COLUMN a TO spare", "ALTER TABLE t RENAME COLUMN b TO a", "ALTER TABLE t RENAME COLUMN spare TO b",
		"ALTER TABLE t ALTER COLUMN a TYPE BIGINT", "ALTER TABLE t ALTER COLUMN d TYPE DECIMAL(25,2)",
		"ALTER TABLE t ALTER COLUMN s TYPE STRUCT<x: DOUBLE, y: INT>", "INSERT INTO t VALUES (10, 20000000000, 0.25, NULL)")
	expect(t, session, "SELECT b, a, d, s FROM t ORDER BY b", "1|2|2.50|{3.0, null};10|20000000000|0.25|NULL")
	execAll(t, session, "ALTER TABLE t DROP COLUMNS (b, s)", "ALTER TABLE t ADD COLUMN b STRING FIRST", "INSERT INTO t VALUES ('new', 5, 5)")
	expect(t, session, "SELECT * FROM t WHERE b IS NULL OR a = 5 ORDER BY a", "NULL|2|2.50;new|5|5.00;NULL|20000000000|0.25")
	expect(t, session, "ALTER TABLE t ALTER COLUMN a TYPE DOUBLE", "NOT_SUPPORTED_CHANGE_COLUMN")
	execAll(t, session, "ALTER TABLE t ADD COLUMN s STRUCT<x: INT, y: INT>")
	expect(t, session, "ALTER TABLE t ALTER COLUMN s TYPE STRUCT<x: INT>", "NOT_SUPPORTED_CHANGE_COLUMN")
}

func TestOldTextFilesAfterAlter(t *testing.T) {
	session := openHome(t, t.TempDir(), 64<<20)
	for _, format := range []string{"csv", "json"} {
		execAll(t, session, "CREATE TABLE t (a INT, b INT) USING "+format+" OPTIONS (mode 'FAILFAST')", "INSERT INTO t VALUES (1, 2)",
			"ALTER TABLE t ADD COLUMN c INT", "INSERT INTO t VALUES (3, 4, 5)", "ALTER TABLE t DROP COLUMN a", "ALTER TABLE t RENAME COLUMN b TO a")
		expect(t, session, "SELECT * FROM t ORDER BY a", "2|NULL;4|5")
		execAll(t, session, "DROP TABLE t")
	}
}

func TestShowCreateTableDefinesItAgain(t *testing.T) {
	session := openHome(t, t.TempDir(), 64<<20)
	execAll(t, session, "CREATE TABLE t (`a b` STRUCT<`x y`: ARRAY<INT>> COMMENT 'it\\'s', v VARCHAR(4) DEFAULT 'x') PARTITIONED BY (k DATE)"+
		" OPTIONS (compression 'zstd') CLUSTERED BY (v) INTO 2 BUCKETS TBLPROPERTIES ('p' 'q')")
	created := must(lines(t.Context(), session, "SHOW CREATE TABLE t"))(t)[0]
	execAll(t, session, "DROP TABLE t", created)
	expect(t, session, "SHOW CREATE TABLE t", created)
	expect(t, session, "SHOW TBLPROPERTIES t", "p|q")
}

func TestExternalTable(t *testing.T) {
	session, folder, other := openHome(t, t.TempDir(), 64<<20), t.TempDir(), t.TempDir()
	putInt(t, folder+"/k=1/a.parq", "n", 1)
	putInt(t, other+"/b.parq", "n", 2)
	execAll(t, session, "CREATE TABLE t USING parquet LOCATION '"+folder+"'", "LOAD DATA LOCAL INPATH '"+other+"/b.parq' INTO TABLE t PARTITION (k = 2)",
		"ALTER TABLE t ADD PARTITION (k = 3) LOCATION '"+other+"'", "INSERT OVERWRITE t PARTITION (k = 1) VALUES (10)")
	expect(t, session, "SELECT * FROM t ORDER BY k", "10|1;2|2;2|3")
	expect(t, session, "INSERT INTO t SELECT 1 div (id - 4999), 1 FROM range(5000)", "DIVIDE_BY_ZERO")
	expectEntries(t, folder+"/*", 2)
	expectEntries(t, folder+"/*/*.parquet", 2)
	execAll(t, session, "ALTER TABLE t DROP PARTITION (k = 1)", "ANALYZE TABLE t COMPUTE STATISTICS")
	expect(t, session, "SHOW PARTITIONS t", "k=2;k=3")
	if described := strings.Join(must(lines(t.Context(), session, "DESCRIBE EXTENDED t"))(t), ";"); !strings.Contains(described, " bytes, 2 rows") {
		t.Error(described)
	}
	expect(t, session, "TRUNCATE TABLE t", "UNSUPPORTED_FEATURE")
	expect(t, session, "CREATE TABLE u LOCATION '"+folder+"' AS SELECT 1 AS n", "LOCATION_ALREADY_EXISTS")
	execAll(t, session, "MSCK REPAIR TABLE t")
	expect(t, session, "SELECT count(*) FROM t", "3")
	execAll(t, session, "DROP TABLE t", "CREATE TABLE wrong (n STRING) LOCATION '"+other+"'")
	expect(t, session, "SELECT * FROM "+byPath(folder)+" ORDER BY k", "10|1;2|2")
	expect(t, session, "SELECT * FROM wrong", "FAILED_READ_FILE")
}

func TestBucketsAreNotTrusted(t *testing.T) {
	session, folder := openHome(t, t.TempDir(), 64<<20), t.TempDir()
	for _, name := range []string{"part-0_00000.c000.parquet", "part-0_00001.c000.parquet", "stray.parquet"} {
		putInt(t, filepath.Join(folder, name), "n", 7)
	}
	execAll(t, session, "CREATE TABLE t (n INT) CLUSTERED BY (n) INTO 2 BUCKETS LOCATION '"+folder+"'")
	expect(t, session, "SELECT n, count(*) FROM t a JOIN t b USING (n) WHERE n = 7 GROUP BY n", "7|9")
}

func TestRemoteTablesStayInTheDataFolder(t *testing.T) {
	data, outside := t.TempDir(), t.TempDir()
	putInt(t, outside+"/secret.parquet", "n", 1)
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 1, Data: data})))
	execAll(t, session, "CREATE TABLE t (n INT, k INT) PARTITIONED BY (k) LOCATION '"+data+"/t'", "INSERT INTO t VALUES (1, 1)")
	must(0, os.Symlink(outside, data+"/t/k=2"))(t)
	for _, statement := range []string{
		"CREATE TABLE u (n INT) LOCATION '" + outside + "'", "CREATE TABLE u OPTIONS (path '" + data + "/../out') AS SELECT 1 AS n",
		"CREATE TABLE u LOCATION '" + data + "/t/k=2/new' AS SELECT 1 AS n", "ALTER TABLE t ADD PARTITION (k = 3) LOCATION '" + outside + "'",
		"LOAD DATA INPATH '" + outside + "' INTO TABLE t PARTITION (k = 1)", "INSERT INTO t VALUES (1, 2)", "INSERT OVERWRITE t VALUES (1, 1)", "SELECT * FROM t",
	} {
		expect(t, session, statement, "PATH_NOT_ALLOWED")
	}
	expectEntries(t, outside+"/*", 1)
}

func TestManyPartitionsInLittleMemory(t *testing.T) {
	session, folder := openHome(t, t.TempDir(), 24<<20), t.TempDir()
	execAll(t, session, "CREATE TABLE t PARTITIONED BY (k) LOCATION '"+folder+"' AS "+
		"SELECT id, repeat(id, 20) AS padding, if(id % 2 = 0, 0, id % 300) AS k FROM range(300000)")
	expect(t, session, "SELECT count(*), sum(id), count_if(k <> if(id % 2 = 0, 0, id % 300) OR padding <> repeat(id, 20)) FROM t", "300000|44999850000|0")
	expectEntries(t, folder+"/*/*", 151)
}
