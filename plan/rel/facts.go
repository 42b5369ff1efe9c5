package rel

import (
	"slices"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
)

// IsEmpty reports whether n is a list of no rows.
func IsEmpty(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Tuples) == 0
}

// HasOneRow reports whether n is proven to give exactly one row.
func HasOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Tuples) == 1
	case *plan.Aggregate:
		return len(n.Keys) == 0 && n.Phase != plan.Partial
	case *plan.Project, *plan.Sort, *plan.Window, *plan.Hint:
		return HasOneRow(*n.Inputs()[0])
	case *plan.With:
		return HasOneRow(n.Input)
	case *plan.Join:
		if n.Kind == plan.InnerJoin {
			return n.Condition == nil && len(n.Keys) == 0 && HasOneRow(n.Right) && HasOneRow(n.Left)
		}
		return (n.Kind == plan.SingleJoin || n.Kind == plan.MarkJoin) && HasOneRow(n.Left)
	}
	return false
}

// IsUnique reports whether it is proven that no two rows of n agree on all of columns.
func IsUnique(n plan.Node, columns Set) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Tuples) <= 1
	case *plan.Range:
		return len(n.Output) > 0 && columns.Has(n.Output[0].ID)
	case *plan.Aggregate:
		return n.Phase != plan.Partial && len(columns.Pick(plan.BoundColumns(n.Keys))) == len(n.Keys)
	case *plan.Limit:
		return n.Count == 1 || IsUnique(n.Input, columns)
	case *plan.Filter, *plan.Sort, *plan.Window, *plan.Hint:
		return IsUnique(*n.Inputs()[0], columns)
	case *plan.With:
		return IsUnique(n.Input, columns)
	case *plan.Project:
		return IsUnique(n.Input, Sources(n.Bindings, columns))
	case *plan.Join:
		switch n.Kind {
		case plan.SemiJoin, plan.AntiJoin, plan.MarkJoin, plan.SingleJoin:
			return IsUnique(n.Left, columns)
		case plan.InnerJoin, plan.LeftJoin:
			return MatchesOnce(n) && IsUnique(n.Left, columns)
		}
	}
	return false
}

// Sources returns the input columns that bindings copy into one of columns.
func Sources(bindings []plan.Binding, columns Set) (sources Set) {
	for _, b := range bindings {
		if b.Expr.Op == expr.OpColumn && columns.Has(b.Column.ID) {
			sources.Add(b.Expr.Column)
		}
	}
	return sources
}

// MatchesOnce reports whether it is proven that no left row of j has two matches.
func MatchesOnce(j *plan.Join) bool {
	var matched Set
	keys, _ := JoinKeys(j)
	for _, key := range keys {
		if key.Right.Op == expr.OpColumn {
			matched.Add(key.Right.Column)
		}
	}
	return IsUnique(j.Right, matched)
}

// NullIfNull returns the columns of which any one, being NULL, makes e NULL.
func NullIfNull(e *expr.Expr) (columns Set) {
	switch {
	case e.Op == expr.OpColumn:
		columns.Add(e.Column)
	case e.Is(expr.In):
		return NullIfNull(e.Args[0])
	case e.Op == expr.OpCall && e.Function().Strict:
		for _, arg := range e.Args {
			columns = columns.Union(NullIfNull(arg))
		}
	}
	return columns
}

// RejectsNull returns the columns that are not NULL wherever condition, which may be nil, is TRUE.
func RejectsNull(condition *expr.Expr) (columns Set) {
	switch {
	case condition == nil:
	case condition.Is(expr.And):
		for _, term := range condition.Args {
			columns = columns.Union(RejectsNull(term))
		}
	case condition.Is(expr.Or):
		columns = RejectsNull(condition.Args[0])
		for _, term := range condition.Args[1:] {
			columns = columns.Intersect(RejectsNull(term))
		}
	case condition.Is(expr.IsNotNull):
		return NullIfNull(condition.Args[0])
	default:
		return NullIfNull(condition)
	}
	return columns
}

// EqualIsIdentical reports whether equal values of t cannot be told apart, as 0.0 and -0.0 can.
func EqualIsIdentical(t types.Type) bool {
	return !t.Holds(types.KindFloat, types.KindDouble)
}

// SameTable reports whether two scans' tables have the same rows.
func SameTable(t, u *catalog.Table) bool {
	return t == u || !t.IsView() && t.Name == u.Name && t.Format == u.Format && len(t.Columns) == len(u.Columns) && slices.Equal(t.Files, u.Files) &&
		(t.Keyed == nil || *t.Keyed == *u.Keyed)
}

