package regex

import (
	"iter"
	"math/bits"
	"unsafe"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func split(r *kernel.Row, p *pattern, s string, limit int, out *pieces) {
	if len(p.literal) == 1 && limit <= 0 {
		splitAtByte(s, p.literal[0], out)
		return
	}
	for piece := range p.split(r, s, limit) {
		out.Add(kernel.Part(piece))
	}
}

// splitAtByte finds the separators among eight bytes at a time, as pieces are mostly too short to repay a search for each.
// s must lie off-heap, since it reads past the end.
func splitAtByte(s string, separator byte, out *pieces) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	start := 0
	for at := 0; at < len(s); at += 8 {
		w := *(*uint64)(unsafe.Pointer(unsafe.StringData(s[at:]))) ^ uint64(separator)*ones
		for found := ^((w&lows + lows) | w | lows); found != 0; found &= found - 1 {
			if end := at + bits.TrailingZeros64(found)/8; end < len(s) {
				out.Add(kernel.Part(s[start:end]))
				start = end + 1
			}
		}
	}
	out.Add(kernel.Part(s[start:]))
}

func (p *pattern) split(r *kernel.Row, s string, limit int) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, left := 0, limit
		for m := p.find(r, s, all); len(m) > 0; m = p.next(m) {
			// An empty match at the start makes no piece, nor does the empty pattern's at the end.
			if m[1] == 0 || p.text == "" && m[0] == len(s) {
				continue
			}
			if left--; left == 0 {
				break
			}
			if !yield(s[start:m[0]]) {
				return
			}
			start = m[1]
		}
		yield(s[start:])
	}
}

func bindTextToMap(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	side := func(n int64) *expr.Expr {
		return declare.As(b, "pair_sides").Result(types.Array(types.String), args[0], args[1], args[2], expr.Integer(types.Int, n))
	}
	return b.Call("map_from_arrays", side(0), side(1))
}

// pairSides gives str_to_map's keys if its last argument is 0, and its values if that is 1.
func pairSides(pairPatterns *patterns) kernel.Compiler {
	keyPatterns := patternMemo()
	return kernel.Arrays(func(r *kernel.Row, args []*vector.Vector, i int, out *pieces) {
		betweenPairs, hasPairs := pairPatterns.at(r, args, i)
		afterKey, hasKeys := keyPatterns.Get(r, kernel.Text(args[2], i))
		if !hasPairs || !hasKeys {
			return
		}
		for pair := range betweenPairs.split(r, kernel.Text(args[0], i), all) {
			wanted := kernel.At[int32](args[3], i)
			for side := range afterKey.split(r, pair, 2) {
				if wanted--; wanted == -1 {
					out.Add(kernel.Part(side))
				}
			}
			if wanted >= 0 {
				out.AddNull()
			}
		}
	})
}
