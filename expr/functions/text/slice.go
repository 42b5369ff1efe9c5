package text

import (
	"math"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	ofEither := coerce.Returns(types.Int, stringOrBinary)
	family.Function("length(str)", "The characters in a string, or the bytes in a binary.", ofEither, kernel.PerCall(compileLength),
		declare.Safe, declare.Alias("len", "char_length", "character_length"))
	family.Function("octet_length(str)", "The bytes in a string or a binary.", ofEither, mapViews(types.Int, byteLengths), declare.Safe)
	family.Function("bit_length(str)", "The bits in a string or a binary.", ofEither,
		kernel.Unary(func(v vector.View) int32 { return int32(8 * v.Len()) }), declare.Safe)

	family.Function("substring(str, pos[, len])", "The part of a string or a binary that starts at pos, or that far from the end if pos is negative.",
		coerce.Defaults(coerce.ReturnsFirst(stringOrBinary, coerce.Int), maxInt), kernel.PerCall(compileSubstring),
		declare.Safe, declare.Encoded, declare.Alias("substr"))
	family.Function("left(str, len)", "The first len characters of str.", func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return b.Call("substring", args[0], expr.Integer(types.Int, 1), args[1])
	}, nil)
	family.Function("right(str, len)", "The last len characters of str.", coerce.Returns(types.String, coerce.String, coerce.Int),
		kernel.Binary(func(s string, n int32) vector.View { return kernel.Part(s[charOffset(s, charCount(s)-int(n)):]) }), declare.Safe)
	family.Function("substring_index(str, delimiter, count)", "What precedes the count-th delimiter in str or, if count is negative, what follows it, counting from the end.",
		coerce.Returns(types.String, coerce.String, coerce.String, coerce.Int),
		kernel.Ternary(func(s, delimiter string, count int32) vector.View {
			return kernel.Part(substringIndex(s, delimiter, int(count)))
		}), declare.Safe)
	family.Function("split_part(str, delimiter, n)", "The n-th piece of str between delimiters, from the end if n is negative. Empty if there is none.",
		coerce.Returns(types.String, coerce.String, coerce.String, coerce.Int), kernel.TernaryRow(splitPart))
	family.Function("overlay(str, replacement, pos[, len])", "Puts replacement in place of len characters of str at pos; by default, as many as it has.",
		coerce.Defaults(bindOverlay, expr.Integer(types.Int, -1)), kernel.Rows(overlay), declare.Safe)

	family.Function("trim([chars, ]str)", "Drops spaces, or any of chars, from both ends of str.", bindTrim, trimming(true, true), trimTraits...)
	family.Function("ltrim([chars, ]str)", "Drops spaces, or any of chars, from the start of str.", bindTrim, trimming(true, false), trimTraits...)
	family.Function("rtrim([chars, ]str)", "Drops spaces, or any of chars, from the end of str.", bindTrim, trimming(false, true), trimTraits...)
	family.Function("btrim(str[, chars])", "Drops spaces, or any of chars, from both ends of str.", func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return b.Call("trim", slices.Concat(args[1:], args[:1])...)
	}, nil)
}

func byteLengths(_ *vector.Arena, out []int32, views []vector.View) {
	for i, v := range views {
		out[i] = int32(v.Len())
	}
}

// isShortASCII reports whether a view holds its whole value, and that is ASCII.
func isShortASCII(v vector.View) bool {
	return v.Len() <= vector.MaxInline && (v.Head>>32|v.Tail)&highBits == 0
}

func compileLength(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	if allBinary(call.Args[0]) {
		return mapViews(types.Int, byteLengths), nil
	}
	return mapViews(types.Int, func(_ *vector.Arena, out []int32, views []vector.View) {
		for i, v := range views {
			if out[i] = int32(v.Len()); !isShortASCII(v) {
				out[i] = int32(charCount(views[i].Text()))
			}
		}
	}), nil
}

func (m measure) substring(s string, pos, length int) string {
	start := max(pos-1, 0)
	if pos < 0 {
		start = m.count(s) + pos
		start, length = max(start, 0), length+min(start, 0)
	}
	s = s[m.offset(s, start):]
	if length >= len(s) {
		return s
	}
	return s[:m.offset(s, length)]
}

