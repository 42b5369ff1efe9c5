package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/spillway-sql/spillway/bench/engine"
)

func outputCommand() *cobra.Command {
	var flags engineFlags
	var rows, runs int
	cmd := &cobra.Command{
		Use:   "output",
		Short: "Race `spillway sql --format csv` and json, into a file, against DuckDB's COPY",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if rows < 1 || runs < 1 {
				return errors.New("--rows and --runs must be positive")
			}
			return flags.withSpillway(func(spillway engine.Spillway) error {
				return inTemporaryFolder(func(dir string) error {
					return outputRace{spillway.Binary, flags.limits, dir, rows, runs}.run(cmd.OutOrStdout())
				})
			})
		},
	}
	flags.register(cmd, 10*time.Minute)
	cmd.Flags().IntVar(&rows, "rows", 10_000_000, "how many rows are written")
	cmd.Flags().IntVar(&runs, "runs", 3, "timed runs; the best counts")
	return cmd
}

type outputRace struct {
	binary     string
	limits     engine.Limits
	dir        string
	rows, runs int
}

// run times all of Spillway's process, and only the statement in DuckDB.
func (r outputRace) run(out io.Writer) error {
	source, target := engine.Quote(filepath.Join(r.dir, "p.parquet")), filepath.Join(r.dir, "out")
	duck, err := engine.StartDuckDB(r.limits, fmt.Sprintf("COPY ("+generatedRows+") TO %s", r.rows, source))
	if err != nil {
		return err
	}
	defer duck.Close()
	for _, c := range []struct {
		format  string
		headers int
	}{{"csv", 1}, {"json", 0}} {
		ours, err := r.best(target, r.rows+c.headers, func() error { return r.print(c.format, target) })
		if err != nil {
			return fmt.Errorf("%s from Spillway: %w", c.format, err)
		}
		theirs, err := r.best(target, r.rows+c.headers, func() error {
			return duck.Run(fmt.Sprintf("COPY (FROM %s) TO %s (FORMAT %s)", source, engine.Quote(target), c.format)).Err()
		})
		if err != nil {
			return fmt.Errorf("%s from DuckDB: %w", c.format, err)
		}
		if _, err := fmt.Fprintf(out, "%-5s Spillway %6.2f s   DuckDB %6.2f s   ratio %.2f\n", c.format, ours, theirs, ours/theirs); err != nil {
			return err
		}
	}
	return nil
}

func (r outputRace) print(format, target string) error {
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	spillway := exec.Command(r.binary, "sql", "--data", r.dir, "--home", r.dir, "--format", format, "-e", "SELECT * FROM p",
		"--threads", fmt.Sprint(r.limits.Threads), "--memory", fmt.Sprint(r.limits.Memory))
	// The threads that format rows are the client's, beyond --threads.
	spillway.Stdout, spillway.Stderr, spillway.Env = file, os.Stderr, append(os.Environ(), fmt.Sprint("GOMAXPROCS=", r.limits.Threads))
	return errors.Join(spillway.Run(), file.Close())
}

// best returns the least time in which write makes target, which must have so many lines.
func (r outputRace) best(target string, lines int, write func() error) (float64, error) {
	seconds := math.Inf(1)
	for range r.runs {
		started := time.Now()
		if err := write(); err != nil {
			return 0, err
		}
		seconds = min(seconds, time.Since(started).Seconds())
		written, err := os.ReadFile(target)
		if err := errors.Join(err, os.Remove(target)); err != nil {
			return 0, err
		}
		if got := bytes.Count(written, []byte("\n")); got != lines {
			return 0, fmt.Errorf("%d lines were written, not %d", got, lines)
		}
	}
	return seconds, nil
}
