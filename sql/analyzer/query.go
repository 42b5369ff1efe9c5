package analyzer

import (
	"fmt"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

func (a analyzer) relation(r ast.Relation) *relation {
	a.grow(1)
	switch r := r.(type) {
	case *ast.Query:
		return a.query(r)
	case *ast.Select:
		return a.selectBlock(r, nil)
	case *ast.SetOp:
		return a.setOperation(r, rel.Map(r.Inputs, a.relation))
	case *ast.Table:
		return a.table(r)
	case *ast.Values:
		return a.values(r)
	case *ast.TableFunction:
		return a.tableFunction(r.Call)
	case *ast.Aliased:
		return a.hinted(r.Name, aliased(r, a.relation(r.Input)))
	case *ast.Join:
		return a.join(r)
	case *ast.LateralView:
		return a.lateralView(r)
	case *ast.Pivot:
		return a.pivot(r)
	case *ast.Unpivot:
		return a.unpivot(r)
	case *ast.Sample:
		return a.sample(r)
	}
	panic(fmt.Sprintf("analyzer: unknown relation %T", r))
}

func (a analyzer) query(q *ast.Query) *relation { return a.queryAround(q, analyzer.relation) }

// queryAround applies q's clauses to its body, which analyzeBody analyzes unless it is a SELECT.
func (a analyzer) queryAround(q *ast.Query, analyzeBody func(analyzer, ast.Relation) *relation) *relation {
	a.hints = nil
	a, defined := a.define(q)
	var r *relation
	if block, ok := withoutParentheses(q.Body).(*ast.Select); ok {
		r = a.selectBlock(block, q)
	} else {
		r = a.sorted(analyzeBody(a, q.Body), q)
	}
	if q.Limit != nil || q.Offset != nil {
		limit := &plan.Limit{Unary: plan.Over(r.node), Count: a.rowCount(q.Limit, plan.NoLimit), Offset: a.rowCount(q.Offset, 0)}
		r = r.over(limit)
	}
	return r.over(shareCTEs(defined, r.node))
}

func withoutParentheses(r ast.Relation) ast.Relation {
	if q, ok := r.(*ast.Query); ok && q.With == nil && !isOrdered(q) && q.Limit == nil && q.Offset == nil {
		return withoutParentheses(q.Body)
	}
	return r
}

func isOrdered(q *ast.Query) bool {
	return q != nil && len(q.OrderBy)+len(q.SortBy)+len(q.DistributeBy) > 0
}

// sorted orders a finished relation as q asks.
func (a analyzer) sorted(r *relation, q *ast.Query) *relation {
	if !isOrdered(q) {
		return r
	}
	b := a.newBlock(r)
	b.items = rel.Map(r.columns, func(c column) *item { return columnItem(q, c) })
	return b.project(r.node, b.sortKeys(q))
}

// rowCount evaluates the argument of LIMIT, OFFSET or TABLESAMPLE.
func (a analyzer) rowCount(e ast.Expr, otherwise int64) int64 {
	if e == nil {
		return otherwise
	}
	const condition = "INVALID_LIMIT_LIKE_EXPRESSION"
	if name, ok := e.(*ast.Name); ok && name.Computed == nil {
		fail(e, condition, "A number of rows must be a constant, unlike %s.", quoted(name.Parts...))
	}
	count := a.constant(e, condition, "A number of rows")
	switch {
	case count.Type.Kind != types.KindInt:
		fail(e, condition, "A number of rows must be an INT, not %s.", typeName(count.Type))
	case count.Value.Null || count.Value.Int < 0:
		fail(e, condition, "A number of rows cannot be NULL or negative.")
	}
	return count.Value.Int
}

// constant evaluates an expression that has no input, and returns a literal.
func (a analyzer) constant(e ast.Expr, condition, what string) *expr.Expr {
	return a.newBlock(oneRow()).in(otherClause).constant(e, condition, what)
}

func (a analyzer) setOperation(op *ast.SetOp, inputs []*relation) *relation {
	first := inputs[0]
	common := first.types()
	for n, input := range inputs[1:] {
		at := op.Inputs[n+1]
		if len(input.columns) != len(common) {
			fail(at, "NUM_COLUMNS_MISMATCH", "The first input of %s has %d columns, but this one has %d.", op.Op, len(common), len(input.columns))
		}
		for i, c := range input.columns {
			wider, ok := coerce.Wider(a.binder.Mode, common[i], c.Type)
			if !ok && coerce.SameShape(common[i], c.Type) {
				continue
			} else if !ok {
				fail(at, "INCOMPATIBLE_COLUMN_TYPE", "Column %d of %s is %s here, but %s before.", i+1, op.Op, typeName(c.Type), typeName(common[i]))
			}
			common[i] = wider
		}
	}
	arms := rel.Map(inputs, func(input *relation) plan.Node { return a.exactly(input, common) })
	var node plan.Node
	if op.Op == ast.Union {
		node = &plan.Union{Output: a.freshColumns(first, common), Arms: arms}
	} else {
		rejectMaps(op, string(op.Op), common)
		node = a.matchRows(op, arms)
	}
	r := newRelation(node, node.Columns()[:len(common)]).renamed(op, first.names(), sqlerr.Internal)
	for i := range r.columns {
		r.columns[i].table = first.columns[i].table
	}
	if op.All {
		return r
	}
	return a.distinct(op, r)
}

// matchRows lowers INTERSECT and EXCEPT to semi and anti joins. Under ALL,
// equal rows are numbered first, so that each matches at most one other.
func (a analyzer) matchRows(op *ast.SetOp, arms []plan.Node) plan.Node {
	kind := plan.SemiJoin
	if op.Op == ast.Except {
		kind = plan.AntiJoin
	}
	left := arms[0]
	columns := left.Columns()
	for _, right := range arms[1:] {
		leftKeys, rightKeys := expr.Refs(columns), expr.Refs(right.Columns())
		if op.All {
			left, leftKeys = a.numberCopies(left, leftKeys)
			right, rightKeys = a.numberCopies(right, rightKeys)
		}
		terms := make([]*expr.Expr, len(leftKeys))
		for i := range terms {
			terms[i] = a.call(op, expr.NullSafeEq, leftKeys[i], rightKeys[i])
		}
		left = &plan.Join{Left: left, Right: right, Kind: kind, Condition: expr.Conjunction(terms...)}
	}
	return left
}

func (a analyzer) numberCopies(node plan.Node, keys []*expr.Expr) (plan.Node, []*expr.Expr) {
	number := a.newColumn("copy", types.Int)
	return rel.NumberRows(node, number, slices.Clone(keys), nil), append(keys, number.Ref())
}

func (a analyzer) distinct(at ast.Node, r *relation) *relation {
	rejectMaps(at, "DISTINCT", r.types())
	keys := rel.Pass(rel.Map(r.columns, func(c column) expr.Column { return c.Column }))
	return &relation{node: &plan.Aggregate{Unary: plan.Over(r.node), Keys: keys}, columns: r.columns}
}

func rejectMaps(at ast.Node, operation string, ts []types.Type) {
	for _, t := range ts {
		if t.Kind == types.KindMap {
			fail(at, "UNSUPPORTED_FEATURE", "%s cannot compare values of the type %s.", operation, typeName(t))
		}
		rejectMaps(at, operation, rel.Map(t.Fields, func(f types.Field) types.Type { return f.Type }))
	}
}
