package misc

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/internal/random"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const randomFamily declare.Family = "Random"

func init() {
	doubles := func(draw func(*random.Source) float64) kernel.Compiler {
		return random.Drawing(func(s *random.Source) kernel.Compiler { return kernel.Unary(func(int64) float64 { return draw(s) }) })
	}
	bind := random.Seeded(coerce.Returns(types.Double, coerce.Any))
	randomFamily.Function("rand([seed])", "A random number that is at least 0 and below 1.", bind, doubles((*random.Source).Float64),
		declare.Alias("random"), declare.Volatile, declare.Safe)
	randomFamily.Function("randn([seed])", "A random number from the standard normal distribution.", bind, doubles((*random.Source).Normal), declare.Volatile, declare.Safe)
	randomFamily.Function("uniform(least, limit[, seed])", "A random number between two constants, of their type.",
		random.Seeded(coerce.Then(bindUniform, coerce.Numeric)), nil)
	randomFamily.Function("randstr(length[, seed])", "A string of length random letters and digits.",
		random.Seeded(coerce.Returns(types.String, coerce.Int, coerce.Any)), random.Drawing(randomStrings), declare.Volatile)
	randomFamily.Function("uuid([seed])", "A random version 4 UUID, as a string of 36 characters.",
		random.Seeded(coerce.Returns(types.String, coerce.Any)), random.Drawing(uuids), declare.Volatile, declare.Safe)
}

func bindUniform(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if !args[0].IsConstant() || !args[1].IsConstant() {
		return nil, b.Mismatch("the bounds must be constants")
	}
	// The result has the type of the bound that is furthest from being an integer.
	t := slices.MaxFunc(expr.Types(args[:2]), func(x, y types.Type) int { return inexactness(x) - inexactness(y) })
	bounds, err := coerce.CastAll(b, types.Double, args[:2]...)
	if err != nil {
		return nil, err
	}
	call := func(name string, args ...*expr.Expr) *expr.Expr { return expr.NewCall(name, types.Double, args...) }
	return b.Cast(call(expr.Add, bounds[0], call(expr.Multiply, call(expr.Subtract, bounds[1], bounds[0]), call("rand", args[2]))), t)
}

func inexactness(t types.Type) int {
	if t.IsFloating() {
		return 2*types.MaxPrecision + int(t.Kind)
	}
	return int(t.Kind) + int(t.Precision)
}

func randomStrings(s *random.Source) kernel.Compiler {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return kernel.UnaryRow(func(r *kernel.Row, length int32) vector.View {
		if length < 0 {
			r.Fail("INVALID_PARAMETER_VALUE", "The length of a random string cannot be %d.", length)
			return vector.View{}
		}
		text := r.Arena.AllocPacked(int(length))
		for i := range text {
			k := int32(s.Uint64()) % int32(len(alphabet))
			text[i] = alphabet[max(k, -k)]
		}
		return vector.ViewOf(text)
	})
}

func uuids(s *random.Source) kernel.Compiler {
	return kernel.Unary(func(int64) string {
		var id [16]byte
		binary.BigEndian.PutUint64(id[:], s.Uint64())
		binary.BigEndian.PutUint64(id[8:], s.Uint64())
		id[6], id[8] = id[6]&0x0F|0x40, id[8]&0x3F|0x80
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	})
}
