package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/spillway-sql/spillway/bench/engine"
)

const (
	generatedRows = `SELECT i AS id, (hash(i) %% 200000)::INT AS item, (hash(i, 1) %% 10000000)::BIGINT / 100 AS price,
		DATE '2000-01-01' + (hash(i, 2) %% 9000)::INT AS day, ['air', 'rail', 'sea, slow'][1 + (hash(i, 3) %% 3)::INT] AS mode,
		'note ' || md5(i::VARCHAR)[:8 + (hash(i, 4) %% 24)::INT] AS note FROM range(%d) t(i)`
	// A generated row has about so many bytes.
	csvRowBytes, jsonRowBytes = 66, 114
	// readAll needs every value, and has the same answer in both engines.
	readAll = "SELECT count(*), max(id), min(item), count(CASE WHEN price > 50000 THEN 1 END), max(CAST(day AS DATE)), min(mode), max(note) FROM "
)

func formatsCommand() *cobra.Command {
	var flags engineFlags
	var size string
	var runs int
	cmd := &cobra.Command{
		Use:   "formats",
		Short: "Race reading CSV and JSON, and writing Parquet, each time in a new process",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			bytes, err := humanize.ParseBytes(size)
			if err != nil || runs < 1 {
				return errors.New("--size must be such as 1GB, and --runs positive")
			}
			return flags.withSpillway(func(spillway engine.Spillway) error {
				return inTemporaryFolder(func(dir string) error {
					return formatsRace{spillway, flags.limits, dir, runs}.run(cmd.OutOrStdout(), bytes)
				})
			})
		},
	}
	flags.register(cmd, 10*time.Minute)
	cmd.Flags().StringVar(&size, "size", "1GB", "about how large the CSV and the JSON file are; Parquet gets the CSV file's rows")
	cmd.Flags().IntVar(&runs, "runs", 3, "timed runs; the best counts")
	return cmd
}

type formatsRace struct {
	spillway engine.Spillway
	limits   engine.Limits
	dir      string
	runs     int
}

func (r formatsRace) run(out io.Writer, bytes uint64) error {
	path := func(name string) string { return engine.Quote(filepath.Join(r.dir, name)) }
	generate := func(name string, rowBytes uint64) string {
		return fmt.Sprintf("COPY ("+generatedRows+") TO %s", bytes/rowBytes, path(name))
	}
	generator, err := engine.StartDuckDB(engine.Limits{Threads: r.limits.Threads, Memory: generatorMemory},
		generate("c.csv", csvRowBytes), generate("j.json", jsonRowBytes), generate("p.parquet", csvRowBytes))
	if err != nil {
		return err
	}
	generator.Close()
	for _, c := range []struct{ name, spillway, duckdb, spillwayCheck, duckdbCheck string }{
		{name: "read CSV", spillway: readAll + "c", duckdb: readAll + path("c.csv")},
		{name: "read JSON", spillway: readAll + "j", duckdb: readAll + path("j.json")},
		{
			"write Parquet", "CREATE TABLE w USING parquet AS SELECT * FROM p", "COPY (FROM " + path("p.parquet") + ") TO " + path("w.out") + " (FORMAT parquet)",
			readAll + "w", readAll + "read_parquet(" + path("w.out") + ")",
		},
	} {
		ours, err := r.best(func() (*engine.Engine, error) { return r.spillway.Start(r.dir, r.limits) }, c.spillway, c.spillwayCheck)
		if err != nil {
			return fmt.Errorf("%s in Spillway: %w", c.name, err)
		}
		theirs, err := r.best(func() (*engine.Engine, error) { return engine.StartDuckDB(r.limits) }, c.duckdb, c.duckdbCheck)
		if err != nil {
			return fmt.Errorf("%s in DuckDB: %w", c.name, err)
		} else if ours.rows != theirs.rows {
			return fmt.Errorf("%s: Spillway gives %s, and DuckDB %s", c.name, ours.rows, theirs.rows)
		}
		_, err = fmt.Fprintf(out, "%-14s Spillway %6.2f s %8s   DuckDB %6.2f s %8s   %.2f times as fast\n",
			c.name, ours.seconds, humanize.IBytes(ours.peak), theirs.seconds, humanize.IBytes(theirs.peak), theirs.seconds/ours.seconds)
		if err != nil {
			return err
		}
	}
	return nil
}

// measured is the best time of a statement, the most resident memory, and the answer as JSON.
type measured struct {
	seconds float64
	peak    uint64
	rows    string
}

// best starts the engine anew for each run, so that none gains from what an earlier one inferred.
// check, if not empty, gives the answer in place of statement.
func (r formatsRace) best(start func() (*engine.Engine, error), statement, check string) (measured, error) {
	m := measured{seconds: math.Inf(1)}
	for range r.runs {
		e, err := start()
		if err != nil {
			return m, err
		}
		result := e.Run(statement)
		if m.seconds = min(m.seconds, result.Seconds); check != "" && result.Err() == nil {
			result = e.Run(check)
		}
		rows, err := json.Marshal(result.Rows)
		if m.peak, m.rows = max(m.peak, e.Close()), string(rows); result.Err() != nil || err != nil {
			return m, errors.Join(result.Err(), err)
		}
	}
	return m, nil
}
