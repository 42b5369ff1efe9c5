//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/rpc"
)

const (
	// linkDelay keeps small queries under way long enough to be struck, at no cost in CPU.
	linkDelay = `"latency": 12, "jitter": 8`
	// hangLimit bounds each part of a run, and settleLimit the wait for an idle cluster to let go.
	hangLimit, settleLimit = 2 * time.Minute, 40 * time.Second
	sessionCount           = 2
)

var errHang = fmt.Errorf("hang: not done after %v", hangLimit)

// lab is what runs share.
type lab struct {
	program, data string
	calm          map[string]answer
}

// run is one seed's cluster and clients.
type run struct {
	*lab
	*cluster
	engine   *spillway.Engine
	sessions []*spillway.Session
	history  history
	tables   tables

	mu   sync.Mutex
	jobs []job
	outcome
}

// outcome is how a run went.
type outcome struct {
	problems []error
	// struck counts the faults that came while work was under way, and answers those that were checked.
	struck, answers int
	spent           time.Duration
}

func (r *run) report(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.problems = append(r.problems, err)
	}
}

// run plays rounds on a new cluster, which keeps its state and logs in folder.
func (l *lab) run(ctx context.Context, folder string, rounds []round) outcome {
	c, err := newCluster(l.program, folder, l.data, "--memory=64MiB", "--threads=2")
	r := &run{lab: l, cluster: c, history: history{start: time.Now(), operations: map[string][]porcupine.Operation{}}}
	r.report(err)
	var before baseline
	parts := []func(context.Context) error{func(limited context.Context) (err error) {
		before, err = r.begin(limited, ctx)
		return err
	}}
	if slices.ContainsFunc(rounds, func(r round) bool { return r.writes }) {
		parts = append(parts, r.createTables)
	}
	for _, next := range rounds {
		parts = append(parts, func(ctx context.Context) error { return r.play(ctx, next) })
	}
	parts = append(parts, r.checkState, func(ctx context.Context) error { return r.checkIdle(ctx, before) }, r.end)
	for i := 0; i < len(parts) && len(r.problems) == 0; i++ {
		limited, cancel := context.WithTimeoutCause(ctx, hangLimit, errHang)
		r.report(errors.Join(parts[i](limited), context.Cause(limited)))
		cancel()
	}
	if len(r.problems) > 0 {
		for _, n := range r.nodes() {
			n.dump()
		}
	}
	if r.engine != nil {
		r.report(r.engine.Close())
	}
	r.spent, err = c.close()
	r.report(err)
	return r.outcome
}

func (r *run) begin(ctx, lifetime context.Context) (baseline, error) {
	for _, n := range r.nodes() {
		if _, err := n.impair("usual", "latency", linkDelay); err != nil {
			return nil, err
		}
	}
	_, err := r.revive(ctx)
	if err != nil {
		return nil, err
	}
	if r.engine, err = spillway.ConnectWith(r.credentials(), r.addresses()...); err != nil {
		return nil, err
	}
	for range sessionCount {
		session, err := openSession(lifetime, r.engine)
		if err != nil {
			return nil, err
		}
		r.sessions = append(r.sessions, session)
	}
	r.check("before any fault", queries[0], ask(ctx, r.sessions[0], queries[0]))
	return r.measure(ctx)
}

