package analyzer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func (a analyzer) table(t *ast.Table) *relation {
	parts := a.parts(t, t.Name)
	name := parts[len(parts)-1]
	var r *relation
	if len(parts) == 1 {
		if r = a.cteNamed(t, name); r == nil {
			r = a.viewNamed(t, name)
		}
	}
	if r == nil {
		r = a.systemTable(t, parts)
	}
	if r == nil {
		return a.hinted(name, a.stored(t, parts))
	}
	return a.hinted(name, r.as(name))
}

func (a analyzer) scan(table *catalog.Table) *relation {
	scan := plan.NewScan(table, a.newColumn)
	return newRelation(scan, scan.Output)
}

func aliased(alias *ast.Aliased, r *relation) *relation {
	condition := "ASSIGNMENT_ARITY_MISMATCH"
	switch alias.Input.(type) {
	case *ast.Values:
		condition = "INVALID_INLINE_TABLE"
	case *ast.TableFunction:
		condition = "NUM_TABLE_VALUE_ALIASES_MISMATCH"
	}
	return r.renamed(alias, alias.Columns, condition).as(alias.Name)
}

var joinHints = map[string]plan.JoinStrategy{
	"BROADCAST": plan.Broadcast, "BROADCASTJOIN": plan.Broadcast, "MAPJOIN": plan.Broadcast,
	"SHUFFLE_HASH": plan.ShuffledHash,
	"MERGE":        plan.SortMerge, "MERGEJOIN": plan.SortMerge, "SHUFFLE_MERGE": plan.SortMerge,
}

// withHints notes the join hints of a SELECT. As in Spark, hints that mean nothing are ignored.
func (a analyzer) withHints(hints []ast.Hint) analyzer {
	a.hints = map[string]plan.JoinStrategy{}
	for _, hint := range slices.Backward(hints) {
		for _, arg := range hint.Args {
			if name, ok := arg.(*ast.Name); ok && name.Computed == nil && joinHints[hint.Name] != plan.AnyStrategy {
				a.hints[strings.ToLower(name.Parts[len(name.Parts)-1])] = joinHints[hint.Name]
			}
		}
	}
	return a
}

func (a analyzer) hinted(name string, r *relation) *relation {
	strategy, ok := a.hints[strings.ToLower(name)]
	if _, already := r.node.(*plan.Hint); !ok || already {
		return r
	}
	return r.over(&plan.Hint{Unary: plan.Over(r.node), Strategy: strategy})
}

func (a analyzer) values(v *ast.Values) *relation {
	const condition = "INVALID_INLINE_TABLE"
	s := a.newBlock(oneRow()).in(otherClause)
	node := &plan.Values{}
	for _, row := range v.Rows {
		cells := []ast.Expr{row}
		if tuple, ok := row.(*ast.Row); ok {
			cells = tuple.Items
		} else if c, ok := row.(*ast.Call); ok && a.functionName(c) == "struct" && !slices.ContainsFunc(c.Args, isStar) {
			cells = c.Args
		}
		if len(node.Tuples) > 0 && len(cells) != len(node.Tuples[0]) {
			fail(row, condition, "This row of VALUES has %d columns, but the first has %d.", len(cells), len(node.Tuples[0]))
		}
		node.Tuples = append(node.Tuples, rel.Map(cells, func(cell ast.Expr) *expr.Expr {
			if alias, ok := cell.(*ast.Alias); ok {
				cell = alias.Expr
			}
			value := s.bind(cell)
			if !value.IsConstant() {
				fail(cell, condition, "VALUES takes constants, unlike %s.", s.label(cell))
			}
			return value
		}))
	}
	for i := range node.Tuples[0] {
		ts := rel.Map(node.Tuples, func(tuple []*expr.Expr) types.Type { return tuple[i].Type })
		t, ok := coerce.CommonBy(coerce.WiderWithoutStrings, a.binder.Mode, ts...)
		if !ok {
			fail(v, condition, "The values in column %d of VALUES have no type in common.", i+1)
		}
		for _, tuple := range node.Tuples {
			tuple[i] = a.cast(v, tuple[i], t)
		}
		node.Output = append(node.Output, a.newColumn("col"+strconv.Itoa(i+1), t))
	}
	return newRelation(node, node.Output)
}

func (a analyzer) tableFunction(c *ast.Call) *relation {
	name := a.functionName(c)
	if name == "range" {
		return a.numberRange(c)
	}
	if a.generatorCalled(c) != nil {
		return a.generated(oneRow(), c, false)
	}
	r := a.userTable(c)
	if r == nil {
		fail(c, "UNRESOLVABLE_TABLE_VALUED_FUNCTION", "%s is not a table function, such as range or explode.", quoted(name))
	}
	return r
}

// numberRange is range([start,] end[, step[, partitions]]).
func (a analyzer) numberRange(c *ast.Call) *relation {
	if len(c.Args) < 1 || len(c.Args) > 4 {
		fail(c, "WRONG_NUM_ARGS", "`range` cannot take %d arguments. Usage: range([start,] end[, step[, partitions]]).", len(c.Args))
	}
	args := rel.Map(c.Args, func(e ast.Expr) int64 {
		value := a.constant(e, "NON_FOLDABLE_ARGUMENT", "An argument of range")
		if value.Value.Null || !value.Type.IsNumeric() && value.Type.Kind != types.KindString {
			fail(e, "UNEXPECTED_INPUT_TYPE", "The arguments of range are numbers that are not NULL.")
		}
		return a.fold(a.cast(e, value, types.BigInt)).Value.Int
	})
	if len(args) == 1 {
		args = []int64{0, args[0]}
	}
	args = append(args, 1)
	if args[2] == 0 {
		fail(c, "FAILED_FUNCTION_CALL", "The step of range cannot be 0.")
	}
	output := []expr.Column{a.newColumn("id", types.BigInt)}
	return newRelation(&plan.Range{Leaf: plan.Leaf{Output: output}, Start: args[0], End: args[1], Step: args[2]}, output)
}

func (a analyzer) sample(s *ast.Sample) *relation {
	r := a.relation(s.Input)
	if s.Rows != nil {
		return r.over(&plan.Limit{Unary: plan.Over(r.node), Count: a.rowCount(s.Rows, 0)})
	}
	var seed []*expr.Expr
	if s.Seed != nil {
		seed = append(seed, expr.Integer(types.BigInt, *s.Seed))
	}
	fraction := expr.Literal(types.Double, vector.Value{Float: s.Fraction})
	return r.over(rel.Filter(r.node, a.call(s, expr.Less, a.call(s, "rand", seed...), fraction)))
}
