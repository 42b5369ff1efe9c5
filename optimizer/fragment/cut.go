package fragment

import (
	"reflect"
	"slices"

	"github.com/spillway-sql/spillway/plan"
)

const (
	// A hash exchange makes more partitions than there are tasks, so that these can be given equal shares.
	partitionsPerTask = 4
	// MaxMeasured is the most partitions whose sizes a task reports. It bounds the metadata of a shuffle.
	MaxMeasured = 256
)

// cutter copies a plan into stages. The plan itself stays whole, for EXPLAIN.
type cutter struct {
	*distributor
	template plan.Fragment
	stages   []*plan.Fragment
	numbers  map[*plan.Exchange]int
	// applied holds each key filter that a stage has kept, by the ID of its scan.
	applied map[int][]plan.KeyFilter
}

func (c *cutter) addStage(root plan.Node, tasks int) *plan.Fragment {
	stage := c.template
	stage.Tasks = tasks
	stage.Root = c.copyInto(&stage, root)
	c.connectFilters(&stage)
	c.stages = append(c.stages, &stage)
	return &stage
}

// stageOf returns the number of the stage that ends in exchange.
func (c *cutter) stageOf(exchange *plan.Exchange) int {
	if _, ok := c.numbers[exchange]; !ok {
		stage, root := c.addStage(exchange.Input, c.tasks[exchange]), *exchange
		root.Input, stage.Root = stage.Root, &root
		if exchange.Kind == plan.HashExchange {
			stage.Partitions = c.width * max(1, min(partitionsPerTask, MaxMeasured/c.width))
		}
		c.numbers[exchange] = len(c.stages) - 1
	}
	return c.numbers[exchange]
}

// copyInto returns the part of n that runs in stage.
func (c *cutter) copyInto(stage *plan.Fragment, n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Exchange:
		return c.receiveAll(stage, n)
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

func (c *cutter) receiveAll(stage *plan.Fragment, from *plan.Exchange) *plan.Receive {
	columns := from.Columns()
	return c.receive(stage, from, plan.Leaf{Common: from.Common, Output: columns}, plan.Positions(columns, columns))
}

func (c *cutter) receive(stage *plan.Fragment, from *plan.Exchange, leaf plan.Leaf, ordinals []int) *plan.Receive {
	number := c.stageOf(from)
	if !slices.Contains(stage.Inputs, number) {
		stage.Inputs = append(stage.Inputs, number)
	}
	return &plan.Receive{
		Leaf: leaf, Stage: number, Kind: from.Kind, Partitions: c.stages[number].Partitions,
		Sent: from.Columns(), Ordinals: ordinals,
	}
}
