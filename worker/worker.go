// Package worker runs tasks inside a memory budget and a number of threads.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions" // registers the built-in functions
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/documents"
	"github.com/spillway-sql/spillway/operators/exchange"
	"github.com/spillway-sql/spillway/operators/execute"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/rpc"
	"github.com/spillway-sql/spillway/scheduler"
	"github.com/spillway-sql/spillway/shuffle"
	"github.com/spillway-sql/spillway/spill"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/storage/keyed"
	"github.com/spillway-sql/spillway/udf"
	"github.com/spillway-sql/spillway/udf/hive"
)

// idleDelay is how long a worker keeps unused memory for the next query.
const idleDelay = 3 * time.Second

// Config describes a worker. Only Home is required.
type Config struct {
	// Home is the folder for spill files. Several workers may share one.
	Home string
	// SpillDirs are folders that take the spill files in turn, in place of Home.
	SpillDirs []string
	// Memory is the budget in bytes; by default, a share of the machine's.
	Memory int64
	// Threads bounds the drivers that run at once; by default, one a core.
	Threads int
	// Credentials close the worker to callers without a node's token. It listens and dials with them.
	Credentials *rpc.Credentials
	// Functions and Hive give it users' functions in Go and in Java.
	Functions []udf.Function
	Hive      hive.Config
	// Address is where other workers reach this one. An embedded worker has none.
	Address string
	Log     *slog.Logger
}

// Worker is a scheduler.Worker that runs tasks in this process.
type Worker struct {
	log       *slog.Logger
	budget    *memory.Budget
	threads   int
	slots     *operators.Slots
	store     *spill.Store
	cache     *cache.Store
	address   string
	outputs   shuffle.Store
	peers     shuffle.Peers
	functions *udf.Registry
	hive      *hive.Pool
	// attached says that a coordinator has welcomed the worker.
	attached  atomic.Bool
	documents atomic.Pointer[keyed.Source]
	// draining is closed when the worker is asked to stop, and emptied gets a token when its last query ends.
	draining, emptied chan struct{}

	// starved counts the tasks that wait for memory, to start or to go on.
	starved atomic.Int32

	mu        sync.Mutex
	queries   map[scheduler.QueryID]*query
	workloads map[workloadKey]*workload
	idle      *time.Timer
	// totals leaves out the spills and warnings of the queries under way.
	totals Totals
}

// New returns a worker with nothing to do.
func New(config Config) (*Worker, error) {
	if config.Memory == 0 {
		config.Memory = memory.DefaultLimit()
	}
	if config.Memory < memory.MinimumLimit {
		return nil, fmt.Errorf("a budget of %s is too small for queries to finish. Raise --memory to at least %s",
			humanize.IBytes(uint64(max(config.Memory, 0))), humanize.IBytes(memory.MinimumLimit))
	}
	if len(config.SpillDirs) == 0 {
		config.SpillDirs = []string{config.Home}
	}
	functions, err := udf.NewRegistry(config.Functions)
	if err != nil {
		return nil, err
	}
	helpers, err := hive.NewPool(config.Hive, config.Home)
	if err != nil {
		return nil, err
	}
	store, err := spill.OpenStore(config.SpillDirs...)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		log: cmp.Or(config.Log, slog.Default()), threads: cmp.Or(config.Threads, runtime.GOMAXPROCS(0)),
		store: store, address: config.Address, queries: map[scheduler.QueryID]*query{}, workloads: map[workloadKey]*workload{},
		draining: make(chan struct{}), emptied: make(chan struct{}, 1), functions: functions, hive: helpers,
	}
	w.peers.Credentials = config.Credentials
	w.budget, w.slots = memory.NewRoot(config.Memory, w.log), operators.NewSlots(w.threads)
	w.cache = cache.NewStore(w.budget)
	w.idle = time.AfterFunc(idleDelay, w.budget.ReturnIdle)
	return w, nil
}

// Close frees the worker's memory and files. No task may be running.
func (w *Worker) Close() error {
	w.idle.Stop()
	w.cache.Clear()
	w.hive.Close()
	w.budget.Close()
	return errors.Join(w.peers.Close(), w.store.Close())
}

// Budget returns the root of the worker's budgets.
func (w *Worker) Budget() *memory.Budget { return w.budget }

// Cache returns the worker's share of the cached tables.
func (w *Worker) Cache() *cache.Store { return w.cache }

// Address implements scheduler.Worker.
func (w *Worker) Address() string { return w.address }

// Memory implements scheduler.Worker.
func (w *Worker) Memory() int64 { return w.budget.Limit() }

// Run implements scheduler.Worker.
func (w *Worker) Run(ctx context.Context, task *scheduler.Task, deliver scheduler.Deliver) (_ scheduler.Outcome, err error) {
	started := time.Now()
	defer func() { w.noteTask(ctx, task, started, err) }()
	fragment, q := task.Fragment, w.query(task)
	threads := q.budget.Threads(w.threads)
	leave, err := w.admit(ctx, q, threads)
	if err != nil {
		return scheduler.Outcome{}, err
	}
	defer leave()
	ports := &exchange.Ports{
		Query: uint64(task.Query), Task: task.ID, Partitions: fragment.Partitions, Sources: task.Sources, Share: task.Share,
		CarryBytes: task.CarryBytes, Address: w.address, Store: &w.outputs, Peers: &w.peers,
	}
	host := udf.Host{Ctx: ctx, Go: w.functions, Hive: w.hive.Begin(ctx, fragment.Settings.TimeZone), Worker: w.address}
	defer host.Hive.Close()
	run := &operators.Task{
		Ctx: ctx,
		Query: &expr.Env{
			Settings: fragment.Settings, Now: fragment.Now, Seed: fragment.Seed,
			Partition: task.Partition, Budget: q.budget, Host: host, Ctx: ctx,
		},
		Partitions: fragment.Tasks, Threads: threads, Slots: w.slots, Store: q.store, Covered: &q.covered,
		Cache: w.cache, Homes: fragment.Homes, Dispatch: w.dispatcher(ports),
	}
	results := w.newOutbox(run, fragment, deliver)
	err = run.Execute(fragment.Root, results.put)
	leave()
	err = results.finish(err)
	if fault, ok := errors.AsType[*operators.PanicError](err); ok {
		// A server logs at this level by default; the command line, whose user has the error, does not.
		w.log.Info("task panicked", "query", task.Query, "task", task.ID, "cause", fault.Cause, "stack", string(fault.Stack))
	}
	keepsOutput := ports.Sizes != nil && ports.Carried == nil
	return scheduler.Outcome{Profiles: w.report(q, run, keepsOutput), Sizes: ports.Sizes, Carried: ports.Carried}, err
}

// ReadDocumentsFrom says where the keyed tables are. A worker that serves reads its coordinator's.
func (w *Worker) ReadDocumentsFrom(source keyed.Source) { w.documents.Store(&source) }

// dispatcher adds the two ends of a shuffle, and keyed tables, to the operators that need no other node.
func (w *Worker) dispatcher(ports *exchange.Ports) func(*operators.Context, plan.Node, operators.Emit) error {
	return func(op *operators.Context, node plan.Node, emit operators.Emit) error {
		switch node := node.(type) {
		case *plan.Exchange:
			return ports.Send(op, node)
		case *plan.Receive:
			return ports.Receive(op, node, emit)
		case *plan.Scan:
			if node.Table.Keyed != nil && node.Source == nil {
				return documents.Scan(op, node, *w.documents.Load(), emit)
			}
		}
		return execute.Dispatch(op, node, emit)
	}
}
