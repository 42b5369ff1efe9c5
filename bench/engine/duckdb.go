package engine

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// DuckDBCommand is the argument with which this program must serve DuckDB.
const DuckDBCommand = "serve-duckdb"

// StartDuckDB starts DuckDB and runs the setup statements.
func StartDuckDB(limits Limits, setup ...string) (*Engine, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	e, err := newEngine(limits)
	if err != nil {
		return nil, err
	}
	e.command = func() *exec.Cmd { return exec.Command(self, DuckDBCommand) }
	e.send = func(w io.Writer, statement string) error { return json.NewEncoder(w).Encode(statement) }
	e.setup = append([]string{
		fmt.Sprintf("SET threads=%d", limits.Threads),
		fmt.Sprintf("SET memory_limit='%dB'", limits.Memory),
		"SET temp_directory=" + Quote(e.dir),
		"SET parquet_metadata_cache=true",
	}, setup...)
	if err := e.start(); err != nil {
		e.Close()
		return nil, fmt.Errorf("starting DuckDB: %w", err)
	}
	return e, nil
}

// Quote returns text as a DuckDB string literal.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
