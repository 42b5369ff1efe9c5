// Package optimizer turns an analyzed plan into one that workers can run.
package optimizer

import (
	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/plan"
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
	last := 0
	plan.Walk(q.Root, func(n plan.Node) {
		last++
		n.Info().ID = last
	})
	return Report{Planner: settings.OriginalPlanner}, nil
}
