//go:build linux

// Chaos runs real clusters on loopback through seeded faults, and checks their
// answers, what they acknowledged, and what they leave behind. See docs/testing.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
)

type options struct {
	seed                   uint64
	runs, rounds, parallel int
	scenario, program      string
	replay                 replay
}

func main() {
	var o options
	pflag.Uint64Var(&o.seed, "seed", 0, "the first run's seed; the next runs count up")
	pflag.IntVar(&o.runs, "runs", 200, "how many runs to make")
	pflag.IntVar(&o.rounds, "rounds", 2, "faults in each run")
	pflag.IntVar(&o.parallel, "parallel", 8, "runs side by side")
	pflag.StringVar(&o.scenario, "scenario", "", "use only the seeds of this scenario")
	pflag.StringVar(&o.program, "spillway", "", "the program to test (default: build it)")
	pflag.StringVar(&o.replay.file, "queries", "", "instead, run this file over --data while a worker and the leader are killed")
	pflag.StringVar(&o.replay.data, "data", "", "the tables for --queries")
	pflag.StringVar(&o.replay.memory, "memory", "1GiB", "each worker's budget for --queries")
	pflag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.run(ctx, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// run works in a temporary folder, which it keeps if anything fails.
func (o options) run(ctx context.Context, out io.Writer) error {
	folder, err := os.MkdirTemp("", "spillway-chaos")
	if err != nil {
		return err
	}
	if o.program == "" {
		if o.program, err = build(ctx, folder); err != nil {
			return errors.Join(err, os.RemoveAll(folder))
		}
	}
	if o.replay.file != "" {
		err = o.replay.run(ctx, o.program, folder, o.seed, out)
	} else {
		err = o.runSeeds(ctx, folder, out)
	}
	if err != nil {
		return fmt.Errorf("%w; logs are in %s", err, folder)
	}
	return os.RemoveAll(folder)
}

func build(ctx context.Context, folder string) (program string, err error) {
	program = filepath.Join(folder, "spillway")
	command := exec.CommandContext(ctx, "go", "build", "-ldflags=-s", "-o", program, "github.com/spillway-sql/spillway/cmd/spillway")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building spillway: %w: %s", err, output)
	}
	return program, nil
}

func (o options) seeds() (seeds []uint64, err error) {
	for seed := o.seed; len(seeds) < o.runs; seed++ {
		if name, _ := plan(seed, 0); name == cmp.Or(o.scenario, name) {
			seeds = append(seeds, seed)
		} else if len(seeds) == 0 && seed-o.seed > uint64(len(scenarios)) {
			return nil, fmt.Errorf("there is no scenario %q", o.scenario)
		}
	}
	return seeds, nil
}

func (o options) runSeeds(ctx context.Context, folder string, out io.Writer) error {
	seeds, err := o.seeds()
	if err != nil {
		return err
	}
	l := &lab{program: o.program, data: filepath.Join(folder, "data")}
	if l.calm, err = calmAnswers(ctx, l.data, filepath.Join(folder, "calm")); err != nil {
		return err
	}
	var (
		runs     errgroup.Group
		mu       sync.Mutex
		total    outcome
		failures []uint64
	)
	runs.SetLimit(max(1, o.parallel))
	for _, seed := range seeds {
		runs.Go(func() error {
			name, rounds := plan(seed, o.rounds)
			own, started := filepath.Join(folder, fmt.Sprint("seed-", seed)), time.Now()
			if ctx.Err() != nil {
				return ctx.Err()
			}
			result := l.run(ctx, own, rounds)
			mu.Lock()
			defer mu.Unlock()
			total.struck, total.answers, total.spent = total.struck+result.struck, total.answers+result.answers, total.spent+result.spent
			if len(result.problems) > 0 {
				failures = append(failures, seed)
				_, err := fmt.Fprintf(out, "FAIL seed %d, %s: %q\n%v\n", seed, name, rounds, errors.Join(result.problems...))
				return err
			}
			_, err := fmt.Fprintf(out, "ok   seed %d, %s, %.1fs: %q\n", seed, name, time.Since(started).Seconds(), rounds)
			return errors.Join(err, os.RemoveAll(own))
		})
	}
	if err := runs.Wait(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d runs, %d failed; %d of %d faults struck work under way; %d answers checked; %.1f s of servers' CPU\n",
		len(seeds), len(failures), total.struck, len(seeds)*o.rounds, total.answers, total.spent.Seconds())
	if len(failures) > 0 {
		return fmt.Errorf("the seeds %v failed; repeat one with --runs 1 --seed N", failures)
	}
	return err
}
