package analyzer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// item is one column of a SELECT list.
type item struct {
	at          ast.Node
	name, table string
	// value is the expression as bound. Once something refers to the item, it
	// is computed once, as the column shared.
	value, shared *expr.Expr
	// origin is that of the input column which the item passes on under its own name.
	origin expr.ColumnID
	// aliased says that later items can refer to the item by name.
	aliased bool
}

func columnItem(at ast.Node, c column) *item {
	return &item{at: at, name: c.Name, table: c.table, value: c.Ref(), origin: c.origin}
}

func (i *item) current() *expr.Expr { return cmp.Or(i.shared, i.value) }

// refer returns an item's value for another expression to use.
func (b *block) refer(i *item) *expr.Expr {
	if i.shared == nil && i.value.Op == expr.OpCall {
		c := b.newColumn(i.name, i.value.Type)
		b.pending[c.ID] = &deferred{alias: &plan.Binding{Column: c, Expr: i.value}}
		i.shared = c.Ref()
	}
	return i.current()
}

// unaliased undoes refer.
func (b *block) unaliased(e *expr.Expr) *expr.Expr {
	if d := b.pending[e.Column]; d != nil && d.alias != nil {
		return d.alias.Expr
	}
	return e
}

// itemsNamed returns the distinct items with a name.
func (b *block) itemsNamed(name string) []*item {
	if b.byName == nil {
		b.byName = map[string][]*item{}
	}
	for _, i := range b.items[b.indexed:] {
		key := strings.ToLower(i.name)
		if !slices.ContainsFunc(b.byName[key], func(j *item) bool { return i.origin != 0 && j.origin == i.origin }) {
			b.byName[key] = append(b.byName[key], i)
		}
	}
	b.indexed = len(b.items)
	return b.byName[strings.ToLower(name)]
}

// selectBlock analyzes a SELECT together with the ORDER BY of the query around
// it, if any, which may use what the SELECT list leaves out.
func (a analyzer) selectBlock(s *ast.Select, around *ast.Query) *relation {
	input := oneRow()
	if s.From != nil {
		input = a.withHints(s.Hints).relation(s.From)
	}
	b := a.newBlock(input)
	b.windows = s.Windows
	node := input.node
	if s.Where != nil {
		node = b.filter(node, b.in(whereClause).condition(s.Where, "DATATYPE_MISMATCH"))
	}
	if s.GroupBy != nil {
		b.findTimeWindow(s.GroupBy)
	}
	var generated []*expr.Expr
	for _, e := range s.Items {
		if items := b.in(selectClause).generatorItems(e); items != nil {
			b.items, generated = append(b.items, items...), append(generated, items[0].value)
		} else {
			b.items = append(b.items, b.in(selectClause).items(e)...)
		}
		if len(b.items) > MaxColumns {
			fail(e, "FAILED_TO_PARSE_TOO_COMPLEX", "The SELECT list has more than %d columns.", MaxColumns)
		}
	}
	b.grouped = s.GroupBy != nil || s.Having != nil || len(b.results) > 0
	if s.Piped {
		b.groupPipe(s)
	} else {
		b.groupBy(s)
	}
	var having *expr.Expr
	if s.Having != nil {
		clause := scope{block: b, clause: havingClause, keysFirst: b.shadowsKey()}
		having = a.cast(s.Having, clause.bind(s.Having), types.Boolean)
	}
	var order []sortKey
	if !s.Distinct {
		order = b.sortKeys(around)
	}
	if b.grouped {
		node = b.aggregate(s, node)
		b.regroupSelect(s, &having, order)
	}
	if having != nil {
		node = b.filter(node, having)
	}
	r := b.project(b.provide(node, generated...), order)
	if s.Distinct {
		return a.sorted(a.distinct(s, r), around)
	}
	return r
}

// items binds an entry of a SELECT list or of struct(), which gives several if it is a star.
func (s scope) items(e ast.Expr) []*item {
	if star, ok := e.(*ast.Star); ok {
		return s.star(star)
	}
	return []*item{s.item(e)}
}

// item binds and names an expression that may have an alias.
func (s scope) item(e ast.Expr) *item {
	if alias, ok := e.(*ast.Alias); ok {
		if len(alias.Names) > 1 {
			fail(e, "MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator, such as explode, can have several aliases.")
		}
		return &item{at: e, name: alias.Names[0], value: s.bind(alias.Expr), aliased: true}
	}
	i := &item{at: e, value: s.bind(e)}
	i.name = s.columnName(e)
	if name, ok := e.(*ast.Name); ok && i.value.Op == expr.OpColumn {
		if found, _ := s.input.find(s.parts(name, name.Identifier)); len(found) == 1 && found[0].ID == i.value.Column {
			i.table, i.origin = found[0].table, found[0].origin
		}
	}
	return i
}

