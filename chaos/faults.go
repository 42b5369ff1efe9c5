//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// fault is one thing that can go wrong. Nodes that it leaves down are started again after it.
type fault struct {
	name string
	// inject returns what undoes the fault, if anything must.
	inject func(ctx context.Context, v victims) (heal func() error, err error)
	// survivable says that work must finish even if the fault never heals.
	survivable bool
	// spoilsSpill has queries spill, and lets them fail for that; hungry adds one that outgrows a small worker.
	spoilsSpill, hungry bool
	// cancels has the clients give up their work at the fault's moment.
	cancels bool
	// writes has the clients write tables instead of querying.
	writes bool
}

// victims are the nodes that a fault may pick.
type victims struct {
	*cluster
	leader, follower, worker *node
}

type picker func(victims) []*node

func theLeader(v victims) []*node       { return []*node{v.leader} }
func aFollower(v victims) []*node       { return []*node{v.follower} }
func aWorker(v victims) []*node         { return []*node{v.worker} }
func leaderAndWorker(v victims) []*node { return []*node{v.leader, v.worker} }
func allWorkers(v victims) []*node      { return v.workers }
func allCoordinators(v victims) []*node { return v.coordinators }
func everyNode(v victims) []*node       { return v.nodes() }

type harm func(context.Context, *node) (heal func() error, err error)

// do makes the injection that does h to each node that pick gives.
func do(h harm, pick picker) func(context.Context, victims) (func() error, error) {
	return func(ctx context.Context, v victims) (_ func() error, err error) {
		var heals []func() error
		for _, n := range pick(v) {
			heal, failure := h(ctx, n)
			if err = errors.Join(err, failure); heal != nil {
				heals = append(heals, heal)
			}
		}
		return func() (err error) {
			for _, heal := range heals {
				err = errors.Join(err, heal())
			}
			return err
		}, err
	}
}

var (
	workerFaults = []fault{
		{name: "kill a worker", inject: do(kill, aWorker), survivable: true},
		{name: "pause a worker", inject: do(pause, aWorker), survivable: true},
		{name: "drain a worker", inject: do(drain, aWorker), survivable: true},
		{name: "kill all workers", inject: do(kill, allWorkers)},
	}
	leaderFaults = []fault{
		{name: "kill the leader", inject: do(kill, theLeader), survivable: true},
		{name: "pause the leader", inject: do(pause, theLeader), survivable: true},
		{name: "stop the leader", inject: do(drain, theLeader), survivable: true},
		{name: "kill a follower", inject: do(kill, aFollower), survivable: true},
		{name: "kill the leader and a worker", inject: do(kill, leaderAndWorker), survivable: true},
		{name: "kill all coordinators", inject: do(kill, allCoordinators)},
		{name: "kill everything", inject: do(kill, everyNode)},
	}
	linkFaults = []fault{
		{name: "cut links to a worker", inject: do(cut, aWorker)},
		{name: "cut links to the leader", inject: do(cut, theLeader)},
		{name: "cut all links", inject: do(cut, everyNode)},
		{name: "silence links to a worker", inject: do(silence, aWorker)},
		{name: "silence links to the leader", inject: do(silence, theLeader)},
		{name: "slow links to a worker", inject: do(slow, aWorker), survivable: true},
		{name: "slow links to coordinators", inject: do(slow, allCoordinators)},
	}
	spillFaults = []fault{
		{name: "fill a worker's disk", inject: do(fillDisk, aWorker), survivable: true, spoilsSpill: true},
		{name: "fill all workers' disks", inject: do(fillDisk, allWorkers), spoilsSpill: true},
		{name: "damage a worker's spill", inject: do(damageSpill, aWorker), survivable: true, spoilsSpill: true},
		{name: "kill a spilling worker", inject: do(kill, aWorker), survivable: true, spoilsSpill: true},
	}
	memoryFaults = []fault{
		{name: "shrink a worker", inject: do(shrink, aWorker), survivable: true, hungry: true},
		{name: "shrink all workers", inject: do(shrink, allWorkers), survivable: true, hungry: true},
	}
	cancelFaults = []fault{
		{name: "cancel", inject: do(nil, func(victims) []*node { return nil }), survivable: true, cancels: true},
		{name: "cancel, and kill the leader", inject: do(kill, theLeader), survivable: true, cancels: true},
		{name: "cancel, and pause a worker", inject: do(pause, aWorker), cancels: true},
	}
)

// duringWrites returns faults that strike writes.
func duringWrites(faults ...[]fault) []fault {
	all := slices.Concat(faults...)
	for i := range all {
		all[i].name, all[i].writes = all[i].name+" during writes", true
	}
	return all
}

func kill(_ context.Context, n *node) (func() error, error) {
	return func() error { return n.start() }, n.kill()
}

func drain(ctx context.Context, n *node) (func() error, error) { return nil, n.stop(ctx) }

func pause(_ context.Context, n *node) (func() error, error) {
	return func() error { return n.process.Signal(syscall.SIGCONT) }, n.process.Signal(syscall.SIGSTOP)
}

// shrink brings a worker back with little memory.
func shrink(_ context.Context, n *node) (func() error, error) {
	return nil, errors.Join(n.kill(), n.start("--memory=16MiB"))
}

// cut resets the connections to n, and refuses new ones.
func cut(_ context.Context, n *node) (func() error, error) {
	n.link.Stop()
	return n.link.Start, nil
}

// silence drops what passes to and from n, and resets those connections when it heals.
func silence(_ context.Context, n *node) (func() error, error) {
	return n.impair("silence", "timeout", `"timeout": 0`)
}

func slow(_ context.Context, n *node) (func() error, error) {
	return n.impair("slow", "latency", `"latency": 120, "jitter": 100`)
}

// fillDisk makes each write past a file's first few bytes fail, which needs no root.
func fillDisk(_ context.Context, n *node) (func() error, error) {
	var usual unix.Rlimit
	if err := unix.Prlimit(n.process.Pid, unix.RLIMIT_FSIZE, nil, &usual); err != nil {
		return nil, err
	}
	return func() error { return unix.Prlimit(n.process.Pid, unix.RLIMIT_FSIZE, &usual, nil) },
		unix.Prlimit(n.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 100, Max: usual.Max}, nil)
}

func (n *node) spillFiles() []string {
	files, _ := filepath.Glob(filepath.Join(n.home, "spill", "*", "*"))
	return files
}

// damageSpill overwrites, shortens or removes the spill files that it finds, in turn.
func damageSpill(ctx context.Context, n *node) (func() error, error) {
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() {
		defer close(stopped)
		for seen := map[string]bool{}; sleep(ctx, 20*time.Millisecond); {
			for _, path := range n.spillFiles() {
				if !seen[path] {
					seen[path] = true
					_ = damage(path, len(seen)) // The worker may have removed it first.
				}
			}
		}
	}()
	return func() error {
		stop()
		return <-stopped
	}, nil
}

func damage(path string, turn int) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
	case turn%4 == 2:
		err = file.Truncate(info.Size() / 2)
	case turn%4 == 3:
		err = os.Remove(path)
	default:
		_, err = file.WriteAt([]byte("damage"), info.Size()/4)
	}
	return err
}
