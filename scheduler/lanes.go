package scheduler

import (
	"slices"
	"time"
)

// lane is a worker as one query sees it. It runs one task of the query at a time, on all its threads.
type lane struct {
	*member
	current *attempt
	// queue holds the ready tasks whose input is on this worker.
	queue []*task
	used  bool
	// shunned says that it drains, or has failed this query. It then gets tasks only if all others are too.
	shunned bool
}

// lanes matches ready tasks to idle workers, in constant time.
type lanes struct {
	all      []*lane
	byMember map[*member]*lane
	turn     int
	// willing counts the lanes that are not shunned.
	willing int
	// queue holds the ready tasks that may run anywhere.
	queue []*task
	// woken holds the idle lanes that may have tasks of their own, and idle those that have none.
	woken, idle []*lane
	// deserted is when the last worker went.
	deserted time.Time
}

// muster brings the lanes up to date with the scheduler's workers, and returns a channel that closes at their next change.
func (r *run) muster() <-chan struct{} {
	willing, draining, changed := r.crew.scheduler.roll()
	had := len(r.all)
	r.all = slices.DeleteFunc(r.all, func(l *lane) bool {
		if l.alive.Err() == nil {
			return false
		}
		delete(r.byMember, l.member)
		r.lose(l)
		return true
	})
	for i := range willing {
		if m := willing[(i+r.turn)%len(willing)]; r.byMember[m] == nil {
			r.byMember[m] = &lane{member: m}
			r.all = append(r.all, r.byMember[m])
		}
	}
	for _, m := range draining {
		if l := r.byMember[m]; l != nil {
			l.shunned = true
		}
	}
	if len(r.all) == 0 && (had > 0 || r.deserted.IsZero()) {
		r.deserted = time.Now()
	}
	r.stale = true
	return changed
}

// shun keeps tasks off l, unless it is the last. So when two workers cannot reach one another, one does all the work.
func (r *run) shun(l *lane) {
	if !l.shunned && r.willing > 1 && r.byMember[l.member] != nil {
		l.shunned, r.stale = true, true
		r.willing--
	}
}

func (q *lanes) takesTasks(l *lane) bool {
	return l.alive.Err() == nil && (!l.shunned || q.willing == 0)
}

func (q *lanes) clearQueues() {
	q.queue, q.woken, q.idle, q.willing = nil, nil, nil, 0
	for _, l := range q.all {
		if l.queue = nil; !l.shunned {
			q.willing++
		}
		if l.current == nil {
			q.woken = append(q.woken, l)
		}
	}
}

// enqueue adds a ready task, which runs best on home if that is not nil.
func (q *lanes) enqueue(t *task, home *lane) {
	if home != nil && q.takesTasks(home) {
		home.queue = append(home.queue, t)
	} else {
		q.queue = append(q.queue, t)
	}
}

// match returns an idle lane and a task for it, or no task.
func (q *lanes) match() (*lane, *task) {
	for len(q.woken) > 0 {
		if l := pop(&q.woken); len(l.queue) > 0 {
			return l, pop(&l.queue)
		} else if q.takesTasks(l) {
			q.idle = append(q.idle, l)
		}
	}
	if len(q.idle) == 0 || len(q.queue) == 0 {
		return nil, nil
	}
	return pop(&q.idle), pop(&q.queue)
}

func pop[T any](queue *[]T) T {
	first := (*queue)[0]
	*queue = (*queue)[1:]
	return first
}
