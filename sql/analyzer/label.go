package analyzer

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/plan/rel"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/vector/types"
)

// columnName returns the name that Spark gives to a bound item without an alias.
func (s scope) columnName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Name:
		if parts := s.spellings[e]; parts != nil {
			return parts[len(parts)-1]
		}
	case *ast.Field:
		return e.Name
	case *ast.Cast:
		inner := e.Expr
		for cast, ok := inner.(*ast.Cast); ok; cast, ok = inner.(*ast.Cast) {
			inner = cast.Expr
		}
		if name, ok := inner.(*ast.Name); ok && len(s.spellings[name]) == 1 {
			return s.spellings[name][0]
		}
	}
	return s.label(e)
}

// label writes a bound expression as Spark does in column names and messages.
func (s scope) label(e ast.Expr) string {
	w := labeler{scope: s}
	w.expr(e)
	return w.String()
}

type labeler struct {
	scope
	strings.Builder
}

// format writes pattern with the next of args in place of each $.
func (w *labeler) format(pattern string, args ...ast.Expr) {
	for _, arg := range args {
		var before string
		before, pattern, _ = strings.Cut(pattern, "$")
		w.WriteString(before)
		w.expr(arg)
	}
	w.WriteString(pattern)
}

func (w *labeler) list(open string, items []ast.Expr, end string) {
	w.WriteString(open)
	for i, e := range items {
		if i > 0 {
			w.WriteString(", ")
		}
		w.expr(e)
	}
	w.WriteString(end)
}

func (w *labeler) expr(e ast.Expr) {
	switch e := e.(type) {
	case *ast.Literal:
		w.constant(w.literal(e))
	case *ast.Interval:
		w.constant(interval(e))
	case *ast.Parameter:
		w.constant(w.parameter(e))
	case *ast.Name:
		if parts := w.spellings[e]; parts != nil {
			w.WriteString(strings.Join(parts, "."))
		} else {
			w.WriteString(strings.ToLower(strings.Join(e.Parts, ".")) + "()")
		}
	case *ast.Star:
		w.WriteString(strings.Join(rel.Map(w.starItems(e), func(i *item) string { return i.name }), ", "))
	case *ast.Alias:
		w.expr(e.Expr)
		w.WriteString(" AS " + e.Names[0])
	case *ast.Operator:
		w.operator(e)
	case *ast.Call:
		w.function(e)
	case *ast.Case:
		w.conditional(e)
	case *ast.Cast:
		if e.Try {
			w.WriteString("TRY_")
		}
		w.format("CAST($ AS ", e.Expr)
		w.WriteString(typeName(resolveType(e.Type)) + ")")
	case *ast.Row:
		w.list("struct(", e.Items, ")")
	case *ast.Subscript:
		w.format("$[$]", e.Base, e.Index)
	case *ast.Field:
		w.expr(e.Base)
		w.WriteString("." + e.Name)
	case *ast.Lambda:
		w.format("lambdafunction($"+strings.Repeat(", namedlambdavariable()", len(e.Parameters))+")", e.Body)
	case *ast.NamedArgument:
		w.expr(e.Value)
	case *ast.Subquery:
		if e.Kind == ast.InSubquery {
			w.format("($ IN (listquery()))", e.Value)
		} else {
			w.WriteString([]string{ast.ScalarSubquery: "scalarsubquery()", ast.ExistsSubquery: "exists()"}[e.Kind])
		}
	}
}

func (w *labeler) constant(literal *expr.Expr) {
	switch t := literal.Type; {
	case literal.Value.Null:
		w.WriteString("NULL")
	case t.IsIntegral():
		w.WriteString(strconv.FormatInt(literal.Value.Int, 10))
	case t.Kind == types.KindBinary:
		fmt.Fprintf(w, "X'%X'", literal.Value.Text)
	case coerce.IsDatetime(t):
		fmt.Fprintf(w, "%s '%s'", typeName(t), w.text(literal))
	default:
		w.WriteString(w.text(literal))
	}
}

var operatorLabels = map[string]string{
	"negative": "(- $)", "positive": "(+ $)", "~": "~$", "not": "(NOT $)", "isnull": "($ IS NULL)", "isnotnull": "($ IS NOT NULL)",
	"between": "between($, $, $)", "ilike": "ilike($, $)", "rlike": "RLIKE($, $)", "like": "$ LIKE $",
	"likeany": "likeany($)", "likeall": "likeall($)", "ilikeany": "likeany(lower($))", "ilikeall": "likeall(lower($))",
}

