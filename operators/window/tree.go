package window

import (
	"cmp"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const (
	// fanOut items of a level make a block, whose state is an item of the next.
	fanOut = 8
	// A stretch of at most directItems is added up item by item, as Spark does it.
	directItems = 2 * fanOut
	// feedItems is how many items go to an accumulator at a time.
	feedItems = 2 * vector.BatchRows
	// States are huge if their rows take more than this share of the memory limit.
	hugePerLimit = 64
)

// tree computes any aggregate over any frame, from a segment tree whose levels
// are tapes. A stretch of one level is a few items, then whole blocks, then a
// few more. Neighbouring frames mostly have the same blocks, so each level has
// a fraction of the work of the one below, and a row costs about fanOut merges
// however long its frame is.
type tree struct {
	e            *evaluation
	call, finish *expr.Expr
	frame        *frame
	// levels[0] holds the arguments. The others are built when first needed.
	levels []*level
	// growing says that a state takes more memory with each row.
	growing bool

	// kept ends with the result for the frame lastFrom to lastTo, which may serve many batches.
	kept             *vector.Builder
	lastFrom, lastTo int64
}

type level struct {
	items *tape
	// A stretch's first items are read through left, and its last through right.
	left, right *cursor
	accumulator expr.Accumulator
	add         func(a *vector.Arena, groups []uint32, items []*vector.Vector, n int) error
}

func (t *tree) newAccumulator() (expr.Accumulator, error) {
	return t.call.Function().Accumulate(t.call, t.e.op.Env, t.e.budget)
}

func (t *tree) start(accumulator expr.Accumulator) function {
	e, args := t.e, t.e.valuesTape(t.call.Args...)
	t.levels = []*level{{args, args.open(), args.open(), accumulator, accumulator.Update}}
	t.growing = slices.ContainsFunc(t.call.Function().StateTypes(t.call), func(state types.Type) bool { return state.Physical() == types.Spans })
	t.kept, t.lastTo = vector.NewBuilder(e.budget, cmp.Or(t.finish, t.call).Type), nowhere
	e.partitions.wantEnds()
	e.rowBytes = append(e.rowBytes, func() int64 { return args.rowBytes * t.stateRows() })
	return t.results
}

// stateRows returns how many rows' worth of state each row of a batch may need.
func (t *tree) stateRows() int64 {
	f, longest := t.frame, t.e.partitions.longest
	switch {
	case !t.growing || f.isWhole():
		return 1
	case f.Range || f.Start.Kind == plan.Unbounded || f.End.Kind == plan.Unbounded:
		return longest
	}
	return min(min(f.End.Rows, longest)-max(f.Start.Rows, -longest)+1, longest)
}

func (t *tree) results(a *vector.Arena) (*vector.Vector, error) {
	from, to, codes := distinct(a, t.frame.from, t.frame.to)
	last := len(from) - 1
	if last == 0 && from[0] == t.lastFrom && to[0] == t.lastTo {
		return vector.Repeat(a, vector.Slice(a, t.kept.Vector(), t.kept.Len()-1, 1), len(codes)), nil
	}
	// Huge states are made by one driver at a time, and go as soon as they have given their results.
	huge := t.growing && (to[last]-from[0])*t.levels[0].items.rowBytes > t.e.budget.Limit()/hugePerLimit
	if huge {
		t.e.hugeStates.Lock()
		defer t.e.hugeStates.Unlock()
	}
	mark := a.Mark()
	results, err := t.compute(a, from, to)
	if err != nil {
		return nil, err
	}
	if !huge && last > 0 {
		return vector.Select(a, results, codes), nil
	}
	t.kept.Reset()
	t.kept.Append(a, results)
	t.lastFrom, t.lastTo = from[last], to[last]
	a.Rewind(mark)
	for _, l := range t.levels {
		l.reset(0)
	}
	return vector.Select(a, t.kept.Vector(), codes), nil
}

// compute returns the result for each of some frames.
func (t *tree) compute(a *vector.Arena, from, to []int64) (*vector.Vector, error) {
	if err := t.fold(a, 0, from, to); err != nil {
		return nil, err
	}
	results, err := t.levels[0].accumulator.Result(a, 0, len(from))
	if err != nil || t.finish == nil {
		return results, err
	}
	return t.e.finish(a, t.finish, results)
}

// distinct leaves out each stretch that repeats the one before. codes gives each one's place among the rest.
func distinct(a *vector.Arena, allFrom, allTo []int64) (from, to []int64, codes []uint32) {
	from, to, codes = memory.Make[int64](a, len(allTo)), memory.Make[int64](a, len(allTo)), memory.Make[uint32](a, len(allTo))
	last := 0
	from[0], to[0] = allFrom[0], allTo[0]
	for i := range codes {
		if (allFrom[i]^from[last])|(allTo[i]^to[last]) != 0 {
			last++
		}
		from[last], to[last], codes[i] = allFrom[i], allTo[i], uint32(last)
	}
	return from[:last+1], to[:last+1], codes
}

// fold leaves the state of each stretch of a level's items in that level's accumulator.
func (t *tree) fold(a *vector.Arena, depth int, from, to []int64) error {
	defer a.Rewind(a.Mark())
	n := len(from)
	leftEnd, rightStart := memory.Make[int64](a, n), memory.Make[int64](a, n)
	long, blocksFrom, blocksTo := memory.Make[uint32](a, n)[:0], memory.Make[int64](a, n)[:0], memory.Make[int64](a, n)[:0]
	for i := range n {
		// Whole partitions share no rows, so blocks would save them nothing.
		if leftEnd[i], rightStart[i] = to[i], to[i]; to[i]-from[i] > directItems && !t.frame.isWhole() {
			first, end := (from[i]+fanOut-1)/fanOut, to[i]/fanOut
			leftEnd[i], rightStart[i] = first*fanOut, end*fanOut
			long, blocksFrom, blocksTo = append(long, uint32(i)), append(blocksFrom, first), append(blocksTo, end)
		}
	}
	// The blocks come first, since building their level takes this one's accumulator.
	var blocks *vector.Batch
	if len(long) > 0 {
		var err error
		if blocks, err = t.blockStates(a, depth+1, blocksFrom, blocksTo); err != nil {
			return err
		}
	}
	l := t.levels[depth]
	l.reset(n)
	if err := l.feed(a, l.left, from, leftEnd); err != nil || blocks == nil {
		return err
	}
	if err := l.accumulator.Merge(a, long, blocks.Columns, len(long)); err != nil {
		return err
	}
	return l.feed(a, l.right, rightStart, to)
}

func (t *tree) blockStates(a *vector.Arena, depth int, from, to []int64) (*vector.Batch, error) {
	if depth == len(t.levels) {
		if err := t.addLevel(a); err != nil {
			return nil, err
		}
	}
	from, to, codes := distinct(a, from, to)
	if err := t.fold(a, depth, from, to); err != nil {
		return nil, err
	}
	return t.levels[depth].states(a, len(from)).Select(a, codes), nil
}

func (t *tree) addLevel(a *vector.Arena) error {
	accumulator, err := t.newAccumulator()
	if err != nil {
		return err
	}
	below, items := t.levels[len(t.levels)-1], t.e.newTape(t.call.Function().StateTypes(t.call))
	t.levels = append(t.levels, &level{items, items.open(), items.open(), accumulator, accumulator.Merge})
	count, mark := below.items.spool.Rows(0)/fanOut, a.Mark()
	step := t.e.rowsWithin(below.items.rowBytes * fanOut)
	for first := int64(0); first < count && t.e.op.Ctx.Err() == nil; first += int64(step) {
		n := int(min(count-first, int64(step)))
		edges := memory.Make[int64](a, n+1)
		for i := range edges {
			edges[i] = (first + int64(i)) * fanOut
		}
		below.reset(n)
		if err := below.feed(a, below.left, edges[:n], edges[1:]); err != nil {
			return err
		}
		if err := items.write(a, below.states(a, n)); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return t.e.op.Cancelled()
}

func (l *level) reset(groups int) {
	l.accumulator.Resize(0)
	l.accumulator.Resize(groups)
}

func (l *level) states(a *vector.Arena, n int) *vector.Batch {
	return &vector.Batch{Columns: l.accumulator.State(a, 0, n), Len: n}
}

// feed adds to each group i the items from from[i] up to to[i], a batch of the tape at a time.
func (l *level) feed(a *vector.Arena, c *cursor, from, to []int64) error {
	defer a.Rewind(a.Mark())
	from = append(memory.Make[int64](a, len(from))[:0], from...)
	groups, rows := memory.Make[uint32](a, feedItems), memory.Make[uint32](a, feedItems)
	mark := a.Mark()
	for first := 0; ; a.Rewind(mark) {
		for first < len(from) && from[first] == to[first] {
			first++
		}
		if first == len(from) {
			return nil
		}
		if err := c.seek(from[first]); err != nil {
			return err
		}
		n := 0
		for i := first; i < len(from) && n < feedItems && from[i] < c.end; i++ {
			if from[i] >= c.start {
				end := min(to[i], c.end, from[i]+int64(feedItems-n))
				for row := from[i] - c.start; row < end-c.start; row++ {
					groups[n], rows[n] = uint32(i), uint32(row)
					n++
				}
				from[i] = end
			}
		}
		if err := l.add(a, groups[:n], c.batch.Select(a, rows[:n]).Columns, n); err != nil {
			return err
		}
	}
}
