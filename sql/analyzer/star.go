package analyzer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

func isStar(e ast.Expr) bool {
	_, ok := e.(*ast.Star)
	return ok
}

// isTableStar reports whether e is table.*, rather than * or struct.*.
func (s scope) isTableStar(e ast.Expr) bool {
	star, ok := e.(*ast.Star)
	return ok && star.Qualifier != nil && slices.ContainsFunc(s.star(star), func(i *item) bool { return i.table != "" })
}

// star expands *, table.* or struct.*.
func (s scope) star(star *ast.Star) []*item {
	items := s.starItems(star)
	s.grow(len(items))
	for _, assignment := range star.Replace {
		i := items[itemIn(assignment, items, "", assignment.Names[0])]
		*i = *s.item(assignment)
	}
	if star.Except == nil {
		return items
	}
	return s.except(items, rel.Map(star.Except, func(name *ast.Name) exclusion {
		parts := s.parts(name, name.Identifier)
		if found, at := s.input.find(parts); at > 0 {
			return exclusion{name, found[0].table, parts[at:]}
		}
		return exclusion{name, "", parts}
	}))
}

func (s scope) starItems(star *ast.Star) (items []*item) {
	qualifier := star.Qualifier
	if qualifier == nil {
		return rel.Map(s.input.columns, func(c column) *item { return columnItem(star, c) })
	}
	last := len(qualifier) - 1
	for _, c := range slices.Concat(s.input.hidden, s.input.columns) {
		if strings.EqualFold(c.table, qualifier[last]) && c.isIn(qualifier[:last]) {
			items = append(items, columnItem(star, c))
		}
	}
	if items != nil {
		return items
	}
	base, _ := s.inputColumn(star, qualifier)
	switch {
	case base == nil && s.outer != nil:
		return s.outer.starItems(star)
	case base == nil:
		tables := rel.Map(s.input.columns, func(c column) string { return c.table })
		fail(star, "CANNOT_RESOLVE_STAR_EXPAND", "There is no table or struct %s to expand.%s",
			quoted(qualifier...), sqlerr.Suggest(qualifier[0], slices.DeleteFunc(tables, func(t string) bool { return t == "" })))
	case base.Type.Kind != types.KindStruct:
		fail(star, "CANNOT_RESOLVE_STAR_EXPAND", "%s is %s; only a struct can be expanded.", quoted(qualifier...), typeName(base.Type))
	}
	return s.fieldItems(star, base)
}

func (s scope) fieldItems(at ast.Node, base *expr.Expr) (items []*item) {
	for i, field := range base.Type.Fields {
		items = append(items, &item{at: at, name: field.Name, value: s.fieldAt(at, base, i)})
	}
	return items
}

// exclusion is an entry of EXCEPT: a column, or a path to a field in one.
type exclusion struct {
	at    ast.Node
	table string
	path  []string
}

func (s scope) except(items []*item, exclusions []exclusion) (kept []*item) {
	dropped, inside := map[int]bool{}, map[int][]exclusion{}
	for _, e := range exclusions {
		n := itemIn(e.at, items, e.table, e.path[0])
		if dropped[n] || len(e.path) == 1 && inside[n] != nil {
			fail(e.at, "EXCEPT_OVERLAPPING_COLUMNS", "EXCEPT names %s, or a part of it, twice.", quoted(e.path[0]))
		}
		if len(e.path) == 1 {
			dropped[n] = true
		} else {
			inside[n] = append(inside[n], exclusion{e.at, "", e.path[1:]})
		}
	}
	for n, i := range items {
		if inside[n] != nil {
			if i.value.Type.Kind != types.KindStruct {
				fail(i.at, "INVALID_EXTRACT_BASE_FIELD_TYPE", "%s is %s, which has no fields to leave out.", quoted(i.name), typeName(i.value.Type))
			}
			i = &item{at: i.at, name: i.name, value: s.structOf(i.at, s.except(s.fieldItems(i.at, i.value), inside[n]))}
		}
		if !dropped[n] {
			kept = append(kept, i)
		}
	}
	return kept
}

// itemIn returns the position of the one item with a name and, unless it is empty, a qualifier.
func itemIn(at ast.Node, items []*item, table, name string) int {
	matches := func(i *item) bool {
		return strings.EqualFold(i.name, name) && (table == "" || strings.EqualFold(i.table, table))
	}
	n := slices.IndexFunc(items, matches)
	if n < 0 {
		unresolvedColumn(at, []string{name}, rel.Map(items, func(i *item) string { return i.name }))
	}
	if slices.ContainsFunc(items[n+1:], matches) {
		fail(at, "AMBIGUOUS_REFERENCE", "Several columns are named %s.", quoted(name))
	}
	return n
}

func (s scope) structOf(at ast.Node, fields []*item) *expr.Expr {
	var args []*expr.Expr
	for _, field := range fields {
		args = append(args, expr.Text(field.name), field.value)
	}
	return s.call(at, expr.NamedStruct, args...)
}

// row binds struct(…) or (…, …). A field that is not a name is called colN.
func (s scope) row(at ast.Node, entries []ast.Expr) *expr.Expr {
	var fields []*item
	for _, entry := range entries {
		switch entry.(type) {
		case *ast.Star, *ast.Alias, *ast.Name, *ast.Field:
			fields = append(fields, s.items(entry)...)
		default:
			fields = append(fields, &item{name: cmp.Or(keyName(entry), "col"+strconv.Itoa(len(fields)+1)), value: s.bind(entry)})
		}
	}
	return s.structOf(at, fields)
}

// keyName returns the key of base['key'], or nothing.
func keyName(e ast.Expr) string {
	if subscript, ok := e.(*ast.Subscript); ok {
		if key, ok := subscript.Index.(*ast.Literal); ok && key.Kind == ast.String {
			return key.Text
		}
	}
	return ""
}
