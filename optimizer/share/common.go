package share

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/optimizer/estimate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// maxCompared bounds both the members of a group and the groups that a newcomer is tried against.
const maxCompared = 32

// group is aggregations that one can stand in for.
type group struct {
	merged *plan.Aggregate
	// members are the originals, and sources each one's columns in merged.
	members []*plan.Node
	sources [][]expr.Column
	// eitherTerms are the ORs that merging has added to filters.
	eitherTerms []*expr.Expr
}

// Aggregations computes once the aggregations that read the same rows by the
// same keys. Those without keys may also differ in the filter on one table:
// one scan then serves all, and each call gets its own part of that filter.
// The estimator may be nil.
func Aggregations(c *rel.Context, e *estimate.Estimator) {
	root := &c.Root
	var groups []*group
	alike := map[string][]*group{}
	var visit func(place *plan.Node) (tables string, plain bool)
	visit = func(place *plan.Node) (tables string, plain bool) {
		plain = !rel.AnyExpr(*place, (*expr.Expr).IsVolatile)
		for _, input := range (*place).Inputs() {
			below, ok := visit(input)
			if plain = plain && ok; plain {
				tables += below
			}
		}
		switch n := (*place).(type) {
		case *plan.Scan:
			return n.Table.Name + ",", true
		case *plan.Filter, *plan.Project, *plan.Join:
			return tables, plain
		case *plan.Aggregate:
			if plain {
				key := fmt.Sprint(len(n.Keys), tables)
				recent := alike[key][max(0, len(alike[key])-maxCompared):]
				if !slices.ContainsFunc(recent, func(g *group) bool { return g.admit(place, n) }) {
					g := &group{merged: n, members: []*plan.Node{place}, sources: [][]expr.Column{n.Columns()}}
					groups, alike[key] = append(groups, g), append(alike[key], g)
				}
			}
			return tables, plain
		}
		return "", false
	}
	rel.Pin(root)
	visit(root)

	// Every definition is copied before any member is replaced, since one may lie inside another.
	groups = slices.DeleteFunc(groups, func(g *group) bool { return len(g.members) < 2 })
	withs := rel.Map(groups, func(g *group) *plan.With {
		if e != nil {
			g.dropWeakFilters(e)
		}
		return &plan.With{Shared: c.NewShared(), Definition: rel.AsProject(c.Duplicate(g.merged))}
	})
	for i, g := range groups {
		for k, place := range g.members {
			reader := rel.Read(withs[i].Shared, (*place).Columns())
			reader.Ordinals, *place = plan.Positions(g.merged.Columns(), g.sources[k]), reader
		}
	}
	for _, with := range withs {
		with.Input, *root = *root, with
	}
}

// maxUsefulShare is the share of rows passing above which an added OR costs more than it saves.
const maxUsefulShare = 0.5

func (g *group) dropWeakFilters(e *estimate.Estimator) {
	rel.Up(&g.merged.Input, func(n plan.Node) plan.Node {
		input, terms := unfiltered(n)
		added, own := rel.Partition(terms, g.isAdded)
		if without := rel.Filter(input, own...); len(added) > 0 && e.Of(n).Rows > e.Of(without).Rows*maxUsefulShare {
			return without
		}
		return n
	})
}

func (g *group) isAdded(term *expr.Expr) bool { return slices.Contains(g.eitherTerms, term) }

// admit adds n to the group, if it can.
func (g *group) admit(place *plan.Node, n *plan.Aggregate) bool {
	if len(g.members) == maxCompared {
		return false
	}
	m := merger{names: rel.Substitution{}, mayDiffer: len(n.Keys) == 0}
	input := m.merge(g.merged.Input, n.Input)
	if input == nil {
		return false
	}
	// Calls that have been merged before already have filters as strict as the OR that was added for them.
	_, onlyFirst := rel.Partition(m.onlyFirst, g.isAdded)
	merged := m.aggregate(g.merged, n, input, expr.Conjunction(onlyFirst...), expr.Conjunction(m.onlySecond...))
	if merged == nil {
		return false
	}
	g.merged, g.members, g.eitherTerms = merged, append(g.members, place), append(g.eitherTerms, m.either)
	g.sources = append(g.sources, rel.Map(n.Columns(), m.column))
	return true
}

// merger builds one plan that gives the columns of two. It changes neither.
type merger struct {
	// names gives the merged plan's column for a column of the second plan.
	names rel.Substitution
	// mayDiffer allows one filter of the two plans to differ. The merged plan then has
	// either there, and the terms that tell each plan's rows are onlyFirst and onlySecond.
	mayDiffer             bool
	either                *expr.Expr
	onlyFirst, onlySecond []*expr.Expr
}

func (m *merger) column(c expr.Column) expr.Column { return m.names.Apply(c.Ref()).AsColumn() }

// exactly merges plans that must have the same rows.
func (m *merger) exactly(first, second plan.Node) plan.Node {
	defer func(was bool) { m.mayDiffer = was }(m.mayDiffer)
	m.mayDiffer = false
	return m.merge(first, second)
}

