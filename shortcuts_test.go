package spillway_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/clustertest"
)

func TestPlansReadNoMoreThanTheyNeed(t *testing.T) {
	session := newSession(t, openWithin(t, 256*mebibyte, 2))
	expect(t, session, "CREATE TABLE t (s STRUCT<a: BIGINT, b: STRING>, ts TIMESTAMP) USING parquet", "")
	for part := range 4 {
		insert := "INSERT INTO t SELECT named_struct('a', id, 'b', string(id)), timestamp_seconds(id * 864) FROM range(%d, %d)"
		must(lines(t.Context(), session, fmt.Sprintf(insert, part*100, part*100+100)))(t)
	}
	for query, want := range map[string]string{
		"SELECT s.b FROM t WHERE s.a = 7":                               "skipped 3 of 4 parts",
		"SELECT s FROM t WHERE CAST(ts AS DATE) = DATE '1970-01-02'":    "skipped 3 of 4 parts",
		"SELECT s FROM t WHERE s.a > (SELECT max(s.a) - 10 FROM t)":     "skipped 3 of 4 parts",
		"SELECT min(ts), max(s.a), count(*) FROM t WHERE year(ts) > 10": "extremes only",
	} {
		if plan := must(lines(t.Context(), session, "EXPLAIN ANALYZE "+query))(t)[0]; !strings.Contains(plan, want) {
			t.Errorf("%s lacks %q:\n%s", query, want, plan)
		}
	}
}

func TestLimitedGroupsAreWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, engine *spillway.Engine) {
		session := newSession(t, engine)
		// The first key is NULL, and each has a row in either half of the input.
		const groups = "SELECT k, count(*) n, max(id) - min(id) apart FROM t GROUP BY k, id % 2 LIMIT 9 OFFSET 2"
		expect(t, session, "CREATE TABLE t USING parquet AS SELECT id, nullif(id % 70000, 0) k FROM range(140000)", "")
		if plan := must(lines(t.Context(), session, "EXPLAIN "+groups))(t)[0]; !strings.Contains(plan, "semi") {
			t.Errorf("all groups are computed:\n%s", plan)
		}
		expect(t, session, "SELECT count(*) FROM ("+groups+") WHERE n = 2 AND apart = 70000", "9")
	})
}

func TestExtremesThatFootersLackAreRead(t *testing.T) {
	type record struct {
		N int64   `parquet:"n"`
		X float64 `parquet:"x"`
		S string  `parquet:"s"`
	}
	dir, long := t.TempDir(), strings.Repeat("z", 5000)
	for name, err := range map[string]error{
		"with":    pq.WriteFile(filepath.Join(dir, "a.parquet"), []record{{1, 4, "a"}, {2, math.NaN(), long}}),
		"without": pq.WriteFile(filepath.Join(dir, "b.parquet"), []record{{9, 1, "b"}, {3, 2, "c"}}, pq.SkipPageBounds("n")),
	} {
		if err != nil {
			t.Fatal(name, err)
		}
	}
	session := newSession(t, openWithin(t, 256*mebibyte, 2))
	for call, want := range map[string]string{"min(n)": "1", "max(n)": "9", "max(x)": "NaN", "max(s)": long} {
		expect(t, session, fmt.Sprintf("SELECT %s FROM parquet.`%s`", call, dir), want)
	}
}

func TestFieldsAreFoundByNameInEachFile(t *testing.T) {
	session, dir := newSession(t, openWithin(t, 256*mebibyte, 2)), t.TempDir()
	type older struct{ A int32 }
	type newer struct {
		B string
		A int64
	}
	err := errors.Join(
		pq.WriteFile(filepath.Join(dir, "a.parquet"), []struct{ S older }{{older{1}}}),
		pq.WriteFile(filepath.Join(dir, "b.parquet"), []struct{ S *newer }{{&newer{"x", 20}}, {nil}}),
		pq.WriteFile(filepath.Join(dir, "c.parquet"), []struct{ Other int32 }{{5}}))
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{"sum(s.a) FROM %s": "21", "count(*) FROM %s WHERE s.b IS NULL": "3", "max(s.a) FROM %s WHERE s.b = 'x'": "20"} {
		expect(t, session, fmt.Sprintf("SELECT "+query, "parquet.`"+dir+"`"), want)
	}
}

