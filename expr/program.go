package expr

import (
	"encoding/binary"
	"fmt"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
)

// Program computes expressions over batches, a shared subexpression once.
// It belongs to one goroutine.
type Program struct {
	steps []step
	// slots holds the input columns, then the result of each step.
	slots   []*vector.Vector
	inputs  int
	outputs []int
}

type step struct {
	node   *Expr
	kernel Kernel
	// prepare brings an argument into the form that the kernel takes.
	prepare func(*vector.Arena, *vector.Vector) *vector.Vector
	slots   []int
	args    []*vector.Vector
}

type compiler struct {
	env     *Env
	program *Program
	columns map[ColumnID]int
	// shared lists the slots of the steps that have one name and arguments.
	shared map[string][]int
}

// Compile returns the program for exprs over batches with the columns input.
func Compile(env *Env, input []Column, exprs ...*Expr) (*Program, error) {
	c := compiler{env, &Program{inputs: len(input)}, make(map[ColumnID]int, len(input)), map[string][]int{}}
	for i, column := range input {
		c.columns[column.ID] = i
	}
	outputs, err := c.compileAll(exprs)
	if err != nil {
		return nil, err
	}
	c.program.outputs = outputs
	c.program.slots = make([]*vector.Vector, len(input)+len(c.program.steps))
	return c.program, nil
}

func (c *compiler) compileAll(exprs []*Expr) (slots []int, err error) {
	slots = make([]int, len(exprs))
	for i, e := range exprs {
		if slots[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return slots, nil
}

func (c *compiler) compile(e *Expr) (int, error) {
	if e.Op == OpColumn {
		slot, ok := c.columns[e.Column]
		if !ok {
			return 0, fmt.Errorf("column %s#%d is not in the input", e.Name, e.Column)
		}
		return slot, nil
	}
	s, args := step{node: e}, e.Args
	var lazyInput []Column
	if e.Op == OpCall && e.Function().CompileLazy != nil {
		lazyInput = FreeColumns(e)
		args = Refs(lazyInput)
	}
	var err error
	if s.slots, err = c.compileAll(args); err != nil {
		return 0, err
	}
	key := sharingKey(e, s.slots)
	for _, slot := range c.shared[key] {
		if c.program.steps[slot-c.program.inputs].node.Equal(e) && !e.IsVolatile() {
			return slot, nil
		}
	}
	if err := c.bindKernel(&s, lazyInput); err != nil {
		return 0, sqlerr.Locate(err, e.Pos)
	}
	s.args = make([]*vector.Vector, len(s.slots))
	slot := c.program.inputs + len(c.program.steps)
	c.program.steps = append(c.program.steps, s)
	c.shared[key] = append(c.shared[key], slot)
	return slot, nil
}

func sharingKey(e *Expr, slots []int) string {
	key := binary.AppendVarint([]byte(e.Name+e.Value.Text), e.Value.Int)
	for _, slot := range slots {
		key = binary.AppendUvarint(key, uint64(slot))
	}
	return string(key)
}

func (c *compiler) bindKernel(s *step, lazyInput []Column) (err error) {
	e := s.node
	switch f := e.Function(); {
	case e.Op == OpLiteral:
		s.kernel = func(a *vector.Arena, _ []*vector.Vector, n int) (*vector.Vector, error) {
			return vector.NewConstant(a, e.Type, e.Value, n), nil
		}
	case f.CompileLazy != nil:
		s.kernel, err = f.CompileLazy(e, c.env, lazyInput)
	case f.Compile == nil:
		err = fmt.Errorf("%s is not a scalar function", e.Name)
	default:
		if s.prepare = vector.Flatten; f.Encoded {
			s.prepare = flattenDictionary
		}
		s.kernel, err = f.Compile(e, c.env)
	}
	return err
}

func flattenDictionary(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v.Form == vector.Dictionary {
		return vector.FlattenNarrow(a, v)
	}
	return v
}

// Eval returns a vector of any form for each expression, in memory from a.
func (p *Program) Eval(a *vector.Arena, b *vector.Batch) ([]*vector.Vector, error) {
	copy(p.slots[:p.inputs], b.Columns)
	for i := range p.steps {
		s := &p.steps[i]
		for k, slot := range s.slots {
			if s.args[k] = p.slots[slot]; s.prepare != nil {
				s.args[k] = s.prepare(a, s.args[k])
			}
		}
		result, err := s.kernel(a, s.args, b.Len)
		if err != nil {
			return nil, sqlerr.Locate(err, s.node.Pos)
		}
		p.slots[p.inputs+i] = result
	}
	results := make([]*vector.Vector, len(p.outputs))
	for i, slot := range p.outputs {
		results[i] = p.slots[slot]
	}
	return results, nil
}
