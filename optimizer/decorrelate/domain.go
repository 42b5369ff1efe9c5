package decorrelate

import (
	"fmt"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// domain is the distinct values of the outer columns that a subquery uses.
type domain struct {
	*subquery
	// shared is the With node that holds the outer rows, and ordinals the places of columns in them.
	shared   int
	ordinals []int
	columns  []expr.Column
}

// overDomain makes the subquery give its rows for every value of the domain,
// with that value beside them, and joins those to the outer rows.
func (s *subquery) overDomain() plan.Node {
	join, left := s.join, s.join.Left.Columns()
	var used rel.Set
	plan.Walk(join.Right, func(n plan.Node) {
		for _, e := range n.Exprs() {
			used.AddUses(*e)
		}
	})
	d := domain{subquery: s, shared: s.NewShared(), columns: used.Pick(left)}
	d.ordinals = plan.Positions(left, d.columns)
	with := &plan.With{Unary: plan.Over(join), Shared: d.shared, Definition: rel.AsProject(s.Duplicate(join.Left))}
	join.Left = rel.Read(d.shared, left)
	join.Condition = rel.Both(sameValues(d.columns, d.push(&join.Right)), join.Condition)
	return with
}

func sameValues(left, right []expr.Column) *expr.Expr {
	terms := make([]*expr.Expr, len(left))
	for i := range left {
		terms[i] = rel.Test(expr.NullSafeEq, left[i].Ref(), right[i].Ref())
	}
	return expr.Conjunction(terms...)
}

func (d domain) newColumns() []expr.Column { return rel.Map(d.columns, d.Fresh) }

// read returns a node that gives the domain.
func (d domain) read() (plan.Node, []expr.Column) {
	columns := d.newColumns()
	scan := &plan.SharedScan{Leaf: plan.Leaf{Output: slices.Clone(columns)}, Shared: d.shared, Ordinals: slices.Clone(d.ordinals)}
	return &plan.Aggregate{Unary: plan.Over(scan), Keys: rel.Pass(columns)}, columns
}

// push makes a node give its rows for every value of the domain, and returns the columns that hold the value.
func (d domain) push(place *plan.Node) (value []expr.Column) {
	if !d.correlated(*place) {
		all, value := d.read()
		*place = rel.Join(plan.InnerJoin, *place, all)
		return value
	}
	switch n := (*place).(type) {
	case *plan.Filter, *plan.Sort, *plan.Generate, *plan.Hint:
		value = d.pushBelow(n)
	case *plan.Project:
		value = d.pushBelow(n)
		rel.Expose(n, value)
	case *plan.Window:
		value = d.pushBelow(n)
		n.PartitionBy = append(expr.Refs(value), n.PartitionBy...)
	case *plan.Limit:
		order := d.order(n.Input)
		value = d.push(&n.Input)
		*place = d.limitEach(n, expr.Refs(value), order)
	case *plan.Expand:
		below := d.pushBelow(n)
		for i, projection := range n.Projections {
			n.Projections[i] = slices.Concat(projection, expr.Refs(below))
		}
		value = d.widen(&n.Output)
	case *plan.Aggregate:
		*place, value = d.pushAggregate(n)
	case *plan.Join:
		*place, value = d.pushJoin(n)
	case *plan.Values:
		*place = asUnion(d.Context, n)
		value = d.push(place)
	case *plan.Union:
		for i := range n.Arms {
			d.pushByPosition(&n.Arms[i])
		}
		value = d.widen(&n.Output)
	case *plan.With:
		if d.correlated(n.Definition) {
			d.perValue[n.Shared] = len(n.Definition.Columns())
			d.pushByPosition(&n.Definition)
		}
		value = d.push(&n.Input)
	case *plan.Recursive:
		d.perValue[n.Shared] = len(n.Output)
		d.pushByPosition(&n.Anchor)
		d.pushByPosition(&n.Step)
		value = d.widen(&n.Output)
	case *plan.SharedScan:
		for i := range d.columns {
			n.Ordinals = append(slices.Clip(n.Ordinals), d.perValue[n.Shared]+i)
		}
		value = d.widen(&n.Output)
	default:
		d.Fail(fmt.Errorf("a correlated %T cannot be planned", n))
		return d.newColumns()
	}
	return value
}

// widen adds columns for the value to a node's output.
func (d domain) widen(output *[]expr.Column) []expr.Column {
	value := d.newColumns()
	*output = slices.Concat(*output, value)
	return value
}

func (d domain) pushBelow(n plan.Node) []expr.Column {
	value := d.push(n.Inputs()[0])
	rel.Replacing(d.columns, value).ApplyTo(n)
	return value
}

// pushByPosition is push that leaves the value last, and the other columns in their places.
func (d domain) pushByPosition(place *plan.Node) {
	columns := (*place).Columns()
	value := d.push(place)
	*place = rel.Project(*place, rel.Pass(slices.Concat(columns, value)))
}

func (d domain) pushAggregate(n *plan.Aggregate) (plan.Node, []expr.Column) {
	grouped := len(n.Keys) > 0
	value := d.pushBelow(n)
	n.Keys = append(n.Keys, rel.Pass(value)...)
	if grouped {
		return n, value
	}
	// Without keys there is a row even for a value that has no input.
	all, everyValue := d.read()
	results := d.padded(n)
	join := rel.Join(plan.LeftJoin, all, n, sameValues(everyValue, value))
	return rel.Project(join, append(results, rel.Pass(everyValue)...)), everyValue
}

func (d domain) pushJoin(n *plan.Join) (plan.Node, []expr.Column) {
	var value []expr.Column
	switch {
	case !n.Kind.TracksRight() && !d.correlated(n.Right):
		value = d.push(&n.Left)
	case !n.Kind.KeepsUnmatchedLeft() && n.Kind.GivesRight() && !d.correlated(n.Left):
		value = d.push(&n.Right)
	default:
		left, right := d.push(&n.Left), d.push(&n.Right)
		n.Condition = rel.Both(sameValues(left, right), n.Condition)
		if value = left; n.Kind.TracksRight() {
			value = right
		}
		if n.Kind == plan.FullJoin {
			rel.Replacing(d.columns, left).ApplyTo(n)
			value = d.newColumns()
			either := rel.Rename(value, left)
			for i := range either {
				either[i].Expr = rel.OrElse(either[i].Expr, right[i].Ref())
			}
			return rel.Extend(n, either...), value
		}
	}
	rel.Replacing(d.columns, value).ApplyTo(n)
	return n, value
}

// asUnion spells a list of rows with a Project for each.
func asUnion(c *rel.Context, values *plan.Values) plan.Node {
	return &plan.Union{Output: values.Output, Arms: rel.Map(values.Tuples, func(tuple []*expr.Expr) plan.Node {
		return rel.Project(rel.OneRow(), rel.Map(tuple, c.Bind))
	})}
}