// merge returns the merged plan, or nil if there is none.
func (m *merger) merge(first, second plan.Node) plan.Node {
	firstInput, firstTerms := unfiltered(first)
	secondInput, secondTerms := unfiltered(second)
	if len(firstTerms)+len(secondTerms) > 0 {
		if input := m.merge(firstInput, secondInput); input != nil {
			return m.filter(input, firstTerms, rel.Map(secondTerms, m.names.Apply))
		}
		return nil
	}
	switch a := first.(type) {
	case *plan.Scan:
		if b, ok := second.(*plan.Scan); ok && rel.SameTable(a.Table, b.Table) {
			return m.scan(a, b)
		}
	case *plan.Join:
		if b, ok := second.(*plan.Join); ok && a.Kind == b.Kind && a.Kind != plan.MarkJoin {
			return m.join(a, b)
		}
	case *plan.Project:
		if b, ok := second.(*plan.Project); ok {
			if input := m.exactly(a.Input, b.Input); input != nil {
				return rel.Project(input, m.bindings(a.Bindings, b.Bindings))
			}
		}
	case *plan.Aggregate:
		if b, ok := second.(*plan.Aggregate); ok {
			if merged := m.aggregate(a, b, m.exactly(a.Input, b.Input), nil, nil); merged != nil {
				return merged
			}
		}
	}
	return nil
}

func unfiltered(n plan.Node) (plan.Node, []*expr.Expr) {
	if filter, ok := n.(*plan.Filter); ok {
		return filter.Input, filter.Condition.Conjuncts()
	}
	return n, nil
}

func (m *merger) filter(input plan.Node, first, second []*expr.Expr) plan.Node {
	if slices.EqualFunc(first, second, (*expr.Expr).Equal) {
		return rel.Filter(input, first...)
	}
	if slices.ContainsFunc(slices.Concat(first, second), (*expr.Expr).MayFail) {
		return nil
	}
	common, onlyFirst := rel.Partition(first, func(term *expr.Expr) bool { return rel.Contains(second, term) })
	_, onlySecond := rel.Partition(second, func(term *expr.Expr) bool { return rel.Contains(first, term) })
	if len(onlyFirst)+len(onlySecond) > 0 {
		if !m.mayDiffer {
			return nil
		}
		m.mayDiffer, m.onlyFirst, m.onlySecond = false, onlyFirst, onlySecond
	}
	if len(onlyFirst) > 0 && len(onlySecond) > 0 {
		m.either = rel.Disjunction(expr.Conjunction(onlyFirst...), expr.Conjunction(onlySecond...))
		common = append(common, m.either)
	}
	return rel.Filter(input, common...)
}

func (m *merger) scan(a, b *plan.Scan) plan.Node {
	merged := rel.CloneNode(a).(*plan.Scan)
	for i, ordinal := range b.Ordinals {
		if at := slices.Index(a.Ordinals, ordinal); at >= 0 {
			m.names[b.Output[i].ID] = a.Output[at].Ref()
		} else {
			merged.Output, merged.Ordinals = append(merged.Output, b.Output[i]), append(merged.Ordinals, ordinal)
		}
	}
	return merged
}

func (m *merger) join(a, b *plan.Join) plan.Node {
	merge := m.exactly
	if a.Kind == plan.InnerJoin {
		merge = m.merge
	}
	left, right := merge(a.Left, b.Left), merge(a.Right, b.Right)
	if left == nil || right == nil || !a.Condition.Equal(m.names.Apply(b.Condition)) {
		return nil
	}
	return rel.Join(a.Kind, left, right, a.Condition.Conjuncts()...)
}

// bindings returns first, and then those of second that compute something else.
func (m *merger) bindings(first, second []plan.Binding) []plan.Binding {
	merged, names := slices.Clone(first), rel.Substitution{}
	for _, b := range second {
		b.Expr = m.names.Apply(b.Expr)
		if at := slices.IndexFunc(first, func(a plan.Binding) bool { return a.Expr.Equal(b.Expr) }); at >= 0 {
			names[b.Column.ID] = first[at].Column.Ref()
		} else {
			merged = append(merged, plan.Binding{Column: m.column(b.Column), Expr: b.Expr})
		}
	}
	maps.Copy(m.names, names)
	return merged
}

// aggregate merges a and b over input, which may be nil. Their calls see only the rows that pass onlyA and onlyB.
func (m *merger) aggregate(a, b *plan.Aggregate, input plan.Node, onlyA, onlyB *expr.Expr) *plan.Aggregate {
	if input == nil || !slices.EqualFunc(a.Keys, b.Keys, func(x, y plan.Binding) bool { return x.Expr.Equal(m.names.Apply(y.Expr)) }) {
		return nil
	}
	merged := rel.CloneNode(a).(*plan.Aggregate)
	merged.Input = input
	for i, call := range merged.Calls {
		merged.Calls[i].Filter = rel.Both(onlyA, call.Filter)
	}
	calls := rel.ListCalls(merged.Calls)
	for _, call := range b.Calls {
		call.Call, call.Filter = m.names.Apply(call.Call), rel.Both(onlyB, m.names.Apply(call.Filter))
		if at := calls.Find(call); at >= 0 {
			m.names[call.Column.ID] = calls.Calls[at].Column.Ref()
		} else {
			calls.Add(call)
		}
	}
	merged.Calls = calls.Calls
	m.bindings(a.Keys, b.Keys)
	return merged
}