func TestExtremesLeaveOutMalformedRows(t *testing.T) {
	session, dir := newSession(t, openWithin(t, 256*mebibyte, 2)), t.TempDir()
	for partition, content := range map[string]string{"p=1": "{\"a\":1}\nbad\n{\"a\":2}\n", "p=2": "bad\n"} {
		must(0, os.Mkdir(filepath.Join(dir, partition), 0o700))(t)
		must(0, os.WriteFile(filepath.Join(dir, partition, "x.json"), []byte(content), 0o600))(t)
	}
	expect(t, session, fmt.Sprintf("CREATE TABLE k (a INT, p INT) USING json OPTIONS (mode 'DROPMALFORMED') PARTITIONED BY (p) LOCATION '%s'", dir), "")
	expect(t, session, "SELECT max(p), count(*) FROM k", "1|2")
}

func TestLongPagesOfArraysAreReadWhole(t *testing.T) {
	session := newSession(t, openWithin(t, 256*mebibyte, 2))
	expect(t, session, "CREATE TABLE t USING parquet AS SELECT id, sequence(id * 100, id * 100 + id % 23) AS a, array(md5(string(id)), NULL) AS s FROM range(100000)", "")
	expect(t, session, "SELECT count_if(a = sequence(id * 100, id * 100 + id % 23) AND s[0] = md5(string(id))) FROM t", "100000")
}

func TestUnusedFieldsInCollectionsAreNotRead(t *testing.T) {
	session, plain := newSession(t, openWithin(t, 256*mebibyte, 2)), func(query string) string { return strings.ReplaceAll(query, " t ", " v ") }
	expect(t, session, `CREATE TEMPORARY VIEW v AS SELECT id, if(id % 7 = 0, NULL, transform(array_repeat(id, int(id % 4)), (x, i) ->
		if((x + i) % 5 = 0, NULL, named_struct('a', nullif(x + i, 9), 'b', string(x), 'c', if(x % 3 = 0, NULL, array(named_struct('d', x, 'e', -x))))))) items,
		map('k', named_struct('x', id, 'y', 'why')) m FROM range(5000)`, "")
	must(lines(t.Context(), session, "CREATE TABLE t USING parquet AS SELECT * FROM v"))(t)
	for query, read := range map[string]string{
		"SELECT sum(i.a), count_if(i IS NULL) FROM t LATERAL VIEW OUTER explode(items) is AS i":                  "array<struct<a:bigint>>",
		"SELECT sum(p), max(i.b) FROM t LATERAL VIEW posexplode(items) ps AS p, i WHERE i.c IS NULL":             "array<struct<b:string,c:array<struct<>>>>",
		"SELECT sum(size(items)), count(*) FROM t WHERE items IS NOT NULL":                                       "array<struct<>>",
		"SELECT max(b), sum(c[0].e) FROM t LATERAL VIEW inline(items) e":                                         "array<struct<b:string,c:array<struct<e:bigint>>>>",
		"SELECT sum(x.d) FROM t LATERAL VIEW explode(items) is AS i LATERAL VIEW explode(i.c) xs AS x":           "array<struct<c:array<struct<d:bigint>>>>",
		"SELECT max(items.b), max(get(items, 1).a) FROM t WHERE id > 3":                                          "array<struct<a:bigint,b:string>>",
		"SELECT max(transform(filter(items, i -> i.a > 7), i -> i.b)) FROM t WHERE id > 3":                       "array<struct<a:bigint,b:string>>",
		"SELECT max(m['k'].y), count_if(m['j'] IS NULL) FROM t WHERE id > 3":                                     "map<string,struct<y:string>>",
		"SELECT sum(x.items[0].a) FROM t x JOIN range(99) r ON x.id = r.id WHERE size(x.items) > 0":              "array<struct<a:bigint>>",
		"SELECT filter(items, i -> i.a > 7) FROM t WHERE id = 11":                                                "",
		"SELECT max(transform(items, i -> i)), max(get(items, 0).a) FROM t WHERE id > 3":                         "",
		"SELECT max(size(transform(items, m))) FROM t WHERE id > 3":                                              "",
		"SELECT count(DISTINCT i), sum(i.a) FROM t LATERAL VIEW explode(items) is AS i":                          "",
		"SELECT max(s) FROM (SELECT items s FROM t WHERE size(items) > 1 UNION ALL SELECT NULL FROM range(1)) u": "",
	} {
		if got, want := must(lines(t.Context(), session, query))(t), must(lines(t.Context(), session, plain(query)))(t); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", query, got, want)
		}
		plan := must(lines(t.Context(), session, "EXPLAIN "+query))(t)[0]
		if narrowed := strings.Contains(plan, " only ["); narrowed != (read != "") || narrowed && !strings.Contains(plan, ": "+read+"]") {
			t.Errorf("%s should read only %q:\n%s", query, read, plan)
		}
	}
}

