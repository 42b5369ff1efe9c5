package window

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/aggregate"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
)

// The items that all drivers hold for percentiles and modes take at most this share of the memory limit.
const itemsPerLimit = 4

// ordered computes percentiles or a mode: through held if the frames' items fit in memory, and else by sweeps.
func (e *evaluation) ordered(statistic aggregate.Statistic, call, finish *expr.Expr, f *frame, held function) function {
	items, chosen := e.valuesTape(call.Args...), held
	e.partitions.wantEnds()
	e.planners = append(e.planners, func(a *vector.Arena) error {
		if items.spool.Rows(0) == 0 {
			return nil
		}
		// A slider holds twice its frames, in columns that grow by doubling.
		rowBytes, room := 2*(2*items.rowBytes+aggregate.SliderBytesPerItem), e.budget.Limit()/int64(itemsPerLimit*e.op.Threads)
		rows := e.partitions.longest + vector.BatchRows
		if !f.isWhole() && rows*rowBytes > room {
			rows = 0
			err := e.passFrames(a, f, func() error {
				rows = max(rows, f.to[len(f.to)-1]-f.from[0])
				return nil
			})
			if err != nil {
				return err
			}
		}
		if min(rows, items.spool.Rows(0))*rowBytes <= room && !e.op.Env.Settings.ForceSpill {
			return nil
		}
		e.op.Note("sorted the values of frames that do not fit")
		stand, err := e.sweep(a, statistic, items, f)
		chosen = func(a *vector.Arena) (*vector.Vector, error) {
			lists, codes, err := stand.lists(a, e.first, e.batch.Len)
			if err != nil {
				return nil, err
			}
			return e.finishEach(a, finish, lists, codes)
		}
		return err
	})
	return func(a *vector.Arena) (*vector.Vector, error) { return chosen(a) }
}

// slide computes percentiles or a mode over a frame that moves. It ranks twice as many rows
// as a batch's frames cover, so that ranking again, once they are passed, costs little for each row.
func (e *evaluation) slide(statistic aggregate.Statistic, call, finish *expr.Expr, f *frame) function {
	items := e.valuesTape(call.Args...).open()
	loaded, held := vector.NewBuilder(e.budget, call.Args[0].Type), vector.NewArena(e.budget)
	var slider *aggregate.Slider
	return func(a *vector.Arena) (*vector.Vector, error) {
		from, to, codes := distinct(a, f.from, f.to)
		if first, last := from[0], to[len(to)-1]; slider == nil || last > slider.End() {
			held.Rewind(vector.Mark{})
			if err := items.load(a, loaded, first, min(2*last-first, items.tape.spool.Rows(0))); err != nil {
				return nil, err
			}
			slider = statistic.NewSlider(held, loaded.Vector(), first)
		}
		return e.finishEach(a, finish, slider.Lists(a, from, to), codes)
	}
}

// finishEach finishes the lists of distinct frames, and gives each row the result that its code names.
func (e *evaluation) finishEach(a *vector.Arena, finish *expr.Expr, lists *vector.Vector, codes []uint32) (*vector.Vector, error) {
	results, err := e.finish(a, finish, lists)
	if err != nil {
		return nil, err
	}
	return vector.Select(a, results, codes), nil
}

// finish applies a plan.WindowCall's Finish to the results of its Call.
func (e *evaluation) finish(a *vector.Arena, finish *expr.Expr, results *vector.Vector) (*vector.Vector, error) {
	input := []expr.Column{{ID: plan.FinishInput, Type: results.Type}}
	return e.evalOver(a, finish, input, vector.BatchOf(results))
}
