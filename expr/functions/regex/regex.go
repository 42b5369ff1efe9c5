// Package regex declares the functions that take Java's regular expressions.
//
// A pattern is translated once, and runs on a linear-time engine (our own
// automaton, or else Go's) wherever that means the same;
// otherwise on a backtracking engine with a time limit.
package regex

import (
	"unicode/utf16"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "Regular expression"

func init() {
	one := expr.Integer(types.Int, 1)
	texts := types.Array(types.String)
	family.Function("rlike(str, regexp)", "Whether regexp matches anywhere in str. Also written str RLIKE regexp.", coerce.Returns(types.Boolean, coerce.String),
		withPatterns(matching), declare.Alias("regexp", "regexp_like"), declare.SafeIf(isLinear))
	family.Function("regexp_count(str, regexp)", "The number of matches of regexp in str.", coerce.Returns(types.Int, coerce.String),
		searching(func(r *kernel.Row, p *pattern, s string, _ int) int32 {
			return int32(len(p.find(r, s, all)) / (2 * (p.groups + 1)))
		}))
	family.Function("regexp_instr(str, regexp[, group])", "The position of the first match of regexp in str; 0 if there is none. As in Spark, group has no effect.",
		coerce.Returns(types.Int, coerce.String, coerce.String, coerce.Int), searching(position))
	family.Function("regexp_substr(str, regexp)", "The first match of regexp in str; NULL if there is none, or it is empty.", coerce.Returns(types.String, coerce.String),
		searching(func(r *kernel.Row, p *pattern, s string, _ int) vector.View {
			if m := p.find(r, s, 1); len(m) > 0 && m[1] > m[0] {
				return kernel.Part(m.group(s, 0))
			}
			r.Null()
			return vector.View{}
		}))
	family.Function("regexp_extract(str, regexp[, group])", "A group, by default the first, of the first match of regexp in str. Group 0 is the whole match.",
		coerce.Defaults(coerce.Returns(types.String, coerce.String, coerce.String, coerce.Int), one),
		searching(func(r *kernel.Row, p *pattern, s string, group int) vector.View {
			if m := p.find(r, s, 1); len(m) > 0 && p.hasGroup(r, group) {
				return kernel.Part(m.group(s, group))
			}
			return vector.View{}
		}))
	family.Function("regexp_extract_all(str, regexp[, group])", "A group, by default the first, of every match of regexp in str.",
		coerce.Defaults(coerce.Returns(texts, coerce.String, coerce.String, coerce.Int), one), listing(extractAll))
	family.Function("regexp_replace(str, regexp, replacement[, pos])", "Replaces every match of regexp in str, from position pos on. In replacement, $1 or ${name} is a group.",
		coerce.Defaults(coerce.Then(bindReplace, coerce.String, coerce.String, coerce.String, coerce.Int), one), withPatterns(replace))
	family.Function("split(str, regexp[, limit])", "The pieces of str between matches of regexp: at most limit of them, if that is positive.",
		coerce.Defaults(coerce.Returns(texts, coerce.String, coerce.String, coerce.Int), expr.Integer(types.Int, all)), listing(split))
	family.Function("str_to_map(str[, pairRegexp[, keyRegexp]])", "Splits str into pairs, by default at commas, and each into a key and a value, by default at a colon.",
		coerce.Defaults(coerce.Then(bindTextToMap, coerce.String), expr.Text(","), expr.Text(":")), nil)
	declare.Internal("pair_sides", withPatterns(pairSides))
}

// isLinear reports that a call's pattern is valid, and can never run out of time.
func isLinear(call *expr.Expr) bool {
	if call.Args[1].Op != expr.OpLiteral {
		return false
	}
	p, err := compilePattern(call.Args[1].Value.Text)
	return err == nil && p.automaton != nil && !p.plainOnly
}

//go:noinline
func matching(ps *patterns) kernel.Compiler {
	return kernel.Batched(func(out []bool, texts []vector.View, _ []*vector.Vector) bool {
		return ps.literal != nil && ps.literal.matchAll(out, texts)
	}, kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) bool {
		p, ok := ps.at(r, args, i)
		return ok && p.matches(r, kernel.Text(args[0], i))
	}))
}

func patternMemo() *kernel.Memo[*pattern] { return &kernel.Memo[*pattern]{Make: compilePattern} }

// patterns gives each row of a call its pattern, which is the second argument.
type patterns struct {
	literal *pattern
	memo    *kernel.Memo[*pattern]
}

func (ps *patterns) at(r *kernel.Row, args []*vector.Vector, i int) (*pattern, bool) {
	if ps.literal != nil {
		return ps.literal, true
	}
	return ps.memo.Get(r, kernel.Text(args[1], i))
}

// withPatterns compiles a function whose first arguments are a text and a pattern.
func withPatterns(compile func(*patterns) kernel.Compiler) kernel.Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		ps := &patterns{memo: patternMemo()}
		// An invalid literal is an error only at a row that uses it.
		if p, err := compilePattern(call.Args[1].Value.Text); err == nil && call.Args[1].Op == expr.OpLiteral {
			ps.literal = p
		}
		run, err := compile(ps)(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			if ps.literal != nil {
				ps.literal.expect(vector.Values[vector.View](args[0]))
			}
			return run(a, args, n)
		}, err
	}
}

// searching compiles a function of a text, a pattern and perhaps a number.
//
//go:noinline
func searching[R kernel.Value](f func(r *kernel.Row, p *pattern, s string, n int) R) kernel.Compiler {
	return withPatterns(func(ps *patterns) kernel.Compiler {
		return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) (result R) {
			p, ok := ps.at(r, args, i)
			if !ok {
				return result
			}
			n := 0
			if len(args) > 2 {
				n = int(kernel.At[int32](args[2], i))
			}
			return f(r, p, kernel.Text(args[0], i), n)
		})
	})
}

type pieces = kernel.List[vector.View]

// listing is searching for a function that gives an array.
//
//go:noinline
func listing(f func(r *kernel.Row, p *pattern, s string, n int, out *pieces)) kernel.Compiler {
	return withPatterns(func(ps *patterns) kernel.Compiler {
		return kernel.Arrays(func(r *kernel.Row, args []*vector.Vector, i int, out *pieces) {
			if p, ok := ps.at(r, args, i); ok {
				f(r, p, kernel.Text(args[0], i), int(kernel.At[int32](args[2], i)), out)
			}
		})
	})
}

// position counts UTF-16 units, as Java does.
func position(r *kernel.Row, p *pattern, s string, _ int) int32 {
	m := p.find(r, s, 1)
	if len(m) == 0 {
		return 0
	}
	at := 1
	for _, c := range s[:m[0]] {
		at += utf16.RuneLen(c)
	}
	return int32(at)
}

func (p *pattern) hasGroup(r *kernel.Row, group int) bool {
	if group < 0 || group > p.groups {
		r.Fail("INVALID_PARAMETER_VALUE", "The regular expression '%s' has groups 0 to %d, and no group %d.", p.text, p.groups, group)
		return false
	}
	return true
}

func extractAll(r *kernel.Row, p *pattern, s string, group int, out *pieces) {
	for m := p.find(r, s, all); len(m) > 0; m = p.next(m) {
		if !p.hasGroup(r, group) {
			return
		}
		out.Add(kernel.Part(m.group(s, group)))
	}
}