func TestOneLargeRowGroupIsSharedOut(t *testing.T) {
	type record struct {
		N    int64   `parquet:"n"`
		Some []int32 `parquet:"some,list"`
	}
	records, path := make([]record, 400_001), filepath.Join(t.TempDir(), "one.parquet")
	for i := range records {
		records[i] = record{int64(i), []int32{1, 2}[:i%3]}
	}
	if err := pq.WriteFile(path, records); err != nil {
		t.Fatal(err)
	}
	session := newSession(t, openWithin(t, 256*mebibyte, 3))
	for query, want := range map[string]string{
		"count(*) FROM %s": "400001", "sum(n) FROM %s": "80000200000", "sum(size(some)) FROM %s": "400000", "max(n) FROM %s": "400000",
		"count(*) FROM %s WHERE n BETWEEN 100000 AND 299999": "200000",
	} {
		expect(t, session, fmt.Sprintf("SELECT "+query, "parquet.`"+path+"`"), want)
	}
}

func TestSeededDrawsDoNotDependOnThreads(t *testing.T) {
	type record struct {
		ID int64 `parquet:"id"`
	}
	file, rows := filepath.Join(t.TempDir(), "a.parquet"), make([]record, 600_000)
	for i := range rows {
		rows[i].ID = int64(i)
	}
	if err := pq.WriteFile(file, rows); err != nil {
		t.Fatal(err)
	}
	one, four := newSession(t, openWithin(t, 256*mebibyte, 1)), newSession(t, openWithin(t, 256*mebibyte, 4))
	for _, table := range []string{"parquet.`" + file + "`", "range(600000)"} {
		for _, query := range []string{
			"SELECT sum(id) FROM %s TABLESAMPLE (1 PERCENT) REPEATABLE (3)",
			"SELECT sum(hash(id, x)) FROM (SELECT id, uniform(0, 99, 7) x FROM %s WHERE id %% 3 > 0)",
			"SELECT id FROM %s ORDER BY rand(5) LIMIT 1",
		} {
			query = fmt.Sprintf(query, table)
			for range 3 {
				expect(t, four, query, must(lines(t.Context(), one, query))(t)[0])
			}
		}
	}
}

func TestSortedRowsReachAggregatesInOrder(t *testing.T) {
	const sorted = "(SELECT * FROM t ORDER BY id DESC)"
	cluster := connect(t, clustertest.Start(t, clustertest.Config{Workers: 2, Threads: 4}))
	for _, engine := range []*spillway.Engine{openWithin(t, 32*mebibyte, 4), openWithin(t, 1024*mebibyte, 4), cluster} {
		session := newSession(t, engine)
		expect(t, session, "CREATE TABLE t USING parquet AS SELECT id, id % 500 g, id % 7 few, double(xxhash64(id)) x FROM range(300000)", "")
		for _, other := range []string{"median(few)", "median(x)", "mode(few)", "mode(few) FILTER (WHERE x > 0)", "count(DISTINCT few)"} {
			groups := fmt.Sprintf("SELECT g, first(id) a, last(id) z, %s other FROM %s GROUP BY g", other, sorted)
			expect(t, session, "SELECT count(other) FROM ("+groups+") WHERE a = 299500 + g AND z = g", "500")
		}
	}
}
