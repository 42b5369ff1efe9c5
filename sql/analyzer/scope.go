package analyzer

import (
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

// clause is where an expression stands, which decides what it may use.
type clause uint8

const (
	otherClause clause = iota
	// bodyClause is the body of a function.
	bodyClause
	whereClause
	groupClause
	selectClause
	havingClause
	orderClause
)

// scope binds expressions at one place in a block. It is passed by value.
type scope struct {
	*block
	clause                          clause
	inAggregate, inFilter, inWindow bool
	// keysFirst says that an expression may be a grouping key although aliases hide
	// its columns, and onTrial that it is being bound only to find that out.
	keysFirst, onTrial bool
	// parameters are those of the enclosing lambdas, innermost last.
	parameters []expr.Column
	// cell restricts every aggregate to the rows of one cell of a PIVOT.
	cell *expr.Expr
}

func (b *block) in(c clause) scope { return scope{block: b, clause: c} }

// parts returns the parts of a name, evaluating IDENTIFIER(…).
func (a analyzer) parts(at ast.Node, name ast.Identifier) []string {
	if name.Computed == nil {
		return name.Parts
	}
	text := a.constant(name.Computed, "NOT_A_CONSTANT_STRING", "The argument of IDENTIFIER")
	if text.Type.Kind != types.KindString || text.Value.Null {
		fail(at, "NOT_A_CONSTANT_STRING", "The argument of IDENTIFIER must be a string that is not NULL.")
	}
	parts, err := parser.ParseName(text.Value.Text)
	if err != nil {
		fail(at, "PARSE_SYNTAX_ERROR", "'%s' is not a name.", text.Value.Text)
	}
	return parts
}

// bareFunctions may be called without parentheses, where no column has the name.
var bareFunctions = []string{"current_date", "current_timestamp", "current_user", "session_user", "user"}

func (s scope) name(name *ast.Name) *expr.Expr {
	parts := s.parts(name, name.Identifier)
	for level := &s; level != nil; level = level.outer {
		if e, skipped := level.lookup(name, parts); e != nil {
			s.spellings[name] = parts[skipped:]
			return e
		}
	}
	switch word := strings.ToLower(parts[0]); {
	case len(parts) > 1:
	case slices.Contains(bareFunctions, word):
		return s.call(name, word)
	case word == "grouping__id":
		s.spellings[name] = parts
		return s.groupingCall(name, "grouping_id", nil)
	}
	var candidates []string
	for level := &s; level != nil; level = level.outer {
		for _, c := range level.input.columns {
			if len(parts) > 1 && c.table != "" {
				c.Name = c.table + "`.`" + c.Name
			}
			candidates = append(candidates, c.Name)
		}
	}
	if s.clause != whereClause {
		candidates = append(candidates, rel.Map(s.block.items, func(i *item) string { return i.name })...)
	}
	unresolvedColumn(name, parts, candidates)
	return nil
}

func unresolvedColumn(at ast.Node, parts, candidates []string) {
	fail(at, "UNRESOLVED_COLUMN", "There is no column %s.%s", quoted(parts...), sqlerr.Suggest(strings.Join(parts, "`.`"), candidates))
}

// lookup resolves a name at this level alone, and returns the length of its qualifier.
func (s scope) lookup(at ast.Node, parts []string) (*expr.Expr, int) {
	for _, parameter := range slices.Backward(s.parameters) {
		if strings.EqualFold(parameter.Name, parts[0]) {
			return s.fields(at, parameter.Ref(), parts[1:]), 0
		}
	}
	if !s.prefersItem(parts) {
		if e, skipped := s.inputColumn(at, parts); e != nil {
			return e, skipped
		}
	}
	if e := s.selected(at, parts[0]); e != nil {
		return s.fields(at, e, parts[1:]), 0
	}
	if s.timeWindows != nil && strings.EqualFold(parts[0], s.timeWindowName) {
		return s.fields(at, s.timeWindows, parts[1:]), 0
	}
	return nil, 0
}

// prefersItem reports whether the SELECT list hides the input's column of the
// same name: in ORDER BY, and in HAVING unless that column is a grouping key.
func (s scope) prefersItem(parts []string) bool {
	if s.inAggregate || s.clause != orderClause && s.clause != havingClause || len(s.itemsNamed(parts[0])) != 1 {
		return false
	}
	found, at := s.input.find(parts)
	if at > 0 {
		return false
	}
	return s.clause == orderClause || len(found) != 1 || s.keyIndex(found[0].Ref()) < 0
}

func (s scope) inputColumn(at ast.Node, parts []string) (*expr.Expr, int) {
	found, skipped := s.input.find(parts)
	if found == nil {
		return nil, 0
	}
	if len(found) > 1 {
		choices := rel.Map(found, func(c column) string { return strings.TrimPrefix(quoted(c.table, c.Name), "``.") })
		fail(at, "AMBIGUOUS_REFERENCE", "%s could be any of %s.", quoted(parts[:skipped+1]...), strings.Join(choices, ", "))
	}
	return s.fields(at, found[0].Ref(), parts[skipped+1:]), skipped
}

// selected resolves a name against the SELECT list, or returns nil.
func (s scope) selected(at ast.Node, name string) *expr.Expr {
	if s.clause < groupClause {
		return nil
	}
	items := s.itemsNamed(name)
	if s.clause == selectClause {
		items = slices.DeleteFunc(slices.Clone(items), func(i *item) bool { return !i.aliased })
	}
	switch {
	case len(items) == 0:
		return nil
	case len(items) > 1 && s.clause == selectClause:
		fail(at, "AMBIGUOUS_LATERAL_COLUMN_ALIAS", "%d earlier columns have the alias %s.", len(items), quoted(name))
	case len(items) > 1:
		fail(at, "AMBIGUOUS_REFERENCE", "%d columns of the SELECT list are named %s.", len(items), quoted(name))
	case s.clause == selectClause && (s.inAggregate || s.inWindow):
		fail(at, "UNSUPPORTED_FEATURE", "The alias %s cannot be used in an aggregate or window function of the same SELECT list.", quoted(name))
	case s.clause == groupClause:
		return items[0].value
	case s.inAggregate:
		if s.usesAggregate(items[0].value) {
			fail(at, "NESTED_AGGREGATE_FUNCTION", "%s is an aggregate, and cannot be aggregated again.", quoted(name))
		}
		return items[0].value
	case s.clause == havingClause && s.uses(items[0].value, s.isWindow):
		fail(at, "UNSUPPORTED_FEATURE", "HAVING cannot use %s, which is a window function.", quoted(name))
	}
	return s.refer(items[0])
}

// uses reports whether e needs a column that matches, itself or through pending ones.
func (b *block) uses(e *expr.Expr, matches func(expr.Column) bool) bool {
	seen := columnSet{}
	var visit func(expr.Column) bool
	visit = func(c expr.Column) bool {
		if seen[c.ID] {
			return false
		}
		seen[c.ID] = true
		return matches(c) || b.isPending(c) && slices.ContainsFunc(usedAt(b.pending[c.ID].places()), visit)
	}
	return slices.ContainsFunc(expr.FreeColumns(e), visit)
}

func (s scope) fields(at ast.Node, e *expr.Expr, names []string) *expr.Expr {
	for _, name := range names {
		e = s.field(at, e, name)
	}
	return e
}

// field binds base.name, for a struct, an array of structs or a map.
func (s scope) field(at ast.Node, base *expr.Expr, name string) *expr.Expr {
	holder := base.Type
	switch {
	case holder.Kind == types.KindMap, holder.Kind == types.KindArray && holder.Element().Kind != types.KindStruct:
		return s.call(at, expr.GetItem, base, expr.Text(name))
	case holder.Kind == types.KindArray:
		holder = holder.Element()
	case holder.Kind != types.KindStruct:
		fail(at, "INVALID_EXTRACT_BASE_FIELD_TYPE", "Cannot take %s from a value of the type %s.", quoted(name), typeName(holder))
	}
	matches := func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	i := slices.IndexFunc(holder.Fields, matches)
	if i < 0 {
		names := rel.Map(holder.Fields, func(f types.Field) string { return f.Name })
		fail(at, "FIELD_NOT_FOUND", "There is no field %s in %s.%s", quoted(name), holder, sqlerr.Suggest(name, names))
	}
	if slices.ContainsFunc(holder.Fields[i+1:], matches) {
		fail(at, "AMBIGUOUS_REFERENCE_TO_FIELDS", "Several fields of %s are named %s.", holder, quoted(name))
	}
	return s.fieldAt(at, base, i)
}

func (s scope) fieldAt(at ast.Node, base *expr.Expr, i int) *expr.Expr {
	return s.call(at, expr.GetField, base, expr.Integer(types.Int, int64(i)))
}
