package fragment

import (
	"slices"

	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/storage"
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
	// cut marks the exchanges, by ID, whose stages this split has made.
	cut map[int]bool
	// applied holds each key filter that a stage has kept, by the ID of its scan.
	applied map[int][]plan.KeyFilter
}

func (c *cutter) newStage(root plan.Node, tasks int) *plan.Fragment {
	stage := c.template
	stage.Tasks = tasks
	stage.Root = c.copyInto(&stage, root)
	c.connectFilters(&stage)
	stage.Tasks = min(tasks, c.busyTasks(stage.Root))
	return &stage
}

// busyTasks bounds the tasks that would get any rows: a scan has work for as many as it has parts.
func (c *cutter) busyTasks(root plan.Node) int {
	most := 1
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			if !n.Whole {
				most = max(most, c.partCount(n))
			}
		case *plan.Receive:
			if n.Kind == plan.HashExchange || n.Kind == plan.KeepExchange {
				most = c.width
			}
		case *plan.Values:
		default:
			if len(n.Inputs()) == 0 {
				most = c.width
			}
		}
	})
	return most
}

func (c *cutter) partCount(n *plan.Scan) int {
	// Cached parts lie on any worker.
	if n.Table.Cached != nil || len(n.Table.Files) >= c.width || n.Table.Format != "parquet" {
		return c.width
	}
	parts, err := storage.Parts(n.Table, nil)
	if err != nil {
		return c.width // The tasks will report it.
	}
	return len(parts)
}

// number puts stage in the place of the exchange with the given ID.
func (c *cutter) number(id int, stage *plan.Fragment) {
	if _, ok := c.numbers[id]; !ok {
		c.numbers[id], c.stages = len(c.stages), append(c.stages, nil)
	}
	c.stages[c.numbers[id]], c.cut[id] = stage, true
}

// stageOf returns the number of the stage that ends in exchange.
func (c *cutter) stageOf(exchange *plan.Exchange) int {
	if c.cut[exchange.ID] {
		return c.numbers[exchange.ID]
	}
	sending := c.sendings[exchange]
	stage, root := c.newStage(exchange.Input, sending.tasks), *exchange
	root.Input, stage.Root = stage.Root, &root
	if exchange.Kind == plan.HashExchange {
		stage.Partitions = c.width * max(1, min(partitionsPerTask, MaxMeasured/c.width))
	}
	if sending.after != nil {
		c.await(stage, sending.after)
	}
	if c.number(exchange.ID, stage); sending.build != nil {
		c.builds[c.numbers[exchange.ID]] = *sending.build
	}
	return c.numbers[exchange.ID]
}

// await makes the stage that ends in from an input of stage, and returns its number.
func (c *cutter) await(stage *plan.Fragment, from *plan.Exchange) int {
	number := c.stageOf(from)
	if !slices.Contains(stage.Inputs, number) {
		stage.Inputs = append(stage.Inputs, number)
	}
	return number
}

// copyInto returns the part of n that runs in stage.
func (c *cutter) copyInto(stage *plan.Fragment, n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Exchange:
		return c.receiveAll(stage, n)
	case *plan.SharedScan:
		if rows, ok := c.shared[n.Shared]; ok {
			leaf := n.Leaf
			leaf.Serial = rel.IsSorted(rows.exchange.Input)
			return c.receive(stage, rows.exchange, leaf, n.Ordinals)
		}
	case *plan.With:
		if _, ok := c.shared[n.Shared]; ok {
			return c.copyInto(stage, n.Input)
		}
	}
	return copyNode(n, func(input plan.Node) plan.Node { return c.copyInto(stage, input) })
}

func (c *cutter) receiveAll(stage *plan.Fragment, from *plan.Exchange) *plan.Receive {
	columns := from.Columns()
	return c.receive(stage, from, plan.Leaf{Common: from.Common, Output: columns}, plan.Positions(columns, columns))
}

func (c *cutter) receive(stage *plan.Fragment, from *plan.Exchange, leaf plan.Leaf, ordinals []int) *plan.Receive {
	number := c.await(stage, from)
	return &plan.Receive{
		Leaf: leaf, Stage: number, Kind: c.sendings[from].readAs, Partitions: c.stages[number].Partitions,
		Sent: from.Columns(), Ordinals: ordinals,
	}
}
