package window

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// slide computes percentiles or a mode over a frame that moves. It ranks twice as many rows
// as a batch's frames cover, so that ranking again, once they are passed, costs little for each row.
func (e *evaluation) slide(call, finish *expr.Expr, f *frame) function {
	items := e.valuesTape(call.Args...).open()
	loaded, held := vector.NewBuilder(e.budget, call.Args[0].Type), vector.NewArena(e.budget)
	var slider *aggregate.Slider
	return func(a *vector.Arena) (*vector.Vector, error) {
		from, to, codes := distinct(a, f.from, f.to)
		if first, last := from[0], to[len(to)-1]; slider == nil || last > slider.End() {
			loaded.Reset()
			held.Rewind(vector.Mark{})
			mark := a.Mark()
			for at, end := first, min(2*last-first, items.tape.spool.Rows(0)); at < end; at = items.end {
				if err := items.seek(at); err != nil {
					return nil, err
				}
				loaded.Append(a, vector.Slice(a, items.batch.Columns[0], int(at-items.start), int(min(end, items.end)-at)))
				a.Rewind(mark)
			}
			slider = aggregate.NewSlider(held, call, loaded.Vector(), first)
		}
		results, err := e.finish(a, finish, slider.Lists(a, from, to))
		if err != nil {
			return nil, err
		}
		return vector.Select(a, results, codes), nil
	}
}

// finish applies a plan.WindowCall's Finish to the results of its Call.
func (e *evaluation) finish(a *vector.Arena, finish *expr.Expr, results *vector.Vector) (*vector.Vector, error) {
	input := []expr.Column{{ID: plan.FinishInput, Type: results.Type}}
	return e.evalOver(a, finish, input, &vector.Batch{Columns: []*vector.Vector{results}, Len: results.Len})
}
