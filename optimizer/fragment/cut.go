package fragment

import (
	"reflect"
	"slices"

	"github.com/spillway-sql/spillway/plan"
)

// cutter copies a plan into stages. The plan itself stays whole, for EXPLAIN.
type cutter struct {
	*distributor
	template plan.Fragment
	stages   []*plan.Fragment
	numbers  map[*plan.Exchange]int
}

func (c *cutter) addStage(root plan.Node, tasks int) *plan.Fragment {
	stage := c.template
	stage.Tasks = tasks
	stage.Root = c.copyInto(&stage, root)
	keepLocalFilters(stage.Root)
	c.stages = append(c.stages, &stage)
	return &stage
}

// stageOf returns the number of the stage that ends in exchange.
func (c *cutter) stageOf(exchange *plan.Exchange) int {
	if _, ok := c.numbers[exchange]; !ok {
		stage, root := c.addStage(exchange.Input, c.tasks[exchange]), *exchange
		root.Input, stage.Root = stage.Root, &root
		if exchange.Kind == plan.HashExchange {
			stage.Partitions = c.width
		}
		c.numbers[exchange] = len(c.stages) - 1
	}
	return c.numbers[exchange]
}

// copyInto returns the part of n that runs in stage.
func (c *cutter) copyInto(stage *plan.Fragment, n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Exchange:
		columns := n.Columns()
		return c.receive(stage, n, plan.Leaf{Common: n.Common, Output: columns}, plan.Positions(columns, columns))
	case *plan.SharedScan:
		if rows, ok := c.shared[n.Shared]; ok {
			return c.receive(stage, rows.exchange, n.Leaf, n.Ordinals)
		}
	case *plan.With:
		if _, ok := c.shared[n.Shared]; ok {
			return c.copyInto(stage, n.Input)
		}
	}
	copied := reflect.New(reflect.TypeOf(n).Elem())
	copied.Elem().Set(reflect.ValueOf(n).Elem())
	n = copied.Interface().(plan.Node)
	if union, ok := n.(*plan.Union); ok {
		union.Arms = slices.Clone(union.Arms)
	}
	for _, input := range n.Inputs() {
		*input = c.copyInto(stage, *input)
	}
	return n
}

func (c *cutter) receive(stage *plan.Fragment, from *plan.Exchange, leaf plan.Leaf, ordinals []int) *plan.Receive {
	number := c.stageOf(from)
	if !slices.Contains(stage.Inputs, number) {
		stage.Inputs = append(stage.Inputs, number)
	}
	return &plan.Receive{Leaf: leaf, Stage: number, Kind: from.Kind, Sent: from.Columns(), Ordinals: ordinals}
}

// keepLocalFilters drops the runtime filters whose join and scan are not both
// in this fragment. So a filter sees only rows bound for the build it came from.
func keepLocalFilters(root plan.Node) {
	published, applied := map[int]bool{}, map[int]bool{}
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Join:
			for _, filter := range n.Publish {
				published[filter.ID] = true
			}
		case *plan.Scan:
			n.KeyFilters = slices.DeleteFunc(slices.Clone(n.KeyFilters), func(f plan.KeyFilter) bool { return !published[f.ID] })
			for _, filter := range n.KeyFilters {
				applied[filter.ID] = true
			}
		}
	})
	plan.Walk(root, func(n plan.Node) {
		if join, ok := n.(*plan.Join); ok {
			join.Publish = slices.DeleteFunc(slices.Clone(join.Publish), func(f plan.RuntimeFilter) bool { return !applied[f.ID] })
		}
	})
}