func (w *labeler) operator(op *ast.Operator) {
	switch pattern := operatorLabels[op.Op]; {
	case op.Op == "like" && len(op.Args) == 3:
		w.format("$ LIKE $ ESCAPE '$'", op.Args...)
	case pattern != "":
		w.format(pattern, op.Args[:strings.Count(pattern, "$")]...)
	case op.Op == "in":
		w.format("($ IN ", op.Args[0])
		w.list("(", op.Args[1:], "))")
	default:
		symbol := op.Op
		if symbol == "and" || symbol == "or" {
			symbol = strings.ToUpper(symbol)
		}
		w.format(strings.Repeat("(", len(op.Args)-1)+"$", op.Args[0])
		for _, arg := range op.Args[1:] {
			w.format(" "+symbol+" $)", arg)
		}
	}
}

func (w *labeler) conditional(c *ast.Case) {
	w.WriteString("CASE")
	for _, branch := range c.Branches {
		if c.Operand != nil {
			w.format(" WHEN ($ = $) THEN $", c.Operand, branch.Condition, branch.Result)
		} else {
			w.format(" WHEN $ THEN $", branch.Condition, branch.Result)
		}
	}
	if c.Else != nil {
		w.format(" ELSE $", c.Else)
	}
	w.WriteString(" END")
}

// callLabels holds the calls that Spark writes in a way of their own, by name and number of arguments.
var callLabels = map[string]string{
	"window/2": "window", "window/3": "window", "window/4": "window",
	"if/3": "(IF($, $, $))", "extract/2": "extract($ FROM $)",
	"trim/2": "TRIM(BOTH $ FROM $)", "ltrim/2": "TRIM(LEADING $ FROM $)", "rtrim/2": "TRIM(TRAILING $ FROM $)",
	"substr/2": "substr($, $, 2147483647)", "substring/2": "substring($, $, 2147483647)",
	"round/1": "round($, 0)", "bround/1": "bround($, 0)", "split/2": "split($, $, -1)",
	"lag/1": "lag($, 1, NULL)", "lag/2": "lag($, $, NULL)", "lead/1": "lead($, 1, NULL)", "lead/2": "lead($, $, NULL)",
	"rank/0": "RANK()", "dense_rank/0": "DENSE_RANK()", "percent_rank/0": "PERCENT_RANK()",
}

func (w *labeler) function(c *ast.Call) {
	if spelt := w.userCalls[c]; spelt != nil {
		w.list(spelt.Name.Parts[0]+"(", spelt.Args, ")")
		return
	}
	name := w.functionName(c)
	switch pattern := callLabels[name+"/"+strconv.Itoa(len(c.Args))]; {
	case pattern != "":
		w.format(pattern, c.Args[:strings.Count(pattern, "$")]...)
	case c.Distinct:
		w.list(name+"(DISTINCT ", c.Args, ")")
	case name == expr.Count && countsRows(c):
		w.WriteString("count(1)")
	default:
		w.list(name+"(", c.Args, ")")
	}
	if c.WithinGroup != nil {
		w.WriteString(" WITHIN GROUP (")
		w.orderBy(c.WithinGroup)
		w.WriteString(")")
	}
	if c.Filter != nil {
		w.format(" FILTER (WHERE $)", c.Filter)
	}
	if c.Over != nil {
		w.window(w.windowSpec(c.Over), lookupFunction(name).Kind == expr.Window)
	}
}

func (w *labeler) orderBy(keys []ast.SortKey) {
	separator := "ORDER BY "
	for _, key := range keys {
		direction, nulls := " ASC", " NULLS LAST"
		if key.Descending {
			direction = " DESC"
		}
		if key.NullsFirst {
			nulls = " NULLS FIRST"
		}
		w.format(separator+"$"+direction+nulls, key.Expr)
		separator = ", "
	}
}

var boundLabels = [...]string{
	ast.UnboundedPreceding: "UNBOUNDED PRECEDING", ast.Preceding: " PRECEDING", ast.CurrentRow: "CURRENT ROW",
	ast.Following: " FOLLOWING", ast.UnboundedFollowing: "UNBOUNDED FOLLOWING",
}

func (w *labeler) window(spec *ast.Window, ranking bool) {
	w.WriteString(" OVER (")
	if spec.PartitionBy != nil {
		w.list("PARTITION BY ", spec.PartitionBy, " ")
	}
	frame := &ast.Frame{End: ast.Bound{Kind: ast.UnboundedFollowing}}
	if spec.OrderBy != nil {
		w.orderBy(spec.OrderBy)
		w.WriteString(" ")
		frame = &ast.Frame{Range: !ranking, End: ast.Bound{Kind: ast.CurrentRow}}
	}
	separator := "ROWS BETWEEN "
	if frame = cmp.Or(spec.Frame, frame); frame.Range {
		separator = "RANGE BETWEEN "
	}
	for _, bound := range []ast.Bound{frame.Start, frame.End} {
		if w.WriteString(separator); bound.Offset != nil {
			w.expr(bound.Offset)
		}
		w.WriteString(boundLabels[bound.Kind])
		separator = " AND "
	}
	w.WriteString(")")
}
