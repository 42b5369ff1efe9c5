package expr

import (
	"fmt"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// eagerAllowance is the most nodes that are computed for all rows to spare a call its lazy form.
const eagerAllowance = 48

type compiler struct {
	*graph
	env     *Env
	program *Program
}

// Compile returns the program for exprs over batches with the columns input.
func Compile(env *Env, input []Column, exprs ...*Expr) (*Program, error) {
	return compile(env, columnPositions(input), exprs)
}

func columnPositions(input []Column) map[ColumnID]int {
	positions := make(map[ColumnID]int, len(input))
	for i, column := range input {
		positions[column.ID] = i
	}
	return positions
}

func compile(env *Env, positions map[ColumnID]int, exprs []*Expr) (p *Program, err error) {
	c := compiler{newGraph(), env, &Program{env: env}}
	if c.program.outputs, err = c.placeAll(c.addAll(exprs)); err != nil {
		return nil, err
	}
	for i := range c.program.steps {
		if s := &c.program.steps[i]; s.expr.Op == OpColumn {
			var found bool
			if s.position, found = positions[s.expr.Column]; !found {
				return nil, fmt.Errorf("column %s#%d is not in the input", s.expr.Name, s.expr.Column)
			}
		}
	}
	return c.program, nil
}

func (c *compiler) addAll(exprs []*Expr) []*node {
	nodes := make([]*node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.add(e)
	}
	return nodes
}

// placeAll adds the steps that compute nodes, and returns their slots.
func (c *compiler) placeAll(nodes []*node) ([]int, error) {
	slots := make([]int, len(nodes))
	for i, n := range nodes {
		if n.slot == unplaced {
			s := step{expr: n.expr}
			if n.expr.Op == OpCall {
				if err := c.compileCall(&s, n); err != nil {
					return nil, sqlerr.Locate(err, n.expr.Pos)
				}
			}
			n.slot = len(c.program.steps)
			c.program.steps = append(c.program.steps, s)
		}
		slots[i] = n.slot
	}
	return slots, nil
}

func (c *compiler) compileCall(s *step, n *node) (err error) {
	e, f := n.expr, n.expr.Function()
	if f.Compile == nil && f.CompileLazy == nil {
		return fmt.Errorf("%s is not a scalar function", e.Name)
	}
	allowance := eagerAllowance
	if f.Compile != nil && (f.CompileLazy == nil || harmless(n.args[1:], &allowance)) {
		if s.inputs, err = c.placeAll(n.args); err != nil {
			return err
		}
		if s.strict, s.volatile = f.Strict, f.Volatile; f.Encoded {
			s.form = formEncoded
		}
		s.kernel, err = f.Compile(e, c.env)
		return err
	}
	columns := FreeColumns(e)
	if s.inputs, err = c.placeAll(c.addAll(Refs(columns))); err != nil {
		return err
	}
	s.form, s.volatile = formAny, e.IsVolatile()
	s.kernel, err = f.CompileLazy(e, c.env, columns)
	return err
}
