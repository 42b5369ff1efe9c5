package regex

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func bindReplace(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
	if args[3], err = coerce.Constant(b, args[3], "the position"); err != nil {
		return nil, err
	}
	if pos := args[3].Value; !pos.Null && pos.Int < 1 {
		return nil, b.Mismatch("the position must be positive, not %d", pos.Int)
	}
	return b.Result(types.String, args...), nil
}

//go:noinline
func replace(ps *patterns) kernel.Compiler {
	return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		p, ok := ps.at(r, args, i)
		whole, replacement := kernel.Text(args[0], i), kernel.Text(args[2], i)
		s := whole
		for skip := int(kernel.At[int32](args[3], i)) - 1; skip > 0 && s != ""; {
			c, size := utf8.DecodeRuneInString(s)
			s, skip = s[size:], skip-utf16.RuneLen(c)
		}
		if !ok || s == "" && kernel.At[int32](args[3], i) > 1 {
			return kernel.Part(whole)
		}
		out, end := append(r.Buffer, whole[:len(whole)-len(s)]...), 0
		for m := p.find(r, s, all); len(m) > 0; m = p.next(m) {
			if out, ok = p.expand(append(out, s[end:m[0]]...), replacement, s, m); !ok {
				r.Fail("INVALID_REGEXP_REPLACE", `The replacement '%s' names a group that '%s' lacks, or ends in \ or $. Write \$ for a dollar sign.`, replacement, p.text)
			}
			if end = m[1]; !ok || !r.Fits(len(out)) {
				return vector.View{}
			}
		}
		return r.Bytes(append(out, s[end:]...))
	})
}

// expand appends a replacement with its references to groups filled in, and reports whether it is valid.
func (p *pattern) expand(dst []byte, replacement, s string, m match) ([]byte, bool) {
	for replacement != "" && len(dst) <= kernel.MaxLength {
		c, group := replacement[0], -1
		switch replacement = replacement[1:]; {
		case c != '\\' && c != '$':
			dst = append(dst, c)
			continue
		case replacement == "":
		case c == '\\':
			dst, replacement = append(dst, replacement[0]), replacement[1:]
			continue
		case replacement[0] == '{':
			if name, rest, closed := strings.Cut(replacement[1:], "}"); closed && p.names[name] != 0 {
				group, replacement = p.names[name], rest
			}
		case replacement[0]-'0' <= 9:
			group = groupNumber(&replacement, p.groups)
		}
		if group < 0 || group > p.groups {
			return dst, false
		}
		dst = append(dst, m.group(s, group)...)
	}
	return dst, true
}
