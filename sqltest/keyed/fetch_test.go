package keyed

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

func (c client) expectFetch(fetches bool, sql string, args ...any) {
	c.Helper()
	if plan := c.query("EXPLAIN "+sql, args...); strings.Contains(plan, "FetchById") != fetches {
		c.Errorf("%s has the plan\n%s", sql, plan)
	}
}

func TestWhatIsFetched(t *testing.T) {
	everywhere(t, func(c client, _ string) {
		c.run(createDocs, `INSERT INTO docs VALUES ('a', 1, 'x,y'), ('ab', 2, 'y'), ('b', 3, NULL), ('c', 3, 'z'), ('5', 5, NULL)`,
			`CREATE TABLE plain AS SELECT 3 AS n`)
		for _, q := range []struct {
			fetches   bool
			sql, want string
		}{
			{true, `SELECT n FROM docs WHERE doc_id = 'a'`, "1"},
			{true, `SELECT n FROM docs WHERE doc_id = 'none'`, ""},
			{true, `SELECT count(*) FROM docs WHERE concat('a', 'b') = doc_id AND n > 1 AND rand() < 2`, "1"},
			{true, `SELECT n FROM docs WHERE doc_id = 'a' AND n = 2`, ""},
			{true, `SELECT n FROM docs WHERE doc_id IN ('c', 'a', NULL, 'a', 'none')`, "1; 3"},
			{true, `SELECT doc_id FROM docs WHERE doc_id BETWEEN 'ab' AND 'b'`, "ab; b"},
			{true, `SELECT doc_id FROM docs WHERE doc_id LIKE 'a%'`, "a; ab"},
			{true, `SELECT doc_id FROM docs JOIN plain USING (n) WHERE doc_id > 'b'`, "c"},
			{true, `SELECT n, count(*) FROM docs WHERE doc_id >= 'b' GROUP BY n`, "3 2"},
			{true, `SELECT DISTINCT n FROM docs WHERE doc_id IN ('b', 'c')`, "3"},
			{true, `SELECT part FROM docs LATERAL VIEW explode(split(note, ',')) AS part WHERE doc_id = 'a'`, "x; y"},
			{true, `SELECT n FROM plain WHERE n = (SELECT n FROM docs WHERE doc_id = 'b')`, "3"},
			{true, `SELECT n FROM docs WHERE doc_id = 'b' AND n IN (SELECT n FROM plain)`, "3"},
			{true, `SELECT (SELECT max(n) FROM docs WHERE doc_id = 'a'), (SELECT max(n) FROM docs WHERE doc_id = 'b')`, "1 3"},
			{false, `SELECT n FROM docs WHERE doc_id = 'a' OR n = 2`, "1; 2"},
			{false, `SELECT n FROM docs WHERE CASE WHEN doc_id = 'a' THEN false ELSE n < 3 END`, "2"},
			{false, `SELECT n FROM docs WHERE CASE WHEN doc_id = 'a' THEN true ELSE false END`, "1"},
			{false, `SELECT count(*) FROM docs WHERE doc_id <> 'a'`, "4"},
			{false, `SELECT n FROM docs WHERE doc_id = note`, ""},
		} {
			c.expectFetch(q.fetches, q.sql)
			c.expect(q.want, q.sql)
		}
		c.expectFetch(true, `SELECT n FROM docs WHERE doc_id = ?`, "ab")
		c.expect("2", `SELECT n FROM docs WHERE doc_id = ?`, "ab")
		c.expectFetch(true, `INSERT INTO plain SELECT n FROM docs WHERE doc_id = 'a'`)
		c.expectFetch(true, `UPDATE docs SET n = 1 WHERE doc_id = 'a'`)
		c.run(`INSERT INTO plain SELECT n FROM docs WHERE doc_id = 'a'`)
		c.expect("1; 3", `SELECT * FROM plain`)
		if plan := c.query(`EXPLAIN SELECT * FROM docs WHERE doc_id = 'a' AND 1 = 0`); strings.Contains(plan, "docs") {
			c.Errorf("a false condition has the plan\n%s", plan)
		}
		for _, key := range []string{"fetch_by_id", "hive.mapr.db.json.fetch.by.id.task.conversion"} {
			c.run("SET " + key + "=false")
			c.expectFetch(false, `SELECT n FROM docs WHERE doc_id = 'a'`)
			c.expect("1", `SELECT n FROM docs WHERE doc_id = 'a'`)
			c.run("RESET " + key)
		}
	})
}

