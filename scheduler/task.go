package scheduler

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/shuffle"
)

// QueryID names one run of a query across the cluster.
type QueryID uint64

func (id QueryID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// Task is one partition of a stage.
type Task struct {
	Query QueryID
	// ID is new for each task that a query starts, and names its output.
	ID        int32
	Partition int
	Fragment  *plan.Fragment
	// Sources says where the output of the fragment's inputs is kept.
	Sources []shuffle.Source
}

// Profiles holds what each node of a plan took, by its ID.
type Profiles map[int]plan.Profile

// Deliver takes rows of a query's result. It may block, and is called concurrently.
type Deliver func(arrow.RecordBatch) error

// Worker runs tasks, in this process or another.
type Worker interface {
	// Address is where other workers fetch this one's output.
	Address() string
	// Memory returns the worker's budget in bytes.
	Memory() int64
	// Run runs a task to its end. A task of the last stage passes its rows to
	// deliver; any other keeps them for the stages that read them.
	Run(ctx context.Context, task *Task, deliver Deliver) (Profiles, error)
	// Release frees all that is kept for a query, none of whose Run calls is under way.
	Release(query QueryID)
}
