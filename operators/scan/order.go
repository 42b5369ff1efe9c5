package scan

import (
	"cmp"
	"slices"
	"time"

	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/vector"
)

const (
	// Once each filter has been timed, one is timed again after this many windows.
	trialEvery = 32
	// A filter's share of rows that pass is taken over about this many.
	rememberedRows = 1 << 16
	// A key filter is paused when more than uselessShare of probationRows pass,
	// for a stretch of rows that doubles each time.
	uselessShare                = 0.8
	probationRows               = 1 << 13
	shortestPause, longestPause = 1 << 16, 1 << 21
)

// measures is what a filter has been seen to do.
type measures struct {
	seen, passed float64
	// cost is the nanoseconds that a row of a whole window takes, decoding included, or 0 if not known.
	cost float64
	// reached says that rows got to the filter in the last window.
	reached bool
	// A key filter rests for the next paused rows, and for pause the time after.
	paused, pause int
}

// rank is the cost of dropping a row. The lowest goes first.
func (m *measures) rank() float64 { return m.cost / (1.001 - m.passed/max(m.seen, 1)) }

// order runs a scan's filters, the most profitable first.
//
// Costs can be compared only on whole windows, so only the first filter is
// timed, and now and then another is tried in that place.
type order struct {
	// written is the filters as the plan has them, and running as they are applied.
	written, running []*filter
	untilTrial, turn int
}

// add returns a new filter, whose term is yet to be set.
func (o *order) add(op *operators.Context) *filter {
	f := &filter{op: op}
	o.written, o.running = append(o.written, f), append(o.running, f)
	return f
}

// apply runs the filters on w, and reports whether one has found that no row of
// the part passes. partRows counts the rows from w to the end of the part.
func (o *order) apply(a *vector.Arena, w *window, partRows int64) (hopeless bool, err error) {
	n, leading := w.left, len(o.running) > 1
	for _, f := range o.running {
		if f.reached = false; f.settled || w.left == 0 {
			continue
		}
		if f.paused > 0 {
			f.paused -= n
			continue
		}
		seen := w.left
		if !f.triedDictionary {
			if hopeless, err = f.testDictionary(a, w, float64(partRows)*float64(seen)/float64(n)); hopeless || err != nil {
				f.observe(seen, 0)
				o.arrange(nil)
				return hopeless, err
			}
			if f.settled {
				continue
			}
		}
		var start time.Time
		if leading {
			start = time.Now()
		}
		if err := f.apply(a, w); err != nil {
			return false, err
		}
		if leading {
			// A window that loads a page or is interrupted takes far longer, so estimates rise only slowly.
			cost := float64(time.Since(start)+1) / float64(n)
			f.cost, leading = min(cost, cmp.Or(1.05*f.cost, cost)), false
		}
		f.reached = true
		f.observe(seen, w.left)
	}
	if len(o.running) > 1 {
		o.arrange(o.nextTrial())
	}
	return false, nil
}

func (f *filter) observe(seen, passed int) {
	if f.seen > rememberedRows {
		f.seen, f.passed = f.seen/2, f.passed/2
	}
	f.seen, f.passed = f.seen+float64(seen), f.passed+float64(passed)
	if f.keys == nil || f.seen < probationRows {
		return
	}
	if f.passed <= uselessShare*f.seen {
		f.pause = 0
		return
	}
	f.pause = min(max(2*f.pause, shortestPause), longestPause)
	f.paused, f.seen, f.passed = f.pause, 1, 1
}

// nextTrial returns the filter to time in the next window, or nil. It is one
// that rows are reaching, so that the trial loads no page that is not needed.
func (o *order) nextTrial() *filter {
	o.untilTrial--
	for range o.written {
		o.turn = (o.turn + 1) % len(o.written)
		if f := o.written[o.turn]; f.reached && !f.ordered && (f.cost == 0 || o.untilTrial <= 0) {
			o.untilTrial = trialEvery
			return f
		}
	}
	return nil
}

// arrange sorts the filters by rank, with first, unless nil, before all. Those
// never timed follow, and last come those that must keep their written order.
func (o *order) arrange(first *filter) {
	class := func(f *filter) int {
		switch {
		case f == first:
			return 0
		case f.ordered:
			return 3
		case f.cost == 0 && (f.seen == 0 || f.passed > 0):
			return 2
		}
		return 1
	}
	copy(o.running, o.written)
	slices.SortStableFunc(o.running, func(f, g *filter) int {
		if class(f) != 1 || class(g) != 1 {
			return class(f) - class(g)
		}
		return cmp.Compare(f.rank(), g.rank())
	})
}
