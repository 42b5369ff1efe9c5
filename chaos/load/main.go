// Load has many clients submit jobs to a cluster of real processes, and checks
// that they see no error but a full queue, and that the servers' memory stays flat.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/coordinator/jobs"
)

const (
	// burst is how many jobs a client submits before it reads their results. With 64 clients that overfills the queue.
	burst = 20
	// samples is how often memory is measured.
	samples = 20
	// allowedGrowth is the most by which a server's peak in the last quarter may exceed that in the second.
	allowedGrowth = 1.25
)

func main() {
	clients := flag.Int("clients", 64, "how many clients submit at once")
	length := flag.Duration("time", 5*time.Minute, "how long they do so")
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *clients, *length)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

type tally struct{ done, refused atomic.Int64 }

func run(ctx context.Context, clients int, length time.Duration) (err error) {
	if clients < 1 || length < time.Second {
		return errors.New("--clients must be positive, and --time at least 1s")
	}
	c := &cluster{}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := c.start(ctx); err != nil {
		return err
	}
	var counts tally
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(length)
	for range clients {
		group.Go(func() error { return submitUntil(ctx, end, c.addresses, &counts) })
	}
	group.Go(func() error { return watchMemory(ctx, c, length, &counts) })
	err = group.Wait()
	log.Printf("%d jobs gave the right answer, and %d were refused", counts.done.Load(), counts.refused.Load())
	return err
}

func submitUntil(ctx context.Context, end time.Time, addresses []string, counts *tally) (err error) {
	engine, err := spillway.Connect(addresses...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	for rows := 1; time.Now().Before(end); {
		wanted := map[string]string{}
		for range burst {
			rows = rows%1000 + 1
			job, err := engine.Cluster().Submit(ctx, spillway.JobRequest{SQL: fmt.Sprintf("SELECT sum(id) FROM range(%d)", rows)})
			if failure, ok := errors.AsType[*spillway.Error](err); ok && failure.Condition == jobs.QueueFull {
				counts.refused.Add(1)
				time.Sleep(50 * time.Millisecond)
				break
			} else if err != nil {
				return err
			}
			wanted[job.Id] = fmt.Sprint(rows * (rows - 1) / 2)
		}
		for id, want := range wanted {
			if got, err := answer(ctx, engine.Cluster(), id); err != nil || got != want {
				return errors.Join(fmt.Errorf("the job %s gives %q, not %s", id, got, want), err)
			}
			counts.done.Add(1)
		}
	}
	return nil
}

func answer(ctx context.Context, cluster *spillway.Cluster, id string) (cells string, err error) {
	for result, err := range cluster.Results(ctx, id, spillway.Text) {
		if err != nil {
			return cells, err
		}
		for row := range result.TextRows() {
			cells += row[0].String
		}
	}
	return cells, nil
}

func watchMemory(ctx context.Context, c *cluster, length time.Duration, counts *tally) (err error) {
	history, ticks := make([][]int, len(c.servers)), time.Tick(length/samples)
	for range samples {
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		var sizes []string
		for i, s := range c.servers {
			size, err := s.residentMiB()
			if err != nil {
				return err
			}
			history[i], sizes = append(history[i], size), append(sizes, fmt.Sprintf("%s %3d", s.name, size))
		}
		log.Printf("%7d jobs; MiB resident: %s", counts.done.Load(), strings.Join(sizes, ", "))
	}
	for i, sizes := range history {
		if early, late := slices.Max(sizes[samples/4:samples/2]), slices.Max(sizes[samples*3/4:]); float64(late) > allowedGrowth*float64(early) {
			err = errors.Join(err, fmt.Errorf("%s has grown from %d to %d MiB", c.servers[i].name, early, late))
		}
	}
	return err
}
