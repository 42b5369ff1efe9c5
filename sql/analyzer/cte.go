package analyzer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
)

// cteScope holds the definitions of one WITH clause that are visible so far.
type cteScope struct {
	parent *cteScope
	byName map[string]*cte
	// visible hides the definitions after the one being analyzed.
	visible int
}

// cte is a common table expression and the references to it.
type cte struct {
	position int
	shared   int
	// rows is nil while the anchor of a recursive definition is analyzed.
	rows *relation
	// again analyzes a correlated definition anew, since its rows cannot be shared.
	again func() *relation
	// uses are renamings of a SharedScan, which a sole use replaces by the definition.
	uses []*plan.Project
}

func (s *cteScope) find(name string) *cte {
	for ; s != nil; s = s.parent {
		if c := s.byName[strings.ToLower(name)]; c != nil && c.position < s.visible {
			return c
		}
	}
	return nil
}

func (s *cteScope) names() (names []string) {
	for ; s != nil; s = s.parent {
		for name, c := range s.byName {
			if c.position < s.visible {
				names = append(names, name)
			}
		}
	}
	return names
}

func (a analyzer) newCTE(position int) *cte {
	return &cte{position: position, shared: a.plan.NewShared()}
}

// define analyzes q's WITH clause, and returns the context in which its names are visible.
func (a analyzer) define(q *ast.Query) (analyzer, []*cte) {
	var defined []*cte
	parent, byName := a.ctes, map[string]*cte{}
	for i, written := range q.With {
		key := strings.ToLower(written.Name)
		if byName[key] != nil {
			fail(written, "DUPLICATED_CTE_NAMES", "WITH defines %s twice.", quoted(written.Name))
		}
		c, before := a.newCTE(i), a
		analyze := func() *relation {
			if q.Recursive {
				return before.recursive(written)
			}
			return before.query(written.Query).renamed(written, written.Columns, "ASSIGNMENT_ARITY_MISMATCH")
		}
		firstOwn := a.plan.LastColumn + 1
		c.rows = analyze()
		if a.outer != nil && slices.ContainsFunc(usedAt(exprPlaces(c.rows.node)), func(used expr.Column) bool { return used.ID < firstOwn }) {
			c.again = analyze
		}
		c.rows = c.rows.over(a.exactly(c.rows, c.rows.types()))
		byName[key], defined = c, append(defined, c)
		a.ctes = &cteScope{parent: parent, byName: byName, visible: i + 1}
	}
	return a, defined
}

// cteNamed returns a reference to a CTE, or nil if name means none.
func (a analyzer) cteNamed(at ast.Node, name string) *relation {
	c := a.ctes.find(name)
	switch {
	case c == nil:
		return nil
	case c.rows == nil:
		fail(at, "INVALID_RECURSIVE_CTE", "%s can refer to itself only after the last UNION ALL of its definition.", quoted(name))
	case c.again != nil:
		return c.again()
	}
	scan := rel.Read(c.shared, a.freshColumns(c.rows, c.rows.types()))
	use := rel.AsProject(scan)
	c.uses = append(c.uses, use)
	r := newRelation(use, scan.Output)
	origins := map[expr.ColumnID]expr.ColumnID{}
	for i, defined := range c.rows.columns {
		origins[defined.origin] = cmp.Or(origins[defined.origin], r.columns[i].origin)
		r.columns[i].origin = origins[defined.origin]
	}
	return r
}

// shareCTEs puts each definition where it is used: in place if once, else above node.
func shareCTEs(defined []*cte, node plan.Node) plan.Node {
	for _, c := range slices.Backward(defined) {
		switch len(c.uses) {
		case 0:
		case 1:
			use := c.uses[0]
			*use = *rel.Project(c.rows.node, rel.Assign(use.Columns(), c.rows.refs()))
		default:
			node = &plan.With{Unary: plan.Over(node), Shared: c.shared, Definition: c.rows.node}
		}
	}
	return node
}

