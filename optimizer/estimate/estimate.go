// Package estimate predicts how many rows each node of a plan gives, and at what cost.
package estimate

import (
	"math"
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// Estimate describes a node's output.
type Estimate struct {
	// Rows is at least 1.
	Rows float64
	// Cost is that of the node and of all below it, in about nanoseconds of one core.
	Cost float64
	// describe works a column out on demand, since statistics cost reads and most columns never matter.
	describe func(expr.ColumnID) (Column, bool)
}

// Estimator estimates the plans of one query. Its failures go to its context.
type Estimator struct {
	*rel.Context
	stats   catalog.Statistics
	nodes   map[plan.Node]*Estimate
	shared  map[int]*plan.With
	sampled map[string][]sampledFilter
	origins int
}

// New returns an estimator that reads stats.
func New(c *rel.Context, stats catalog.Statistics) *Estimator {
	return &Estimator{Context: c, stats: stats, sampled: map[string][]sampledFilter{}}
}

// Reset forgets the estimates of nodes, which must be done once they have changed.
func (e *Estimator) Reset() { e.nodes = nil }

// Annotate writes each node's estimate of rows into it.
func Annotate(e *Estimator, root *plan.Node) {
	plan.Walk(*root, func(n plan.Node) { n.Info().Rows = e.Of(n).Rows })
}

// Of returns the estimate for n.
func (e *Estimator) Of(n plan.Node) *Estimate {
	if e.nodes == nil {
		e.nodes, e.shared = map[plan.Node]*Estimate{}, map[int]*plan.With{}
		rel.Each(e.Root, func(n *plan.With) { e.shared[n.Shared] = n })
	}
	if known := e.nodes[n]; known != nil {
		return known
	}
	estimate := e.derive(n)
	estimate.Rows = min(max(estimate.Rows, 1), maxRows)
	e.nodes[n] = &estimate
	return &estimate
}

const (
	// maxRows keeps the products of a long chain of cross joins finite.
	maxRows = 1e30
	// Nothing is known of how long an array is, or of how deep a recursion goes.
	elementsPerArray = 4
	recursionRounds  = 10
)

func (e *Estimator) derive(n plan.Node) Estimate {
	switch n := n.(type) {
	case *plan.Scan:
		return e.scan(n, n.Filter)
	case *plan.Values:
		return Estimate{Rows: float64(len(n.Tuples))}
	case *plan.Range:
		return counting(n)
	case *plan.SharedScan:
		return e.sharedScan(n)
	case *plan.Filter:
		if scan, ok := n.Input.(*plan.Scan); ok {
			return e.scan(scan, rel.Both(scan.Filter, n.Condition))
		}
		return e.Of(n.Input).filter(n.Condition)
	case *plan.Project:
		input := e.Of(n.Input)
		return Estimate{input.Rows, input.Cost, input.bound(n.Bindings)}
	case *plan.Aggregate:
		return e.aggregate(n)
	case *plan.Join:
		return e.join(n)
	case *plan.Union:
		return e.union(n)
	case *plan.Expand:
		return expanded(e.Of(n.Input), n)
	case *plan.Recursive:
		anchor := e.Of(n.Anchor)
		return Estimate{Rows: anchor.Rows * recursionRounds, Cost: anchor.Cost * recursionRounds}
	}
	inputs := n.Inputs()
	out := *e.Of(*inputs[len(inputs)-1])
	switch n := n.(type) {
	case *plan.Generate:
		out.Rows *= elementsPerArray
	case *plan.Limit:
		if out.Rows -= float64(n.Offset); n.Count != plan.NoLimit {
			out.Rows = min(out.Rows, float64(n.Count))
		}
	case *plan.Sort:
		if out.Cost += out.Rows * sortCost; n.Top > 0 {
			out.Rows = min(out.Rows, float64(n.Top))
		}
	case *plan.Window:
		out.Cost += out.Rows * sortCost
	case *plan.With:
		definition := e.Of(n.Definition)
		out.Cost += definition.Cost + CopyCost(definition.Rows, Width(n.Definition.Columns()))
	}
	return out
}

func counting(n *plan.Range) Estimate {
	rows := max(float64(n.Count()), 1)
	column := Column{Distinct: rows, Domain: rows, Source: rows, Ranged: true, Min: float64(min(n.Start, n.End)), Max: float64(max(n.Start, n.End))}
	return Estimate{rows, rows, func(id expr.ColumnID) (Column, bool) { return column, position(n.Output, id) >= 0 }}
}

func (e *Estimator) sharedScan(n *plan.SharedScan) Estimate {
	with := e.shared[n.Shared]
	if with == nil {
		return Estimate{Rows: recursionRounds}
	}
	rows, read := e.Of(with.Definition), rel.Pick(with.Definition.Columns(), n.Ordinals)
	return Estimate{rows.Rows, rows.Rows, rows.bound(rel.Rename(n.Output, read))}
}

// bound describes the columns of bindings over x.
func (x *Estimate) bound(bindings []plan.Binding) func(expr.ColumnID) (Column, bool) {
	return func(id expr.ColumnID) (Column, bool) {
		for i := range bindings {
			if bindings[i].Column.ID == id {
				return x.Column(bindings[i].Expr), true
			}
		}
		return Column{}, false
	}
}

func (e *Estimator) aggregate(n *plan.Aggregate) Estimate {
	input := e.Of(n.Input)
	keys := plan.BoundExprs(n.Keys)
	groups := input.Groups(keys)
	if expand, ok := n.Input.(*plan.Expand); ok {
		groups = 0
		for _, projection := range expand.Projections {
			groups += e.Of(expand.Input).Groups(rel.Map(keys, rel.Definitions(rel.Assign(expand.Output, projection)).Apply))
		}
	}
	ofKeys := input.bound(n.Keys)
	cost := input.Cost + input.Rows*(GroupCost(groups, keys)+CallCost(n.Calls)) + BuildCost(groups, Width(n.Columns()))
	return Estimate{groups, cost, func(id expr.ColumnID) (Column, bool) {
		column, ok := ofKeys(id)
		column.Source = groups
		return column, ok
	}}
}

// Groups returns how many different combinations of values keys have.
func (x *Estimate) Groups(keys []*expr.Expr) float64 {
	// The columns of one table have no more combinations than it has rows.
	type table struct {
		origin             int
		combinations, rows float64
	}
	var tables []table
	for _, key := range keys {
		c := x.Column(key)
		at := slices.IndexFunc(tables, func(t table) bool { return c.origin != 0 && t.origin == c.origin })
		if at < 0 {
			at, tables = len(tables), append(tables, table{c.origin, 1, max(c.originRows, c.Distinct)})
		}
		tables[at].combinations *= c.Distinct
	}
	combinations := 1.0
	for _, t := range tables {
		combinations = min(combinations*min(t.combinations, t.rows), maxRows)
	}
	return max(1, min(combinations, x.Rows))
}

func (e *Estimator) union(n *plan.Union) (out Estimate) {
	for _, arm := range n.Arms {
		out.Rows, out.Cost = out.Rows+e.Of(arm).Rows, out.Cost+e.Of(arm).Cost
	}
	known := map[expr.ColumnID]Column{}
	out.describe = func(id expr.ColumnID) (Column, bool) {
		column, ok := known[id]
		if at := position(n.Output, id); !ok && at >= 0 {
			column, ok = either(rel.Map(n.Arms, func(arm plan.Node) Column { return e.Of(arm).Column(arm.Columns()[at].Ref()) })), true
			known[id] = column
		}
		return column, ok
	}
	return out
}

func expanded(input *Estimate, n *plan.Expand) Estimate {
	rows := input.Rows * float64(len(n.Projections))
	return Estimate{rows, input.Cost + rows, func(id expr.ColumnID) (Column, bool) {
		at := position(n.Output, id)
		if at < 0 {
			return Column{}, false
		}
		values := rel.WithoutRepeats(rel.Map(n.Projections, func(p []*expr.Expr) *expr.Expr { return p[at] }))
		return either(rel.Map(values, input.Column)), true
	}}
}

func position(columns []expr.Column, id expr.ColumnID) int {
	for i := range columns {
		if columns[i].ID == id {
			return i
		}
	}
	return -1
}

// surviving returns how many of distinct values, spread evenly over rows, are left in a share of those rows.
func surviving(distinct, rows, share float64) float64 {
	if share >= 1 {
		return distinct
	}
	return max(1, -distinct*math.Expm1(max(rows/distinct, 1)*math.Log1p(-share)))
}
