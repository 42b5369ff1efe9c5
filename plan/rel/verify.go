package rel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
)

// Verify checks that a plan is a tree, that its columns are made once and used
// in scope with their own types, and that it gives columns of the types result.
func Verify(root plan.Node, result []types.Type) error {
	v := verifier{seen: map[plan.Node]bool{}, shared: map[int][]expr.Column{}, types: map[expr.ColumnID]types.Type{}}
	v.node(root, Set{})
	v.matches(root, root.Columns(), result)
	return errors.Join(v.faults...)
}

type verifier struct {
	seen   map[plan.Node]bool
	shared map[int][]expr.Column
	types  map[expr.ColumnID]types.Type
	faults []error
}

func (v *verifier) require(holds bool, n plan.Node, format string, args ...any) {
	if !holds {
		v.faults = append(v.faults, fmt.Errorf("%T: %s", n, fmt.Sprintf(format, args...)))
	}
}

// node checks n, in which the columns outer of enclosing queries may be used.
func (v *verifier) node(n plan.Node, outer Set) {
	v.require(!v.seen[n], n, "has two parents")
	v.seen[n] = true
	var inputs Set
	for i, input := range n.Inputs() {
		if i == 1 {
			outer = v.enterSecondInput(n, outer)
		}
		v.node(*input, outer)
		inputs = inputs.Union(Output(*input))
	}
	for _, c := range columnPlaces(n) {
		if aggregate, ok := n.(*plan.Aggregate); ok && aggregate.Phase == plan.Partial && !Output(n).Has(c.ID) {
			continue
		}
		t, made := v.types[c.ID]
		v.require(!made || inputs.Has(c.ID) && t.Equal(c.Type), n, "makes %s again", c.Ref())
		v.types[c.ID] = c.Type
	}
	var output Set
	for _, c := range n.Columns() {
		v.require(!output.Has(c.ID), n, "gives %s twice", c.Ref())
		output.Add(c.ID)
	}
	if scan, ok := n.(*plan.Scan); ok {
		inputs = SetOf(scan.Output...)
	}
	for _, e := range n.Exprs() {
		for _, c := range expr.FreeColumns(*e) {
			v.require(inputs.Has(c.ID) || outer.Has(c.ID), n, "uses %s, which is not in scope", c.Ref())
			v.require(c.Type.Equal(v.types[c.ID]), n, "uses %s as %s", c.Ref(), c.Type)
		}
	}
	v.shape(n)
}

// enterSecondInput brings into scope what n's first input offers to its second.
func (v *verifier) enterSecondInput(n plan.Node, outer Set) Set {
	switch n := n.(type) {
	case *plan.With:
		v.shared[n.Shared] = n.Definition.Columns()
	case *plan.Recursive:
		v.shared[n.Shared] = n.Output
	case *plan.Join:
		if n.Dependent {
			return outer.Union(Output(n.Left))
		}
	}
	return outer
}

func (v *verifier) shape(n plan.Node) {
	switch n := n.(type) {
	case *plan.Project:
		v.matches(n, n.Columns(), expr.Types(plan.BoundExprs(n.Bindings)))
	case *plan.Expand:
		for _, projection := range n.Projections {
			v.matches(n, n.Output, expr.Types(projection))
		}
	case *plan.Union, *plan.Recursive:
		for _, arm := range n.Inputs() {
			v.matches(n, (*arm).Columns(), expr.ColumnTypes(n.Columns()))
		}
	case *plan.With:
		delete(v.shared, n.Shared)
	case *plan.SharedScan:
		columns, ok := v.shared[n.Shared]
		ok = ok && !slices.ContainsFunc(n.Ordinals, func(i int) bool { return i >= len(columns) })
		if v.require(ok, n, "reads what nothing above it shares"); ok {
			v.matches(n, n.Output, Map(n.Ordinals, func(i int) types.Type { return columns[i].Type }))
		}
	case *plan.Join:
		left, right := Output(n.Left), Output(n.Right)
		for _, key := range n.Keys {
			v.require(left.Covers(key.Left) && right.Covers(key.Right), n, "has %s and %s on the wrong sides", key.Left, key.Right)
		}
	}
}

func (v *verifier) matches(n plan.Node, columns []expr.Column, want []types.Type) {
	got := expr.ColumnTypes(columns)
	v.require(slices.EqualFunc(got, want, sameLayout), n, "has the types %v in place of %v", got, want)
}

// sameLayout compares types apart from the names of their fields.
func sameLayout(t, u types.Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale &&
		slices.EqualFunc(t.Fields, u.Fields, func(f, g types.Field) bool { return sameLayout(f.Type, g.Type) })
}
