// Package join runs the broadcast, shuffled-hash and sort-merge joins.
//
// All three hold some right rows in memory (a table), find each left row's
// candidates in it, and leave the rest to one matcher. They differ in which
// rows the table has: all, one hash partition's, or one range of keys.
// A join also searches by its inequalities or, without keys, by array_contains or an OR of equalities (search.go).
//
// A join never writes to disk. When its right side outgrows the share of
// memory that it may pin, it steps down: both inputs go to spools and are
// joined a partition at a time. A partition that hashing does not make small
// enough is sorted and merged. Rows that have one key, or no key at all, and
// still do not fit are joined a block at a time.
package join

import (
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// source pushes rows that have a side's layout.
type source func(emit operators.Emit) error

// side is the layout in which one input's rows are held: the keys and the
// columns that are used later, each once.
type side struct {
	exprs []*expr.Expr
	types []types.Type
	// Positions in that layout.
	keys, output, tested []int
	programs             *operators.Local[expr.Program]
}

// joiner is one run of a join.
type joiner struct {
	op          *operators.Context
	node        *plan.Join
	emit        operators.Emit
	left, right side
	nullsEqual  []bool
	givesMark   bool
	// room is the most that the join's tables may take together.
	room     int64
	matchers *operators.Local[matcher]
	finder   *finder

	// What IN needs to know of the whole right side.
	rightHasRows, rightHasNull bool
}

// Run runs a plan.Join.
func Run(op *operators.Context, node *plan.Join, emit operators.Emit) error {
	j := newJoiner(op, node, emit)
	if node.Strategy == plan.SortMerge {
		j.predictMerge()
		return j.mergeInputs()
	}
	return j.join(j.read(node.Right, &j.right), j.read(node.Left, &j.left))
}

func newJoiner(op *operators.Context, node *plan.Join, emit operators.Emit) *joiner {
	j := &joiner{op: op, node: node, emit: emit, room: tableRoom(op.Budget.PinRoom())}
	var leftKeys, rightKeys []*expr.Expr
	for _, key := range node.Keys {
		leftKeys, rightKeys = append(leftKeys, key.Left), append(rightKeys, key.Right)
		j.nullsEqual = append(j.nullsEqual, key.Nulls == plan.NullsEqual)
	}
	output, tested := node.Columns(), expr.FreeColumns(node.Condition, node.Test)
	j.givesMark = node.Kind == plan.MarkJoin && !slices.Contains(node.Drop, node.Mark.ID)
	j.left = newSide(op, node.Left, leftKeys, output, tested)
	j.right = newSide(op, node.Right, rightKeys, output, tested)
	j.matchers, j.finder = operators.NewLocal(op, j.newMatcher), j.newFinder()
	return j
}

func newSide(op *operators.Context, input plan.Node, keys []*expr.Expr, output, tested []expr.Column) side {
	var s side
	columns := input.Columns()
	held := map[expr.ColumnID]int{}
	place := func(e *expr.Expr) int {
		if at, ok := held[e.Column]; ok && e.Op == expr.OpColumn {
			return at
		}
		held[e.Column] = len(s.exprs)
		s.exprs = append(s.exprs, e)
		return len(s.exprs) - 1
	}
	placeOwn := func(wanted []expr.Column) (positions []int) {
		for i, at := range plan.Positions(columns, wanted) {
			if at >= 0 {
				positions = append(positions, place(wanted[i].Ref()))
			}
		}
		return positions
	}
	for _, key := range keys {
		s.keys = append(s.keys, place(key))
	}
	s.output, s.tested = placeOwn(output), placeOwn(tested)
	s.types, s.programs = expr.Types(s.exprs), operators.Programs(op, input, s.exprs...)
	return s
}

func (s *side) testedColumns() (columns []expr.Column) {
	for _, at := range s.tested {
		columns = append(columns, s.exprs[at].AsColumn())
	}
	return columns
}

// rowBytes returns the fixed part of a row.
func (s *side) rowBytes() (bytes int) {
	for _, t := range s.types {
		bytes += t.Physical().Width()
	}
	return bytes
}

// skipKeys makes NULL the keys that are computed, and so might fail, for a side that will meet no rows.
func (s *side) skipKeys(op *operators.Context, input plan.Node) {
	exprs := slices.Clone(s.exprs)
	for _, at := range s.keys {
		if exprs[at].Op != expr.OpColumn {
			exprs[at] = expr.Null(exprs[at].Type)
		}
	}
	s.programs = operators.Programs(op, input, exprs...)
}

// lay puts a batch of the side's input into its layout.
func (s *side) lay(d *operators.Driver, b *vector.Batch) (*vector.Batch, error) {
	columns, err := operators.Eval(s.programs, d, b)
	return &vector.Batch{Columns: columns, Len: b.Len}, err
}

func (j *joiner) read(input plan.Node, s *side) source {
	return func(emit operators.Emit) error {
		return j.op.Run(input, func(d *operators.Driver, b *vector.Batch) error {
			laid, err := s.lay(d, b)
			if err != nil {
				return err
			}
			return emit(d, laid)
		})
	}
}

// join joins all of left to all of right: through one table if right fits, and else through spools.
func (j *joiner) join(right, left source) error {
	build := j.newBuild()
	defer build.close()
	if err := right(build.add); err != nil {
		return err
	}
	if !j.rightHasRows {
		if !j.node.Kind.KeepsUnmatchedLeft() {
			return nil
		}
		j.left.skipKeys(j.op, j.node.Left)
	}
	if build.overflow != nil {
		return j.joinThroughSpools(build.overflow, left)
	}
	defer j.predictTable(build.columnBytes(), int64(build.rows.Len()))
	t, err := j.newTable(build.budget, j.onEveryThread, build.rows.Batch())
	if err != nil {
		return err
	}
	if j.finder != nil {
		if err := j.op.Parallel(1, func(d *operators.Driver, _ int) error { return j.prepare(d, build.budget, t) }); err != nil {
			return err
		}
	}
	for _, cutoff := range j.node.Cutoffs {
		defer j.publishCutoff(cutoff, t.rows)()
	}
	withdraw, err := j.publishFilters(build.budget, t.rows)
	defer withdraw()
	if err != nil {
		return err
	}
	if err := left(func(d *operators.Driver, b *vector.Batch) error { return j.probe(d, t, b) }); err != nil {
		return err
	}
	return j.op.Parallel(t.finishParts(), func(d *operators.Driver, part int) error { return j.finishRight(d, t, part) })
}
