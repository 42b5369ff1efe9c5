//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// A worker connects to each coordinator and both ways to each other worker. A coordinator is
	// connected to both ways by each other node, and by two clients. All have two listeners and this probe.
	maxSockets = 2*(coordinatorCount+workerCount-1) + 2 + 3
	// goroutinesPerSocket allows for connections that are made late and then kept.
	goroutinesPerSocket = 6
	// goroutineSlack allows for a connection to each other worker taking the place of one from it.
	goroutineSlack = 8 + goroutinesPerSocket*(workerCount-1)
	// raftGoroutines is for the idle tunnels that Raft pools: three each way to each peer, with three goroutines an end.
	raftGoroutines = 3 * 2 * (coordinatorCount - 1) * 3
)

// usage is what a process holds.
type usage struct {
	Goroutines  int    `json:"goroutines"`
	Stacks      string `json:"stacks"`
	MemoryBytes int64  `json:"memory_bytes"`
	sockets     int
	// files are those of spill, data and results that are open, and the spill files that exist.
	files []string
}

var (
	probe = http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	// ownCall is a frame of the product's, and plumbing one that may serve a connection for as long as it lasts.
	ownCall   = regexp.MustCompile(`spillway-sql/spillway/[^\s+]+\+`)
	plumbing  = regexp.MustCompile(`/(rpc|coordinator/consensus|coordinator/server)\.`)
	queryFile = regexp.MustCompile(`\.sst|\.parquet|/warehouse/`)
)

func (n *node) usage() (u usage, err error) {
	response, err := probe.Get("http://" + n.http + "/usage")
	if err != nil {
		return u, err
	}
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&u), response.Body.Close()); err != nil {
		return u, err
	}
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", n.process.Pid))
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
			u.sockets++
		} else if queryFile.MatchString(target) {
			u.files = append(u.files, target)
		}
	}
	u.files = append(u.files, n.spillFiles()...)
	return u, err
}

// baseline is what a leader, a follower and a worker hold before any fault.
type baseline map[string]usage

func (n *node) duty(leader *node) string {
	if n == leader {
		return "leader"
	}
	return n.role
}

// measure takes the baseline within one leader's term, since a busy machine may cause elections.
func (c *cluster) measure(ctx context.Context) (baseline, error) {
	b := baseline{}
	return b, poll(ctx, func() error {
		leader, err := c.revive(ctx)
		term := c.term
		for _, n := range c.nodes() {
			if err == nil {
				b[n.duty(leader)], err = n.usage()
			}
		}
		if _, again := c.revive(ctx); err != nil || again != nil || c.term != term {
			return errors.Join(errors.New("the cluster does not hold still"), err, again)
		}
		return nil
	})
}

// leaks says what the idle cluster holds that it should not.
func (c *cluster) leaks(before baseline, leader *node) (found error) {
	for _, n := range c.nodes() {
		now, err := n.usage()
		was := before[n.duty(leader)]
		allowed := was.Goroutines + goroutineSlack + goroutinesPerSocket*max(0, now.sockets-was.sockets)
		if n.role == "coordinator" {
			allowed += raftGoroutines
		}
		stuck := slices.DeleteFunc(ownCall.FindAllString(now.Stacks, -1), func(call string) bool {
			return plumbing.MatchString(call) || strings.Contains(was.Stacks, call)
		})
		switch {
		case err != nil:
		case now.MemoryBytes != 0:
			err = fmt.Errorf("%d bytes of the budget", now.MemoryBytes)
		case len(now.files) > 0:
			err = fmt.Errorf("the files %v", now.files)
		case now.sockets > maxSockets:
			err = fmt.Errorf("%d sockets, from %d", now.sockets, was.sockets)
		case len(stuck) > 0:
			err = fmt.Errorf("goroutines in %v", stuck)
		case now.Goroutines > allowed:
			err = fmt.Errorf("%d goroutines with %d sockets, from %d with %d", now.Goroutines, now.sockets, was.Goroutines, was.sockets)
		}
		if err != nil {
			found = errors.Join(found, fmt.Errorf("leak: %s (%s) keeps %w", n.name, n.duty(leader), err))
		}
	}
	return errors.Join(found, c.unfinishedWrites())
}

var crashLine = regexp.MustCompile(`(?m)^.*(panic|fatal error|leaked).*$`)

// remains says what the stopped cluster has left that it should not.
func (c *cluster) remains() (found error) {
	for _, n := range c.nodes() {
		if left, _ := filepath.Glob(filepath.Join(n.home, "spill", "*")); len(left) > 0 {
			found = errors.Join(found, fmt.Errorf("leak: %s leaves %v", n.name, left))
		}
		log, err := os.ReadFile(n.log.Name())
		if line := crashLine.Find(log); line != nil {
			err = fmt.Errorf("%s logged %.400s", n.name, line)
		}
		found = errors.Join(found, err)
	}
	return found
}
