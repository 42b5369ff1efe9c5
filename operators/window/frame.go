package window

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/sortkey"
)

// farthest is an offset that passes any partition's end, yet overflows no position.
const farthest = 1 << 60

// frame follows one window frame.
type frame struct {
	plan.Frame
	// For each row of the current batch, the frame is the positions from from up to to. Neither ever falls.
	from, to         []int64
	fromEdge, toEdge edge
}

// edge gives one end of the frame for each row of the current batch.
type edge func(a *vector.Arena) ([]int64, error)

func (e *evaluation) frame(spec plan.Frame) *frame {
	same := func(x, y plan.Bound) bool { return x.Kind == y.Kind && x.Rows == y.Rows && x.Value.Equal(y.Value) }
	for _, f := range e.frames {
		if f.Range == spec.Range && same(f.Start, spec.Start) && same(f.End, spec.End) {
			return f
		}
	}
	f := &frame{Frame: spec, fromEdge: e.edge(spec, spec.Start, false), toEdge: e.edge(spec, spec.End, true)}
	e.frames = append(e.frames, f)
	return f
}

// isWhole reports whether the frame is all of its partition.
func (f *frame) isWhole() bool { return f.Start.Kind == plan.Unbounded && f.End.Kind == plan.Unbounded }

func (f *frame) advance(a *vector.Arena) (err error) {
	if f.from, err = f.fromEdge(a); err != nil {
		return err
	}
	if f.to, err = f.toEdge(a); err != nil || f.Start.Kind != plan.Offset && f.End.Kind != plan.Offset {
		return err
	}
	to := memory.Make[int64](a, len(f.to))
	for i, from := range f.from {
		to[i] = max(from, f.to[i])
	}
	f.to = to
	return nil
}

func (e *evaluation) edge(spec plan.Frame, bound plan.Bound, isEnd bool) edge {
	switch {
	case bound.Kind == plan.Unbounded:
		return e.partitions.edge(isEnd)
	case spec.Range && bound.Kind == plan.CurrentRow:
		return e.peers.edge(isEnd)
	case spec.Range:
		return e.newRangeEdge(bound, isEnd).positions
	}
	offset := int64(0)
	if bound.Kind == plan.Offset {
		offset = min(max(bound.Rows, -farthest), farthest)
	}
	if isEnd {
		offset++
	}
	if offset > 1 {
		e.partitions.wantEnds()
	}
	return func(a *vector.Arena) ([]int64, error) {
		positions, base := memory.Make[int64](a, e.batch.Len), e.first+offset
		if offset > 1 {
			for i, end := range e.partitions.end[:len(positions)] {
				positions[i] = min(base+int64(i), end)
			}
			return positions, nil
		}
		for i, start := range e.partitions.start[:len(positions)] {
			positions[i] = max(base+int64(i), start)
		}
		return positions, nil
	}
}

func (g *groups) edge(isEnd bool) edge {
	if g.used = true; !isEnd {
		return func(*vector.Arena) ([]int64, error) { return g.start, nil }
	}
	g.wantEnds()
	return func(*vector.Arena) ([]int64, error) { return g.end, nil }
}

// rangeEdge finds, for each row, the first position whose key has reached the
// row's bound or, for a frame's end, has passed it. Within a pass it only moves forward.
type rangeEdge struct {
	e     *evaluation
	bound plan.Bound
	order sortkey.Order
	keys  *cursor
	// The edge passes the keys whose order against the bound is below stop.
	stop int
	at   int64
	// ordinals are those of the cursor's batch, if its type has them.
	ordinals []int64
}

func (e *evaluation) newRangeEdge(bound plan.Bound, isEnd bool) *rangeEdge {
	e.partitions.wantEnds()
	key := e.node.OrderBy[0]
	r := &rangeEdge{e: e, bound: bound, keys: e.valuesTape(key.Expr).open()}
	if r.order = (sortkey.Order{{Descending: key.Descending, NullsFirst: key.NullsFirst}}); isEnd {
		r.stop = 1
	}
	return r
}

func (r *rangeEdge) positions(a *vector.Arena) ([]int64, error) {
	value, err := r.e.eval(a, r.bound.Value)
	if err != nil {
		return nil, err
	}
	value = vector.FlattenNarrow(a, value)
	bounds, keys := vector.BatchOf(value), r.keys
	var ordinals []int64
	if sortkey.HasOrdinals(value.Physical) {
		ordinals = sortkey.Ordinals(a, value)
	}
	// Flipping every bit reverses the order of ordinals.
	flip := -int64(simd.Flag(r.order[0].Descending))
	positions, at := memory.Make[int64](a, value.Len), r.at
	if r.e.first == 0 {
		at = 0 // a new pass
	}
	for i := range positions {
		for at = max(at, r.e.partitions.start[i]); at < r.e.partitions.end[i]; at++ {
			if !keys.holds(at) {
				if err := r.load(at); err != nil {
					return nil, err
				}
			}
			row := int(at - keys.start)
			if ordinals == nil || r.ordinals == nil || !value.Valid.IsValid(i) || !keys.batch.Columns[0].Valid.IsValid(row) {
				if r.order.Compare(keys.batch, row, bounds, i) >= r.stop {
					break
				}
			} else if key, bound := r.ordinals[row]^flip, ordinals[i]^flip; key > bound || key == bound && r.stop == 0 {
				break
			}
		}
		positions[i] = at
	}
	r.at = at
	return positions, nil
}

func (r *rangeEdge) load(position int64) error {
	if err := r.keys.seek(position); err != nil {
		return err
	}
	if r.ordinals = nil; sortkey.HasOrdinals(r.keys.batch.Columns[0].Physical) {
		r.ordinals = sortkey.Ordinals(r.keys.arena, r.keys.batch.Columns[0])
	}
	return nil
}
