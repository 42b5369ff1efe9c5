package scheduler

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/shuffle"
)

// QueryID names one run of a query across the cluster.
type QueryID uint64

func (id QueryID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// LogValue has logs show the ID as the page and system.queries do, in JSON too.
func (id QueryID) LogValue() slog.Value { return slog.StringValue(id.String()) }

// Task is one attempt at one partition of a stage.
type Task struct {
	Query QueryID
	// ID is new for each attempt that a query starts, and names its output.
	ID        int32
	Partition int
	Share     shuffle.Share
	// Output of at most CarryBytes is not kept, but carried by the Outcome.
	CarryBytes int64
	*Briefing

	observer Observer
}

// Briefing is what the tasks of a stage have in common. A worker is told it once.
type Briefing struct {
	// Number is new for each briefing of a query.
	Number   int32
	Fragment *plan.Fragment
	// Sources says where the output of the fragment's inputs is kept.
	Sources []shuffle.Source

	encode func() ([]byte, error)
}

// Outcome is what a task reports.
type Outcome struct {
	Profiles Profiles
	// Sizes has the bytes in its output, as shuffle.Sizes gives them.
	Sizes []int64
	// Carried, if not nil, is that output, as shuffle.Carry gives it.
	Carried [][]byte
}

// Replanner revises a running query.
type Replanner interface {
	// Measured learns the bytes in the output of a stage that has just finished. It returns nil, or else
	// all the query's stages anew: each under its old number, with new ones at the end. Those that have
	// started must give the same rows as before. The note, if any, is for the profile of the stage's root.
	Measured(stage int, bytes int64) (stages []*plan.Fragment, note string)
}

// Profiles holds what each node of a plan took, by its ID.
type Profiles map[int]plan.Profile

// These keys of Profiles stand for no node, but for the query on the worker where it took most.
const (
	// WholeQuery has its peak, and all that it spilled on any worker.
	WholeQuery = -1
	// UnspilledQuery has, as its peak, a limit under which it would not spill.
	UnspilledQuery = -2
)

// Add folds in another run of a node.
func (p Profiles) Add(node int, profile plan.Profile) {
	total := p[node]
	total.Add(profile)
	p[node] = total
}

// Deliver takes rows of a query's result. It may block, and is called concurrently.
type Deliver func(arrow.RecordBatch) error

// Worker runs tasks, in this process or another.
type Worker interface {
	// Address is where other workers fetch this one's output. An embedded worker has none.
	Address() string
	// Memory returns the worker's budget in bytes.
	Memory() int64
	// Run runs a task to its end. A task of the last stage passes its rows to
	// deliver; any other keeps them for the stages that read them.
	// Unless the worker is embedded, those rows stay valid after the call.
	// Input that is lost or damaged gives a *shuffle.Unreadable.
	Run(ctx context.Context, task *Task, deliver Deliver) (Outcome, error)
	// Release frees all that is kept for a query, none of whose Run calls is under way.
	Release(query QueryID)
}
