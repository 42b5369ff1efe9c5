package spillway_test

import (
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/spillway-sql/spillway/coordinator/clustertest"
	"github.com/spillway-sql/spillway/storage/parquet"
	"github.com/spillway-sql/spillway/storage/parquet/parquettest"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func TestInt96HoldsFarYears(t *testing.T) {
	type row struct{ At deprecated.Int96 }
	const noonAndAMicrosecond uint64 = 12*3600e9 + 1000
	onDay := func(julian uint32) row {
		return row{deprecated.Int96{uint32(noonAndAMicrosecond & math.MaxUint32), uint32(noonAndAMicrosecond >> 32), julian}}
	}
	path := t.TempDir() + "/t.parquet"
	must(0, pq.WriteFile(path, []row{onDay(2305448), onDay(5373484)}))(t)
	expect(t, newSession(t, open(t, "", 1)), "SELECT * FROM "+byPath(path), "1600-01-01 12:00:00.000001;9999-12-31 12:00:00.000001")
}

func TestNaNSurvivesPruningOfWrittenFiles(t *testing.T) {
	session := newSession(t, open(t, "", 1))
	execAll(t, session, "CREATE TABLE t AS SELECT * FROM VALUES (4D), (double('NaN')) AS v(x)")
	expect(t, session, "SELECT x FROM t WHERE x > 9", "NaN")
	expect(t, session, "SELECT x FROM t WHERE x = 4", "4.0")
}

func TestMaximumInARowGroupWithoutStatistics(t *testing.T) {
	folder := t.TempDir()
	putInt(t, folder+"/a.parquet", "n", 1)
	must(0, parquettest.WriteFile(folder+"/b.parquet", []types.Field{{Name: "n", Type: types.Int}}, [][]vector.Value{{{Int: 9}}},
		pq.SkipPageBounds("n"), pq.SkipPageStatistics("n")))(t)
	expect(t, newSession(t, open(t, "", 1)), "SELECT max(n), (SELECT n FROM "+byPath(folder)+" WHERE n > 5) FROM "+byPath(folder), "9|9")
}

func TestDecimalsKeepTheFilesScaleAndAbsentColumnsAreNull(t *testing.T) {
	session, folder := newSession(t, open(t, "", 1)), t.TempDir()
	execAll(t, session, "CREATE TABLE old LOCATION '"+folder+"' AS SELECT 2.5 AS d", "CREATE TABLE t (d DECIMAL(5,2), c INT) LOCATION '"+folder+"'")
	expect(t, session, "SELECT d FROM t WHERE c IS NULL AND d = 2.5", "2.50")
	expect(t, session, "SELECT d FROM t WHERE c = 1", "")
}

func TestPartitionOverrulesAColumnOfItsName(t *testing.T) {
	session, folder := newSession(t, open(t, "", 1)), t.TempDir()
	putInt(t, folder+"/col=1/a.parquet", "COL", 2)
	expect(t, session, "SELECT * FROM "+byPath(folder)+" WHERE col = 1", "1")
	expect(t, session, "SELECT * FROM "+byPath(folder)+" WHERE col = 2", "")
}

func TestPartitionFoldersAreTypedAndDecodedOnce(t *testing.T) {
	session := newSession(t, open(t, "", 1))
	for want, folders := range map[string][]string{
		"int|NULL;int|7": {"k=__HIVE_DEFAULT_PARTITION__", "k=7"},
		"string|a+b;string|a/b;string|%2F;string|50%": {"k=a+b", "k=a%2Fb", "k=%252F", "k=50%"},
		"bigint|1;bigint|3000000000":                  {"k=1", "k=3000000000"},
		"double|1.0;double|2.5":                       {"k=1", "k=2.5"},
		"date|2024-02-29":                             {"k=2024-02-29"},
		"string|2023-02-29":                           {"k=2023-02-29"},
		"timestamp|2024-01-01 10:30:00":               {"k=2024-01-01 10%3A30%3A00"},
		"CONFLICTING_PARTITION_COLUMN_NAMES":          {"k=1", "j=1"},
	} {
		root := t.TempDir()
		for i, folder := range folders {
			putInt(t, root+"/"+folder+"/a.parquet", "n", int64(i))
		}
		expect(t, session, "SELECT typeof(k), k FROM "+byPath(root)+" WHERE k IS NULL OR n >= 0 ORDER BY n", want)
	}
}

func TestPrunedPartitionsAreNotNeeded(t *testing.T) {
	session, folder := newSession(t, open(t, "", 1)), t.TempDir()
	putInt(t, folder+"/k=1/a b.parquet", "n", 5)
	putInt(t, folder+"/k=2/a.parquet", "n", 6)
	must(0, os.Truncate(folder+"/k=2/a.parquet", 20))(t)
	execAll(t, session, "CREATE TABLE t (n INT, k INT) PARTITIONED BY (k) LOCATION '"+folder+"'", "SET fallback_planner=none")
	for _, table := range []string{"t", byPath(folder)} {
		expect(t, session, "SELECT n, input_file_name() FROM (SELECT * FROM "+table+") WHERE k % 2 = 1", "5|file://"+folder+"/k=1/a%20b.parquet")
		expect(t, session, "SELECT count(*) FROM "+table+" a JOIN "+table+" b USING (k) WHERE a.k = 1 AND b.k < 2", "1")
		expect(t, session, "SELECT n FROM "+table, "FAILED_READ_FILE")
	}
}

func TestOneOfVeryManyColumns(t *testing.T) {
	fields, path := make([]types.Field, 30_000), t.TempDir()+"/wide.parquet"
	row := make([]vector.Value, len(fields))
	for i := range fields {
		fields[i], row[i].Int = types.Field{Name: fmt.Sprint("c", i), Type: types.Int}, int64(i)
	}
	must(0, parquet.WriteFile(path, fields, [][]vector.Value{row}))(t)
	session := newSession(t, open(t, "", 1))
	execAll(t, session, "CREATE TABLE wide LOCATION '"+path+"'")
	expect(t, session, "SELECT c29999 FROM "+byPath(path), "29999")
	expect(t, session, "SELECT c29999 FROM wide", "29999")
}

func TestNoListingOrFileGoesStaleOnACluster(t *testing.T) {
	data := t.TempDir()
	session := newSession(t, connect(t, clustertest.Start(t, clustertest.Config{Workers: 2, Data: data})))
	create := "CREATE TABLE t (n INT) LOCATION '" + data + "/t'"
	putInt(t, data+"/t/a.parquet", "n", 1)
	execAll(t, session, create)
	expect(t, session, "SELECT sum(n) FROM t", "1")
	putInt(t, data+"/t/b.parquet", "n", 10)
	execAll(t, session, "REFRESH TABLE t")
	expect(t, session, "SELECT sum(n) FROM t", "11")
	putInt(t, data+"/t/c.parquet", "n", 100)
	execAll(t, session, "DROP TABLE t", create)
	for n := range int64(3) {
		putInt(t, data+"/t/a.parquet", "n", n)
		must(0, os.Chtimes(data+"/t/a.parquet", time.Time{}, time.Unix(1000, 0)))(t)
		expect(t, session, "SELECT sum(n) FROM t", fmt.Sprint(110+n))
	}
}
