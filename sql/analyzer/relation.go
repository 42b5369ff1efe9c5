package analyzer

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// relation is a plan node and the names by which SQL reaches its columns. The
// node may give further columns, and in another order.
type relation struct {
	node    plan.Node
	columns []column
	// hidden holds the keys that USING merged away, which only a qualified name reaches.
	hidden []column
	byName *nameIndex
}

// column is a plan's column under the name that it has in one relation.
type column struct {
	expr.Column
	database, table string
	// origin is shared by the copies that SELECT a, a makes, which are not ambiguous.
	origin expr.ColumnID
	hidden bool
}

func newRelation(node plan.Node, columns []expr.Column) *relation {
	return &relation{node: node, columns: rel.Map(columns, func(c expr.Column) column { return column{Column: c, origin: c.ID} })}
}

// oneRow is the input of a SELECT without FROM.
func oneRow() *relation { return &relation{node: rel.OneRow()} }

// over returns r's columns as node gives them.
func (r *relation) over(node plan.Node) *relation {
	return &relation{node: node, columns: r.columns, hidden: r.hidden}
}

// beside returns the columns of r and then of right, as node gives them.
func (r *relation) beside(right *relation, node plan.Node) *relation {
	return &relation{node: node, columns: slices.Concat(r.columns, right.columns), hidden: slices.Concat(r.hidden, right.hidden)}
}

func (r *relation) names() []string {
	return rel.Map(r.columns, func(c column) string { return c.Name })
}

func (r *relation) types() []types.Type {
	return rel.Map(r.columns, func(c column) types.Type { return c.Type })
}

func (r *relation) refs() []*expr.Expr { return rel.Map(r.columns, column.Ref) }

// as makes table the qualifier of every column.
func (r *relation) as(table string) *relation {
	return &relation{node: r.node, columns: rel.Map(r.columns, func(c column) column {
		c.database, c.table = "", table
		return c
	})}
}

// renamed gives the columns new names, if there are any.
func (r *relation) renamed(at ast.Node, names []string, condition string) *relation {
	if names == nil {
		return r
	}
	if len(names) != len(r.columns) {
		fail(at, condition, "There are %d column names for %d columns.", len(names), len(r.columns))
	}
	columns := slices.Clone(r.columns)
	for i, name := range names {
		columns[i].Name, columns[i].origin = name, columns[i].ID
	}
	return &relation{node: r.node, columns: columns}
}

// named returns the distinct columns with a name and, unless it is empty, a qualifier.
func (r *relation) named(table, name string) (found []column) {
	if r.byName == nil {
		r.byName = r.indexNames()
	}
	for at := r.byName.first[strings.ToLower(name)]; at > 0; at = r.byName.next[at-1] {
		c := *r.columnAt(at - 1)
		matches := table == "" && !c.hidden || table != "" && strings.EqualFold(c.table, table)
		if matches && !slices.ContainsFunc(found, func(d column) bool { return d.origin == c.origin }) {
			found = append(found, c)
		}
	}
	return found
}

// nameIndex chains the columns that share a name in lower case, by their positions plus one.
type nameIndex struct {
	first map[string]int
	next  []int
}

func (r *relation) indexNames() *nameIndex {
	count := len(r.columns) + len(r.hidden)
	index := &nameIndex{make(map[string]int, count), make([]int, count)}
	for at := count - 1; at >= 0; at-- {
		key := strings.ToLower(r.columnAt(at).Name)
		index.next[at], index.first[key] = index.first[key], at+1
	}
	return index
}

// columnAt counts the hidden columns after the others.
func (r *relation) columnAt(at int) *column {
	if at < len(r.columns) {
		return &r.columns[at]
	}
	return &r.hidden[at-len(r.columns)]
}

// find returns the columns that a dotted name may start with, and where in it
// the column's own name stands. A qualifier wins over a struct of the same name.
func (r *relation) find(parts []string) (found []column, at int) {
	for at = min(len(parts)-1, maxQualifier); at > 0; at-- {
		if found = slices.DeleteFunc(r.named(parts[at-1], parts[at]), func(c column) bool { return !c.isIn(parts[:at-1]) }); len(found) > 0 {
			return found, at
		}
	}
	return r.named("", parts[0]), 0
}

// maxQualifier is the number of parts in catalog.database.table.
const maxQualifier = 3

// exactly returns a node that gives just r's columns, in order, cast to the wanted types.
func (a analyzer) exactly(r *relation, wanted []types.Type) plan.Node {
	given := r.node.Columns()
	same := len(given) == len(r.columns)
	bindings := make([]plan.Binding, len(r.columns))
	for i, c := range r.columns {
		bindings[i] = plan.Binding{Column: c.Column, Expr: c.Ref()}
		if !c.Type.Equal(wanted[i]) {
			bindings[i] = plan.Binding{Column: a.newColumn(c.Name, wanted[i]), Expr: a.cast(ast.Place{}, c.Ref(), wanted[i])}
		}
		same = same && given[i].ID == bindings[i].Column.ID
	}
	if same {
		return r.node
	}
	return rel.Project(r.node, bindings)
}

// freshColumns returns new columns with the names of r's and the given types.
func (a analyzer) freshColumns(r *relation, ts []types.Type) []expr.Column {
	columns := make([]expr.Column, len(ts))
	for i, t := range ts {
		columns[i] = a.newColumn(r.columns[i].Name, t)
	}
	return columns
}

// extend adds computed columns to those of node.
func (a analyzer) extend(node plan.Node, bindings []plan.Binding) plan.Node {
	if len(bindings) == 0 {
		return node
	}
	project := rel.Project(node, append(rel.Pass(node.Columns()), bindings...))
	a.grow(len(project.Bindings))
	return project
}

type columnSet map[expr.ColumnID]bool

func setOf(columns []expr.Column) columnSet {
	set := make(columnSet, len(columns))
	for _, c := range columns {
		set[c.ID] = true
	}
	return set
}

func (s columnSet) has(c expr.Column) bool { return s[c.ID] }

func (s columnSet) hasAny(columns []expr.Column) bool { return slices.ContainsFunc(columns, s.has) }

// exprPlaces returns the places of all expressions in and below node.
func exprPlaces(node plan.Node) (places []**expr.Expr) {
	plan.Walk(node, func(n plan.Node) { places = append(places, n.Exprs()...) })
	return places
}

func usedAt(places []**expr.Expr) []expr.Column {
	return expr.FreeColumns(rel.Map(places, func(place **expr.Expr) *expr.Expr { return *place })...)
}

// usesColumnsOf reports whether right is correlated with left.
func usesColumnsOf(right, left plan.Node) bool {
	return setOf(left.Columns()).hasAny(usedAt(exprPlaces(right)))
}
