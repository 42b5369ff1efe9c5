// Package optimizer turns an analyzed plan into one that workers can run, by
// a list of named passes (passes.go). Both planners run that list; only the
// cost planner has statistics, and runs the passes that need them.
package optimizer

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// Report tells how a query was planned.
type Report struct {
	Planner settings.Planner
	// Fallback is why the cost planner gave up, or empty.
	Fallback string
}

// String returns the first line of EXPLAIN.
func (r Report) String() string {
	if r.Fallback != "" {
		return "Planner: " + string(r.Planner) + " (fallback: " + r.Fallback + ")"
	}
	return "Planner: " + string(r.Planner)
}

// Optimize rewrites q in place with the planner that env's settings name, and
// numbers its nodes. A worker is taken to have env.Budget.Limit() bytes.
// Without statistics the original planner is used, whatever the settings.
func Optimize(q *plan.Query, env *expr.Env, stats catalog.Statistics) (Report, error) {
	if err := CheckPassNames(env.Settings.DisabledPasses); err != nil {
		return Report{}, err
	}
	report := Report{Planner: settings.OriginalPlanner}
	if stats != nil && env.Settings.Planner != settings.OriginalPlanner {
		attempt := *q
		attempt.Root = rel.Clone(q.Root)
		err := runPasses(&attempt, env, stats)
		if err == nil || env.Settings.FallbackPlanner != settings.OriginalPlanner {
			*q = attempt
			return Report{Planner: settings.CostPlanner}, err
		}
		report.Fallback = err.Error()
	}
	return report, runPasses(q, env, nil)
}

// allPasses stands for every optional pass in the setting disabled_passes.
const allPasses = "all"

// CheckPassNames checks a value of the setting disabled_passes.
func CheckPassNames(disabled []string) error {
	for _, name := range disabled {
		if known := OptionalPasses(); name != allPasses && !slices.Contains(known, name) {
			return sqlerr.New("INVALID_CONF_VALUE", "disabled_passes names `%s`, which is no optional pass.%s", name, sqlerr.Suggest(name, known))
		}
	}
	return nil
}

// verifies says whether the plan is checked after each pass. That would be most of what a benchmark measures.
var verifies = sync.OnceValue(func() bool {
	benchmarks := flag.Lookup("test.bench")
	return memory.Invariants || testing.Testing() && (benchmarks == nil || benchmarks.Value.String() == "")
})

// isPlain reports whether a plan only filters and computes the rows of one source.
func isPlain(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return isPlain(n.Input)
	case *plan.Project:
		return isPlain(n.Input)
	case *plan.Limit:
		return isPlain(n.Input)
	case *plan.Scan, *plan.Values, *plan.Range:
		return true
	}
	return false
}

func runPasses(q *plan.Query, env *expr.Env, stats catalog.Statistics) error {
	c := &rel.Context{Query: q, Env: env}
	var estimator *estimate.Estimator
	if stats != nil {
		estimator = estimate.New(c, stats)
	}
	result, disabled := expr.ColumnTypes(q.Root.Columns()), env.Settings.DisabledPasses
	chosen := passes
	if isPlain(q.Root) {
		chosen = plainPasses()
	}
	for _, p := range chosen {
		if err := env.Cancelled(); err != nil {
			return err
		}
		if !p.required && (slices.Contains(disabled, p.name) || slices.Contains(disabled, allPasses)) {
			continue
		}
		if p.apply(c, estimator); c.Err == nil && verifies() {
			c.Fail(rel.Verify(q.Root, result))
		}
		if c.Err != nil {
			return fmt.Errorf("%s: %w", p.name, c.Err)
		}
	}
	last := 0
	plan.Walk(q.Root, func(n plan.Node) {
		last++
		n.Info().ID = last
	})
	return nil
}

// apply runs the pass. A panic in it is a failure to plan, not the end of the process.
func (p pass) apply(c *rel.Context, e *estimate.Estimator) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Fail(fmt.Errorf("%v", cause))
		}
	}()
	if e != nil {
		e.Reset()
	}
	p.run(c, e)
}
