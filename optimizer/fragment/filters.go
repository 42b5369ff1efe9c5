package fragment

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// offeredFilter is a runtime filter whose whole build side any stage can read.
type offeredFilter struct {
	build *plan.Exchange
	key   *expr.Expr
}

func (d *distributor) offerFilters(n *plan.Join) {
	build, ok := n.Right.(*plan.Exchange)
	for _, filter := range n.Publish {
		if key := n.Keys[filter.Key].Right; ok && !key.IsVolatile() {
			d.offered[filter.ID] = offeredFilter{build, key}
		}
	}
}

// connectFilters keeps a stage's runtime filters sound. A task's own join may
// have only a partition of the build, so its filter serves only the scans in
// that task, whose rows are all bound for it. A scan in another stage gets a
// filter of the whole build, or none.
//
// A build never waits for a scan on its join's left, so the stages stay acyclic.
func (c *cutter) connectFilters(stage *plan.Fragment) {
	// used has the filters of the joins met so far, and says whether a scan applies each.
	used := map[int]bool{}
	var connect func(place *plan.Node)
	connect = func(place *plan.Node) {
		switch n := (*place).(type) {
		case *plan.Scan:
			filters := n.KeyFilters
			n.KeyFilters = nil
			for _, filter := range filters {
				if _, local := used[filter.ID]; local {
					used[filter.ID] = true
				} else if !c.importFilter(stage, place, filter.ID) {
					continue
				}
				n.KeyFilters = append(n.KeyFilters, filter)
			}
			c.applied[n.ID] = n.KeyFilters
			return
		case *plan.Join:
			for _, filter := range n.Publish {
				used[filter.ID] = false
			}
			defer func() {
				n.Publish = slices.DeleteFunc(slices.Clone(n.Publish), func(f plan.RuntimeFilter) bool { return !used[f.ID] })
			}()
		}
		for _, input := range (*place).Inputs() {
			connect(input)
		}
	}
	connect(&stage.Root)
}

func (c *cutter) importFilter(stage *plan.Fragment, scan *plan.Node, id int) bool {
	offer, ok := c.offered[id]
	if ok {
		build := c.receiveAll(stage, offer.build)
		build.ID, build.Kind = 0, plan.BroadcastExchange
		*scan = &plan.ImportFilter{Unary: plan.Over(*scan), Filter: id, Build: build, Key: offer.key}
	}
	return ok
}
