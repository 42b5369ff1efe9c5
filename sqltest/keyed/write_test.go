package keyed

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestInsertUpdateDelete(t *testing.T) {
	everywhere(t, func(c client, _ string) {
		c.run(createDocs, `INSERT INTO docs VALUES ('a', 1, 'x'), ('b', 2, 'y'), ('', 0, NULL), ('b', 3, 'z')`,
			`INSERT INTO docs (doc_id, n) VALUES ('a', 10)`)
		c.expect(" 0 NULL; a 10 NULL; b 3 z", `SELECT * FROM docs`)
		c.run(`UPDATE docs d SET d.n = n + (SELECT max(n) FROM docs), note = CAST(n AS STRING) WHERE n > 0`, `DELETE FROM docs WHERE n IN (SELECT min(n) FROM docs)`)
		c.expect("a 20 10; b 13 3", `SELECT * FROM docs`)
		c.run(`CREATE TABLE copy USING keyed AS SELECT n AS _id, doc_id FROM docs`, `INSERT OVERWRITE docs SELECT doc_id || '!', n, NULL FROM docs`)
		c.expect("13 b b!; 20 a a!", `SELECT _id, copy.doc_id, docs.doc_id FROM copy JOIN docs ON _id = n`)
		c.run(`ALTER TABLE copy RENAME TO kept`, `TRUNCATE TABLE docs`)
		c.expect("0 2", `SELECT count(*), (SELECT count(*) FROM kept) FROM docs`)
		c.run(`DROP TABLE kept`, `CREATE TABLE kept (_id INT) USING keyed`)
		c.expect("", `SELECT * FROM kept`)
		c.run(`CREATE TABLE alike LIKE docs`, `INSERT INTO alike VALUES ('a', 1, ''), ('a', 2, '')`, `ANALYZE TABLE alike COMPUTE STATISTICS`, `DESCRIBE EXTENDED alike`)
		c.expect("2 0", `SELECT n, length(input_file_name()) FROM alike`)
		definition := c.query(`SHOW CREATE TABLE alike`)
		c.run(`DROP TABLE alike`, definition, `DELETE FROM alike`)
	})
}

func TestEveryTypeComesBack(t *testing.T) {
	c := embedded(t, t.TempDir())
	c.run(`SET TIME ZONE 'Europe/Amsterdam'`, `CREATE TEMP VIEW v AS SELECT -128Y AS _id, -9223372036854775808L AS l, float(0.1) AS f, double('NaN') AS nan, -0.0D AS z,
		1234567890123456789012345678.0123456789 AS d, 0.00000001 AS tiny, 'é"\\\n\u0001' AS s, hex(string(X'FF')) AS h, string(X'FF') AS broken, X'00FF' AS b, true AS t,
		DATE'0001-01-01' AS day, TIMESTAMP'1900-01-01 01:02:03.456789' AS ts, TIMESTAMP'+12000-01-01 00:00:00.000001' AS far, TIMESTAMP'-0044-03-15 12:00:00' AS past,
		TIMESTAMP_NTZ'2024-03-31 02:30:00.000001' AS ntz, INTERVAL '1-2' YEAR TO MONTH AS ym, INTERVAL '-1 02:03:04.000005' DAY TO SECOND AS dt,
		array(1, NULL) AS a, map('k', array(named_struct('x', 1)), '', NULL) AS m, named_struct('p', int(NULL)) AS o`,
		`CREATE TABLE t USING keyed AS SELECT * FROM v`)
	want := c.query(`SELECT *, hex(broken) FROM v`)
	c.expect(want, `SELECT *, hex(broken) FROM t`)
	c.run(`UPDATE t SET d = d, broken = broken, ts = ts, m = m, o = o`)
	c.expect(want, `SELECT *, hex(broken) FROM t`)
}

