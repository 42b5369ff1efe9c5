package rewrite

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/plan/rel"
)

// PushLimits tells the nodes below a Limit how many of their rows can matter.
func PushLimits(_ *rel.Context, root *plan.Node) {
	rel.Down(root, func(n plan.Node) plan.Node {
		limit, ok := n.(*plan.Limit)
		if !ok || limit.Count <= 0 || limit.Offset+limit.Count < 0 {
			return n
		}
		if keepFirst(limit.Input, limit.Offset+limit.Count) && limit.Offset == 0 {
			return limit.Input
		}
		return n
	})
}

// Whoever asks for up to glanceRows of a table expects its first ones, which one thread gives at once.
const glanceRows = 10_000

// keepFirst lets n stop after count rows, and reports whether it will.
func keepFirst(n plan.Node, count int64) bool {
	limit := func(input *plan.Node) { *input = &plan.Limit{Unary: plan.Over(*input), Count: count} }
	switch n := n.(type) {
	case *plan.Sort:
		if n.Top == 0 || count < n.Top {
			n.Top = count
		}
		return true
	case *plan.Scan:
		n.Serial = n.Serial || count <= glanceRows
	case *plan.Project:
		return keepFirst(n.Input, count)
	case *plan.With:
		return keepFirst(n.Input, count)
	case *plan.Aggregate:
		if len(n.Calls) == 0 {
			n.Enough = count
		}
	case *plan.Union:
		for i := range n.Arms {
			limit(&n.Arms[i])
		}
	case *plan.Join:
		if n.Kind == plan.LeftJoin || n.Kind == plan.MarkJoin {
			limit(&n.Left)
		}
	}
	return false
}

// ProjectAfterTop computes what a top-N does not sort by only for the rows that it keeps.
func ProjectAfterTop(_ *rel.Context, root *plan.Node) {
	rel.Up(root, func(n plan.Node) plan.Node {
		sort, ok := n.(*plan.Sort)
		if !ok || sort.Top == 0 {
			return n
		}
		project, ok := sort.Input.(*plan.Project)
		if !ok {
			return n
		}
		output, keys := rel.Pass(project.Columns()), rel.Uses(rel.Map(sort.Keys, func(k plan.SortKey) *expr.Expr { return k.Expr })...)
		var early []plan.Binding
		var late []*expr.Expr
		for i, b := range project.Bindings {
			if b.Expr.Op != expr.OpCall || keys.Has(b.Column.ID) || b.Expr.IsVolatile() {
				early = append(early, b)
			} else {
				output[i], late = b, append(late, b.Expr)
			}
		}
		if len(late) == 0 {
			return n
		}
		project.Bindings = early
		rel.Expose(project, expr.FreeColumns(late...))
		return rel.Project(sort, output)
	})
}

// LimitRanks tells a window when only the first ranks of each partition pass the filter above it.
func LimitRanks(_ *rel.Context, root *plan.Node) {
	rel.Each(*root, func(filter *plan.Filter) {
		window, ok := filter.Input.(*plan.Window)
		// Other functions may look at the rows that would be left out.
		if !ok || len(window.OrderBy) == 0 || slices.ContainsFunc(window.Calls, func(c plan.WindowCall) bool {
			return !c.Call.Is(expr.RowNumber) && !c.Call.Is("rank") && !c.Call.Is("dense_rank")
		}) {
			return
		}
		for _, term := range filter.Condition.Conjuncts() {
			if !term.Is(expr.LessEq) && !term.Is(expr.Less) && !term.Is(expr.Eq) || term.Args[1].Op != expr.OpLiteral {
				continue
			}
			// rank() never passes row_number(), but it may pass dense_rank().
			bounds := func(c plan.WindowCall) bool { return c.Column.Ref().Equal(term.Args[0]) && !c.Call.Is("dense_rank") }
			if bound := term.Args[1].Value.Int; bound > 0 && slices.ContainsFunc(window.Calls, bounds) {
				window.RankLimit = bound
			}
		}
	})
}
