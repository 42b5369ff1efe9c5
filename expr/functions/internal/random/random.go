// Package random gives volatile functions their seeds and their numbers. With
// a seed and one partition, the numbers are those that Spark draws.
package random

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// Seeded binds a function whose last argument is an optional seed, which it makes a BIGINT literal.
func Seeded(bind coerce.Bind) coerce.Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		if args = slices.Clone(args); len(args) < b.Function.MaxArgs {
			return bind(b, append(args, newSeed()))
		}
		last := len(args) - 1
		if !args[last].IsConstant() {
			return nil, sqlerr.New("SEED_EXPRESSION_IS_UNFOLDABLE", "The seed of `%s` must be a constant.", b.Function.Name)
		}
		seed, err := expr.Fold(b.Env, args[last])
		if err != nil {
			return nil, err
		}
		if !seed.Type.IsIntegral() && seed.Type.Kind != types.KindNull {
			return nil, b.Mismatch("the seed must be an integer")
		}
		args[last] = expr.GivenSeed(seed.Value.Int)
		return bind(b, args)
	}
}

// newSeed returns a seed for one call. It travels in the plan, so a task that runs again draws the same numbers.
func newSeed() *expr.Expr { return expr.Integer(types.BigInt, rand.Int64()) }

// Source is a xorshift generator, with a spare normal deviate.
type Source struct{ state, spare uint64 }

// Drawing compiles a call whose last argument is its seed. The kernel that
// compile makes may use the source while it runs.
func Drawing(compile func(*Source) kernel.Compiler) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		source, sequence := &Source{}, env.Sequences.Of(call)
		run, err := compile(source)(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			sequence.Lock()
			defer sequence.Unlock()
			if *source = (Source{sequence.State[0], sequence.State[1]}); sequence.Rows == 0 {
				source.state = scramble(uint64(call.Args[len(call.Args)-1].Value.Int + int64(env.Partition)))
			}
			result, err := run(a, args, n)
			sequence.Rows, sequence.State = sequence.Rows+int64(n), [2]uint64{source.state, source.spare}
			return result, err
		}, err
	}
}

// scramble spreads a seed's bits with two rounds of MurmurHash3 over its big-endian bytes.
func scramble(seed uint64) uint64 {
	data := binary.BigEndian.AppendUint64(nil, seed)
	low := kernel.Murmur3(data, 0x3c074a61)
	return uint64(kernel.Murmur3(data, low))<<32 | uint64(low)
}

// Uint64 returns 64 random bits.
func (s *Source) Uint64() uint64 {
	s.state ^= s.state << 21
	s.state ^= s.state >> 35
	s.state ^= s.state << 4
	return s.state
}

// Float64 returns a number that is at least 0 and below 1.
func (s *Source) Float64() float64 {
	return float64(s.Uint64()%(1<<26)<<27|s.Uint64()%(1<<27)) / (1 << 53)
}

// Normal returns a standard normal deviate. The polar method makes them in pairs.
func (s *Source) Normal() float64 {
	if spare := s.spare; spare != 0 {
		s.spare = 0
		return math.Float64frombits(spare)
	}
	for {
		x, y := 2*s.Float64()-1, 2*s.Float64()-1
		if square := float64(x*x) + float64(y*y); square < 1 && square != 0 {
			factor := math.Sqrt(-2 * math.Log(square) / square)
			s.spare = math.Float64bits(y * factor)
			return x * factor
		}
	}
}
