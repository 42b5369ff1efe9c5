package rewrite

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/vector/types"
)

// mostHashedColumns bounds the tuples that HashTuples takes, since it makes a join for each way of placing NULLs in one.
const mostHashedColumns = 4

// HashTuples gives keys to the joins of (a, b) IN (SELECT x, y …) whose result may be unknown, which would compare
// all pairs of rows that pass the subquery's correlation. The estimator may be nil.
//
// The result is unknown if no right row is equal, but one agrees wherever neither side is NULL. The right rows
// that have values in the same columns get a join of their own, in which each also stands with any of those made NULL.
func HashTuples(c *rel.Context, e *estimate.Estimator) {
	rel.Up(&c.Root, func(n plan.Node) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || join.Kind != plan.MarkJoin || join.Test == nil {
			return n
		}
		var left, right []plan.Binding
		for _, term := range join.Test.Conjuncts() {
			key, ok := rel.AsKey(term, rel.Output(join.Left), rel.Output(join.Right))
			// Left values would be computed even for rows that meet no right one.
			if !ok || !term.Is(expr.Eq) || key.Left.MayFail() {
				return n
			}
			left, right = append(left, c.Bind(key.Left)), append(right, c.Bind(key.Right))
		}
		if len(left) > mostHashedColumns || !comparesMany(e, join, len(left)) {
			return n
		}
		t := &tupleSearch{Context: c, tuple: expr.Refs(plan.BoundColumns(left)), rows: rel.Extend(join.Left, left...), correlation: join.Condition}
		t.correlated = rel.Uses(join.Condition).Pick(join.Right.Columns())
		t.right = &plan.With{Shared: c.NewShared(), Definition: rel.Project(join.Right, append(right, rel.Map(expr.Refs(t.correlated), c.Bind)...))}
		equal, agrees := t.findEqual(), []*expr.Expr(nil)
		for present := range columnSet(1) << len(left) {
			agrees = append(agrees, t.findAgreeing(present))
		}
		mark := expr.NewCall(expr.Case, types.Boolean, equal, expr.Bool(true), rel.Disjunction(agrees...), expr.Null(types.Boolean), expr.Bool(false))
		t.right.Input = rel.Project(t.rows, append(rel.Pass(join.Left.Columns()), plan.Binding{Column: join.Mark, Expr: mark}))
		return t.right
	})
}

func comparesMany(e *estimate.Estimator, join *plan.Join, columns int) bool {
	if join.Condition == nil {
		// A single column becomes a key as it is.
		return columns > 1
	}
	if e == nil || join.Condition.IsVolatile() {
		return false
	}
	defer e.Reset()
	return e.PairsMany(join)
}

// tupleSearch adds to the left rows a mark for each search of the right ones.
type tupleSearch struct {
	*rel.Context
	rows  plan.Node
	tuple []*expr.Expr
	// right has the subquery's tuple, and then the columns that its correlation reads.
	right       *plan.With
	correlation *expr.Expr
	correlated  []expr.Column
}

// columnSet has a bit for each column of a tuple.
type columnSet uint

func (s columnSet) has(column int) bool { return s>>column&1 != 0 }

func (t *tupleSearch) mark(right plan.Node, terms []*expr.Expr) *expr.Expr {
	correlation := rel.Replacing(t.correlated, right.Columns()[len(t.tuple):]).Apply(t.correlation)
	join := rel.Join(plan.MarkJoin, t.rows, right, append(terms, correlation.Conjuncts()...)...)
	join.Mark, t.rows = t.NewColumn("found", types.Boolean), join
	return join.Mark.Ref()
}

func (t *tupleSearch) findEqual() *expr.Expr {
	right, terms := t.Reader(t.right), []*expr.Expr(nil)
	for i, column := range right.Output[:len(t.tuple)] {
		terms = append(terms, rel.Test(expr.Eq, t.tuple[i], column.Ref()))
	}
	return t.mark(right, terms)
}

// findAgreeing returns whether a right row with values in just the present columns agrees with the tuple, unless they are equal.
func (t *tupleSearch) findAgreeing(present columnSet) *expr.Expr {
	right := t.Reader(t.right)
	variants := &plan.Expand{Output: rel.Map(right.Output, t.Fresh)}
	var tests, terms []*expr.Expr
	for i, column := range right.Output[:len(t.tuple)] {
		if !present.has(i) {
			tests = append(tests, rel.Test(expr.IsNull, column.Ref()))
			continue
		}
		tests, terms = append(tests, rel.Test(expr.IsNotNull, column.Ref())), append(terms, rel.Test(expr.NullSafeEq, t.tuple[i], variants.Output[i].Ref()))
	}
	// The set of all columns is left out, as findEqual covers it.
	for kept := range columnSet(1)<<len(t.tuple) - 1 {
		if kept&^present != 0 {
			continue
		}
		values := plan.BoundExprs(rel.Nulls(right.Output))
		for i, column := range right.Output {
			if kept.has(i) || i >= len(t.tuple) {
				values[i] = column.Ref()
			}
		}
		variants.Projections = append(variants.Projections, values)
	}
	variants.Input = rel.Filter(right, tests...)
	return t.mark(variants, terms)
}
