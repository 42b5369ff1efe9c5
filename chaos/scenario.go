//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// scenario is a family of faults.
type scenario struct {
	name   string
	faults []fault
}

var scenarios = []scenario{
	{"workers", workerFaults},
	{"leaders", leaderFaults},
	{"links", linkFaults},
	{"spill", spillFaults},
	{"memory", memoryFaults},
	{"cancel", cancelFaults},
	{"writes", duringWrites(workerFaults, leaderFaults)},
	{"mixed", slices.Concat(workerFaults, leaderFaults, linkFaults, spillFaults, memoryFaults, cancelFaults)},
}

// round is a fixed amount of work, and the fault that strikes it.
type round struct {
	fault
	// The fault comes after delay. It heals when the work is done, or after hold unless that is 0.
	delay, hold time.Duration
	// victim picks the worker and the follower, and seed the work.
	victim int
	seed   uint64
}

func (r round) String() string {
	if r.hold == 0 {
		return fmt.Sprintf("%s at %v, until the work is done", r.name, r.delay)
	}
	return fmt.Sprintf("%s at %v, for %v", r.name, r.delay, r.hold)
}

// plan returns a seed's scenario and rounds. They repeat exactly; how the processes interleave does not.
func plan(seed uint64, length int) (name string, rounds []round) {
	s, random := scenarios[seed%uint64(len(scenarios))], rand.New(rand.NewPCG(seed, 0))
	for range length {
		r := round{
			fault: s.faults[random.IntN(len(s.faults))], victim: random.IntN(coordinatorCount * workerCount * 2), seed: random.Uint64(),
			delay: time.Duration(random.IntN(400)) * time.Millisecond, hold: time.Duration(200+random.IntN(2500)) * time.Millisecond,
		}
		if r.writes {
			// A write takes longer than a query, and its commit comes last.
			r.delay *= 3
		}
		if r.survivable && random.IntN(2) == 0 {
			r.hold = 0
		}
		rounds = append(rounds, r)
	}
	return s.name, rounds
}
