package analyzer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// DefineColumn returns a column as it is declared, once its default is checked.
func DefineColumn(n ast.ColumnDefinition, env Env) (c catalog.Column, err error) {
	defer sqlerr.Catch(&err)
	c = catalog.Column{Name: n.Name, Type: catalog.Type{Type: resolveType(n.Type)}, Default: n.Default, Comment: n.Comment}
	if c.Type.Kind == types.KindString && n.Type.Sizes != nil {
		c.Length, c.Padded = n.Type.Sizes[0], n.Type.Name != "varchar"
	}
	return c, CheckDefault(n, c, env)
}

// CheckDefault checks that a column can take its default.
func CheckDefault(at ast.Node, c catalog.Column, env Env) (err error) {
	if c.Default != "" {
		func() {
			defer sqlerr.Catch(&err)
			newAnalyzer(env).defaultOf(at, c)
		}()
	}
	if err != nil {
		return sqlerr.At(at.Pos(), "INVALID_DEFAULT_VALUE", "%s is no default for the column %s. %s", c.Default, quoted(c.Name), sqlerr.From(err).Message)
	}
	return nil
}

func (a analyzer) defaultOf(at ast.Node, c catalog.Column) *expr.Expr {
	if c.Default == "" {
		return expr.Null(c.Type.Type)
	}
	value := a.constant(must(parser.ParseExpression(c.Default)), "INVALID_DEFAULT_VALUE", "A default")
	if value.Type.Kind == types.KindString {
		value = must(a.binder.In(expr.ANSI).Cast(value, c.Type.Type))
	}
	return a.fold(a.assign(at, value, c))
}

// PartitionSpec returns the values of a PARTITION clause, which may be absent.
func PartitionSpec(clause []ast.PartitionValue, d *catalog.Definition, env Env) (spec catalog.PartitionSpec, err error) {
	defer sqlerr.Catch(&err)
	a, keys := newAnalyzer(env), d.Keys()
	spec = make(catalog.PartitionSpec, len(keys))
	for i, part := range clause {
		at := catalog.ColumnNamed(keys, part.Column)
		if at < 0 {
			fail(part, "PARTITIONS_NOT_FOUND", "%s is no partition column of %s.", quoted(part.Column), quoted(d.Database, d.Name))
		}
		if slices.ContainsFunc(clause[:i], func(p ast.PartitionValue) bool { return strings.EqualFold(p.Column, part.Column) }) {
			fail(part, "DUPLICATE_KEY", "The partition column %s is given twice.", quoted(part.Column))
		}
		if part.Value == nil {
			continue
		}
		value := a.constant(part.Value, "NON_FOLDABLE_ARGUMENT", "A partition's value")
		value = a.fold(a.assign(part, must(a.binder.At(part.Pos()).In(expr.ANSI).Cast(value, keys[at].Type.Type)), keys[at]))
		spec[at] = &catalog.PartitionValue{Value: value.Value, Text: a.fold(a.cast(part, value, types.String)).Value}
		if spec[at].Text.Text == "" {
			spec[at].Value = vector.Value{Null: true}
		}
	}
	return spec, nil
}

// AnalyzeInsert returns the plan of the rows that a plan.Write takes for a table.
// They come from files, if that is not nil, or else from the statement's query.
func AnalyzeInsert(n *ast.Insert, files *catalog.Table, d *catalog.Definition, spec catalog.PartitionSpec, env Env) (_ *plan.Query, err error) {
	defer sqlerr.Catch(&err)
	a, stored := newAnalyzer(env), len(d.Stored())
	isStatic := func(i int) bool { return i >= stored && spec[i-stored] != nil }
	var targets []int
	if n.Columns != nil {
		targets = positionsIn(n, d, n.Columns, "UNRESOLVED_COLUMN")
	} else if !n.ByName {
		for i := range d.Columns {
			if !isStatic(i) {
				targets = append(targets, i)
			}
		}
	}
	var r *relation
	if files != nil {
		r = a.scan(files)
	} else {
		r = a.query(a.withDefaults(n.Query, rel.Map(targets, func(i int) catalog.Column { return d.Columns[i] })))
	}
	if n.ByName {
		targets = positionsIn(n, d, r.names(), "INCOMPATIBLE_DATA_FOR_TABLE")
	}
	if len(r.columns) != len(targets) {
		fail(n, "INSERT_COLUMN_ARITY_MISMATCH", "%s takes %d columns here, but gets %d.", quoted(d.Database, d.Name), len(targets), len(r.columns))
	}
	values := make([]*expr.Expr, len(d.Columns))
	for k, i := range targets {
		if isStatic(i) {
			fail(n, "STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST", "The PARTITION clause already gives %s.", quoted(d.Columns[i].Name))
		}
		if n.ByName && !sameFieldNames(r.columns[k].Type, d.Columns[i].Type.Type) {
			fail(n, "INCOMPATIBLE_DATA_FOR_TABLE", "BY NAME needs the fields of %s in the order of %s.", quoted(d.Columns[i].Name), typeName(d.Columns[i].Type.Type))
		}
		values[i] = a.assign(n, r.columns[k].Ref(), d.Columns[i])
	}
	for i, c := range d.Columns {
		if isStatic(i) {
			values[i] = expr.Literal(types.String, spec[i-stored].Text)
		} else if values[i] == nil {
			values[i] = a.defaultOf(n, c)
		}
		if i >= stored {
			values[i] = a.cast(n, values[i], types.String)
		}
	}
	return a.finishWith(n, r.node, d.Columns, values), nil
}