// sortKey is a term of ORDER BY: an item of the SELECT list, or else its own expression.
type sortKey struct {
	at   ast.Node
	item *item
	plan.SortKey
}

// sortKeys binds q's ordering. Rows have no partitions that a query could see,
// so SORT BY is a total order and DISTRIBUTE BY is only checked.
func (b *block) sortKeys(q *ast.Query) (keys []sortKey) {
	if !isOrdered(q) {
		return nil
	}
	s := b.in(orderClause)
	for _, e := range q.DistributeBy {
		s.bind(e)
	}
	written := slices.Concat(q.OrderBy, q.SortBy)
	for _, term := range written {
		key := sortKey{at: term.Expr, SortKey: plan.SortKey{Descending: term.Descending, NullsFirst: term.NullsFirst}}
		if len(written) == 1 && b.isKeywordAll(term.Expr) && b.itemsNamed("all") == nil {
			for _, key.item = range b.items {
				keys = append(keys, key)
			}
			break
		}
		if key.item = itemAt(term.Expr, b.items, "ORDER_BY_POS_OUT_OF_RANGE"); key.item == nil {
			if name, ok := term.Expr.(*ast.Name); ok && len(name.Parts) == 1 && len(b.itemsNamed(name.Parts[0])) == 1 {
				key.item = b.itemsNamed(name.Parts[0])[0]
			} else {
				key.Expr = s.bind(term.Expr)
			}
		}
		keys = append(keys, key)
	}
	return keys
}

func (b *block) isKeywordAll(e ast.Expr) bool {
	name, ok := e.(*ast.Name)
	return ok && !name.Quoted && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "all") && b.input.named("", "all") == nil
}

// itemAt returns the item to which a whole number refers, or nil if e is none.
func itemAt(e ast.Expr, items []*item, condition string) *item {
	literal, ok := e.(*ast.Literal)
	if !ok || literal.Kind != ast.Number {
		return nil
	}
	position, err := strconv.ParseInt(literal.Text, 10, 32)
	if err != nil {
		return nil
	}
	if position < 1 || int(position) > len(items) {
		fail(e, condition, "There is no column %d: there are %d.", position, len(items))
	}
	return items[position-1]
}

func requireOrderable(at ast.Node, t types.Type, condition string) {
	if !t.IsOrderable() {
		fail(at, condition, "Values of the type %s have no order.", typeName(t))
	}
}

// project computes the SELECT list over node, and sorts it.
func (b *block) project(node plan.Node, order []sortKey) *relation {
	values := rel.Map(b.items, (*item).current)
	node = b.provide(node, append(rel.Map(order, func(key sortKey) *expr.Expr { return key.Expr }), values...)...)
	project := &plan.Project{Unary: plan.Over(node)}
	unused := setOf(node.Columns())
	computed := exprMap[expr.Column]{}
	add := func(name string, value *expr.Expr) expr.Column {
		c := expr.Column{ID: value.Column, Name: name, Type: value.Type}
		if value.Op != expr.OpColumn || !unused[c.ID] {
			c = b.newColumn(name, value.Type)
		}
		delete(unused, c.ID)
		project.Bindings = append(project.Bindings, plan.Binding{Column: c, Expr: value})
		if order != nil {
			computed.put(value, c)
		}
		return c
	}
	b.grow(len(values))
	r := &relation{node: project}
	columns := make(map[*item]expr.Column, len(b.items))
	for n, i := range b.items {
		c := add(i.name, values[n])
		columns[i] = c
		r.columns = append(r.columns, column{Column: c, table: i.table, origin: cmp.Or(i.origin, -c.ID)})
	}
	if order == nil {
		return r
	}
	return r.over(&plan.Sort{Unary: plan.Over(project), Keys: rel.Map(order, func(key sortKey) plan.SortKey {
		c, ok := columns[key.item]
		if !ok {
			if c, ok = computed.get(key.Expr); !ok || key.Expr.IsVolatile() {
				c = add("key", key.Expr)
			}
		}
		requireOrderable(key.at, c.Type, "DATATYPE_MISMATCH")
		key.Expr = c.Ref()
		return key.SortKey
	})})
}
