package aggregate

import (
	"math"
	"math/bits"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// A sketch has 2^precision registers.
const minPrecision, maxPrecision = 4, 18

func init() {
	register(&expr.Function{
		Name: "approx_count_distinct", Usage: "approx_count_distinct(x[, relative_sd])", MinArgs: 1, MaxArgs: 2, Safe: expr.AlwaysSafe,
		Summary:    "An estimate of the number of distinct values, by HyperLogLog.",
		Bind:       coerce.Defaults(coerce.Then(bindSketch, coerce.Any, coerce.Double), expr.Literal(types.Double, vector.Value{Float: 0.05})),
		StateTypes: func(*expr.Expr) []types.Type { return []types.Type{types.Binary} },
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			return &sketches{budget: budget, precision: int(call.Args[1].Value.Int)}, nil
		},
	})
}

// bindSketch hashes as Spark does, so that the estimates agree.
func bindSketch(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	deviation, err := coerce.Constant(b, args[1], "relative_sd")
	if err != nil {
		return nil, err
	}
	precision := math.Ceil(2 * math.Log2(1.106/deviation.Value.Float))
	if !(precision >= minPrecision && precision <= maxPrecision) {
		return nil, b.Mismatch("relative_sd must be between 0.0022 and 0.39")
	}
	hash, err := b.Call("xxhash64", args[0])
	if err != nil {
		return nil, err
	}
	return b.Result(types.BigInt, unlessNull(args[0], hash), expr.Integer(types.Int, int64(precision))), nil
}

// sketches holds each group's HyperLogLog registers, a byte each.
type sketches struct {
	budget    *memory.Budget
	precision int
	registers []byte
}

func (s *sketches) Resize(groups int) {
	s.registers = memory.Extend(s.budget, s.registers, groups<<s.precision)
}

func (s *sketches) of(group int) []byte {
	return s.registers[group<<s.precision : (group+1)<<s.precision]
}

func (s *sketches) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	groups, args = withoutNulls(a, groups, args[:1], n)
	for i, hash := range vector.Values[uint64](args[0]) {
		register := &s.of(int(groups[i]))[hash>>(64-s.precision)]
		*register = max(*register, byte(bits.LeadingZeros64(hash<<s.precision|1<<(s.precision-1))+1))
	}
	return nil
}

func (s *sketches) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	others := vector.Values[vector.View](vector.Flatten(a, state[0]))
	for i, group := range groupsOf(a, groups, n) {
		registers := s.of(int(group))
		for k, register := range others[i].Bytes() {
			registers[k] = max(registers[k], register)
		}
	}
	return nil
}

func (s *sketches) State(a *vector.Arena, from, n int) []*vector.Vector {
	return []*vector.Vector{column(a, types.Binary, n, func(i int) (vector.View, bool) { return vector.ViewOf(s.of(from + i)), true })}
}

func (s *sketches) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	return column(a, types.BigInt, n, func(i int) (int64, bool) { return int64(math.Round(s.estimate(s.of(from + i)))), true }), nil
}

// linearBelow is, for each precision, the count below which HyperLogLog++ counts empty registers.
var linearBelow = [...]float64{minPrecision: 10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 15500, 20000, 50000, 120000, 350000}

// estimate agrees with HyperLogLog++ for small and large counts. In between,
// where that looks a bias up in tables, it weighs the empty registers by Ertl's series.
func (s *sketches) estimate(registers []byte) float64 {
	size, empty, sum := float64(len(registers)), 0.0, 0.0
	for _, register := range registers {
		if register == 0 {
			empty++
		} else {
			sum += math.Ldexp(1, -int(register))
		}
	}
	if linear := size * math.Log(size/empty); linear <= linearBelow[s.precision] {
		return linear
	}
	alpha := 0.7213 / (1 + 1.079/size)
	if len(registers) <= 64 {
		alpha = [...]float64{minPrecision: 0.673, 0.697, 0.709}[s.precision]
	}
	if raw := alpha * size * size / (sum + empty); raw >= 5*size {
		return raw
	}
	weight := empty / size
	for power, factor := weight*weight, 1.0; power > 0; power, factor = power*power, factor*2 {
		weight += power * factor
	}
	return alpha * size * size / (sum + size*weight)
}
