// Package suite provides benchmark data and queries. TPC's come from the generators and texts built into DuckDB.
package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/bench/engine"
)

// Query is one statement of a suite.
type Query struct {
	Name, SQL string
	// Ordered says that the order of the rows is part of the answer.
	Ordered bool
	// Caveat, if any, is why DuckDB's answer may rightly differ from Spark's.
	Caveat string
}

// TPC is one of the TPC benchmarks.
type TPC struct {
	Name      string
	generator string
	caveats   map[string]string
}

// Benchmarks lists the TPC benchmarks.
var Benchmarks = []TPC{
	{Name: "tpch", generator: "dbgen"},
	{Name: "tpcds", generator: "dsdgen", caveats: map[string]string{
		"q49": "DuckDB ranks quotients as doubles, which breaks ties between equal decimals",
	}},
}

// Label names the benchmark at a scale, as its data folder and its answers file do.
func (t TPC) Label(scale float64) string { return fmt.Sprintf("%s-sf%g", t.Name, scale) }

// Queries returns the benchmark's queries, named q1, q2 and so on.
func (t TPC) Queries(limits engine.Limits) ([]Query, error) {
	duck, err := engine.StartDuckDB(limits)
	if err != nil {
		return nil, err
	}
	defer duck.Close()
	result := duck.Run("SELECT 'q' || query_nr, query FROM " + t.Name + "_queries() ORDER BY query_nr")
	var queries []Query
	for _, row := range result.Rows {
		queries = append(queries, Query{Name: *row[0], SQL: *row[1], Ordered: true, Caveat: t.caveats[*row[0]]})
	}
	return queries, result.Err()
}

// Data returns the folder under root with the benchmark's Parquet files, and generates it if it is missing.
func (t TPC) Data(root string, scale float64, limits engine.Limits) (string, error) {
	dir, err := filepath.Abs(filepath.Join(root, t.Label(scale)))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	log.Printf("generating %s", dir)
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	// The folder appears whole or not at all.
	scratch, err := os.MkdirTemp(root, ".generating-")
	if err != nil {
		return "", err
	}
	exported := filepath.Join(scratch, "parquet")
	limits.Timeout = 0
	duck, err := engine.StartDuckDB(limits,
		"ATTACH "+engine.Quote(filepath.Join(scratch, "tables.duckdb"))+" AS generated",
		"USE generated",
		fmt.Sprintf("CALL %s(sf=%g)", t.generator, scale),
		"EXPORT DATABASE "+engine.Quote(exported)+" (FORMAT parquet)")
	if err == nil {
		duck.Close()
		err = os.Rename(exported, dir)
	}
	return dir, errors.Join(err, os.RemoveAll(scratch))
}

// Views returns the DuckDB statements that offer each Parquet file in dir as a table.
func Views(dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	var statements []string
	for _, file := range files {
		if table, ok := strings.CutSuffix(file.Name(), ".parquet"); ok {
			path := engine.Quote(filepath.Join(dir, file.Name()))
			statements = append(statements, fmt.Sprintf("CREATE VIEW %q AS FROM read_parquet(%s)", table, path))
		}
	}
	return statements, err
}

// ReadFile reads queries that each end with a semicolon at the end of a line.
// A comment on a query's first line names it.
func ReadFile(path string) ([]Query, error) {
	content, err := os.ReadFile(path)
	var queries []Query
	for text := range strings.SplitSeq(string(content), ";\n") {
		query := Query{Name: fmt.Sprintf("q%d", len(queries)+1), SQL: strings.TrimSpace(text)}
		if comment, ok := strings.CutPrefix(query.SQL, "--"); ok {
			query.Name, query.SQL, _ = strings.Cut(strings.TrimSpace(comment), "\n")
		}
		if query.SQL != "" {
			queries = append(queries, query)
		}
	}
	return queries, err
}

// Pick returns the named queries, or all if there are no names. The name 7 stands for q7.
func Pick(queries []Query, names []string) ([]Query, error) {
	if len(names) == 0 {
		return queries, nil
	}
	var picked []Query
	for _, name := range names {
		i := slices.IndexFunc(queries, func(q Query) bool { return q.Name == name || q.Name == "q"+name })
		if i < 0 {
			return nil, fmt.Errorf("the suite has no query %q", name)
		}
		picked = append(picked, queries[i])
	}
	return picked, nil
}
