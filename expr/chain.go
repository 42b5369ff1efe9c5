package expr

import (
	"slices"

	"github.com/spillway-sql/spillway/expr/fused"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Recipe adds a call to a chain. It calls push to put an argument on the chain's stack.
type Recipe func(c *fused.Chain, call *Expr, push func(arg int))

func (e *Expr) recipe() Recipe {
	if fuse := e.Function().Fuse; fuse != nil {
		return fuse(e)
	}
	return nil
}

// chain is a step together with the arithmetic below it that nothing else uses.
type chain struct {
	fused.Chain
	leaves []*step
	inputs []*vector.Vector
	bounds []float64
}

// fuse gives a chain to each step that has a recipe and is no part of a later step's.
func (p *Program) fuse() {
	for _, s := range slices.Backward(p.steps) {
		// An input that is gathered anyway costs nothing more.
		s.byRow = s.kernel != nil && len(s.inputs) > 0 && s.inputs[0].uses >= manyUses && isLightNode(s.expr)
		if s.recipe != nil && !s.absorbed {
			c := &chain{}
			if c.add(s); c.Computes() && len(c.leaves) > 0 {
				s.chain, c.inputs, c.bounds = c, make([]*vector.Vector, len(c.leaves)), make([]float64, len(c.leaves))
			}
		}
	}
}

func (c *chain) add(s *step) {
	s.recipe(&c.Chain, s.expr, func(arg int) {
		input := s.inputs[arg]
		e := input.expr
		switch lane, _ := fused.Lane(e.Type); {
		case e.Op == OpLiteral && !e.Value.Null && e.Value.High == 0:
			c.Constant(lane, e.Value)
		case input.recipe != nil && !input.kept:
			input.absorbed = true
			c.add(input)
		default:
			at := slices.Index(c.leaves, input)
			if at < 0 {
				at, c.leaves = len(c.leaves), append(c.leaves, input)
			}
			c.Load(at, lane)
		}
	})
}

// runChain returns the value of s in memory from a, with its leaves in work, or
// else nil. The general kernels then meet any errors in the order in which they are written.
func (p *Program) runChain(a, work *vector.Arena, s *step) (*vector.Vector, float64) {
	c, constant := s.chain, true
	for i, leaf := range c.leaves {
		if p.compute(work, leaf) != nil {
			return nil, unmeasured
		}
		v := leaf.in(formEncoded)
		if v.IsNullConstant() {
			return nil, unmeasured
		}
		c.inputs[i], c.bounds[i], constant = v, leaf.magnitude(), constant && v.Form == vector.Constant
	}
	if constant {
		return nil, unmeasured
	}
	if v, bound := p.stack.Run(a, &c.Chain, s.typ, c.inputs, c.bounds, p.rows); v != nil {
		return v, bound
	}
	return nil, unmeasured
}

// unmeasured is the bound of a step whose magnitude nothing has asked for.
const unmeasured = -1

// magnitude returns a bound on a computed step's integers, which all chains over it share.
func (s *step) magnitude() float64 {
	if s.bound == unmeasured {
		switch v := s.in(formEncoded); v.Physical {
		case types.Int32:
			s.bound = vector.Magnitude[int32](s.arena, v)
		case types.Int64:
			s.bound = vector.Magnitude[int64](s.arena, v)
		default:
			s.bound = 0
		}
	}
	return s.bound
}