// IsSorted reports whether the rows of a plan are sorted.
func IsSorted(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Sort:
		return true
	case *plan.Scan:
		return n.InOrder
	case *plan.Project, *plan.Filter, *plan.Limit, *plan.Generate:
		return IsSorted(*n.Inputs()[0])
	}
	return false
}

// IgnoresOrder reports whether an aggregate call is known not to depend on the order of its rows.
func IgnoresOrder(call *expr.Expr) bool {
	return SkipsNulls(call) || slices.Contains([]string{
		expr.Count, "count_if", "bool_and", "bool_or", "stddev_samp", "stddev_pop", "var_samp", "var_pop", "corr", "covar_samp", "covar_pop",
	}, call.Name)
}

// SkipsNulls reports whether an aggregate call is known to pass over the rows at which its one argument is NULL.
func SkipsNulls(call *expr.Expr) bool {
	return len(call.Args) == 1 && slices.Contains([]string{expr.Count, "sum", "avg", "min", "max"}, call.Name)
}

// IgnoresRepeats reports whether an aggregate call is known to give the same for a row seen twice.
func IgnoresRepeats(call *expr.Expr) bool { return call.Is("min") || call.Is("max") }

// Unchanging returns the columns that all of an Expand's projections compute alike.
func Unchanging(n *plan.Expand) (bindings []plan.Binding) {
	for i, c := range n.Output {
		first := n.Projections[0][i]
		if !slices.ContainsFunc(n.Projections, func(p []*expr.Expr) bool { return !p[i].Equal(first) }) {
			bindings = append(bindings, plan.Binding{Column: c, Expr: first})
		}
	}
	return bindings
}

// PartitionColumns returns the columns on which all rows of one of n's partitions are identical.
func PartitionColumns(n *plan.Window) (columns Set) {
	for _, e := range n.PartitionBy {
		if e.Op == expr.OpColumn && EqualIsIdentical(e.Type) {
			columns.Add(e.Column)
		}
	}
	return columns
}

// CallList is aggregate calls among which a repeated one is found quickly.
type CallList struct {
	Calls []plan.AggregateCall
	index expr.Index
}

// ListCalls returns a list that starts with calls.
func ListCalls(calls []plan.AggregateCall) (l CallList) {
	for _, call := range calls {
		l.Add(call)
	}
	return l
}

// Find returns the position of a call that computes the same as call, or -1.
func (l *CallList) Find(call plan.AggregateCall) int {
	return l.index.Find(call.Call, call.Filter, distinctMark(call))
}

// Add appends call.
func (l *CallList) Add(call plan.AggregateCall) {
	l.index.Add(call.Call, call.Filter, distinctMark(call))
	l.Calls = append(l.Calls, call)
}

func distinctMark(call plan.AggregateCall) *expr.Expr {
	if call.Distinct {
		return expr.Bool(true)
	}
	return nil
}

// HasLambda reports whether a part of e is evaluated for each element of something.
func HasLambda(e *expr.Expr) bool {
	return e.Any(func(node *expr.Expr) bool { return node.Op == expr.OpLambda })
}

// AsKey returns term as an equality between an expression over left and one over right.
func AsKey(term *expr.Expr, left, right Set) (key plan.JoinKey, ok bool) {
	if !IsEquality(term) || term.IsVolatile() {
		return key, false
	}
	key.Left, key.Right = term.Args[0], term.Args[1]
	if term.Is(expr.NullSafeEq) {
		key.Nulls = plan.NullsEqual
	}
	if !left.Touches(key.Left) {
		key.Left, key.Right = key.Right, key.Left
	}
	return key, left.Touches(key.Left) && left.Covers(key.Left) && right.Touches(key.Right) && right.Covers(key.Right)
}

// JoinKeys returns the keys of j, whether or not they have been drawn from its condition, and its other terms.
func JoinKeys(j *plan.Join) (keys []plan.JoinKey, rest []*expr.Expr) {
	if len(j.Keys) > 0 || j.Condition == nil {
		return j.Keys, j.Condition.Conjuncts()
	}
	left, right := Output(j.Left), Output(j.Right)
	for _, term := range j.Condition.Conjuncts() {
		if key, ok := AsKey(term, left, right); ok {
			keys = append(keys, key)
		} else {
			rest = append(rest, term)
		}
	}
	return keys, rest
}
