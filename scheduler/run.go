package scheduler

import (
	"context"
	"math/rand/v2"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/shuffle"
)

// Run runs a query, whose stages each follow those that they read, and passes
// the rows of the last to deliver. It leaves nothing behind on the workers.
func (c Crew) Run(ctx context.Context, stages []*plan.Fragment, deliver Deliver) (Profiles, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := newRun(c, stages, deliver)
	for _, m := range c.members {
		// Even an idle worker may hold output that a later stage needs.
		defer context.AfterFunc(m.alive, func() { fail(context.Cause(m.alive)) })()
		defer m.Release(r.id)
	}
	for r.dispatch(ctx); r.running > 0; r.dispatch(ctx) {
		event := <-r.events
		if r.finish(event); event.err != nil {
			fail(event.err)
		}
	}
	if r.stages[len(stages)-1].unfinished > 0 {
		return nil, context.Cause(ctx)
	}
	return r.profiles, nil
}

// run is the state of one query. Only the goroutine in Crew.Run touches it.
type run struct {
	id      QueryID
	crew    Crew
	stages  []stage
	deliver Deliver
	// lanes holds a queue for each worker, which runs one task of the query at a time, on all its threads.
	lanes    []lane
	running  int
	lastTask int32
	events   chan finished
	profiles Profiles
}

type stage struct {
	fragment *plan.Fragment
	// awaited counts the unfinished stages that this one reads, and unfinished its own tasks.
	awaited, unfinished int
	readers             []int
	// outputs holds the one run of each task that readers may use.
	outputs []output
}

type output struct {
	task   int32
	worker int
}

type lane struct {
	queue []queued
	busy  bool
}

type queued struct{ stage, partition int }

type finished struct {
	queued
	output
	profiles Profiles
	err      error
}

func newRun(crew Crew, fragments []*plan.Fragment, deliver Deliver) *run {
	r := &run{
		id: QueryID(rand.Uint64()), crew: crew, deliver: deliver, stages: make([]stage, len(fragments)),
		lanes: make([]lane, crew.Size()), events: make(chan finished), profiles: Profiles{},
	}
	for number, fragment := range fragments {
		r.stages[number] = stage{fragment: fragment, awaited: len(fragment.Inputs), unfinished: fragment.Tasks,
			outputs: make([]output, fragment.Tasks)}
		for _, input := range fragment.Inputs {
			r.stages[input].readers = append(r.stages[input].readers, number)
		}
		if len(fragment.Inputs) == 0 {
			r.enqueue(number)
		}
	}
	return r
}

// enqueue places a stage's tasks. A partition has the same worker in every
// stage, so that rows which stay in their partition never cross the network.
func (r *run) enqueue(number int) {
	fragment := r.stages[number].fragment
	for partition := range fragment.Tasks {
		lane := &r.lanes[partition%len(r.lanes)]
		lane.queue = append(lane.queue, queued{number, partition})
	}
}

func (r *run) dispatch(ctx context.Context) {
	for worker := range r.lanes {
		lane := &r.lanes[worker]
		if lane.busy || len(lane.queue) == 0 || ctx.Err() != nil {
			continue
		}
		next := lane.queue[0]
		task := r.newTask(next)
		lane.queue, lane.busy = lane.queue[1:], true
		r.running++
		go func() {
			profiles, err := r.crew.members[worker].Run(ctx, task, r.deliver)
			r.events <- finished{next, output{task.ID, worker}, profiles, err}
		}()
	}
}

func (r *run) newTask(next queued) *Task {
	r.lastTask++
	task := &Task{Query: r.id, ID: r.lastTask, Partition: next.partition, Fragment: r.stages[next.stage].fragment}
	for _, input := range task.Fragment.Inputs {
		outputs := r.stages[input].outputs
		if r.stages[input].fragment.Root.(*plan.Exchange).Kind == plan.KeepExchange {
			outputs = outputs[next.partition:][:1]
		}
		byWorker := make([][]int32, r.crew.Size())
		for _, output := range outputs {
			byWorker[output.worker] = append(byWorker[output.worker], output.task)
		}
		for worker, tasks := range byWorker {
			if tasks != nil {
				task.Sources = append(task.Sources, shuffle.Source{Stage: input, Address: r.crew.members[worker].Address(), Tasks: tasks})
			}
		}
	}
	return task
}

func (r *run) finish(event finished) {
	r.running--
	r.lanes[event.worker].busy = false
	if event.err != nil {
		return
	}
	for node, profile := range event.profiles {
		sum := r.profiles[node]
		sum.Add(profile)
		r.profiles[node] = sum
	}
	stage := &r.stages[event.stage]
	stage.outputs[event.partition] = event.output
	if stage.unfinished--; stage.unfinished > 0 {
		return
	}
	for _, reader := range stage.readers {
		if r.stages[reader].awaited--; r.stages[reader].awaited == 0 {
			r.enqueue(reader)
		}
	}
}
