// Command bench races Spillway against DuckDB, and compares their answers to random queries.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/spillway-sql/spillway/bench/duckdb"
	"github.com/spillway-sql/spillway/bench/engine"
	"github.com/spillway-sql/spillway/bench/suite"
)

func main() {
	log.SetFlags(0)
	if rootCommand().Execute() != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "bench",
		Short:             "Race Spillway against DuckDB and check its answers",
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	for _, benchmark := range suite.Benchmarks {
		root.AddCommand(tpcCommand(benchmark))
	}
	root.AddCommand(generatedCommand(suite.Mixed), generatedCommand(suite.Rides), generatedCommand(suite.Games), generatedCommand(suite.Parcels))
	root.AddCommand(wideCommand(), fileCommand(), chartCommand(), formatsCommand(), outputCommand(), curveCommand(), randomCommand(), &cobra.Command{
		Use:    engine.DuckDBCommand,
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return duckdb.Serve(os.Stdin, os.Stdout) },
	})
	return root
}

// engineFlags says how the engines run.
type engineFlags struct {
	spillway engine.Spillway
	limits   engine.Limits
	memory   string
}

func (f *engineFlags) register(cmd *cobra.Command, timeout time.Duration) {
	flags := cmd.Flags()
	flags.StringVar(&f.spillway.Binary, "binary", "", "the spillway program, with coordinator and worker beside it (default: build this checkout)")
	flags.StringArrayVar(&f.spillway.Settings, "set", nil, "a Spillway setting, as `key=value`; may be repeated")
	flags.IntVar(&f.spillway.Workers, "workers", 0, "run a coordinator and this many workers, which share the threads and memory")
	flags.StringVar(&f.spillway.Through, "through", engine.Embedded, "embedded or cluster (the command line), flight (Flight SQL) or api (the Go API)")
	flags.IntVar(&f.limits.Threads, "threads", runtime.GOMAXPROCS(0), "threads for each engine")
	flags.StringVar(&f.memory, "memory", "8GiB", "memory limit for each engine")
	flags.DurationVar(&f.limits.Timeout, "timeout", timeout, "fail a query that takes longer")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if f.limits.Threads < 1 || f.spillway.Workers < 0 {
			return errors.New("--threads must be positive, and --workers must not be negative")
		}
		switch f.spillway.Through {
		case engine.Cluster, engine.Flight:
			f.spillway.Workers = max(1, f.spillway.Workers)
		case engine.Embedded, engine.API:
		default:
			return fmt.Errorf("--through must be embedded, cluster, flight or api, not %q", f.spillway.Through)
		}
		if f.limits.Memory, err = humanize.ParseBytes(f.memory); err != nil {
			return fmt.Errorf("--memory: %w", err)
		}
		return nil
	}
}

// withSpillway calls run with the given binary, or else with one built for the call.
func (f *engineFlags) withSpillway(run func(engine.Spillway) error) error {
	spillway := f.spillway
	if spillway.Binary != "" {
		return run(spillway)
	}
	return inTemporaryFolder(func(dir string) error {
		if err := spillway.Build(dir); err != nil {
			return err
		}
		return run(spillway)
	})
}

func inTemporaryFolder(run func(dir string) error) error {
	dir, err := os.MkdirTemp("", "spillway-bench-")
	if err != nil {
		return err
	}
	return errors.Join(run(dir), os.RemoveAll(dir))
}
