//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spillway-sql/spillway"
)

// tolerance allows for sums of doubles that are added in another order.
const tolerance = 1e-9

// replay runs a file of queries through `spillway sql --connect` twice: calmly,
// and while a worker and then the leader are killed.
type replay struct{ file, data, memory string }

// reportLine is a line of --format report.
type reportLine struct {
	Columns []spillway.Column
	Rows    [][]*string
	Error   struct{ Condition, Message string }
	Seconds float64
}

func (p replay) run(ctx context.Context, program, folder string, seed uint64, out io.Writer) error {
	data, err := filepath.Abs(p.data)
	if err != nil || p.data == "" {
		return errors.Join(errors.New("--queries needs --data"), err)
	}
	c, err := newCluster(program, folder, data, "--memory", p.memory, "--threads=1")
	if err == nil {
		err = p.compare(ctx, c, program, rand.New(rand.NewPCG(seed, 0)), out)
	}
	_, closeErr := c.close()
	return errors.Join(err, closeErr)
}

func (p replay) compare(ctx context.Context, c *cluster, program string, random *rand.Rand, out io.Writer) error {
	starting, cancel := context.WithTimeoutCause(ctx, hangLimit, errHang)
	defer cancel()
	if _, err := c.revive(starting); err != nil {
		return err
	}
	calm, err := p.script(ctx, c, program, func(int) error { return nil })
	if err != nil {
		return err
	} else if len(calm) < 3 {
		return fmt.Errorf("%s needs at least 3 statements, and gave %d results", p.file, len(calm))
	}
	// Each kill comes partway through a statement: the worker's in the first half, and the leader's in the second.
	half := (len(calm) - 1) / 2
	workerAt, leaderAt := 1+random.IntN(half), 1+half+random.IntN(len(calm)-1-half)
	var victim, leader *node
	var resumed time.Duration
	stormy, err := p.script(ctx, c, program, func(next int) (err error) {
		if next != workerAt && next != leaderAt {
			return nil
		}
		limited, cancel := context.WithTimeoutCause(ctx, hangLimit, errHang)
		defer cancel()
		if leader, err = c.leader(limited, func(int, int) bool { return true }); err != nil {
			return err
		}
		sleep(ctx, time.Duration(calm[next].Seconds*random.Float64()/2*float64(time.Second)))
		if next == workerAt {
			victim = c.workers[random.IntN(len(c.workers))]
			return victim.kill()
		}
		resumed, err = c.timeFailover(limited, leader)
		return err
	})
	if err != nil {
		return err
	} else if len(stormy) != len(calm) {
		return fmt.Errorf("there are %d results, but %d in the calm run", len(stormy), len(calm))
	}
	same := 0
	for i := range calm {
		if calm[i].Error.Condition == "" && calm[i].matches(stormy[i]) {
			same++
			continue
		}
		err = errors.Join(err, fmt.Errorf("statement %d gives %d rows %v, and in the calm run %d rows %v",
			i+1, len(stormy[i].Rows), stormy[i].Error, len(calm[i].Rows), calm[i].Error))
	}
	_, printErr := fmt.Fprintf(out, "Killed %s during statement %d, and the leader, %s, during statement %d.\n"+
		"Work resumed %.2f s after the leader's death.\n%d of %d answers equal the calm run's.\n",
		victim.name, workerAt+1, leader.name, leaderAt+1, resumed.Seconds(), same, len(calm))
	return errors.Join(err, printErr)
}

// timeFailover kills leader, and returns the time until a worker has answered another session's query.
func (c *cluster) timeFailover(ctx context.Context, leader *node) (_ time.Duration, err error) {
	engine, err := spillway.ConnectWith(c.credentials(), c.addresses()...)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	session, err := engine.NewSession(ctx)
	if err != nil {
		return 0, err
	}
	died := time.Now()
	if err := leader.kill(); err != nil {
		return 0, err
	}
	err = session.Exec(ctx, "SELECT max(id % 7) FROM range(1000)")
	return time.Since(died), err
}

// script runs the file, and calls before with the index of each statement but the first as it begins.
func (p replay) script(ctx context.Context, c *cluster, program string, before func(next int) error) (lines []reportLine, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := exec.CommandContext(ctx, program, "sql", "-f", p.file, "--format=report", "--keep-going",
		"--credentials", c.credentials(), "--connect", strings.Join(c.addresses(), ","))
	command.Env, command.Stderr = []string{}, os.Stderr
	output, err := command.StdoutPipe()
	if err := errors.Join(err, command.Start()); err != nil {
		return nil, err
	}
	for reports := json.NewDecoder(output); err == nil && reports.More(); {
		var line reportLine
		if err = reports.Decode(&line); err == nil {
			lines = append(lines, line)
			err = before(len(lines))
		}
	}
	cancel()
	_ = command.Wait() // The lines tell of each failure.
	return lines, err
}

// matches compares rows in any order, since an ORDER BY may leave ties.
func (l reportLine) matches(other reportLine) bool {
	if l.Error.Condition != other.Error.Condition || !slices.Equal(l.Columns, other.Columns) {
		return false
	}
	return slices.EqualFunc(l.sorted(), other.sorted(), func(a, b []*string) bool {
		for i, column := range l.Columns {
			if !sameCell(a[i], b[i], column.Type == "double" || column.Type == "float") {
				return false
			}
		}
		return true
	})
}

func (l reportLine) sorted() [][]*string {
	return slices.SortedFunc(slices.Values(l.Rows), func(a, b []*string) int {
		left, _ := json.Marshal(a)
		right, _ := json.Marshal(b)
		return bytes.Compare(left, right)
	})
}

func sameCell(a, b *string, inexact bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	if *a == *b || !inexact {
		return *a == *b
	}
	x, _ := strconv.ParseFloat(*a, 64)
	y, _ := strconv.ParseFloat(*b, 64)
	return math.Abs(x-y) <= tolerance*min(math.Abs(x), math.Abs(y))
}
