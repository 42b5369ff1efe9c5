package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxProbes is the most values that are looked up in a part's Bloom filter.
const maxProbes = 16

// gap is the rows of a part from from to before to.
type gap struct{ from, to int64 }

// rulesOut reports whether the summaries of a part show that no row passes.
func rulesOut(terms []*term, p part) bool {
	return slices.ContainsFunc(terms, func(t *term) bool { return !t.judge(p.Summary).mayPass() })
}

// start begins a part, finds its gaps, and reports whether it can be ruled out whole.
func (s *scanner) start(r reader, part part) (ruledOut bool, err error) {
	for _, c := range s.cutoffs {
		if ruledOut, err := c.tighten(&s.order, part); ruledOut || err != nil {
			return ruledOut, err
		}
	}
	s.window.reader, s.partRows, s.gaps = r, part.Rows(), slices.Clone(s.outside)
	for _, f := range s.order.written {
		f.settled, f.triedDictionary, f.dictionary = f.judge(part.Summary) == isTrue, false, nil
		if f.settled || len(f.columns) != 1 {
			continue
		}
		if values := f.onlyValues(); len(values) > 0 && len(values) <= maxProbes {
			if found, err := r.MayContain(f.columns[0], values); err != nil || !found {
				return true, err
			}
		}
		zones, err := r.Zones(f.columns[0])
		if err != nil {
			return false, err
		}
		var from int64
		for _, zone := range zones {
			if !f.judge(func(int) source.Summary { return zone.Summary }).mayPass() {
				s.gaps = append(s.gaps, gap{from, zone.End})
			}
			from = zone.End
		}
	}
	slices.SortFunc(s.gaps, func(x, y gap) int { return cmp.Compare(x.from, y.from) })
	return false, nil
}

// onlyValues returns the values to which a term on one column confines it, if it does.
func (t *term) onlyValues() []vector.Value {
	if t.keys != nil {
		if lo, hi, ok := t.keys.Range(); ok && lo == hi {
			return []vector.Value{{Int: lo}}
		}
	}
	for _, e := range t.condition.Conjuncts() {
		if name, _, literals := asComparison(e); name == expr.Eq {
			var values []vector.Value
			for _, literal := range literals[:min(len(literals), maxProbes+1)] {
				if literal.Value.Null {
					return nil
				}
				values = append(values, literal.Value)
			}
			return values
		}
	}
	return nil
}

// outcomes is the set of results that a condition may have on some rows.
type outcomes uint8

const (
	isTrue outcomes = 1 << iota
	isFalse
	isNull
	anything = isTrue | isFalse | isNull
)

func (o outcomes) mayPass() bool { return o&isTrue != 0 }

func (o outcomes) not() outcomes { return o&isNull | o&isTrue<<1 | o&isFalse>>1 }

func (o outcomes) and(p outcomes) outcomes {
	both := o&p&isTrue | (o|p)&isFalse
	if o&^isFalse != 0 && p&^isFalse != 0 {
		both |= (o | p) & isNull
	}
	return both
}

func (o outcomes) or(p outcomes) outcomes { return o.not().and(p.not()).not() }

func when(possible bool, o outcomes) outcomes {
	if possible {
		return o
	}
	return 0
}

// judge returns what t may give on rows whose columns have these summaries.
func (t *term) judge(summary func(column int) source.Summary) outcomes {
	if t.keys == nil {
		return judge(t.condition, func(id expr.ColumnID) source.Summary {
			return summary(t.columns[slices.IndexFunc(t.inputs, func(c expr.Column) bool { return c.ID == id })])
		})
	}
	s := summary(t.columns[0])
	_, _, ranged := t.keys.Range()
	ranged = ranged && s.Bounded && t.inputs[0].Type.Physical() <= types.Int64
	if t.keys.Empty() || s.OnlyNulls || ranged && !t.keys.Overlaps(s.Min.Int, s.Max.Int) {
		return isFalse
	}
	return anything
}

func judge(e *expr.Expr, summary func(expr.ColumnID) source.Summary) outcomes {
	switch {
	case e.Is(expr.And):
		result := isTrue
		for _, arg := range e.Args {
			result = result.and(judge(arg, summary))
		}
		return result
	case e.Is(expr.Or):
		result := isFalse
		for _, arg := range e.Args {
			result = result.or(judge(arg, summary))
		}
		return result
	case e.Is(expr.Not):
		return judge(e.Args[0], summary).not()
	case (e.Is(expr.IsNull) || e.Is(expr.IsNotNull)) && e.Args[0].Op == expr.OpColumn:
		s := summary(e.Args[0].Column)
		null := when(!s.NoNulls, isTrue) | when(!s.OnlyNulls, isFalse)
		if e.Is(expr.IsNotNull) {
			return null.not()
		}
		return null
	}
	name, column, literals := asComparison(e)
	if name == "" {
		return anything
	}
	s := summary(column.Column)
	if s.OnlyNulls {
		return isNull
	} else if !s.Bounded {
		return anything
	}
	within := func(lo, hi vector.Value) outcomes {
		result := isFalse
		for _, literal := range literals {
			result = result.or(compareRange(name, column.Type, lo, hi, literal.Value))
		}
		return result
	}
	result := within(s.Min, s.Max) | when(!s.NoNulls, isNull)
	if nan := (vector.Value{Float: math.NaN()}); column.Type.IsFloating() && !s.NoNaN {
		result |= within(nan, nan)
	}
	return result
}

// compareRange returns what comparing values from lo to hi with value may give.
func compareRange(name string, t types.Type, lo, hi, value vector.Value) outcomes {
	if value.Null {
		return isNull
	}
	low, high := source.Compare(t, lo, value), source.Compare(t, hi, value)
	less, equal, greater := low < 0, low <= 0 && high >= 0, high > 0
	switch name {
	case expr.Eq:
		return when(equal, isTrue) | when(less || greater, isFalse)
	case expr.NotEq:
		return when(less || greater, isTrue) | when(equal, isFalse)
	case expr.Less:
		return when(less, isTrue) | when(equal || greater, isFalse)
	case expr.LessEq:
		return when(less || equal, isTrue) | when(greater, isFalse)
	case expr.Greater:
		return when(greater, isTrue) | when(less || equal, isFalse)
	}
	return when(equal || greater, isTrue) | when(less, isFalse)
}

// asComparison reads e as "column name literal" for any of literals, which are
// several only for IN. name is empty if e is no such thing.
func asComparison(e *expr.Expr) (name string, column *expr.Expr, literals []*expr.Expr) {
	switch {
	case e.Is(expr.In):
		name, column, literals = expr.Eq, e.Args[0], e.Args[1:]
	case e.Op != expr.OpCall || expr.Mirrored(e.Name) == "" || e.Is(expr.NullSafeEq):
		return "", nil, nil
	case e.Args[0].Op == expr.OpLiteral:
		name, column, literals = expr.Mirrored(e.Name), e.Args[1], e.Args[:1]
	default:
		name, column, literals = e.Name, e.Args[0], e.Args[1:]
	}
	unlike := func(l *expr.Expr) bool {
		return l.Op != expr.OpLiteral || l.Type.Kind != column.Type.Kind || l.Type.Scale != column.Type.Scale
	}
	if column.Op != expr.OpColumn || column.Type.IsNested() || slices.ContainsFunc(literals, unlike) {
		return "", nil, nil
	}
	return name, column, literals
}
