package fragment

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// offeredFilter is a runtime filter whose whole build side any stage can read.
type offeredFilter struct {
	// build is an exchange, or else nodes that any task can run whole.
	build plan.Node
	key   *expr.Expr
}

// offerFilters offers those of a join that has been distributed, and whose right side is small.
func (d *distributor) offerFilters(n *plan.Join, right *side) {
	if len(n.Publish) == 0 || n.Strategy == plan.SortMerge {
		return
	}
	if _, sent := n.Right.(*plan.Exchange); !sent && !right.replicated {
		// Its rows already lie well. Keeping them is worth a stage only if that thins out a shuffle.
		if right.layout.single || !filtersAcross(n.Left, n.Publish, false) {
			return
		}
		d.exchange(&n.Right, right.layout, plan.KeepExchange, nil)
	}
	for _, filter := range n.Publish {
		if key := n.Keys[filter.Key]; key.Nulls == plan.NullsDiffer && !key.Right.IsVolatile() {
			d.offered[filter.ID] = offeredFilter{n.Right, key.Right}
		}
	}
}

// filtersAcross reports whether a scan below n, and beyond an exchange, would apply one of filters.
func filtersAcross(n plan.Node, filters []plan.RuntimeFilter, crossed bool) bool {
	switch n := n.(type) {
	case *plan.Exchange:
		crossed = true
	case *plan.Scan:
		return crossed && slices.ContainsFunc(n.KeyFilters, func(wanted plan.KeyFilter) bool {
			return slices.ContainsFunc(filters, func(f plan.RuntimeFilter) bool { return f.ID == wanted.ID })
		})
	}
	return slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return filtersAcross(*input, filters, crossed) })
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
	if !ok {
		return false
	}
	var build plan.Node
	if exchange, sent := offer.build.(*plan.Exchange); sent {
		receive := c.receiveAll(stage, exchange)
		receive.Kind, build = plan.BroadcastExchange, receive
	} else {
		build = copyTree(offer.build)
	}
	plan.Walk(build, func(n plan.Node) { n.Info().ID = 0 })
	*scan = &plan.ImportFilter{Unary: plan.Over(*scan), Filter: id, Build: build, Key: offer.key}
	return true
}