// check compares got with the calm run's answer, unless it is an error with an excused condition.
func (r *run) check(where, sql string, got answer, excused ...string) {
	if want := r.calm[sql]; !got.equals(want) && !slices.Contains(excused, got.condition) {
		r.report(fmt.Errorf("%s: %.50s… gives %v, want %v", where, sql, got, want))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers++
}

// play starts a round's work, strikes it, heals, and waits for the work to end.
func (r *run) play(ctx context.Context, this round) error {
	leader, err := r.revive(ctx)
	if err != nil {
		return err
	}
	followers := slices.DeleteFunc(slices.Clone(r.coordinators), func(n *node) bool { return n == leader })
	chosen := victims{r.cluster, leader, followers[this.victim%len(followers)], r.workers[this.victim%len(r.workers)]}

	strike := make(chan struct{})
	working, done := context.WithCancel(ctx)
	var clients sync.WaitGroup
	for i, client := range r.clients(this) {
		clients.Go(func() { client(ctx, work{this, rand.New(rand.NewPCG(this.seed, uint64(i))), strike}) })
	}
	go func() {
		clients.Wait()
		done()
	}()
	defer clients.Wait()

	if sleep(working, this.delay) {
		r.struck++
	}
	close(strike)
	heal, err := this.inject(ctx, chosen)
	if this.hold == 0 {
		<-working.Done()
	}
	sleep(working, this.hold)
	return errors.Join(err, heal())
}

func (r *run) clients(this round) []func(context.Context, work) {
	if this.writes {
		return []func(context.Context, work){r.insert, r.insertByJob, r.overwriteAndRead}
	}
	return []func(context.Context, work){r.query, r.queryByJob, r.changeCatalog, r.changeCatalogByJob}
}

// work is what a client needs to know of its round.
type work struct {
	round
	random *rand.Rand
	// strike is closed when the fault comes.
	strike <-chan struct{}
}

func (w work) pickQuery() string { return queries[w.random.IntN(len(queries))] }

func (w work) spillSetting() string { return fmt.Sprint("SET debug.force_spill=", w.spoilsSpill) }

// excused are the errors that the fault may rightly cause.
func (w work) excused() []string {
	if w.spoilsSpill {
		return []string{"SPILL_FAILED", rpc.WorkerLost}
	}
	return nil
}

// query runs queries in the session that lasts as long as the run.
func (r *run) query(ctx context.Context, w work) {
	session := r.sessions[0]
	r.report(session.Exec(ctx, w.spillSetting()))
	statements := []string{w.pickQuery(), w.pickQuery()}
	switch {
	case w.cancels:
		doomed, cancel := context.WithCancel(ctx)
		go func() {
			<-w.strike
			cancel()
		}()
		if result, err := session.Query(doomed, endlessQuery); err == nil {
			<-doomed.Done()
			result.Close()
		} else if doomed.Err() == nil {
			r.report(err)
		}
		statements = statements[:1]
	case w.hungry:
		statements[1] = hungryQuery
	}
	for _, sql := range statements {
		r.check(w.name+", in a session", sql, ask(ctx, session, sql), w.excused()...)
	}
}

// queryByJob runs a query as a job, and cancels that if the fault says so.
func (r *run) queryByJob(ctx context.Context, w work) {
	sql := w.pickQuery()
	var cancelled bool
	result := r.runJob(ctx, func(id string) {
		if w.cancels {
			<-w.strike
			state, err := r.cancelJob(ctx, id)
			cancelled = state == rpc.JobState_JOB_STATE_CANCELLED
			r.report(err)
		}
	}, w.spillSetting(), sql)
	if !cancelled {
		r.check(w.name+", in a job", sql, result, w.excused()...)
	} else if result.condition == "" {
		r.report(fmt.Errorf("%s: a job was cancelled, and yet succeeded", w.name))
	}
}

// runJob submits statements, calls meanwhile if there is one, and returns the last statement's answer.
func (r *run) runJob(ctx context.Context, meanwhile func(id string), statements ...string) answer {
	j := job{request: newJobRequest(statements...)}
	var err error
	if j.id, err = r.submit(ctx, j.request); err != nil {
		return failed(fmt.Errorf("submitting: %w", err))
	}
	if meanwhile != nil {
		meanwhile(j.id)
	}
	if j.result, err = r.fetch(ctx, j.id); err != nil {
		return failed(fmt.Errorf("fetching job %s: %w", j.id, err))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs = append(r.jobs, j)
	return j.result
}

// checkState asks the healed cluster for all that it has acknowledged.
func (r *run) checkState(ctx context.Context) error {
	if _, err := r.revive(ctx); err != nil {
		return err
	}
	r.check("after all faults", queries[1], ask(ctx, r.sessions[0], queries[1]))
	return errors.Join(r.checkJobs(ctx, r.jobs), r.checkCatalog(ctx), r.checkTables(ctx))
}

func (r *run) checkIdle(ctx context.Context, before baseline) error {
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	return poll(ctx, func() error {
		leader, err := r.revive(ctx)
		if err != nil {
			return err
		}
		return r.leaks(before, leader)
	})
}

func (r *run) end(ctx context.Context) (err error) {
	for _, n := range r.nodes() {
		err = errors.Join(err, n.stop(ctx))
	}
	return errors.Join(err, r.remains())
}
