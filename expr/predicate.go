package expr

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

// InRange names the internal call (value, least, greatest) into which a
// predicate fuses the bounds on a column that is stored as integers.
const InRange = "in_range"

const (
	// One batch in sampleEvery is timed, and the terms are then put in order again.
	sampleEvery = 16
	// Testing every row of a flat column beats gathering some until fewer than one in denseShare are left.
	denseShare = 8
)

// Predicate finds the rows for which a condition is TRUE. Each conjunct sees
// only the rows that passed those before it. It belongs to one goroutine.
type Predicate struct {
	terms   []*term
	batches int
}

type term struct {
	Branch
	// movable says that the term may see more or fewer rows than its place gives it.
	movable bool
	// simple says that the term is one comparison of fixed-width columns and literals.
	simple bool
	// Decaying sums of the time that the term took and of the rows that it removed.
	spent, removed float64
}

// CompilePredicate returns the predicate for condition over batches with the columns input.
func CompilePredicate(env *Env, input []Column, condition *Expr) (*Predicate, error) {
	conjuncts := fuseRanges(condition.Conjuncts())
	branches, err := CompileBranches(env, input, conjuncts...)
	if err != nil {
		return nil, err
	}
	p := &Predicate{}
	for i, e := range conjuncts {
		p.terms = append(p.terms, &term{Branch: branches[i], movable: isMovable(e), simple: isSimple(e)})
	}
	return p, nil
}

func isMovable(e *Expr) bool { return !e.MayFail() && !e.IsVolatile() }

func isSimple(e *Expr) bool {
	return slices.Contains([]string{Eq, NotEq, Less, LessEq, Greater, GreaterEq, InRange, IsNull, IsNotNull}, e.Name) &&
		!slices.ContainsFunc(e.Args, func(arg *Expr) bool {
			return arg.Op == OpCall || arg.Type.IsNested() || arg.Type.Physical().Width() > 8
		})
}

// fuseRanges joins the comparisons of one column with literals, unless a term that may fail lies between them.
func fuseRanges(conjuncts []*Expr) (fused []*Expr) {
	type bounds struct {
		at     int
		lo, hi int64
	}
	open := map[ColumnID]bounds{}
	for _, e := range conjuncts {
		lo, hi, isBound := integerBounds(e)
		if !isBound {
			if fused = append(fused, e); !isMovable(e) {
				clear(open)
			}
			continue
		}
		column := e.Args[0]
		b, found := open[column.Column]
		if found {
			b.lo, b.hi = max(b.lo, lo), min(b.hi, hi)
			fused[b.at] = NewCall(InRange, types.Boolean, column, Integer(types.BigInt, b.lo), Integer(types.BigInt, b.hi))
		} else {
			b, fused = bounds{len(fused), lo, hi}, append(fused, e)
		}
		open[column.Column] = b
	}
	return fused
}

// integerBounds returns the least and greatest values that pass `column < literal` and its kin.
func integerBounds(e *Expr) (lo, hi int64, ok bool) {
	if e.Op != OpCall || len(e.Args) != 2 || e.Args[0].Op != OpColumn || e.Args[0].Type.Physical() > types.Int64 ||
		e.Args[1].Op != OpLiteral || e.Args[1].Value.Null {
		return 0, 0, false
	}
	switch bound := e.Args[1].Value.Int; e.Name {
	case Less:
		return math.MinInt64, bound - 1, bound > math.MinInt64
	case LessEq:
		return math.MinInt64, bound, true
	case Greater:
		return bound + 1, math.MaxInt64, bound < math.MaxInt64
	case GreaterEq:
		return bound, math.MaxInt64, true
	}
	return 0, 0, false
}

// survivors are the rows that have passed so far: all of them, then those flagged, then those listed.
type survivors struct {
	count int
	flags []int8
	rows  []uint32
}

// Select returns the rows of b that pass, ascending, in memory from a.
func (p *Predicate) Select(a *vector.Arena, b *vector.Batch) ([]uint32, error) {
	live, rows, flags := survivors{count: b.Len}, memory.Make[uint32](a, b.Len), memory.Make[int8](a, b.Len)
	timed := len(p.terms) > 1 && p.batches%sampleEvery == 0
	p.batches++
	for _, t := range p.terms {
		if live.count == 0 {
			break
		}
		var start time.Time
		if timed {
			start = time.Now()
		}
		before, mark := live.count, a.Mark()
		if err := t.filter(a, b, &live, rows, flags); err != nil {
			return nil, err
		}
		a.Rewind(mark)
		if timed {
			t.spent, t.removed = t.spent/2+float64(time.Since(start)), t.removed/2+float64(before-live.count)
		}
	}
	if timed {
		p.reorder()
	}
	return live.list(rows), nil
}

// list returns the survivors' row numbers, writing them to room if need be.
func (s *survivors) list(room []uint32) []uint32 {
	switch {
	case s.rows != nil:
	case s.flags != nil:
		s.rows = room[:simd.SelectTrue(room, s.flags)]
	default:
		for i := range room {
			room[i] = uint32(i)
		}
		s.rows = room
	}
	return s.rows
}

// filter narrows live, keeping it in rows or flags.
func (t *term) filter(a *vector.Arena, b *vector.Batch, live *survivors, rows []uint32, flags []int8) error {
	if live.rows == nil && (live.count == b.Len || t.simple && live.count*denseShare > b.Len && t.readsOnlyFlat(b)) {
		v, err := t.Eval(a, b.Columns, b.Len)
		if err != nil {
			return err
		}
		if live.flags == nil {
			copy(flags, vector.TrueFlags(a, v))
		} else {
			simd.And(flags, flags, vector.TrueFlags(a, v))
		}
		live.flags, live.count = flags, simd.CountTrue(flags)
		return nil
	}
	v, err := t.EvalRows(a, b.Columns, b.Len, live.list(rows))
	if err != nil {
		return err
	}
	passed := vector.TrueRows(a, v)
	// Row numbers ascend, so none is overwritten before it is read.
	simd.Gather(live.rows, live.rows, passed)
	live.rows, live.count = live.rows[:len(passed)], len(passed)
	return nil
}

func (t *term) readsOnlyFlat(b *vector.Batch) bool {
	for i := range t.program.steps {
		if s := &t.program.steps[i]; s.expr.Op == OpColumn && b.Columns[s.position].Form == vector.Dictionary {
			return false
		}
	}
	return true
}

// reorder sorts each run of movable terms by their cost for each row that they remove.
func (p *Predicate) reorder() {
	for start := 0; start < len(p.terms); start++ {
		end := start
		for end < len(p.terms) && p.terms[end].movable {
			end++
		}
		slices.SortStableFunc(p.terms[start:end], func(t, u *term) int {
			return cmp.Compare(t.spent/(t.removed+1), u.spent/(u.removed+1))
		})
		start = end
	}
}
