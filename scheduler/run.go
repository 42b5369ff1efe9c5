package scheduler

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/shuffle"
)

// Run runs a query, whose last stage gives its rows, and passes those to deliver: each once, whatever
// is lost on the way. If rows that have gone out would have to be made again, or workers keep being lost,
// it fails with rpc.WorkerLost, and the whole query may be tried again. It leaves nothing behind on the workers.
func (c Crew) Run(ctx context.Context, stages []*plan.Fragment, deliver Deliver) (Profiles, error) {
	if c.scheduler == nil {
		return c.runDirectly(ctx, stages[0], deliver)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c.Observer = cmp.Or[Observer](c.Observer, unobserved{})
	r := &run{
		id: cmp.Or(c.Query, QueryID(rand.Uint64())), ctx: ctx, fail: fail, crew: c, result: result{deliver: deliver},
		embedded: c.members[0].Address() == "", ended: make(chan *attempt, c.Size()), profiles: Profiles{},
		lanes: lanes{byMember: map[*member]*lane{}, turn: c.scheduler.nextTurn()}, kept: map[int32]*attempt{},
	}
	r.adopt(stages)
	r.last = r.stages[len(stages)-1]
	r.announcePlan()
	defer r.windUp()
	patrol := time.NewTicker(patrolInterval)
	defer patrol.Stop()
	for changed := r.muster(); !r.last.finished(); {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		r.dispatch()
		select {
		case a := <-r.ended:
			r.end(a)
		case <-changed:
			changed = r.muster()
		case <-patrol.C:
			r.patrol()
		case <-ctx.Done():
		}
	}
	return r.profiles, nil
}

// run is the state of one query. Except for result, only the goroutine in Crew.Run touches it.
type run struct {
	id   QueryID
	ctx  context.Context
	fail context.CancelCauseFunc
	crew Crew
	// embedded says that the only worker is in this process, so that nothing can be lost or tried elsewhere.
	embedded bool
	stages   []*stage
	last     *stage
	result   result
	profiles Profiles

	lanes
	// stale says that the queues must be made anew, because a stage has finished or lost something.
	stale bool
	// kept holds the accepted attempts whose output is on a worker, by ID.
	kept    map[int32]*attempt
	running int
	ended   chan *attempt
	// lastID numbers attempts and briefings.
	lastID int32
}

type stage struct {
	number   int
	fragment *plan.Fragment
	// tasks is nil until the stage's inputs have first finished. From then on the fragment is fixed.
	tasks []task
	// missing counts the tasks without an accepted attempt.
	missing int
	// briefing is nil if the inputs' outputs have changed since the last was made.
	briefing *Briefing
	// read says that some attempt has been told of the present output.
	read bool

	// These sum the first success of each task.
	measured int
	sizes    []int64
	took     time.Duration
}

type task struct {
	stage  *stage
	number int
	share  shuffle.Share
	// accepted is the one attempt whose output may be read.
	accepted *attempt
	// live holds the running attempts that may yet be accepted.
	live               []*attempt
	tries, faults      int
	measured, seconded bool
	// speaker is the attempt whose rows go to the client, and seen says that it has some. The result's lock guards both.
	speaker *attempt
	seen    bool
}

func (s *stage) finished() bool { return s.tasks != nil && s.missing == 0 }

// adopt takes over the fragments of the stages that have not started.
func (r *run) adopt(fragments []*plan.Fragment) {
	for number, fragment := range fragments {
		if number == len(r.stages) {
			r.stages = append(r.stages, &stage{number: number})
		}
		if s := r.stages[number]; s.tasks == nil {
			s.fragment = fragment
		}
	}
}

// dispatch starts what is ready on the workers that are idle.
func (r *run) dispatch() {
	for r.stale {
		r.stale = false
		r.clearQueues()
		r.want(r.last, make([]bool, len(r.stages)))
	}
	for r.ctx.Err() == nil {
		l, t := r.match()
		if t == nil {
			return
		}
		r.start(t, l)
	}
}

// want queues what s lacks, or else what its inputs do.
func (r *run) want(s *stage, seen []bool) {
	if s.finished() || seen[s.number] {
		return
	}
	seen[s.number] = true
	r.protectReaders(s)
	ready := true
	for _, input := range s.fragment.Inputs {
		r.want(r.stages[input], seen)
		ready = ready && r.stages[input].finished()
	}
	if !ready {
		return
	}
	if s.tasks == nil {
		r.cutIntoTasks(s)
	}
	kept, homes := r.keptInput(s), r.lanesAt(s.fragment.Homes)
	for i := range s.tasks {
		if t := &s.tasks[i]; t.accepted == nil && len(t.live) == 0 {
			var home *lane
			if homes != nil {
				home = homes[i]
			} else if kept != nil && i < len(kept.tasks) {
				home = kept.tasks[i].accepted.lane
			}
			r.enqueue(t, home)
		}
	}
}

// keptInput returns a stage whose rows stay in their task on their way to s, if there is one.
func (r *run) keptInput(s *stage) (kept *stage) {
	plan.Walk(s.fragment.Root, func(n plan.Node) {
		if receive, ok := n.(*plan.Receive); ok && receive.Kind == plan.KeepExchange {
			kept = r.stages[receive.Stage]
		}
	})
	return kept
}

// brief returns what the tasks of s must know. Its inputs are finished.
func (r *run) brief(s *stage) *Briefing {
	if s.briefing != nil {
		return s.briefing
	}
	r.lastID++
	b := &Briefing{Number: r.lastID, Fragment: s.fragment, encode: sync.OnceValues(s.fragment.Encode)}
	for _, number := range s.fragment.Inputs {
		input, places := r.stages[number], map[*lane]int{}
		input.read = true
		for i := range input.tasks {
			output := input.tasks[i].accepted
			if output.isEmpty {
				continue
			}
			if output.carried != nil {
				b.Sources = append(b.Sources, shuffle.Source{Stage: number, Tasks: []int32{output.id}, Numbers: []int32{int32(i)}, Carried: output.carried})
				continue
			}
			if _, ok := places[output.lane]; !ok {
				places[output.lane] = len(b.Sources)
				b.Sources = append(b.Sources, shuffle.Source{Stage: number, Address: output.lane.Address()})
			}
			source := &b.Sources[places[output.lane]]
			source.Tasks, source.Numbers = append(source.Tasks, output.id), append(source.Numbers, int32(i))
		}
	}
	s.briefing = b
	return b
}

// accept makes a the attempt of its task that counts.
func (r *run) accept(a *attempt) {
	t, s := a.task, a.task.stage
	r.revokeAll(t)
	t.accepted, a.isEmpty = a, a.outcome.Sizes != nil && sum(a.outcome.Sizes) == 0
	if a.carried = a.outcome.Carried; s != r.last && !a.isEmpty && a.carried == nil {
		r.kept[a.id] = a
	}
	if !t.measured {
		t.measured = true
		r.measure(s, a)
	}
	a.outcome = Outcome{}
	if s.missing--; s.missing == 0 {
		r.stale = true
	}
}

func (r *run) measure(s *stage, a *attempt) {
	for node, profile := range a.outcome.Profiles {
		r.addProfile(node, profile)
	}
	if s.sizes == nil {
		s.sizes = make([]int64, len(a.outcome.Sizes))
	}
	for i, size := range a.outcome.Sizes {
		s.sizes[i] += size
	}
	s.took += time.Since(a.started)
	if s.measured++; s.measured == len(s.tasks) && r.crew.Replanner != nil {
		stages, note := r.crew.Replanner.Measured(s.number, sum(s.sizes))
		if r.adopt(stages); stages != nil {
			r.announcePlan()
		}
		r.note(s, note)
		r.stale = true
	}
}

func (r *run) addProfile(node int, profile plan.Profile) {
	r.profiles.Add(node, profile)
	r.crew.Observer.Measured(node, profile)
}

// note tells EXPLAIN ANALYZE what was done about a stage.
func (r *run) note(s *stage, text string) {
	if text != "" {
		r.addProfile(s.fragment.Root.Info().ID, plan.Profile{Notes: []string{text}})
	}
}

// windUp stops the attempts that are left, and frees the query's output.
func (r *run) windUp() {
	r.fail(nil)
	for ; r.running > 0; r.running-- {
		r.crew.Observer.Ended((<-r.ended).describe(), ErrStopped)
	}
	for _, l := range r.all {
		if l.used {
			l.Release(r.id)
		}
	}
}

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}
