package analyzer

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// AnalyzeChange returns the plan of the rows of a keyed table that a statement changes:
// the id, and then the new value of each of the fields that it also returns.
func AnalyzeChange(n *ast.Change, d *catalog.Definition, env Env) (_ *plan.Query, fields []catalog.FieldPath, err error) {
	defer sqlerr.Catch(&err)
	a, id := newAnalyzer(env), d.Columns[d.Keyed.ID]
	selected := &ast.Select{Place: n.Place, From: n.From, Where: n.Where}
	selected.Items = []ast.Expr{&ast.Name{Place: n.Place, Identifier: ast.Identifier{Parts: []string{id.Name}}, Quoted: true}}
	targets := []catalog.Column{id}
	for _, assignment := range n.Assignments {
		target, path := assigned(n, d, assignment)
		if path[0] == id.Name {
			fail(assignment, "UNSUPPORTED_FEATURE", "UPDATE cannot change the id %s. INSERT the new document, and DELETE the old.", quoted(id.Name))
		}
		for _, other := range fields {
			if shared := min(len(path), len(other.Names)); slices.Equal(path[:shared], other.Names[:shared]) {
				fail(assignment, "DATATYPE_MISMATCH", "%s is set twice.", quoted(path[:shared]...))
			}
		}
		if call, ok := assignment.Value.(*ast.Call); isStar(assignment.Value) || ok && a.generatorCalled(call) != nil {
			fail(assignment, "UNSUPPORTED_EXPR_FOR_OPERATOR", "%s takes one value.", quoted(path...))
		}
		selected.Items, targets = append(selected.Items, assignment.Value), append(targets, target)
		fields = append(fields, catalog.FieldPath{Names: path, Type: target.Type.Type})
	}
	r := a.query(a.withDefaults(&ast.Query{Place: n.Place, Body: selected}, targets))
	values := r.refs()
	for i, assignment := range n.Assignments {
		values[1+i] = a.assign(assignment, values[1+i], targets[1+i])
	}
	return a.finishWith(n, r.node, targets, values), fields, nil
}

// assigned returns the field that an assignment sets, as a column, and the names that lead to it as they are declared.
func assigned(n *ast.Change, d *catalog.Definition, assignment ast.Assignment) (target catalog.Column, path []string) {
	names, qualifier := assignment.Field, []string{d.Database, d.Name}
	if alias, ok := n.From.(*ast.Aliased); ok {
		qualifier = []string{alias.Name}
	}
	for ; len(qualifier) > 0; qualifier = qualifier[1:] {
		if k := len(qualifier); len(names) > k && slices.EqualFunc(names[:k], qualifier, strings.EqualFold) && catalog.ColumnNamed(d.Columns, names[k]) >= 0 {
			names = names[k:]
			break
		}
	}
	at := catalog.ColumnNamed(d.Columns, names[0])
	if at < 0 {
		fail(assignment, "UNRESOLVED_COLUMN", "%s has no column %s.", quoted(d.Database, d.Name), quoted(names[0]))
	}
	target, path = d.Columns[at], []string{d.Columns[at].Name}
	for _, name := range names[1:] {
		at := slices.IndexFunc(target.Type.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
		if target.Type.Kind != types.KindStruct || at < 0 {
			fail(assignment, "FIELD_NOT_FOUND", "%s is no struct with the field %s.", quoted(path...), quoted(name))
		}
		field := target.Type.Fields[at]
		target, path = catalog.Column{Name: field.Name, Type: catalog.Type{Type: field.Type}}, append(path, field.Name)
	}
	return target, path
}