func compileSubstring(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	m := measureOf(call.Type)
	if !known(call.Args[1:]...) {
		return kernel.Flat(kernel.Ternary(func(s string, pos, length int32) vector.View {
			return kernel.Part(m.substring(s, int(pos), int(length)))
		})), nil
	}
	pos, length := int(call.Args[1].Value.Int), int(call.Args[2].Value.Int)
	if (pos == 0 || pos == 1) && length >= 0 && length <= 4 {
		// Every view holds its first four bytes.
		mask := (uint64(1)<<(8*length) - 1) << 32
		return mapViews(call.Type, func(_ *vector.Arena, out, views []vector.View) {
			for i, v := range views {
				if out[i] = (vector.View{Head: v.Head&mask | uint64(min(length, v.Len()))}); v.Head&mask&highBits != 0 {
					out[i] = kernel.Part(m.substring(views[i].Text(), pos, length))
				}
			}
		}), nil
	}
	return mapViews(call.Type, func(_ *vector.Arena, out, views []vector.View) {
		for i := range views {
			out[i] = kernel.Part(m.substring(views[i].Text(), pos, length))
		}
	}), nil
}

// substringIndex counts delimiters that overlap, as Spark does.
func substringIndex(s, delimiter string, count int) string {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count > 0 {
		at := -1
		for range count {
			next := strings.Index(s[at+1:], delimiter)
			if next < 0 {
				return s
			}
			at += 1 + next
		}
		return s[:at]
	}
	end := len(s) + 1
	for range -count {
		at := strings.LastIndex(s[:end-1], delimiter)
		if at < 0 {
			return s
		}
		end = at + len(delimiter)
	}
	return s[end:]
}

func splitPart(r *kernel.Row, s, delimiter string, n int32) vector.View {
	if n == 0 {
		r.Fail("INVALID_INDEX_OF_ZERO", "The pieces of split_part are numbered from 1, or from -1 at the end.")
	}
	if delimiter == "" {
		if n == 1 || n == -1 {
			return kernel.Part(s)
		}
		return vector.View{}
	}
	if n < 0 {
		n += int32(strings.Count(s, delimiter)) + 2
	}
	for piece := range strings.SplitSeq(s, delimiter) {
		if n--; n == 0 {
			return kernel.Part(piece)
		}
	}
	return vector.View{}
}

func bindOverlay(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if allBinary(args[0]) != allBinary(args[1]) {
		return nil, b.Mismatch("the first two arguments must both be strings or both be binaries")
	}
	return coerce.ReturnsFirst(stringOrBinary, stringOrBinary, coerce.Int)(b, args)
}

func overlay(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	s, replacement, m := kernel.Text(args[0], i), kernel.Text(args[1], i), measureOf(r.Call.Type)
	pos, length := int(kernel.At[int32](args[2], i)), int(kernel.At[int32](args[3], i))
	if length < 0 {
		length = m.count(replacement)
	}
	out := append(append(r.Buffer, m.substring(s, 1, pos-1)...), replacement...)
	return r.Bytes(append(out, m.substring(s, pos+length, math.MaxInt32)...))
}

var (
	bindTrim   = coerce.Returns(types.String, coerce.String)
	trimTraits = []declare.Trait{declare.Safe, func(f *expr.Function) { f.MinArgs = 1 }}
)

func trimming(start, end bool) kernel.Compiler {
	return kernel.PerCall(func(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
		if len(call.Args) == 2 {
			return kernel.Binary(func(chars, s string) vector.View {
				if start {
					s = strings.TrimLeft(s, chars)
				}
				if end {
					s = strings.TrimRight(s, chars)
				}
				return kernel.Part(s)
			}), nil
		}
		return mapViews(types.String, func(_ *vector.Arena, out, views []vector.View) {
			for i := range views {
				b := views[i].Bytes()
				for start && len(b) > 0 && b[0] == ' ' {
					b = b[1:]
				}
				for end && len(b) > 0 && b[len(b)-1] == ' ' {
					b = b[:len(b)-1]
				}
				out[i] = vector.ViewOf(b)
			}
		}), nil
	})
}
