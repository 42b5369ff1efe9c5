package rel

import (
	"fmt"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

// Clone returns a copy of the tree under n with the same IDs, to stand in its place.
func Clone(n plan.Node) plan.Node {
	Down(&n, CloneNode)
	return n
}

// CloneNode returns a copy of n that shares only its inputs and expressions.
func CloneNode(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return copied(n, func(n *plan.Scan) { own(&n.Output); own(&n.Ordinals); own(&n.Drop); own(&n.KeyFilters) })
	case *plan.SharedScan:
		return copied(n, func(n *plan.SharedScan) { own(&n.Output); own(&n.Ordinals) })
	case *plan.Values:
		return copied(n, func(n *plan.Values) { own(&n.Output); n.Tuples = Map(n.Tuples, slices.Clone) })
	case *plan.Range:
		return copied(n, func(n *plan.Range) { own(&n.Output) })
	case *plan.Project:
		return copied(n, func(n *plan.Project) { own(&n.Bindings) })
	case *plan.Expand:
		return copied(n, func(n *plan.Expand) { own(&n.Output); n.Projections = Map(n.Projections, slices.Clone) })
	case *plan.Generate:
		return copied(n, func(n *plan.Generate) { own(&n.Fields) })
	case *plan.Sort:
		return copied(n, func(n *plan.Sort) { own(&n.Keys) })
	case *plan.Union:
		return copied(n, func(n *plan.Union) { own(&n.Output); own(&n.Arms) })
	case *plan.Recursive:
		return copied(n, func(n *plan.Recursive) { own(&n.Output) })
	case *plan.Window:
		return copied(n, func(n *plan.Window) { own(&n.PartitionBy); own(&n.OrderBy); own(&n.Calls) })
	case *plan.Join:
		return copied(n, func(n *plan.Join) { own(&n.Keys); own(&n.Publish); own(&n.Drop) })
	case *plan.Aggregate:
		return copied(n, func(n *plan.Aggregate) {
			own(&n.Keys)
			own(&n.Calls)
			for i := range n.Calls {
				own(&n.Calls[i].State)
			}
		})
	case *plan.Filter:
		return new(*n)
	case *plan.Limit:
		return new(*n)
	case *plan.Hint:
		return new(*n)
	case *plan.With:
		return new(*n)
	}
	panic(fmt.Sprintf("the optimizer cannot copy a %T", n))
}

func copied[T any](n *T, detach func(*T)) *T {
	n = new(*n)
	detach(n)
	return n
}

func own[T any](items *[]T) { *items = slices.Clone(*items) }

// Duplicate returns a copy of the tree under n that makes columns and shared
// rows of its own, so that both can be in one plan. Its output matches n's by position.
func (c *Context) Duplicate(n plan.Node) plan.Node {
	n = Clone(n)
	columns, shared := Substitution{}, map[int]int{}
	renumber := func(id *int) {
		shared[*id] = c.NewShared()
		*id = shared[*id]
	}
	plan.Walk(n, func(n plan.Node) {
		for _, column := range columnPlaces(n) {
			if columns[column.ID] == nil {
				columns[column.ID] = c.Fresh(*column).Ref()
			}
			column.ID = columns[column.ID].Column
		}
		switch n := n.(type) {
		case *plan.With:
			renumber(&n.Shared)
		case *plan.Recursive:
			renumber(&n.Shared)
		case *plan.SharedScan:
			if id, inside := shared[n.Shared]; inside {
				n.Shared = id
			}
		}
	})
	plan.Walk(n, columns.ApplyTo)
	return n
}

// columnPlaces returns the places at which n itself names a column, outside its expressions.
func columnPlaces(n plan.Node) (places []*expr.Column) {
	add := func(columns []expr.Column) {
		for i := range columns {
			places = append(places, &columns[i])
		}
	}
	bind := func(bindings []plan.Binding) {
		for i := range bindings {
			places = append(places, &bindings[i].Column)
		}
	}
	switch n := n.(type) {
	case *plan.Scan:
		add(n.Output)
	case *plan.SharedScan, *plan.Values, *plan.Range, *plan.Expand, *plan.Union, *plan.Recursive:
		add(n.Columns())
	case *plan.Generate:
		add(n.Fields)
	case *plan.Project:
		bind(n.Bindings)
	case *plan.Aggregate:
		bind(n.Keys)
		for i := range n.Calls {
			places = append(places, &n.Calls[i].Column)
			add(n.Calls[i].State)
		}
	case *plan.Window:
		for i := range n.Calls {
			places = append(places, &n.Calls[i].Column)
		}
	case *plan.Join:
		if n.Kind == plan.MarkJoin {
			places = append(places, &n.Mark)
		}
	}
	return places
}