func writeFile(c client, folder, name, contents string) string {
	path := filepath.Join(folder, name)
	check(c, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func TestFieldsWithoutColumnsAreKept(t *testing.T) {
	everywhere(t, func(c client, data string) {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, err := zipper.Write([]byte("\ufeff[\n{\"_id\": \"b\", \"extra\": 2},\n{\"_id\": \"c\"}\n]\n"))
		check(c, err)
		check(c, zipper.Close())
		c.run(`CREATE TABLE t (_id STRING, n INT, owner STRUCT<name: STRING, city: STRING>) USING keyed`)
		for _, path := range []string{
			writeFile(c, data, "lines.json", `{"_id":"a","n":1,"extra":0.12345678901234567890123,"owner":{"name":"Ada","city":"Oslo","age":36}}`+"\n"),
			writeFile(c, data, "array.json.gz", zipped.String()),
		} {
			c.run(`LOAD DATA INPATH '` + path + `' INTO TABLE t`)
		}
		c.run(`UPDATE t SET n = NULL, owner.city = 'Bergen' WHERE _id < 'c'`)
		c.expect("a NULL {Ada, Bergen}; b NULL {null, Bergen}; c NULL NULL", `SELECT * FROM t`)
		c.run(`UPDATE t SET owner = struct('Eve', NULL) WHERE _id = 'a'`, `ALTER TABLE t DROP COLUMN owner`,
			`ALTER TABLE t ADD COLUMNS (extra DECIMAL(38, 23) FIRST, owner STRING)`)
		c.expect(`0.12345678901234567890123 a NULL {"age":36,"name":"Eve"}`, `SELECT * FROM t WHERE _id = 'a'`)
		c.run(`ALTER TABLE t DROP COLUMN owner`, `ALTER TABLE t ADD COLUMNS (owner INT)`)
		c.refuses("the field `owner` is no INT", `SELECT * FROM t`)
	})
}

func TestFailedWritesChangeNothing(t *testing.T) {
	everywhere(t, func(c client, data string) {
		c.run(createDocs, `INSERT INTO docs VALUES ('a', 1, 'x'), ('b', 0, 'y')`)
		c.refuses("late", `INSERT OVERWRITE docs SELECT string(id), id, IF(id = 19999, raise_error('late'), 'padding') FROM range(20000)`)
		c.refuses("NOT_NULL_ASSERT_VIOLATION", `INSERT INTO docs VALUES ('c', 1, ''), (NULL, 1, '')`)
		c.refuses("4.0 MiB", `INSERT INTO docs VALUES ('c', 1, repeat('x', 4200000))`)
		c.refuses("DIVIDE_BY_ZERO", `UPDATE docs SET n = 5 div n`)
		c.refuses("DIVIDE_BY_ZERO", `CREATE TABLE never USING keyed AS SELECT 5 div n AS _id FROM docs`)
		c.refuses("TABLE_OR_VIEW_NOT_FOUND", `SELECT * FROM never`)
		for second, mention := range map[string]string{
			`{"n":1}`:                  "bad.json, line 2: the id `doc_id` is missing",
			`{"doc_id":"d","n":"one"}`: "bad.json, line 2: the field `n` is no BIGINT",
			`{"doc_id":"d",`:           "bad.json, line 2: unexpected EOF",
			`[{"doc_id":"d"}`:          "unexpected EOF",
			`7`:                        "is no JSON object",
			`]`:                        "bad.json, line 2: invalid character",
		} {
			c.refuses(mention, `LOAD DATA INPATH '`+writeFile(c, data, "bad.json", `{"doc_id":"c"}`+"\n"+second)+`' OVERWRITE INTO TABLE docs`)
		}
		c.expect("a 1 x; b 0 y", `SELECT * FROM docs`)
	})
}

func TestRefusals(t *testing.T) {
	c := embedded(t, t.TempDir())
	c.run(createDocs, `CREATE TABLE plain (n INT)`, `CREATE TABLE numbered (_id INT, n INT) USING keyed`)
	for sql, mention := range map[string]string{
		`CREATE TABLE t (id INT) USING keyed`:                            "id column, `_id`",
		`CREATE TABLE t (_id DOUBLE) USING keyed`:                        "a STRING or an integer",
		`CREATE TABLE t (_id INT, m MAP<INT, INT>) USING keyed`:          "must be strings",
		`CREATE TABLE t (_id INT, p INT) USING keyed PARTITIONED BY (p)`: "no partitions",
		`ALTER TABLE docs RENAME COLUMN n TO m`:                          "renamed",
		`ALTER TABLE docs DROP COLUMN doc_id`:                            "id column",
		`ALTER TABLE docs SET TBLPROPERTIES ('id.column' = 'note')`:      "id column",
		`ALTER TABLE numbered ALTER COLUMN _id TYPE DOUBLE`:              "id column",
		`UPDATE docs SET doc_id = 'x'`:                                   "cannot change the id",
		`UPDATE docs SET n = 1, N = 2`:                                   "set twice",
		`UPDATE docs SET n = 'x'`:                                        "INCOMPATIBLE_DATA_FOR_TABLE",
		`UPDATE docs SET n = explode(array(1, 2))`:                       "one value",
		`UPDATE docs SET m = 1`:                                          "UNRESOLVED_COLUMN",
		`UPDATE docs SET n.x = 1`:                                        "FIELD_NOT_FOUND",
		`DELETE FROM plain`:                                              "USING keyed",
	} {
		c.refuses(mention, sql)
	}
}

// increment has several sessions add to every n of docs at once, and checks that no query sees half of a statement.
func increment(c client, sessions, times int, meanwhile func()) {
	var writers sync.WaitGroup
	for range sessions {
		session, err := c.engine.NewSession(c.Context())
		check(c, err)
		own := client{c.TB, c.engine, session}
		writers.Go(func() {
			for range times {
				if _, err := own.try(`UPDATE docs SET n = n + 1`); err != nil {
					c.Error(err)
				}
				if kinds, err := own.try(`SELECT count(DISTINCT n) FROM docs`); err != nil || kinds != "1" {
					c.Errorf("a query saw %s values: %v", kinds, err)
				}
			}
		})
	}
	meanwhile()
	writers.Wait()
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	everywhere(t, func(c client, _ string) {
		c.run(createDocs, `INSERT INTO docs SELECT string(id), 0, NULL FROM range(50)`)
		increment(c, 4, 5, func() {})
		c.expect("50 20 20", `SELECT count(*), min(n), max(n) FROM docs`)
	})
}

func TestDocumentsOutliveTheirRun(t *testing.T) {
	home := t.TempDir()
	first := embedded(t, home)
	first.run(createDocs, `INSERT INTO docs SELECT string(id), id, NULL FROM range(20000)`, `DELETE FROM docs WHERE n % 2 = 1`)
	second := embedded(t, home)
	// Only keyed tables make it wait.
	second.run(`CREATE TABLE plain AS SELECT 1 AS n`, `DROP TABLE plain`)
	check(t, first.engine.Close())
	second.expect(fmt.Sprint("10000 ", 9999*10000), `SELECT count(*), sum(n) FROM docs`)
}

// Every later release must open these homes, which the release of each format version made.
func TestStoredHomesOpen(t *testing.T) {
	home := t.TempDir()
	check(t, os.CopyFS(home, os.DirFS("testdata/home-v1")))
	c := embedded(t, home)
	c.expect("a 11 {Ada}; c 3 NULL", `SELECT * FROM docs`)
	c.expect("-1 2024-01-02 03:04:05.678901", `SELECT * FROM numbered WHERE _id < 0`)
	c.run(`UPDATE docs SET n = n + 1`, `ALTER TABLE docs ADD COLUMNS (extra ARRAY<INT>)`)
	c.expect("12 [1, 2]", `SELECT n, extra FROM docs WHERE doc_id = 'a'`)
}
