package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// Failed is the condition of a function that fails as it runs.
	Failed = "FAILED_EXECUTE_UDF"
	// requestBytes bounds the arguments in one request, unless they are one row's.
	requestBytes = 1 << 20
	// maxMessage bounds an exception's text.
	maxMessage = 2000
)

// Task is one task's use of a pool, and an expr.Host for Hive functions.
type Task struct {
	pool *Pool
	ctx  context.Context
	id   uint64
	zone string

	mu    sync.Mutex
	sites map[*expr.Expr]*site

	// A function that is not deterministic may count or remember. So the task keeps one
	// helper for all its calls of such functions, and its threads take turns with it.
	turn sync.Mutex
	kept map[launch]*helper
}

// site is one call in a query. It has an instance of the class in each helper that serves it.
type site struct {
	expr.External
	launch
	id       uint32
	argTypes string
}

// Begin returns a task whose calls end with ctx, and take zone for the JVM's. It must be closed.
func (p *Pool) Begin(ctx context.Context, zone string) *Task {
	return &Task{pool: p, ctx: ctx, id: p.lastTask.Add(1), zone: zone, sites: map[*expr.Expr]*site{}, kept: map[launch]*helper{}}
}

// Close gives back what the task has kept. No call may be running.
func (t *Task) Close() {
	for _, h := range t.kept {
		t.pool.giveBack(h)
	}
}

func (t *Task) site(callee expr.External, call *expr.Expr, args []types.Type) (_ *site, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sites[call] != nil {
		return t.sites[call], nil
	}
	s := &site{External: callee, id: uint32(len(t.sites)), argTypes: typeList(args)}
	if i := slices.IndexFunc(args, lacksInHive); i >= 0 {
		return nil, s.failure(sqlerr.New("UNSUPPORTED_DATATYPE", "Hive has no type for an argument of %s", args[i]))
	}
	if s.launch, err = t.pool.launchFor(callee.JARs, t.zone); err != nil {
		return nil, s.failure(err)
	}
	t.sites[call] = s
	return s, nil
}

func lacksInHive(t types.Type) bool {
	return t.Holds(types.KindTimestampNTZ, types.KindYearMonthInterval, types.KindDayTimeInterval, types.KindCalendarInterval)
}

// failure names the function in an error that is the end of a sentence.
func (s *site) failure(err error) error {
	condition, cause := Failed, err.Error()
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		condition, cause = known.Condition, known.Message
	}
	cause = strings.ToValidUTF8(cause[:min(len(cause), maxMessage)], "")
	return sqlerr.New(condition, "The function `%s` (%s) failed: %s.", s.Name, s.Class, strings.TrimRight(cause, ". \n"))
}

// ask returns what follows the condition in a reply that tells of no failure.
func (t *Task) ask(s *site, a *vector.Arena, request []byte) (r reply, err error) {
	if r, err = t.exchange(s, a, request); err == nil {
		if condition := r.text(); len(condition) > 0 {
			err = sqlerr.New(string(condition), "%s", r.text())
		}
	}
	if err == nil {
		return r, nil
	} else if t.ctx.Err() != nil {
		return nil, context.Cause(t.ctx)
	}
	return nil, s.failure(err)
}

func (t *Task) exchange(s *site, a *vector.Arena, request []byte) (_ reply, err error) {
	var h *helper
	if s.Volatile {
		t.turn.Lock()
		defer t.turn.Unlock()
		h = t.kept[s.launch]
	}
	if h == nil {
		if h, err = t.pool.borrow(t.ctx, s.launch, t.id); err != nil {
			return nil, err
		}
		if s.Volatile {
			t.kept[s.launch] = h
		} else {
			defer t.pool.giveBack(h)
		}
	}
	if h.task != t.id {
		h.task, request[forgetAt] = t.id, 1
	}
	return h.exchange(t.ctx, t.pool.config.Timeout, request, a)
}

// Compile implements expr.Host.
func (t *Task) Compile(callee expr.External, call *expr.Expr, args []types.Type) (expr.Kernel, error) {
	s, err := t.site(callee, call, args)
	if err != nil {
		return nil, err
	}
	var request []byte
	planned := call.Type.String()
	return func(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
		var parts []*vector.Vector
		scratch := a.Sibling()
		defer scratch.Release()
		send := func(part *vector.Batch, _ int) error {
			request = s.appendHeader(request[:0], part.Len)
			for _, column := range part.Columns {
				request = appendColumn(request, scratch, column)
			}
			r, err := t.ask(s, a, request)
			if err != nil {
				return err
			}
			if given := r.text(); string(given) != planned {
				return s.failure(fmt.Errorf("it gives %s on this worker, but %s on the coordinator; give all nodes the same JARs", given, planned))
			}
			r.take(1)
			parts = append(parts, r.column(a, call.Type, part.Len))
			return nil
		}
		err := (&vector.Batch{Columns: columns, Len: n}).Split(scratch, vector.BatchRows, func(rows *vector.Batch) error {
			return rows.SplitBytes(scratch, requestBytes, send)
		})
		if err != nil {
			return nil, err
		}
		return vector.Concat(a, call.Type, parts...), nil
	}, nil
}

// Check fails unless a class can be loaded, and is a simple Hive function.
func (p *Pool) Check(ctx context.Context, env *expr.Env, callee expr.External) error {
	_, err := p.consult(ctx, env, callee, nil, onlyLoad)
	return err
}

// Overload returns the result type of the method that takes args, and whether the function is not deterministic.
func (p *Pool) Overload(ctx context.Context, env *expr.Env, callee expr.External, args []types.Type) (result types.Type, volatile bool, err error) {
	r, err := p.consult(ctx, env, callee, args, 0)
	if err != nil {
		return result, false, err
	}
	result, err = analyzer.ParseSchema(string(r.text()))
	return result, r.take(1)[0] != 0, err
}

// consult makes a request without rows, and returns the reply on the Go heap.
func (p *Pool) consult(ctx context.Context, env *expr.Env, callee expr.External, args []types.Type, rows int) (reply, error) {
	select {
	case p.planning <- struct{}{}:
		defer func() { <-p.planning }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	t, a := p.Begin(ctx, env.Settings.TimeZone), vector.NewArena(env.Budget)
	defer t.Close()
	defer a.Release()
	s, err := t.site(callee, nil, args)
	if err != nil {
		return nil, err
	}
	r, err := t.ask(s, a, s.appendHeader(nil, rows))
	return slices.Clone(r), err
}
