package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// PruneColumns takes out the columns that nothing uses, and the nodes that only make such columns.
func PruneColumns(_ *rel.Context, root *plan.Node) { pruneAll(root, false) }

// DropColumns is PruneColumns for a finished plan: it also ends each column right after its last use.
func DropColumns(_ *rel.Context, root *plan.Node) { pruneAll(root, true) }

func pruneAll(root *plan.Node, drop bool) {
	rel.Pin(root)
	p := pruner{used: rel.Output(*root), readers: map[int][]*plan.SharedScan{}, drop: drop}
	*root = p.prune(*root)
}

type pruner struct {
	// used grows on the way down. One set serves, since a column's ID is the same all along its one path to the root.
	used    rel.Set
	readers map[int][]*plan.SharedScan
	drop    bool
}

func (p *pruner) prune(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		p.pruneScan(n)
		return n
	case *plan.SharedScan:
		kept := p.positions(n.Output)
		n.Output, n.Ordinals = rel.Pick(n.Output, kept), rel.Pick(n.Ordinals, kept)
		p.readers[n.Shared] = append(p.readers[n.Shared], n)
	case *plan.Range:
		n.Output = p.used.Pick(n.Output)
	case *plan.Values:
		p.pruneTuples(&n.Output, n.Tuples)
	case *plan.Expand:
		p.pruneTuples(&n.Output, n.Projections)
	case *plan.Project:
		n.Bindings = rel.Pick(n.Bindings, p.positions(n.Columns()))
	case *plan.Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(call plan.AggregateCall) bool { return n.Phase == plan.Complete && !p.used.Has(call.Column.ID) })
		if len(n.Keys)+len(n.Calls) == 0 {
			return rel.OneRow()
		}
		for _, call := range n.Calls {
			p.used.AddColumns(call.State)
		}
	case *plan.Window:
		n.Calls = slices.DeleteFunc(n.Calls, func(call plan.WindowCall) bool { return !p.used.Has(call.Column.ID) })
		if len(n.Calls) == 0 {
			return p.prune(n.Input)
		}
	case *plan.Join:
		if p.isIdle(n) {
			return p.prune(n.Left)
		}
		if p.drop {
			defer p.dropAfter(n)()
		}
	case *plan.Union:
		kept := p.positions(n.Output)
		n.Output = rel.Pick(n.Output, kept)
		for i, arm := range n.Arms {
			n.Arms[i] = p.keep(arm, kept)
		}
		return n
	case *plan.With:
		return p.pruneWith(n)
	case *plan.Recursive:
		p.used.AddColumns(n.Anchor.Columns())
		p.used.AddColumns(n.Step.Columns())
	}
	for _, e := range n.Exprs() {
		p.used.AddUses(*e)
	}
	switch n.(type) {
	case *plan.Sort, *plan.Window:
		if input := n.Inputs()[0]; p.drop {
			*input = p.narrowed(*input)
			return n
		}
	}
	// A dependent join's right side may use columns of its left.
	for _, input := range slices.Backward(n.Inputs()) {
		*input = p.prune(*input)
	}
	return n
}

// narrowed prunes n, whose rows will be stored, and leaves out the columns that only n itself needs.
func (p *pruner) narrowed(n plan.Node) plan.Node {
	wanted := p.used.Union(rel.Set{})
	n = p.prune(n)
	if columns := n.Columns(); len(wanted.Pick(columns)) < len(columns) {
		return rel.Project(n, rel.Pass(wanted.Pick(columns)))
	}
	return n
}

// dropAfter returns a function that, once n's inputs are pruned, drops their columns that nothing above n uses.
func (p *pruner) dropAfter(n *plan.Join) func() {
	wanted := p.used.Union(rel.SetOf(n.Mark))
	return func() { n.Drop = unwanted(n.Columns(), wanted) }
}

func unwanted(columns []expr.Column, wanted rel.Set) (ids []expr.ColumnID) {
	for _, c := range columns {
		if !wanted.Has(c.ID) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// isIdle reports whether a join gives each left row once, and nothing else that is used.
func (p *pruner) isIdle(n *plan.Join) bool {
	switch {
	case p.drop:
		return false
	case n.Kind == plan.MarkJoin:
		return !p.used.Has(n.Mark.ID)
	case n.Kind == plan.SingleJoin || n.Kind == plan.LeftJoin:
		return !p.used.Intersects(rel.Output(n.Right)) && (n.Kind == plan.SingleJoin || rel.MatchesOnce(n))
	}
	return false
}

func (p *pruner) pruneScan(n *plan.Scan) {
	read := rel.Uses(n.Filter)
	for _, filter := range n.KeyFilters {
		read.Add(filter.Column)
	}
	n.Drop = unwanted(read.Pick(n.Output), p.used)
	p.used = p.used.Union(read)
	kept := p.positions(n.Output)
	n.Output, n.Ordinals = rel.Pick(n.Output, kept), rel.Pick(n.Ordinals, kept)
}

func (p *pruner) pruneTuples(output *[]expr.Column, tuples [][]*expr.Expr) {
	kept := p.positions(*output)
	*output = rel.Pick(*output, kept)
	for i := range tuples {
		tuples[i] = rel.Pick(tuples[i], kept)
	}
}

func (p *pruner) pruneWith(n *plan.With) plan.Node {
	n.Input = p.prune(n.Input)
	readers := p.readers[n.Shared]
	if len(readers) == 0 {
		return n.Input
	}
	var kept []int
	for _, reader := range readers {
		kept = append(kept, reader.Ordinals...)
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	for _, reader := range readers {
		for i, ordinal := range reader.Ordinals {
			reader.Ordinals[i], _ = slices.BinarySearch(kept, ordinal)
		}
	}
	n.Definition = p.keep(n.Definition, kept)
	return n
}

// keep prunes a pinned input down to the columns at positions.
func (p *pruner) keep(n plan.Node, positions []int) plan.Node {
	project := rel.AsProject(n)
	project.Bindings = rel.Pick(project.Bindings, positions)
	p.used.AddColumns(project.Columns())
	return p.prune(project)
}

// positions returns where the used ones stand among columns.
func (p *pruner) positions(columns []expr.Column) (positions []int) {
	for i := range columns {
		if p.used.Has(columns[i].ID) {
			positions = append(positions, i)
		}
	}
	return positions
}
