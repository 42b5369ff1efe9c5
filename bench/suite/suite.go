// Package suite provides the data and the queries of TPC's benchmarks and of the project's own suites, and reads files of queries.
package suite

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

// Query is one timed statement of a suite. All its texts may hold {{Spark's spelling ~ DuckDB's}}; see Dialect.
type Query struct {
	Name, Topic, SQL string
	// Check, if not empty, follows SQL untimed and gives the answer in its place. After then tidies up, untimed too.
	Check, After string
	// Ordered says that the order of the rows is part of the answer.
	Ordered bool
	// Caveat, if any, is why DuckDB's answer may rightly differ from Spark's.
	Caveat  string
	Session Session
}

// Session is what a query needs of its engines. Neighbouring queries with equal sessions share them.
type Session struct {
	// Memory, if not zero, is the limit in bytes.
	Memory uint64
	// Setup, if not empty, is a statement to run first.
	Setup string
}

// Dialect is one side of each {{Spark's spelling ~ DuckDB's}} in a text.
type Dialect string

// The dialects, as templates for a match of spellings.
const (
	Spark  Dialect = "$1"
	DuckDB Dialect = "$2"
)

var spellings = regexp.MustCompile(`(?s)\{\{(.*?)\s+~\s(.*?)\}\}`)

// Spell returns text in the dialect.
func (d Dialect) Spell(text string) string {
	return strings.TrimSpace(spellings.ReplaceAllString(text, string(d)))
}

// Script returns all of the query's statements, for `spillway sql -f`.
func (q Query) Script() string {
	script := "-- " + q.Name + "\n"
	if q.Session.Memory > 0 {
		script += fmt.Sprintf("-- Run with --memory %dMiB.\n", q.Session.Memory>>20)
	}
	for _, statement := range []string{q.Session.Setup, q.SQL, q.Check, q.After} {
		if statement = Spark.Spell(statement); statement != "" {
			script += strings.TrimSuffix(statement, ";") + ";\n"
		}
	}
	return script
}

// ReadFile reads queries that each end with a semicolon at the end of a line. A comment on a query's first line names it.
// The names check and after add to the query before them, and memory and setup make the Session of those that follow.
func ReadFile(path string) ([]Query, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(string(content))
}

func parse(content string) (queries []Query, err error) {
	var session Session
	for text := range strings.SplitSeq(content, ";\n") {
		name, text := fmt.Sprintf("q%d", len(queries)+1), strings.TrimSpace(text)
		if comment, ok := strings.CutPrefix(text, "--"); ok {
			name, text, _ = strings.Cut(strings.TrimSpace(comment), "\n")
		}
		switch last := len(queries) - 1; {
		case name == "memory":
			if session.Memory, err = humanize.ParseBytes(text); err != nil {
				return nil, fmt.Errorf("-- memory: %w", err)
			}
		case name == "setup":
			session.Setup = text
		case name == "check" && last >= 0:
			queries[last].Check = text
		case name == "after" && last >= 0:
			queries[last].After = text
		case text != "":
			queries = append(queries, Query{Name: name, SQL: text, Session: session})
		}
	}
	return queries, nil
}

// Pick returns the queries with the given names or topics, or all if there are none. The name 7 stands for q7.
func Pick(queries []Query, names []string) ([]Query, error) {
	if len(names) == 0 {
		return queries, nil
	}
	var picked []Query
	for _, name := range names {
		before := len(picked)
		for _, q := range queries {
			if q.Name == name || q.Name == "q"+name || q.Topic == name {
				picked = append(picked, q)
			}
		}
		if len(picked) == before {
			return nil, fmt.Errorf("the suite has no query or topic %q", name)
		}
	}
	return picked, nil
}