// recursive analyzes a definition of WITH RECURSIVE, which need not refer to itself.
func (a analyzer) recursive(written ast.CTE) *relation {
	const arity = "ASSIGNMENT_ARITY_MISMATCH"
	self := a.newCTE(0)
	a.ctes = &cteScope{parent: a.ctes, byName: map[string]*cte{strings.ToLower(written.Name): self}, visible: 1}
	return a.queryAround(written.Query, func(a analyzer, body ast.Relation) *relation {
		union, ok := withoutParentheses(body).(*ast.SetOp)
		if !ok || union.Op != ast.Union {
			return a.relation(body)
		}
		last := len(union.Inputs) - 1
		arms := rel.Map(union.Inputs[:last], a.relation)
		anchor := arms[0]
		if last > 1 {
			anchor = a.setOperation(union, arms)
		}
		self.rows = anchor.renamed(written, written.Columns, arity)
		step := a.relation(union.Inputs[last])
		if self.rows = nil; len(self.uses) == 0 {
			return a.setOperation(&ast.SetOp{Place: union.Place, Op: ast.Union, All: union.All, Inputs: union.Inputs[last-1:]}, []*relation{anchor, step})
		}
		if q := written.Query; isOrdered(q) || q.Limit != nil || q.Offset != nil {
			fail(q, "INVALID_RECURSIVE_CTE", "A recursive CTE's definition cannot end with ORDER BY or LIMIT. Put them where it is used.")
		}
		a.checkStep(union, anchor, step, self.shared)
		ts := anchor.types()
		node := &plan.Recursive{
			Output: a.freshColumns(anchor, ts), Shared: self.shared, Anchor: a.exactly(anchor, ts), Step: a.exactly(step, ts),
			MaxRounds: cmp.Or(written.MaxLevel, a.env.Expr.Settings.RecursionLimit),
		}
		return newRelation(node, node.Output)
	}).renamed(written, written.Columns, arity)
}

func (a analyzer) checkStep(union *ast.SetOp, anchor, step *relation, shared int) {
	at := union.Inputs[len(union.Inputs)-1]
	if !union.All {
		fail(union, "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive CTE needs UNION ALL, not UNION.")
	}
	if len(step.columns) != len(anchor.columns) {
		fail(at, "NUM_COLUMNS_MISMATCH", "The anchor has %d columns, but the recursive step has %d.", len(anchor.columns), len(step.columns))
	}
	for i, c := range anchor.columns {
		given := step.columns[i].Type
		if wider, ok := coerce.Wider(a.binder.Mode, c.Type, given); !ok || !wider.Equal(c.Type) {
			fail(at, "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", "Column %d is %s in the anchor, but %s in the recursive step. Cast the anchor's.",
				i+1, typeName(c.Type), typeName(given))
		}
	}
	checkSelfReferences(at, step.node, shared, true)
}

// checkSelfReferences refuses a reference where one round's rows would not give a part of the whole answer.
func checkSelfReferences(at ast.Node, node plan.Node, shared int, allowed bool) {
	switch n := node.(type) {
	case *plan.SharedScan:
		if n.Shared == shared && !allowed {
			fail(at, "INVALID_RECURSIVE_REFERENCE", "A CTE cannot refer to itself below an aggregate or a window, or on the optional side of a join.")
		}
	case *plan.Aggregate:
		allowed = allowed && len(n.Calls) == 0
	case *plan.Window:
		allowed = false
	case *plan.Join:
		negated := n.Kind == plan.AntiJoin && n.Condition != nil
		checkSelfReferences(at, n.Left, shared, allowed && !n.Kind.KeepsUnmatchedRight())
		checkSelfReferences(at, n.Right, shared, allowed && !negated && n.Kind != plan.LeftJoin && n.Kind != plan.FullJoin)
		return
	}
	for _, input := range node.Inputs() {
		checkSelfReferences(at, *input, shared, allowed)
	}
}
