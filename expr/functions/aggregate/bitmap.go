package aggregate

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const bitmapBytes = 4096

func init() {
	binary := coerce.Exactly(types.Binary)
	register(
		bitmapping("bitmap_construct_agg", "position", "A bitmap of 32,768 bits, in which those at the positions are set.", coerce.BigInt, 0),
		bitmapping("bitmap_or_agg", "bitmap", "The bitwise OR of the bitmaps.", binary, 0),
		bitmapping("bitmap_and_agg", "bitmap", "The bitwise AND of the bitmaps.", binary, 0xFF),
	)
}

func bitmapping(name, paramName, summary string, param coerce.Param, flip byte) *expr.Function {
	return &expr.Function{
		Name: name, Usage: name + "(" + paramName + ")", Summary: summary, MinArgs: 1, MaxArgs: 1,
		Bind:       coerce.Returns(types.Binary, param),
		StateTypes: stateIsResult,
		Accumulate: func(call *expr.Expr, _ *expr.Env, budget *memory.Budget) (expr.Accumulator, error) {
			return &bitmaps{states[[bitmapBytes]byte]{budget: budget}, call, flip}, nil
		},
	}
}

// bitmaps keeps the OR of its inputs. With flip it keeps that of their complements, whose complement is their AND.
type bitmaps struct {
	states[[bitmapBytes]byte]
	call *expr.Expr
	flip byte
}

func (b *bitmaps) Update(a *vector.Arena, groups []uint32, args []*vector.Vector, n int) error {
	if args[0].Type.Kind == types.KindBinary {
		return b.Merge(a, groups, args, n)
	}
	groups, args = withoutNulls(a, groups, args, n)
	for i, position := range vector.Values[int64](args[0]) {
		if position < 0 || position >= 8*bitmapBytes {
			return sqlerr.At(b.call.Pos, "INVALID_BITMAP_POSITION", "The position %d is outside a bitmap of %d bits. Use bitmap_bit_position.", position, 8*bitmapBytes)
		}
		b.of[groups[i]][position/8] |= 1 << (position % 8)
	}
	return nil
}

// Merge pads a short bitmap with zeros, and cuts a long one.
func (b *bitmaps) Merge(a *vector.Arena, groups []uint32, state []*vector.Vector, n int) error {
	groups, state = withoutNulls(a, groups, state, n)
	others := vector.Values[vector.View](state[0])
	for i, group := range groups {
		var other [bitmapBytes]byte
		copy(other[:], others[i].Bytes())
		for k, bits := 0, &b.of[group]; k < bitmapBytes; k++ {
			bits[k] |= other[k] ^ b.flip
		}
	}
	return nil
}

func (b *bitmaps) State(a *vector.Arena, from, n int) []*vector.Vector {
	return []*vector.Vector{column(a, types.Binary, n, func(i int) (vector.View, bool) {
		bits := memory.Make[byte](a, bitmapBytes)
		for k, kept := range &b.of[from+i] {
			bits[k] = kept ^ b.flip
		}
		return vector.ViewOf(bits), true
	})}
}

func (b *bitmaps) Result(a *vector.Arena, from, n int) (*vector.Vector, error) {
	return b.State(a, from, n)[0], nil
}
