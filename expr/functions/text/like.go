package text

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	safe := declare.SafeIf(func(call *expr.Expr) bool {
		_, err := parseLike(call.Args[1].Value.Text, escapeOf(call))
		return known(call.Args[1]) && err == nil
	})
	family.Function("like(str, pattern[, escape])", "Whether str matches pattern, where _ is any character and % any text. Also written str LIKE pattern [ESCAPE escape].",
		coerce.Then(bindLike, coerce.String), kernel.PerCall(compileLike), safe, declare.Encoded)
	family.Function("ilike(str, pattern[, escape])", "like, ignoring case.", bindLikeInAnyCase, nil)

	family.Function("contains(str, part)", "Whether part occurs in str.", bindPart, findPart(strings.Contains, true, true), declare.Safe, declare.Encoded)
	family.Function("startswith(str, prefix)", "Whether str starts with prefix.", bindPart, findPart(strings.HasPrefix, false, true), declare.Safe, declare.Encoded)
	family.Function("endswith(str, suffix)", "Whether str ends with suffix.", bindPart, findPart(strings.HasSuffix, true, false), declare.Safe, declare.Encoded)
}

func bindLike(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
	if len(args) == 3 {
		if args[2], err = coerce.Constant(b, args[2], "the escape character"); err != nil {
			return nil, err
		}
		if charCount(args[2].Value.Text) != 1 {
			return nil, sqlerr.New("INVALID_ESCAPE_CHAR", "The escape of LIKE must be one character, not '%s'.", args[2].Value.Text)
		}
	}
	return b.Result(types.Boolean, args...), nil
}

func bindLikeInAnyCase(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
	args = slices.Clone(args)
	for i := range 2 {
		if args[i], err = b.Call("lower", args[i]); err != nil {
			return nil, err
		}
	}
	return b.Call(expr.Like, args...)
}

func escapeOf(call *expr.Expr) string {
	if len(call.Args) == 3 {
		return call.Args[2].Value.Text
	}
	return `\`
}

func compileLike(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	escape := escapeOf(call)
	if p, err := parseLike(call.Args[1].Value.Text, escape); known(call.Args[1]) && err == nil {
		return mapViews(types.Boolean, p.matchAll), nil
	}
	patterns := kernel.Memo[likePattern]{Make: func(text string) (likePattern, error) { return parseLike(text, escape) }}
	return kernel.Flat(kernel.BinaryRow(func(r *kernel.Row, s, pattern string) bool {
		p, ok := patterns.Get(r, pattern)
		return ok && p.match(s)
	})), nil
}

func bindPart(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if allBinary(args...) {
		return b.Result(types.Boolean, args...), nil
	}
	return coerce.Returns(types.Boolean, coerce.String)(b, args)
}

// findPart treats a literal part as a LIKE pattern with % before or after it.
func findPart(test func(s, part string) bool, anyBefore, anyAfter bool) kernel.Compiler {
	return kernel.PerCall(func(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
		if !known(call.Args[1]) {
			return kernel.Flat(kernel.Binary(test)), nil
		}
		p := likePattern{{call.Args[1].Value.Text}}
		if anyBefore {
			p = append(likePattern{{""}}, p...)
		}
		if anyAfter {
			p = append(p, segment{""})
		}
		return mapViews(types.Boolean, p.matchAll), nil
	})
}

// likePattern is the segments between a pattern's % signs. The first matches
// at the start of the text and the last at its end.
type likePattern []segment

// segment is the literal texts between a pattern's _ signs.
type segment []string

func parseLike(pattern, escape string) (likePattern, error) {
	var p likePattern
	var current segment
	var literal []byte
	for rest := pattern; rest != ""; {
		c := rest[:charSize(rest)]
		rest = rest[len(c):]
		switch c {
		case escape:
			if rest == "" || rest[0] != '_' && rest[0] != '%' && !strings.HasPrefix(rest, escape) {
				return nil, sqlerr.New("INVALID_FORMAT", "In the LIKE pattern '%s', the escape character %s must be followed by _, %% or itself.", pattern, escape)
			}
			size := charSize(rest)
			literal, rest = append(literal, rest[:size]...), rest[size:]
		case "_":
			current, literal = append(current, string(literal)), nil
		case "%":
			p, current, literal = append(p, append(current, string(literal))), nil, nil
		default:
			literal = append(literal, c...)
		}
	}
	return append(p, append(current, string(literal))), nil
}

// cutPrefix matches the segment at the start of s, and returns what follows.
func (g segment) cutPrefix(s string) (rest string, ok bool) {
	for i, literal := range g {
		if i > 0 {
			if s == "" {
				return "", false
			}
			s = s[charSize(s):]
		}
		if s, ok = strings.CutPrefix(s, literal); !ok {
			return "", false
		}
	}
	return s, true
}

// cutThrough finds the segment's first match in s, and returns what follows.
func (g segment) cutThrough(s string) (rest string, ok bool) {
	for {
		at := strings.Index(s, g[0])
		if at < 0 {
			return "", false
		}
		if rest, ok = g.cutPrefix(s[at:]); ok || at == len(s) {
			return rest, ok
		}
		s = s[at+charSize(s[at:]):]
	}
}

func (g segment) isSuffixOf(s string) (ok bool) {
	for i, literal := range slices.Backward(g) {
		if s, ok = strings.CutSuffix(s, literal); !ok || i > 0 && s == "" {
			return false
		}
		_, size := utf8.DecodeLastRuneInString(s)
		s = s[:len(s)-size]
	}
	return true
}

// match never goes back: the earliest match of a segment leaves the most text for the rest.
func (p likePattern) match(s string) bool {
	s, ok := p[0].cutPrefix(s)
	if len(p) == 1 {
		return ok && s == ""
	}
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutThrough(s)
	}
	return ok && p[len(p)-1].isSuffixOf(s)
}

// matchAll takes a pattern without _ one segment at a time, over all rows.
func (p likePattern) matchAll(a *vector.Arena, out []bool, views []vector.View) {
	if len(p) == 1 || slices.ContainsFunc(p, func(g segment) bool { return len(g) > 1 }) {
		for i := range views {
			out[i] = p.match(views[i].Text())
		}
		return
	}
	// ends says how many bytes of each row are matched, or is -1 for a row that has failed.
	ends := memory.Zeroed[int32](a, len(views))
	if prefix := p[0][0]; prefix != "" {
		matchPrefix(ends, views, prefix)
	}
	for _, g := range p[1 : len(p)-1] {
		simd.Search(ends, memory.Cast[[2]uint64](memory.Bytes(views)), g[0])
	}
	suffix := p[len(p)-1][0]
	if suffix == "" {
		for i, end := range ends {
			out[i] = end >= 0
		}
		return
	}
	for i, end := range ends {
		s := views[i].Text()
		out[i] = end >= 0 && len(s)-int(end) >= len(suffix) && s[len(s)-1] == suffix[len(suffix)-1] && s[len(s)-len(suffix):] == suffix
	}
}

// matchPrefix rules out most rows by the four bytes that every view holds.
func matchPrefix(ends []int32, views []vector.View, prefix string) {
	var first [4]byte
	mask := uint32(uint64(1)<<(8*copy(first[:], prefix)) - 1)
	head := binary.LittleEndian.Uint32(first[:])
	for i, v := range views {
		ends[i] = -1
		if uint32(v.Head>>32)&mask == head && v.Len() >= len(prefix) && (len(prefix) <= 4 || views[i].Text()[:len(prefix)] == prefix) {
			ends[i] = int32(len(prefix))
		}
	}
}
