package rewrite

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// OrderDraws makes rows reach a random function with a given seed in the same order, whatever the threads and the memory.
func OrderDraws(_ *rel.Context, root *plan.Node) {
	plan.Walk(*root, func(n plan.Node) {
		if rel.AnyExpr(n, (*expr.Expr).IsSeeded) {
			readSerially(n)
		}
	})
}

// readSerially marks n if it is a source, and else the sources whose rows stream into it.
func readSerially(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		n.Serial = true
	case *plan.Range:
		n.Serial = true
	}
	plan.EachInput(n, func(input *plan.Node) {
		switch (*input).(type) {
		case *plan.Scan, *plan.Range, *plan.Filter, *plan.Project, *plan.Generate, *plan.Expand, *plan.Union, *plan.Limit:
			readSerially(*input)
		}
	})
}
