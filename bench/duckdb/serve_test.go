package duckdb

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/bench/answer"
	"github.com/spillway-sql/spillway/bench/random/sqlgen"
)

func serve(t *testing.T, statements ...string) []answer.Result {
	t.Helper()
	var in, out bytes.Buffer
	for _, statement := range statements {
		if err := json.NewEncoder(&in).Encode(statement); err != nil {
			t.Fatal(err)
		}
	}
	if err := Serve(&in, &out); err != nil {
		t.Fatal(err)
	}
	results := make([]answer.Result, len(statements))
	reports := json.NewDecoder(&out)
	for i := range results {
		if err := reports.Decode(&results[i]); err != nil {
			t.Fatal(err)
		}
	}
	return results
}

func TestCellsReadAsSparkWritesThem(t *testing.T) {
	results := serve(t, "SELECT nope", "SELECT -0.50, DATE '2020-02-29', TIMESTAMP '1969-12-31 23:59:59.5', [1, NULL], NULL, '', true")
	if results[0].Error == nil || !strings.Contains(results[0].Error.Message, "nope") {
		t.Errorf("got %v, want an error that names the column", results[0])
	}
	const want = `["-0.50" "2020-02-29" "1969-12-31 23:59:59.5" "[1, null]" NULL "" "true"]`
	if got := results[1].Rows[0].String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A generator whose queries fail or find nothing would compare nothing.
func TestRandomQueriesHaveAnswers(t *testing.T) {
	const count = 400
	var statements []string
	for _, table := range sqlgen.Tables(1) {
		statements = append(statements, "CREATE TABLE "+table.Name+" AS "+table.Select)
	}
	tables := len(statements)
	for seed := range uint64(count) {
		statements = append(statements, sqlgen.New(seed).SQL(sqlgen.DuckDB))
	}
	failed, empty := 0, 0
	for seed, result := range serve(t, statements...)[tables:] {
		if result.Error != nil {
			failed++
			t.Logf("seed %d: %.300v", seed, result.Error)
		} else if len(result.Rows) == 0 {
			empty++
		}
	}
	t.Logf("of %d queries, %d failed and %d found no rows", count, failed, empty)
	if failed > count/50 || empty > count*2/5 {
		t.Fail()
	}
}
