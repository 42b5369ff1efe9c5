package expr

import (
	"slices"

	"github.com/spillway-sql/spillway/expr/fused"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Program computes expressions over batches, a shared subexpression once.
// It belongs to one goroutine.
type Program struct {
	env *Env
	// steps come after their inputs.
	steps, outputs []*step
	// peak is the most values that one step needs at once, and retained how many outlast theirs.
	peak, retained int
	// remembered estimates the bytes that the steps' memos hold.
	remembered int64
	// speculates says that a branch may be tried on rows that do not need it.
	speculates bool

	// The batch in hand has a number, and so many rows: those picked from columns, or else all.
	batch     uint64
	arena     *vector.Arena
	columns   []*vector.Vector
	rows      int
	selection selection
	results   []*vector.Vector
	stack     fused.Stack
}

// form is what a kernel takes as arguments.
type form uint8

const (
	formFlat    form = iota
	formEncoded      // flat, narrow or Constant
	formAny
)

// step is a column, a literal or a call.
type step struct {
	// What every batch reads comes first, and is copied from expr: thousands of steps do not stay in cache.
	op Op
	// kept and sweeps say where values lie; see lifetime.go.
	kept, sweeps bool
	chain        *chain
	typ          types.Type

	// value, or err, is that for the batch of this number. The value's other forms come from arena.
	batch uint64
	arena *vector.Arena
	value operand
	err   error
	bound float64

	expr *Expr
	// position is a column's in the input.
	position int

	// kernel is compiled at its first use if the step has a recipe.
	kernel           Kernel
	form             form
	strict, volatile bool
	// byRow says that the kernel is quicker than looking its results up by dictionary code.
	byRow  bool
	inputs []*step
	args   []*vector.Vector
	memo   *memo
	// gathered lists, in order, the columns that a lazy call gets flat.
	gathered []ColumnID

	recipe   Recipe
	absorbed bool

	// held counts the values below the step that only it needs; see lifetime.go.
	uses, held int
}

// operand is a vector in each form in which it has been asked for.
type operand [formAny + 1]*vector.Vector

func (o *operand) in(a *vector.Arena, f form) *vector.Vector {
	if o[f] == nil {
		if o[f] = o[formAny]; f == formFlat {
			o[f] = vector.Flatten(a, o.in(a, formEncoded))
		} else if o[f].Form == vector.Dictionary {
			o[f] = vector.FlattenNarrow(a, o[f])
		}
	}
	return o[f]
}

func (s *step) in(f form) *vector.Vector { return s.value.in(s.arena, f) }

// Eval returns a vector of any form for each expression, in memory from a.
// They are valid until a is rewound or Eval is called again.
func (p *Program) Eval(a *vector.Arena, b *vector.Batch) ([]*vector.Vector, error) {
	if err := p.evaluate(a, b.Columns, b.Len, nil); err != nil {
		return nil, err
	}
	return valuesOf(make([]*vector.Vector, 0, len(p.outputs)), p.outputs), nil
}

// Start begins on ascending rows of b, or all for nil, for a caller that takes the
// expressions a few at a time with Outputs. Until the last of those, a must not be rewound.
func (p *Program) Start(a *vector.Arena, b *vector.Batch, rows []uint32) error {
	n := b.Len
	if rows == nil || len(rows) == n {
		rows = nil
	} else {
		n = len(rows)
	}
	if p.peak*n > passValues {
		return p.evaluate(a, b.Columns, n, rows)
	}
	p.start(a, b.Columns, n, rows)
	return nil
}

// Outputs computes count expressions from the given one on, after all that come
// before it. What no other needs is made in a: Start's arena, or the scratch
// borrowed from that. The slice is valid until the next call.
func (p *Program) Outputs(a *vector.Arena, from, count int) ([]*vector.Vector, error) {
	outputs := p.outputs[from : from+count]
	if err := p.computeAll(a, outputs); err != nil {
		return nil, err
	}
	p.results = valuesOf(p.results[:0], outputs)
	return p.results, nil
}

func valuesOf(values []*vector.Vector, steps []*step) []*vector.Vector {
	for _, s := range steps {
		values = append(values, s.value[formAny])
	}
	return values
}

// passValues bounds the intermediate values that a program holds at once.
const passValues = 1 << 19

// evaluate computes every output for n rows: those given, or else all of the columns'.
// It takes several passes if the intermediate values are many, and far more than the outputs.
func (p *Program) evaluate(a *vector.Arena, columns []*vector.Vector, n int, rows []uint32) error {
	const leastRows, valuesPerOutput = 16, 4
	values := max(p.peak, p.retained-valuesPerOutput*len(p.outputs))
	if n <= leastRows || n*values <= passValues {
		p.start(a, columns, n, rows)
		return p.computeAll(a, p.outputs)
	}
	if rows == nil {
		rows = vector.Sequence(a, 0, n)
	}
	scratch, parts := a.Sibling(), make([][]*vector.Vector, len(p.outputs))
	defer scratch.Release()
	for pass := range slices.Chunk(rows, max(passValues/values, leastRows)) {
		scratch.Rewind(vector.Mark{})
		p.start(scratch, columns, len(pass), pass)
		if err := p.computeAll(scratch, p.outputs); err != nil {
			return err
		}
		for i, s := range p.outputs {
			parts[i] = append(parts[i], vector.DeepCopy(a, s.value[formAny]))
		}
	}
	for i, s := range p.outputs {
		s.value = operand{formAny: vector.Concat(a, s.expr.Type, parts[i]...)}
	}
	return nil
}

func (p *Program) start(a *vector.Arena, columns []*vector.Vector, n int, rows []uint32) {
	p.batch++
	p.arena, p.columns, p.rows, p.selection = a, columns, n, selection{rows: rows}
}

func (p *Program) computeAll(a *vector.Arena, steps []*step) error {
	for _, s := range steps {
		if err := p.compute(a, s); err != nil {
			return err
		}
	}
	return nil
}

// compute gives s its value, in memory from a unless s is kept.
func (p *Program) compute(a *vector.Arena, s *step) (err error) {
	if s.batch == p.batch {
		return s.err
	}
	if s.kept {
		a = p.arena
	}
	var v *vector.Vector
	switch s.bound = unmeasured; {
	case p.rows == 0:
		v = vector.NewNulls(a, s.expr.Type, 0)
	case s.op == OpColumn:
		v = p.selection.apply(p.arena, p.columns[s.position])
	case s.op == OpLiteral:
		v = vector.NewConstant(a, s.expr.Type, s.expr.Value, p.rows)
	case s.sweeps && a == p.arena:
		work, mark := a.Borrow()
		v, err = p.computeCall(a, work, s)
		a.Return(mark)
	default:
		v, err = p.computeCall(a, a, s)
	}
	s.batch, s.arena, s.value, s.err = p.batch, a, operand{formAny: v}, err
	return err
}

// computeCall returns the value of s in memory from a, and makes its inputs in work.
func (p *Program) computeCall(a, work *vector.Arena, s *step) (v *vector.Vector, err error) {
	if s.chain != nil {
		if v, s.bound = p.runChain(a, work, s); v != nil {
			return v, nil
		}
	}
	if err := p.computeAll(work, s.inputs); err != nil {
		return nil, err
	}
	if v, err = p.call(work, s); err != nil {
		return nil, sqlerr.Locate(err, s.expr.Pos)
	}
	if work != a {
		v = vector.CopyFixed(a, work, v)
	}
	return v, nil
}

// selection picks rows of columns so that those which shared codes still do.
type selection struct{ rows, codes, composed []uint32 }

func (s *selection) apply(a *vector.Arena, v *vector.Vector) *vector.Vector {
	switch {
	case s.rows == nil:
		return v
	case v.Form != vector.Dictionary:
		return vector.Select(a, v, s.rows)
	case s.codes != nil && &s.codes[0] == &v.Codes[0]:
		return vector.Select(a, v.Base, s.composed)
	}
	selected := vector.Select(a, v, s.rows)
	s.codes, s.composed = v.Codes, selected.Codes
	return selected
}

func (p *Program) call(a *vector.Arena, s *step) (_ *vector.Vector, err error) {
	if s.kernel == nil {
		if s.kernel, err = s.expr.Function().Compile(s.expr, p.env.of(s.expr)); err != nil {
			return nil, err
		}
	}
	s.args = valuesOf(s.args[:0], s.inputs)
	constant := !s.volatile && !slices.ContainsFunc(s.args, func(v *vector.Vector) bool { return v.Form != vector.Constant })
	switch {
	case s.strict && slices.ContainsFunc(s.args, (*vector.Vector).IsNullConstant):
		return vector.NewConstant(a, s.expr.Type, vector.Value{Null: true}, p.rows), nil
	case constant:
		return s.callOnce(a, p.rows)
	case !s.volatile && !s.byRow:
		if v := p.callOnEntries(a, s, p.rows); v != nil {
			return v, nil
		}
	}
	for k, input := range s.inputs {
		form := s.form
		if _, found := slices.BinarySearch(s.gathered, input.expr.Column); found {
			form = formEncoded
		}
		s.args[k] = input.in(form)
	}
	return s.kernel(a, s.args, p.rows)
}

// callOnce computes one row of a call whose arguments are all Constant.
func (s *step) callOnce(a *vector.Arena, n int) (*vector.Vector, error) {
	for k, v := range s.args {
		if s.args[k] = vector.FlattenNarrow(a, vector.Repeat(a, v.Base, 1)); s.form == formFlat {
			s.args[k] = vector.Flatten(a, s.args[k])
		}
	}
	v, err := s.kernel(a, s.args, 1)
	if err != nil {
		return nil, err
	}
	return vector.Repeat(a, vector.FlattenNarrow(a, v), n), nil
}
