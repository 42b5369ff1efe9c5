package window

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/ranking"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector/sortkey"
)

// newFunction picks the quickest way to compute a call.
func (e *evaluation) newFunction(c plan.WindowCall) (function, error) {
	call := c.Call
	switch call.Name {
	case expr.RowNumber:
		return e.rowNumber(), nil
	case ranking.Rank:
		return e.rank(), nil
	case ranking.DenseRank:
		return e.denseRank(), nil
	case ranking.PercentRank:
		return e.percentRank(), nil
	case ranking.CumeDist:
		return e.cumeDist(), nil
	case ranking.NTile:
		return e.ntile(call.Args[0].Value.Int), nil
	case ranking.Lag:
		return e.shift(call, -call.Args[1].Value.Int, c.IgnoreNulls), nil
	case ranking.Lead:
		return e.shift(call, call.Args[1].Value.Int, c.IgnoreNulls), nil
	case ranking.NthValue:
		return e.nth(call.Args[0], e.frame(c.Frame), call.Args[1].Value.Int, c.IgnoreNulls, expr.Null(call.Type)), nil
	}
	return e.newAggregate(call, e.frame(c.Frame))
}

func (e *evaluation) newAggregate(call *expr.Expr, f *frame) (function, error) {
	running := f.Start.Kind == plan.Unbounded
	switch call.Name {
	case expr.Count:
		return e.count(call.Args, f), nil
	case "first", "any_value":
		return e.nth(call.Args[0], f, 1, call.Args[1].Value.Int != 0, expr.Null(call.Type)), nil
	case "last":
		return e.nth(call.Args[0], f, -1, call.Args[1].Value.Int != 0, expr.Null(call.Type)), nil
	case "min", "max":
		if running && f.End.Kind != plan.Unbounded && sortkey.HasOrdinals(call.Type.Physical()) {
			return e.runningExtreme(call.Args[0], f, call.Name == "min"), nil
		}
	}
	tree := &tree{e: e, call: call, frame: f}
	accumulator, err := tree.newAccumulator()
	if err != nil {
		return nil, err
	}
	if totaler, ok := accumulator.(expr.Totaler); ok {
		switch arg := call.Args[0]; {
		case !arg.Type.IsFloating() && arg.Type.Precision <= maxPrefixDigits:
			return e.total(totaler, arg, f, e.exactSums(arg, f)), nil
		case arg.Type.IsFloating() && running:
			return e.total(totaler, arg, f, e.runningFloatSums(arg, f)), nil
		}
	}
	return tree.start(accumulator), nil
}