func randomCondition(random *rand.Rand, constants []string, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	comparison := pick("=", "<=>", "<", "<=", ">", ">=", "<>")
	switch random.IntN(4 + 3*min(depth, 1)) {
	case 0:
		return fmt.Sprint("_id ", comparison, " ", pick(constants...))
	case 1:
		return fmt.Sprint(pick(constants...), " ", comparison, " _id")
	case 2:
		return fmt.Sprint("_id ", pick("IN", "NOT IN"), " (", pick(constants...), ", ", pick(constants...), ")")
	case 3:
		return "_id LIKE " + pick(`'a%'`, `'a_'`, `'a\\%'`, `'%b'`, `'é%'`, `'1%'`, `'a'`, `''`)
	}
	return fmt.Sprint("(", randomCondition(random, constants, depth-1), pick(" AND ", " OR "), randomCondition(random, constants, depth-1), ")")
}

func TestFetchesAgreeWithScans(t *testing.T) {
	c, random := embedded(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	for idType, ids := range map[string][]string{
		"STRING":  {`''`, `'a'`, `'a\u0000'`, `'a%'`, `'ab'`, `'b'`, `'é'`, `string(X'FF')`, `'aa'`, `NULL`},
		"TINYINT": {"-128", "-1", "0", "1", "127", "128", "-9223372036854775808L", "0.5", "NULL"},
	} {
		c.run(`DROP TABLE IF EXISTS t`, `CREATE TABLE t (_id `+idType+`) USING keyed`, `INSERT INTO t VALUES (`+strings.Join(ids[:len(ids)/2*2-3], "), (")+`)`)
		c.expectFetch(true, `SELECT * FROM t WHERE _id = `+ids[1])
		for range 300 {
			sql := `SELECT hex(_id) FROM t WHERE ` + randomCondition(random, ids, 3)
			c.run(`SET fetch_by_id=false`)
			want := c.query(sql)
			c.run(`SET fetch_by_id=true`)
			c.expect(want, sql)
		}
	}
}

// processorTime is what all threads have used. It means something even on a busy machine.
func processorTime(b *testing.B) int64 {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkMillionDocuments compares a fetch through SQL with the scan that it saves.
func BenchmarkMillionDocuments(b *testing.B) {
	const documents = 1_000_000
	c := embedded(b, b.TempDir())
	c.run(createDocs, fmt.Sprintf(`INSERT INTO docs SELECT 'doc-' || id, id, md5(string(id)) FROM range(%d)`, documents))
	for _, way := range []struct{ name, setting string }{{"fetch", "true"}, {"scan", "false"}} {
		b.Run(way.name, func(b *testing.B) {
			c.run("SET fetch_by_id=" + way.setting)
			b.ReportAllocs()
			before := processorTime(b)
			for b.Loop() {
				result, err := c.session.Query(b.Context(), fmt.Sprintf(`SELECT * FROM docs WHERE doc_id = 'doc-%d'`, rand.IntN(documents)))
				check(b, err)
				rows := int64(0)
				for result.Next() {
					rows += result.RecordBatch().NumRows()
				}
				if rows != 1 || result.Err() != nil {
					b.Fatalf("got %d rows, %v", rows, result.Err())
				}
			}
			b.ReportMetric(float64(processorTime(b)-before)/float64(b.N), "cpu-ns/op")
		})
	}
}
