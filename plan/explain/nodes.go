package explain

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
)

var (
	kindNames = [...]string{
		plan.InnerJoin: "inner", plan.LeftJoin: "left", plan.RightJoin: "right", plan.FullJoin: "full",
		plan.SemiJoin: "semi", plan.AntiJoin: "anti", plan.RightSemiJoin: "right semi", plan.RightAntiJoin: "right anti",
		plan.SingleJoin: "single", plan.MarkJoin: "mark",
	}
	strategyNames = [...]string{
		plan.AnyStrategy: "", plan.Broadcast: "Broadcast", plan.ShuffledHash: "ShuffledHash", plan.SortMerge: "SortMerge",
	}
	keyOperators = [...]string{plan.NullsDiffer: "=", plan.NullsEqual: "<=>", plan.NullsUnknown: "IN"}
	phaseNames   = [...]string{plan.Complete: "", plan.Partial: "Partial", plan.Final: "Final"}
)

// line is a node's name and then its properties.
type line []string

// add appends a property, unless its value is empty.
func (l line) add(label, value string) line {
	if value == "" {
		return l
	}
	return append(l, strings.TrimSpace(label+" "+value))
}

// Line returns what EXPLAIN says of n itself: its name, and then its properties.
func Line(n plan.Node) string {
	l := line{reflect.TypeOf(n).Elem().Name()}
	switch n := n.(type) {
	case *plan.Scan:
		if n.ByID {
			l[0] = "FetchById"
		} else if n.Table.Cached != nil {
			l[0] = "CachedScan"
		}
		l = l.add("", n.Table.Name).add("", list(n.Columns(), column)).add("where", text(n.Filter)).
			add("only", list(n.Narrowed, func(c expr.Column) string { return column(c) + ": " + c.Type.String() })).
			add("key filters", list(n.KeyFilters, func(f plan.KeyFilter) string { return keyFilter(n, f) })).
			add("", when(len(n.Cutoffs) > 0, "up to a cutoff")).add("", when(n.Extremes, "extremes only")).add("", when(n.Whole, "in every task"))
	case *plan.Values:
		l = l.add("", list(n.Output, column)).add("rows", fmt.Sprint(len(n.Tuples)))
	case *plan.Range:
		l = l.add("", list(n.Output, column)).add("", fmt.Sprintf("from %d to %d step %d", n.Start, n.End, n.Step))
	case *plan.SharedScan:
		l = l.add("", shared(n.Shared)).add("", list(n.Output, column))
	case *plan.With:
		l = l.add("", shared(n.Shared))
	case *plan.Recursive:
		l = l.add("", shared(n.Shared)).add("", list(n.Output, column))
	case *plan.Filter:
		l = l.add("", text(n.Condition))
	case *plan.Project:
		l = l.add("", list(n.Bindings, binding))
	case *plan.Expand:
		l = l.add("", list(n.Output, column)).add("projections", fmt.Sprint(len(n.Projections)))
	case *plan.Generate:
		l = l.add("", when(n.Outer, "outer")).add("", list(n.Fields, column)).add("from", text(n.Array))
	case *plan.Limit:
		l = l.add("", when(n.Count != plan.NoLimit, fmt.Sprint(n.Count))).add("offset", positive(n.Offset))
	case *plan.Sort:
		l = l.add("", list(n.Keys, sortKey)).add("top", positive(n.Top))
	case *plan.Union:
		l = l.add("", list(n.Output, column))
	case *plan.Write:
		l = l.add("", n.Table.Name).add("as", n.Table.Format).add("by", list(n.Keys, column))
	case *plan.Hint:
		l = l.add("", strategyNames[n.Strategy])
	case *plan.Aggregate:
		l = line{phaseNames[n.Phase] + l[0]}.add("by", list(n.Keys, binding)).add("computes", list(n.Calls, aggregateCall))
	case *plan.Window:
		l = l.add("", list(n.Calls, func(c plan.WindowCall) string { return column(c.Column) + " := " + text(c.Call) })).
			add("partition by", list(n.PartitionBy, text)).add("order by", list(n.OrderBy, sortKey)).
			add("rank limit", positive(n.RankLimit))
	case *plan.Exchange:
		l = l.add("", n.Kind.String()).add("by", list(n.Keys, text))
	case *plan.Join:
		l = join(n)
	}
	return strings.Join(l, " ")
}

func join(j *plan.Join) line {
	key := func(k plan.JoinKey) string { return text(k.Left) + " " + keyOperators[k.Nulls] + " " + text(k.Right) }
	publish := func(f plan.RuntimeFilter) string { return fmt.Sprintf("f%d: %s", f.ID, text(j.Keys[f.Key].Right)) }
	return line{strategyNames[j.Strategy] + "Join"}.add("", when(j.Dependent, "dependent")).add("", kindNames[j.Kind]).
		add("", when(j.Kind == plan.MarkJoin, column(j.Mark))).add("on", list(j.Keys, key)).
		add("where", text(j.Condition)).add("test", text(j.Test)).add("publishes", list(j.Publish, publish))
}

func keyFilter(scan *plan.Scan, f plan.KeyFilter) string {
	at := plan.Positions(scan.Output, []expr.Column{{ID: f.Column}})[0]
	return fmt.Sprintf("f%d: %s", f.ID, column(scan.Output[at]))
}

func aggregateCall(c plan.AggregateCall) string {
	return strings.Join(line{column(c.Column), ":="}.add("", when(c.Distinct, "distinct")).
		add("", text(c.Call)).add("filter", text(c.Filter)), " ")
}

func sortKey(k plan.SortKey) string {
	return text(k.Expr) + when(k.Descending, " desc") +
		when(k.Descending && k.NullsFirst, " nulls first") + when(!k.Descending && !k.NullsFirst, " nulls last")
}

func binding(b plan.Binding) string {
	if b.Expr.Op == expr.OpColumn && b.Expr.Name == b.Column.Name {
		return column(b.Column)
	}
	return column(b.Column) + " := " + text(b.Expr)
}

func column(c expr.Column) string { return text(c.Ref()) }

func shared(id int) string { return fmt.Sprintf("s%d", id) }

// maxText keeps a line readable when an expression lists thousands of values.
const maxText = 400

func text(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	whole := e.String()
	cut := fmt.Sprintf("%.*s", maxText, whole)
	return cut + when(len(cut) < len(whole), "…")
}

func list[T any](items []T, show func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = show(item)
	}
	return when(len(parts) > 0, "["+strings.Join(parts, ", ")+"]")
}

func positive(n int64) string { return when(n > 0, fmt.Sprint(n)) }

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}
