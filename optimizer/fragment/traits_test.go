package fragment

import (
	"slices"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/types"
)

func TestRepeatable(t *testing.T) {
	rows := plan.Over(&plan.Range{})
	call := func(name string, arg types.Type) *expr.Expr { return expr.NewCall(name, arg, expr.Null(arg)) }
	aggregate := func(e *expr.Expr) plan.Node {
		return &plan.Aggregate{Unary: rows, Calls: []plan.AggregateCall{{Call: e}}}
	}
	window := func(e *expr.Expr, frame plan.Frame) plan.Node {
		return &plan.Window{Unary: rows, Calls: []plan.WindowCall{{Call: e, Frame: frame}}}
	}
	current := plan.Bound{Kind: plan.CurrentRow}
	for i, c := range []struct {
		root plan.Node
		want bool
	}{
		{aggregate(call("sum", types.BigInt)), true},
		{aggregate(call("sum", types.Double)), false},
		{aggregate(call("first", types.BigInt)), false},
		{window(call("sum", types.BigInt), plan.Frame{Range: true, End: current}), true},
		{window(call("sum", types.BigInt), plan.Frame{End: current}), false},
		{window(call("row_number", types.Int), plan.Frame{}), false},
		{&plan.Project{Unary: rows, Bindings: []plan.Binding{{Expr: call("rand", types.Double)}}}, false},
		{&plan.Sort{Unary: rows}, true},
		{&plan.Sort{Unary: rows, Top: 1}, false},
		{&plan.Limit{Unary: rows}, false},
	} {
		if got := Repeatable(&plan.Fragment{Root: &plan.Exchange{Unary: plan.Over(c.root)}}); got != c.want {
			t.Errorf("case %d gives %v", i, got)
		}
	}
}

func TestOnlySidesWhoseRowsAreIndependentAreDivided(t *testing.T) {
	for kind, want := range map[plan.JoinKind][]int{
		plan.InnerJoin: {0, 1}, plan.FullJoin: nil,
		plan.LeftJoin: {0}, plan.SemiJoin: {0}, plan.AntiJoin: {0}, plan.SingleJoin: {0}, plan.MarkJoin: {0},
		plan.RightJoin: {1}, plan.RightSemiJoin: {1}, plan.RightAntiJoin: {1},
	} {
		join := &plan.Join{Kind: kind, Left: &plan.Receive{Kind: plan.HashExchange}, Right: &plan.Receive{Stage: 1, Kind: plan.HashExchange}}
		if got := FreedomOf(&plan.Fragment{Root: join}).Divisible; !slices.Equal(got, want) {
			t.Errorf("kind %d may divide %v, want %v", kind, got, want)
		}
		if got := FreedomOf(&plan.Fragment{Root: &plan.Aggregate{Unary: plan.Over(join)}}).Divisible; got != nil {
			t.Errorf("under a grouping, kind %d may divide %v", kind, got)
		}
	}
}
