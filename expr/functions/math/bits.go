package math

import (
	"crypto/subtle"
	"math/bits"
	"unsafe"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

const bitwise declare.Family = "Bitwise"

func init() {
	for _, o := range []struct {
		name, summary string
		combine       func(dst, x, y []int8)
	}{
		{"&", "The bits that are set in both x and y.", simd.And},
		{"|", "The bits that are set in x or y.", simd.Or},
		{"^", "The bits that are set in exactly one of x and y.", xor},
	} {
		bitwise.Function(o.name+"(x, y)", o.summary, bindBitwise, bytewise(o.combine), declare.Written("x "+o.name+" y"), declare.Safe)
	}
	bitwise.Function("~(x)", "x with every bit inverted.", coerce.ReturnsFirst(coerce.Integral),
		bytewise(invert), declare.Written("~x"), declare.Safe)

	shift := func(usage, operator, summary string, ints func(x, n int32) int32, bigints func(x int64, n int32) int64) {
		bitwise.Function(usage, summary, coerce.ReturnsFirst(coerce.OneOf(coerce.Int, coerce.BigInt), coerce.Int),
			kernel.Integers(nil, nil, kernel.Binary(ints), kernel.Binary(bigints)), declare.Alias(operator), declare.Safe)
	}
	shift("shiftleft(x, n)", "<<", "x shifted left by n bits, n being taken modulo the width of x.",
		func(x, n int32) int32 { return x << (n & 31) }, func(x int64, n int32) int64 { return x << (n & 63) })
	shift("shiftright(x, n)", ">>", "x shifted right by n bits, keeping its sign.",
		func(x, n int32) int32 { return x >> (n & 31) }, func(x int64, n int32) int64 { return x >> (n & 63) })
	shift("shiftrightunsigned(x, n)", ">>>", "x shifted right by n bits, filled with zeros.",
		func(x, n int32) int32 { return int32(uint32(x) >> (n & 31)) }, func(x int64, n int32) int64 { return int64(uint64(x) >> (n & 63)) })

	bitwise.Function("bit_count(x)", "How many bits of x, taken as a BIGINT, are set.", coerce.Then(func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		args, err := coerce.CastAll(b, types.BigInt, args...)
		return b.Result(types.Int, args...), err
	}, coerce.OneOf(coerce.Integral, coerce.Exactly(types.Boolean))), kernel.Loop(countBits), declare.Safe)
	bitwise.Function("bit_get(x, position)", "The bit of x at position, counting from 0 at the lowest.", coerce.Returns(types.TinyInt, coerce.Integral, coerce.Int),
		kernel.Integers(kernel.BinaryRow(bitAt[int8]), kernel.BinaryRow(bitAt[int16]), kernel.BinaryRow(bitAt[int32]), kernel.BinaryRow(bitAt[int64])), declare.Alias("getbit"))

	const bucketBits = 32768
	onBigInt := coerce.Returns(types.BigInt, coerce.BigInt)
	bitwise.Function("bitmap_bucket_number(x)", "The number of the bitmap of 32,768 bits in which x falls.", onBigInt, kernel.Unary(func(x int64) int64 {
		if x > 0 {
			return 1 + (x-1)/bucketBits
		}
		return x / bucketBits
	}), declare.Safe)
	bitwise.Function("bitmap_bit_position(x)", "The position of x in its bitmap.", onBigInt, kernel.Unary(func(x int64) int64 {
		if x > 0 {
			return (x - 1) % bucketBits
		}
		return -x % bucketBits
	}), declare.Safe)
	bitwise.Function("bitmap_count(bitmap)", "How many bits of a binary value are set.", coerce.Returns(types.BigInt, coerce.Exactly(types.Binary)),
		kernel.Unary(func(bitmap string) (count int64) {
			for i := range len(bitmap) {
				count += int64(bits.OnesCount8(bitmap[i]))
			}
			return count
		}), declare.Safe)
}

func bindBitwise(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	args, _, err := coerce.Unify(b, args...)
	if err != nil {
		return nil, err
	}
	return coerce.ReturnsFirst(coerce.Integral)(b, args)
}

// bytewise applies combine to the bytes of the first and last arguments, whatever their width.
func bytewise(combine func(dst, x, y []int8)) kernel.Compiler {
	return kernel.Of(func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		x, y := args[0], args[len(args)-1]
		result := vector.New(a, x.Type, n)
		result.Valid = kernel.BothValid(a, x, y)
		combine(memory.Cast[int8](result.Data), memory.Cast[int8](x.Data), memory.Cast[int8](y.Data))
		return result, nil
	})
}

func xor(dst, x, y []int8) { subtle.XORBytes(memory.Bytes(dst), memory.Bytes(x), memory.Bytes(y)) }

func invert(dst, x, _ []int8) {
	vector.Fill(dst, -1)
	xor(dst, dst, x)
}

func bitAt[T simd.Integer](r *kernel.Row, x T, position int32) int8 {
	if width := 8 * int32(unsafe.Sizeof(x)); position < 0 || position >= width {
		r.Fail("INVALID_PARAMETER_VALUE", "A bit's position must be from 0 to %d, not %d.", width-1, position)
		return 0
	}
	return int8(x >> position & 1)
}

func countBits(out []int32, in []uint64) {
	for i, x := range in {
		out[i] = int32(bits.OnesCount64(x))
	}
}
