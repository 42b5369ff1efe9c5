package join

import (
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func (j *joiner) isNullAware() bool {
	return len(j.node.Keys) == 1 && j.node.Keys[0].Nulls == plan.NullsUnknown
}

// finishLeft emits what depends on left rows having met every right row.
func (j *joiner) finishLeft(d *operators.Driver, left *vector.Batch, states []int8) error {
	a, out := d.Arena, left.Project(j.left.output)
	switch kind := j.node.Kind; {
	case kind == plan.MarkJoin:
		if j.givesMark {
			out.Columns = append(out.Columns, j.marks(a, left, states))
		}
	case kind == plan.SemiJoin:
		out = out.Filter(a, vector.FlaggedRows(a, states))
	case kind.KeepsUnmatchedLeft():
		out = out.Filter(a, unmatchedRows(a, states))
		out = beside(out, j.right.nulls(a, out.Len))
	default:
		return nil
	}
	return j.emit(d, out)
}

func (j *joiner) marks(a *vector.Arena, left *vector.Batch, states []int8) *vector.Vector {
	marks := vector.New(a, types.Boolean, left.Len)
	values, nullAware := vector.Values[int8](marks), j.isNullAware() && j.rightHasRows
	for i, state := range states {
		values[i] = state & matched
		if state == unknown || state == 0 && nullAware && (j.rightHasNull || left.Columns[j.left.keys[0]].IsNull(i)) {
			marks.SetNull(a, i)
		}
	}
	return marks
}

// finishRight emits what depends on one part of t's rows having met every left row.
func (j *joiner) finishRight(d *operators.Driver, t *table, part int) error {
	a, size := d.Arena, j.op.Env.Settings.BatchRows
	mark := a.Mark()
	for from, end := part*finishPartRows, min((part+1)*finishPartRows, t.rows.Len); from < end; from += size {
		flags := t.matched[from:min(from+size, end)]
		var rows []uint32
		if j.node.Kind == plan.RightSemiJoin {
			rows = vector.FlaggedRows(a, flags)
		} else {
			rows = unmatchedRows(a, flags)
		}
		for i := range rows {
			rows[i] += uint32(from)
		}
		if err := j.emit(d, beside(j.left.nulls(a, len(rows)), t.rows.Project(j.right.output).Select(a, rows))); err != nil {
			return err
		}
		a.Rewind(mark)
	}
	return nil
}

func unmatchedRows(a *vector.Arena, flags []int8) []uint32 {
	inverted := memory.Make[int8](a, len(flags))
	for i, flag := range flags {
		inverted[i] = flag ^ 1
	}
	return vector.FlaggedRows(a, inverted)
}

// nulls returns n rows of NULL in the side's output columns.
func (s *side) nulls(a *vector.Arena, n int) *vector.Batch {
	b := &vector.Batch{Len: n}
	for _, at := range s.output {
		b.Columns = append(b.Columns, vector.Repeat(a, vector.NewNulls(a, s.types[at], 1), n))
	}
	return b
}
