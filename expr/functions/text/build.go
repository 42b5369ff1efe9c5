package text

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	family.Function("concat([value, ...])", "Joins strings, binaries or arrays. Also written a || b.", bindConcat, concat, declare.Safe, declare.Encoded)
	family.Function("concat_ws(separator[, value, ...])", "Joins strings and arrays of strings with separator between them, skipping NULLs.",
		coerce.Returns(types.String, coerce.String, coerce.OneOf(coerce.String, coerce.To(types.Array(types.String)))),
		kernel.RowsWithNulls(concatWithSeparator), declare.Safe, declare.SeesNulls)
	family.Function("elt(n, value[, ...])", "The n-th of the values.", bindElt, kernel.RowsWithNulls(elt), declare.SafeUnlessANSI, declare.SeesNulls)
	family.Function("repeat(str, n)", "str, n times.", coerce.Returns(types.String, coerce.String, coerce.Int),
		kernel.BinaryRow(func(r *kernel.Row, s string, n int32) vector.View {
			size := len(s) * max(int(n), 0)
			out, ok := reserve(r, size)
			if ok {
				out = appendRepeated(out, s, size)
			}
			return vector.ViewOf(out)
		}))
	family.Function("space(n)", "A string of n spaces.", func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return b.Call("repeat", expr.Text(" "), args[0])
	}, nil)
	family.Function("lpad(str, len[, pad])", "Fills str on the left with pad, or spaces, to len characters, or cuts it to that.", bindPad, padding(true))
	family.Function("rpad(str, len[, pad])", "Fills str on the right with pad, or spaces, to len characters, or cuts it to that.", bindPad, padding(false))
	family.Function("reverse(value)", "A string's characters, or an array's elements, in reverse order.", coerce.Returns(types.String, coerce.String),
		kernel.UnaryRow(func(r *kernel.Row, s string) vector.View {
			out := r.Arena.AllocPacked(len(s))
			for len(s) >= 8 && wordAt(kernel.AsBytes(s))&highBits == 0 {
				binary.BigEndian.PutUint64(out[len(s)-8:], binary.LittleEndian.Uint64(kernel.AsBytes(s)))
				s = s[8:]
			}
			for s != "" {
				size := charSize(s)
				if out[len(s)-1] = s[0]; size > 1 {
					copy(out[len(s)-size:], s[:size])
				}
				s = s[size:]
			}
			return vector.ViewOf(out)
		}), declare.Safe)
	family.Function("replace(str, search[, replacement])", "Replaces every search in str by replacement, or removes it.",
		coerce.Defaults(coerce.Returns(types.String, coerce.String), expr.Text("")), kernel.TernaryRow(replace),
		declare.SafeIf(func(call *expr.Expr) bool {
			return known(call.Args[1:]...) && len(call.Args[2].Value.Text) <= len(call.Args[1].Value.Text)
		}))
	family.Function("translate(str, from, to)", "Replaces each character of from by the one at its place in to, or removes it if there is none.",
		coerce.Returns(types.String, coerce.String), kernel.Stateful(translate), declare.Safe)
	family.Function("quote(str)", "str in single quotes, with a backslash before those inside it.", coerce.Returns(types.String, coerce.String),
		kernel.Unary(func(s string) string { return "'" + strings.ReplaceAll(s, "'", `\'`) + "'" }), declare.Safe)
	family.Function("mask(str[, upperChar[, lowerChar[, digitChar[, otherChar]]]])",
		"Hides capitals, small letters and digits as X, x and n, or as the characters given. NULL keeps a class as it is.",
		bindMask, kernel.PerCall(compileMask), declare.Safe, declare.SeesNulls)
}

// bindConcat also merges nested calls, so that a || b || c copies once.
func bindConcat(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	t := types.String
	if allBinary(args...) {
		t = types.Binary
	}
	args, err := coerce.Args(b, args, coerce.To(t))
	if err != nil {
		return nil, err
	}
	var pieces []*expr.Expr
	for _, piece := range args {
		if piece.Is("concat") {
			pieces = append(pieces, piece.Args...)
		} else {
			pieces = append(pieces, piece)
		}
	}
	return b.Result(t, pieces...), nil
}

// concat measures the rows, and then copies one argument at a time.
func concat(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result, ends := vector.New(a, call.Type, n), memory.Zeroed[int](a, n)
		for _, arg := range args {
			views := kernel.Operand[vector.View](arg)
			for i := range ends {
				ends[i] += views[min(i, len(views)-1)].Len()
			}
			for i := 0; arg.MayHaveNulls() && i < n; i++ {
				if arg.IsNull(i) {
					result.SetNull(a, i)
				}
			}
		}
		total := 0
		for i, size := range ends {
			if size > kernel.MaxLength {
				return nil, sqlerr.New("EXCEED_LIMIT_LENGTH", "The result of `concat` would be longer than %d bytes.", kernel.MaxLength)
			}
			ends[i], total = total, total+size
		}
		data := a.Alloc(total)
		for _, arg := range args {
			views := kernel.Operand[vector.View](arg)
			for i, end := range ends {
				ends[i] = end + copy(data[end:], views[min(i, len(views)-1)].Bytes())
			}
		}
		out, start := vector.Values[vector.View](result), 0
		for i, end := range ends {
			out[i], start = vector.ViewOf(data[start:end]), end
		}
		return result, nil
	}, nil
}

