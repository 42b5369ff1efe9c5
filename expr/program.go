package expr

import (
	"slices"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
)

// Program computes expressions over batches, a shared subexpression once.
// It belongs to one goroutine.
type Program struct {
	env     *Env
	steps   []step
	outputs []int
	// remembered estimates the bytes that the steps' memos hold.
	remembered int64
}

// form is what a kernel takes as arguments.
type form uint8

const (
	formFlat    form = iota
	formEncoded      // flat, narrow or Constant
	formAny
)

// step is a column, a literal or a call. Its slot is its index in the program.
type step struct {
	expr *Expr
	// position is a column's in the input.
	position int

	kernel           Kernel
	form             form
	strict, volatile bool
	// inputs are the slots of the kernel's arguments.
	inputs []int
	args   []*vector.Vector
	memo   memo

	value operand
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

// Eval returns a vector of any form for each expression, in memory from a.
// They are valid until a is rewound or Eval is called again.
func (p *Program) Eval(a *vector.Arena, b *vector.Batch) ([]*vector.Vector, error) {
	if err := p.evaluate(a, b.Columns, b.Len, nil); err != nil {
		return nil, err
	}
	results := make([]*vector.Vector, len(p.outputs))
	for i, slot := range p.outputs {
		results[i] = p.steps[slot].value[formAny]
	}
	return results, nil
}

// passValues bounds the intermediate values that a program holds at once.
const passValues = 1 << 19

// evaluate is run, in several passes for a program of very many steps.
// It leaves only the outputs' slots valid.
func (p *Program) evaluate(a *vector.Arena, columns []*vector.Vector, n int, rows []uint32) error {
	const leastRows = 16
	size := max(passValues/max(len(p.steps)-len(p.outputs), 1), leastRows)
	if n <= size {
		return p.run(a, columns, n, rows)
	}
	if rows == nil {
		rows = vector.Sequence(a, 0, n)
	}
	scratch, parts := a.Sibling(), make([][]*vector.Vector, len(p.outputs))
	defer scratch.Release()
	for pass := range slices.Chunk(rows, size) {
		scratch.Rewind(vector.Mark{})
		if err := p.run(scratch, columns, len(pass), pass); err != nil {
			return err
		}
		for i, slot := range p.outputs {
			parts[i] = append(parts[i], vector.DeepCopy(a, p.steps[slot].value[formAny]))
		}
	}
	for i, slot := range p.outputs {
		p.steps[slot].value = operand{formAny: vector.Concat(a, p.steps[slot].expr.Type, parts[i]...)}
	}
	return nil
}

// run computes every step for n rows: those given, or else all of the columns'.
func (p *Program) run(a *vector.Arena, columns []*vector.Vector, n int, rows []uint32) (err error) {
	var selection selection
	for i := range p.steps {
		s := &p.steps[i]
		var v *vector.Vector
		switch {
		case n == 0:
			v = vector.NewNulls(a, s.expr.Type, 0)
		case s.expr.Op == OpColumn:
			v = selection.apply(a, columns[s.position], rows)
		case s.expr.Op == OpLiteral:
			v = vector.NewConstant(a, s.expr.Type, s.expr.Value, n)
		default:
			if v, err = p.call(a, s, n); err != nil {
				return sqlerr.Locate(err, s.expr.Pos)
			}
		}
		s.value = operand{formAny: v}
	}
	return nil
}

// selection picks rows of columns so that those which shared codes still do.
type selection struct{ codes, composed []uint32 }

func (s *selection) apply(a *vector.Arena, v *vector.Vector, rows []uint32) *vector.Vector {
	switch {
	case rows == nil:
		return v
	case v.Form != vector.Dictionary:
		return vector.Select(a, v, rows)
	case s.codes != nil && &s.codes[0] == &v.Codes[0]:
		return vector.Select(a, v.Base, s.composed)
	}
	selected := vector.Select(a, v, rows)
	s.codes, s.composed = v.Codes, selected.Codes
	return selected
}

func isNullConstant(v *vector.Vector) bool { return v.Form == vector.Constant && v.IsNull(0) }

func (p *Program) call(a *vector.Arena, s *step, n int) (*vector.Vector, error) {
	s.args = s.args[:0]
	constant := !s.volatile
	for _, slot := range s.inputs {
		v := p.steps[slot].value[formAny]
		s.args = append(s.args, v)
		constant = constant && v.Form == vector.Constant
	}
	switch {
	case s.strict && slices.ContainsFunc(s.args, isNullConstant):
		return vector.NewConstant(a, s.expr.Type, vector.Value{Null: true}, n), nil
	case constant:
		return s.callOnce(a, n)
	case !s.volatile:
		if v := p.callOnEntries(a, s, n); v != nil {
			return v, nil
		}
	}
	for k, slot := range s.inputs {
		s.args[k] = p.steps[slot].value.in(a, s.form)
	}
	return s.kernel(a, s.args, n)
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