func positionsIn(at ast.Node, d *catalog.Definition, names []string, unknown string) []int {
	positions, taken := map[string]int{}, make([]bool, len(d.Columns))
	for i, c := range d.Columns {
		positions[strings.ToLower(c.Name)] = i
	}
	return rel.Map(names, func(name string) int {
		i, ok := positions[strings.ToLower(name)]
		if !ok {
			fail(at, unknown, "%s has no column %s.", quoted(d.Database, d.Name), quoted(name))
		} else if taken[i] {
			fail(at, "COLUMN_ALREADY_EXISTS", "The column %s is given twice.", quoted(name))
		}
		taken[i] = true
		return i
	})
}

func sameFieldNames(t, u types.Type) bool {
	return t.Kind != u.Kind || slices.EqualFunc(t.Fields, u.Fields, func(f, g types.Field) bool {
		return strings.EqualFold(f.Name, g.Name) && sameFieldNames(f.Type, g.Type)
	})
}

// withDefaults returns q with the word DEFAULT, as a whole item of VALUES or SELECT, replaced.
func (a analyzer) withDefaults(q *ast.Query, targets []catalog.Column) *ast.Query {
	replace := func(items []ast.Expr) []ast.Expr {
		items = slices.Clone(items)
		for i, item := range items[:min(len(items), len(targets))] {
			if name, ok := item.(*ast.Name); ok && !name.Quoted && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "default") {
				items[i] = must(parser.ParseExpression(cmp.Or(targets[i].Default, "NULL")))
			}
		}
		return items
	}
	replaced := *q
	switch body := q.Body.(type) {
	case *ast.Query:
		replaced.Body = a.withDefaults(body, targets)
	case *ast.Select:
		block := *body
		block.Items, replaced.Body = replace(body.Items), &block
	case *ast.Values:
		replaced.Body = &ast.Values{Place: body.Place, Rows: rel.Map(body.Rows, func(row ast.Expr) ast.Expr {
			if tuple, ok := row.(*ast.Row); ok {
				return &ast.Row{Place: tuple.Place, Items: replace(tuple.Items)}
			}
			return replace([]ast.Expr{row})[0]
		})}
	}
	return &replaced
}

// assign converts a value for a column by ANSI's rules for storing, whatever the session's mode.
func (a analyzer) assign(at ast.Node, value *expr.Expr, c catalog.Column) *expr.Expr {
	t := c.Type.Type
	if !coerce.CanAssign(value.Type, t) {
		fail(at, "INCOMPATIBLE_DATA_FOR_TABLE", "The column %s is %s, and cannot safely take %s. Write a CAST.", quoted(c.Name), typeName(t), typeName(value.Type))
	}
	// unless fails the statement at a row for which broken is true.
	unless := func(broken *expr.Expr, condition, message string, result *expr.Expr) *expr.Expr {
		return a.call(at, "if", broken, expr.NewCall(expr.RaiseError, t, expr.Text(condition), expr.Text(message)), result)
	}
	cast := must(a.binder.At(at.Pos()).In(expr.ANSI).Cast(value, t))
	if value.Type.IsNumeric() && t.IsNumeric() && cast.MayFail() && !value.Type.Equal(t) {
		tried := must(a.binder.In(expr.Try).Cast(value, t))
		return unless(a.call(at, expr.And, a.call(at, "isnull", tried), a.call(at, "isnotnull", value)), "CAST_OVERFLOW_IN_TABLE_INSERT",
			fmt.Sprintf("A value of type %s does not fit the %s column %s.", typeName(value.Type), typeName(t), quoted(c.Name)), tried)
	}
	if c.Length == 0 {
		return cast
	}
	length := expr.Integer(types.Int, int64(c.Length))
	fitted := a.call(at, "left", cast, length)
	if c.Padded {
		fitted = a.call(at, "rpad", cast, length, expr.Text(" "))
	}
	return unless(a.call(at, expr.Less, length, a.call(at, "length", a.call(at, "rtrim", cast))), "EXCEED_LIMIT_LENGTH",
		fmt.Sprintf("A value is longer than the %d characters of the column %s.", c.Length, quoted(c.Name)), fitted)
}