func concatWithSeparator(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	if args[0].IsNull(i) {
		r.Null()
		return vector.View{}
	}
	out, separator := r.Buffer, ""
	for _, arg := range args[1:] {
		if arg.IsNull(i) {
			continue
		}
		span := vector.Span{Offset: uint32(i), Len: 1}
		if arg.Type.Kind == types.KindArray {
			span, arg = kernel.At[vector.Span](arg, i), arg.Children[0]
		}
		for k := int(span.Offset); k < int(span.Offset+span.Len) && r.Fits(len(out)); k++ {
			if !arg.IsNull(k) {
				out, separator = append(append(out, separator...), kernel.Text(arg, k)...), kernel.Text(args[0], i)
			}
		}
	}
	return r.Bytes(out)
}

func bindElt(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if allBinary(args[1:]...) {
		return coerce.Returns(types.Binary, coerce.Int, coerce.Binary)(b, args)
	}
	return coerce.Returns(types.String, coerce.Int, coerce.String)(b, args)
}

func elt(r *kernel.Row, args []*vector.Vector, i int) vector.View {
	switch n := int(kernel.At[int32](args[0], i)); {
	case args[0].IsNull(i):
		r.Null()
	case n < 1 || n >= len(args):
		r.Invalid("INVALID_ARRAY_INDEX", "elt has %d values, and none at index %d.", len(args)-1, n)
	case args[n].IsNull(i):
		r.Null()
	default:
		return kernel.At[vector.View](args[n], i)
	}
	return vector.View{}
}

// appendRepeated appends size bytes of s over and over.
func appendRepeated(dst []byte, s string, size int) []byte {
	start := len(dst)
	dst = append(dst, s[:min(size, len(s))]...)
	for done := len(dst) - start; done < size; done = len(dst) - start {
		dst = append(dst, dst[start:start+min(done, size-done)]...)
	}
	return dst
}

func bindPad(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if allBinary(args[0]) && (len(args) == 2 || allBinary(args[2])) {
		return coerce.Defaults(coerce.ReturnsFirst(coerce.Binary, coerce.Int, coerce.Binary), expr.Literal(types.Binary, vector.Value{Text: "\x00"}))(b, args)
	}
	return coerce.Defaults(coerce.ReturnsFirst(coerce.String, coerce.Int, coerce.String), expr.Text(" "))(b, args)
}

func padding(left bool) kernel.Compiler {
	return kernel.TernaryRow(func(r *kernel.Row, s string, length int32, pad string) vector.View {
		m := measureOf(r.Call.Type)
		missing := int(length) - m.count(s)
		if missing <= 0 || pad == "" {
			return kernel.Part(s[:m.offset(s, int(length))])
		}
		size := missing/m.count(pad)*len(pad) + m.offset(pad, missing%m.count(pad))
		out, ok := reserve(r, size+len(s))
		if !ok {
			return vector.View{}
		}
		if left {
			return vector.ViewOf(append(appendRepeated(out, pad, size), s...))
		}
		return vector.ViewOf(appendRepeated(append(out, s...), pad, size))
	})
}

func replace(r *kernel.Row, s, search, replacement string) vector.View {
	count := strings.Count(s, search)
	if search == "" || count == 0 {
		return kernel.Part(s)
	}
	out, ok := reserve(r, len(s)+count*(len(replacement)-len(search)))
	if !ok {
		return vector.View{}
	}
	for range count {
		at := strings.Index(s, search)
		out, s = append(append(out, s[:at]...), replacement...), s[at+len(search):]
	}
	return vector.ViewOf(append(out, s...))
}

func translate() kernel.Compiler {
	var lastFrom, lastTo string
	table := map[rune]rune{} // to 0 for a character that goes
	return kernel.TernaryRow(func(r *kernel.Row, s, from, to string) vector.View {
		if from != lastFrom || to != lastTo {
			lastFrom, lastTo = strings.Clone(from), strings.Clone(to)
			clear(table)
			targets := []rune(to)
			for i, c := range slices.Backward([]rune(from)) { // the first mention counts
				if table[c] = 0; i < len(targets) {
					table[c] = targets[i]
				}
			}
		}
		out := r.Buffer
		for _, c := range s {
			if target, listed := table[c]; !listed {
				out = utf8.AppendRune(out, c)
			} else if target != 0 {
				out = utf8.AppendRune(out, target)
			}
		}
		return r.Bytes(out)
	})
}

// bindMask gets nil for an argument that a named one has skipped.
func bindMask(b expr.Binder, given []*expr.Expr) (_ *expr.Expr, err error) {
	args := []*expr.Expr{nil, expr.Text("X"), expr.Text("x"), expr.Text("n"), expr.Null(types.String)}
	for i, arg := range given {
		args[i] = cmp.Or(arg, args[i])
	}
	if args, err = coerce.Args(b, args, coerce.String); err != nil {
		return nil, err
	}
	for i := 1; i < len(args); i++ {
		if args[i], err = coerce.Constant(b, args[i], "a masking character"); err != nil {
			return nil, err
		}
		if v := args[i].Value; !v.Null && charCount(v.Text) != 1 {
			return nil, b.Mismatch("argument %d must be one character, not '%s'", i+1, v.Text)
		}
	}
	return b.Result(types.String, args...), nil
}

func compileMask(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	return kernel.RowsWithNulls(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		if args[0].IsNull(i) {
			r.Null()
			return vector.View{}
		}
		out := r.Buffer
		for _, c := range kernel.Text(args[0], i) {
			class := 4
			switch {
			case unicode.IsUpper(c):
				class = 1
			case unicode.IsLower(c):
				class = 2
			case unicode.IsDigit(c):
				class = 3
			}
			if mask := &call.Args[class].Value; mask.Null {
				out = utf8.AppendRune(out, c)
			} else {
				out = append(out, mask.Text...)
			}
		}
		return r.Bytes(out)
	}), nil
}
