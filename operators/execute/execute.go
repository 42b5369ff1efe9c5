// Package execute maps each plan node to the operator that runs it.
package execute

import (
	"fmt"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/operators/aggregate"
	"github.com/spillway-sql/spillway/operators/exchange"
	"github.com/spillway-sql/spillway/operators/join"
	"github.com/spillway-sql/spillway/operators/rows"
	"github.com/spillway-sql/spillway/operators/scan"
	"github.com/spillway-sql/spillway/operators/shared"
	"github.com/spillway-sql/spillway/operators/sort"
	"github.com/spillway-sql/spillway/operators/window"
	"github.com/spillway-sql/spillway/operators/write"
	"github.com/spillway-sql/spillway/plan"
)

// Dispatch is the operators.Task.Dispatch of every task.
func Dispatch(op *operators.Context, node plan.Node, emit operators.Emit) error {
	switch node := node.(type) {
	case *plan.Scan:
		return scan.Run(op, node, emit)
	case *plan.Values:
		return rows.Values(op, node, emit)
	case *plan.Range:
		return rows.Range(op, node, emit)
	case *plan.Filter:
		return rows.Filter(op, node, emit)
	case *plan.Project:
		return rows.Project(op, node, emit)
	case *plan.Expand:
		return rows.Expand(op, node, emit)
	case *plan.Generate:
		return rows.Generate(op, node, emit)
	case *plan.Limit:
		return rows.Limit(op, node, emit)
	case *plan.Aggregate:
		return aggregate.Run(op, node, emit)
	case *plan.Join:
		return join.Run(op, node, emit)
	case *plan.ImportFilter:
		return exchange.ImportFilter(op, node, emit)
	case *plan.Union:
		return rows.Union(op, node, emit)
	case *plan.Sort:
		return sort.Run(op, node, emit)
	case *plan.Window:
		return window.Run(op, node, emit)
	case *plan.Write:
		return write.Run(op, node, emit)
	case *plan.With:
		return shared.With(op, node, emit)
	case *plan.Recursive:
		return shared.Recursive(op, node, emit)
	case *plan.SharedScan:
		return shared.Scan(op, node, emit)
	}
	return fmt.Errorf("no operator runs a %T", node)
}
