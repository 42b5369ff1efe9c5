package coordinator

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/keyed"
	"github.com/spillway-sql/spillway/storage/warehouse"
)

// Session holds one client's settings, temporary views and functions. Its statements may
// run side by side, each seeing the state as it was when it began.
type Session struct {
	coordinator *Coordinator
	id          uint64
	mu          sync.Mutex
	state       state
	// running holds the queries under way; see progress.go.
	running []*runningQuery
}

// state is never changed in place, since running statements share its map.
type state struct {
	settings settings.Settings
	views    map[string]*analyzer.View
	// sources are the requests that made the views.
	sources   map[string]Request
	functions map[string]*catalog.Function
	revision  uint64
}

// NewSession returns a session with default settings. It needs closing only to free the views that it caches.
func (c *Coordinator) NewSession() *Session {
	return &Session{coordinator: c, id: rand.Uint64(), state: state{
		settings: settings.Default(), views: map[string]*analyzer.View{}, sources: map[string]Request{}, functions: map[string]*catalog.Function{},
	}}
}

// change applies edit to a copy of the state, which takes effect unless edit fails.
func (s *Session) change(edit func(next *state) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.state
	next.views, next.sources, next.revision = maps.Clone(next.views), maps.Clone(next.sources), next.revision+1
	next.functions = maps.Clone(next.functions)
	if err := edit(&next); err != nil {
		return err
	}
	s.state = next
	return nil
}

// statement is one run of a Request.
type statement struct {
	session *Session
	request Request
	started time.Time
	env     *expr.Env
	// scope is what names and parameters mean.
	scope analyzer.Env
	// tracked follows the statement through its workload, if it plans a query.
	tracked *tracked
	files   *storage.Directory
	tables  *warehouse.Access
	// documents is nil until the statement reads a keyed table.
	documents *keyed.View
	cache     *statementCache
	// affected counts the rows that it writes.
	affected atomic.Int64
}

// Execute runs a statement to its end, and passes its result to sink.
func (s *Session) Execute(ctx context.Context, request Request, sink Sink) error {
	return s.within(ctx, request, func(ctx context.Context, run *statement) error {
		parsed, err := request.parse()
		if err != nil {
			return err
		}
		return run.respond(ctx, parsed, sink)
	})
}

// within sets a statement up, and clears it away once use has returned.
func (s *Session) within(ctx context.Context, request Request, use func(context.Context, *statement) error) (err error) {
	budget := s.coordinator.budget.Child("statement", 0)
	defer budget.Close()
	ctx, tracked := s.coordinator.track(ctx, request)
	defer func() { tracked.end(err) }()
	defer func() {
		if cause := recover(); cause != nil {
			s.coordinator.log.Info("planning panicked", "cause", cause, "stack", string(debug.Stack()))
			err = sqlerr.New(sqlerr.Internal, "planning failed unexpectedly: %v", cause)
		}
	}()
	defer memory.Recover(&err)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	run, err := s.begin(request.Parameters, budget)
	if err != nil {
		return err
	}
	run.request, run.env.Ctx = request, ctx
	run.tracked = tracked
	defer run.openTables(ctx)()
	defer run.releaseDocuments()
	run.openCache()
	return use(ctx, run)
}

func (s *statement) respond(ctx context.Context, parsed ast.Statement, sink Sink) (err error) {
	noticing := &noticingSink{Sink: sink, files: s.files}
	sink = noticing
	defer func() {
		if err = noticing.annotate(err); err == nil {
			err = noticing.finish()
		}
	}()
	if query, ok := parsed.(*ast.Query); ok {
		return s.query(ctx, query, s.request.Encoding, sink)
	}
	answer, err := s.commandOnce(ctx, parsed)
	if err != nil {
		return sqlerr.Locate(err, parsed.Pos())
	}
	s.followInCache(parsed)
	answer.affected = s.affected.Load()
	return answer.send(s.env.Budget, s.request.Encoding, sink)
}

func (s *Session) begin(parameters []Parameter, budget *memory.Budget) (*statement, error) {
	s.mu.Lock()
	current, now := s.state, time.Now()
	s.mu.Unlock()
	env := &expr.Env{Settings: current.settings, Now: now.UnixMicro(), Seed: rand.Int64(), Budget: budget}
	scope := analyzer.Env{Expr: env, Views: current.views, Temporary: current.functions, Named: map[string]*expr.Expr{}}
	scope.System = s.coordinator.System.Reader(context.Background())
	run := &statement{session: s, started: now, env: env, scope: scope}
	for _, parameter := range parameters {
		literal, err := parameter.literal(env)
		if err != nil {
			return nil, err
		}
		run.bind(parameter.Name, literal)
	}
	return run, nil
}

// bind gives a value to the marker :name, or else to the next ?.
func (s *statement) bind(name string, value *expr.Expr) {
	if name == "" {
		s.scope.Positional = append(s.scope.Positional, value)
	} else {
		s.scope.Named[name] = value
	}
}

func (s *statement) command(ctx context.Context, parsed ast.Statement) (*answer, error) {
	switch n := parsed.(type) {
	case *ast.Explain:
		return s.explain(ctx, n)
	case *ast.Set:
		return s.set(ctx, n)
	case *ast.SetTimeZone:
		return s.setTimeZone(ctx, n)
	case *ast.Workload:
		return s.workloadCommand(ctx, n)
	case *ast.Reset:
		return s.reset(n)
	case *ast.CreateView:
		return s.createView(n)
	case *ast.DropView:
		return s.dropView(ctx, n)
	case ast.TableCommand:
		return s.tableCommand(ctx, n)
	case *ast.Show:
		return s.show(n)
	case *ast.DescribeTable:
		return s.describeTable(n)
	case *ast.DescribeQuery:
		return s.describe(n.Query)
	case *ast.DescribeFunction:
		return s.describeFunction(n)
	}
	return nil, fmt.Errorf("nothing runs a %T", parsed)
}

func (s *statement) analyze(query *ast.Query) (*plan.Query, error) {
	return analyzer.Analyze(query, s.scope)
}

func (s *statement) createView(n *ast.CreateView) (*answer, error) {
	return newAnswer(), s.session.change(func(next *state) (err error) {
		name := strings.ToLower(n.Name)
		if next.views[name] != nil && !n.Replace {
			return sqlerr.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "The temporary view `%s` exists. Use CREATE OR REPLACE.", n.Name)
		}
		// Checked against the very views that it joins, a view cannot close a cycle.
		s.scope.Views = s.session.state.views
		next.sources[name] = s.request
		next.views[name], err = analyzer.NewView(n, s.scope)
		return err
	})
}
