package logic

import (
	"math"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/simd"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	conditionals.Function("case(condition, result[, ...])", "The result of the first condition that is true, or else otherwise.",
		bindCase, compileEagerCase, declare.Written("CASE WHEN condition THEN result ... [ELSE otherwise] END"),
		declare.Lazy(compileCase), declare.Safe, declare.Encoded, declare.SeesNulls)
	conditionals.Function("if(condition, x, y)", "x if condition is true, and otherwise y.",
		coerce.Then(calling(expr.Case), coerce.Exactly(types.Boolean), coerce.Any), nil)
	conditionals.Function("coalesce(x[, ...])", "The first argument that is not NULL.", bindUnified(coerce.Wider, coerce.Any), compileEagerCoalesce,
		declare.Lazy(compileCoalesce), declare.Safe, declare.Encoded, declare.SeesNulls)
	conditionals.Function("nvl(x, y)", "x, or y where x is NULL.", calling(expr.Coalesce), nil, declare.Alias("ifnull"))
	conditionals.Function("nvl2(x, present, absent)", "present where x is not NULL, and otherwise absent.", func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return b.Call(expr.Case, expr.NewCall(expr.IsNotNull, types.Boolean, args[0]), args[1], args[2])
	}, nil)
	conditionals.Function("zeroifnull(x)", "x, or 0 where x is NULL.", calling(expr.Coalesce, expr.Integer(types.Int, 0)), nil)
	conditionals.Function("nullifzero(x)", "x, or NULL where x is 0.", calling("nullif", expr.Integer(types.Int, 0)), nil)
	conditionals.Function("nullif(x, y)", "x, or NULL where x equals y.", formula(nullIf).bind, formula(nullIf).compile,
		declare.SafeIf(formulaIsSafe), declare.SeesNulls)
	declare.Internal("null_where", kernel.Of(nullWhere), declare.Safe, declare.Encoded, declare.SeesNulls)
	conditionals.Function("nanvl(x, y)", "x, or y where x is NaN.", coerce.Then(bindUnified(coerce.Wider, coerce.Any), coerce.OneOf(coerce.Double, coerce.Float)),
		kernel.Numbers(nil, kernel.RowsWithNulls(unlessNaN[float32]), kernel.RowsWithNulls(unlessNaN[float64]), nil), declare.Safe, declare.SeesNulls)
	extreme := bindUnified(coerce.WiderWithoutStrings, coerce.Orderable)
	conditionals.Function("greatest(x, y[, ...])", "The greatest argument that is not NULL.", extreme, relation{less: true}.compileExtreme, declare.Safe, declare.SeesNulls)
	conditionals.Function("least(x, y[, ...])", "The least argument that is not NULL.", extreme, relation{greater: true}.compileExtreme, declare.Safe, declare.SeesNulls)
}

// calling binds the function name to a call's arguments, followed by extra.
func calling(name string, extra ...*expr.Expr) coerce.Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		return b.Call(name, slices.Concat(args, extra)...)
	}
}

// bindUnified binds a function whose arguments and result share a type.
func bindUnified(rule coerce.Rule, param coerce.Param) coerce.Bind {
	return func(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
		args, _, err := coerce.UnifyBy(rule, b, args...)
		if err != nil {
			return nil, err
		}
		return coerce.ReturnsFirst(param)(b, args)
	}
}

func bindCase(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if args = slices.Clone(args); len(args)%2 == 0 {
		args = append(args, expr.Null(types.Null))
	}
	last := len(args) - 1
	var results []*expr.Expr
	for i := 0; i < last; i += 2 {
		if args[i].Type.Kind != types.KindBoolean {
			return nil, b.Mismatch("a condition must be BOOLEAN, not %s", strings.ToUpper(args[i].Type.String()))
		}
		results = append(results, args[i+1])
	}
	results, t, err := coerce.Unify(b, append(results, args[last])...)
	if err != nil {
		return nil, err
	}
	for k, result := range results {
		args[min(2*k+1, last)] = result
	}
	if args[last].Is(expr.Case) {
		args = append(args[:last], args[last].Args...)
	}
	return b.Result(t, args...), nil
}

// arguments are those of a conditional: branches over columns, or else values that are already computed.
type arguments struct {
	branches []expr.Branch
	vectors  []*vector.Vector
	count, n int
}

// rows gives some rows of the k-th argument; all of them for nil.
func (s arguments) rows(a *vector.Arena, k int, rows []uint32) (*vector.Vector, error) {
	all := rows == nil || len(rows) == s.n
	switch {
	case s.branches != nil && all:
		return s.branches[k].Eval(a, s.vectors, s.n)
	case s.branches != nil:
		return s.branches[k].EvalRows(a, s.vectors, s.n, rows)
	case all:
		return s.vectors[k], nil
	}
	return vector.Select(a, s.vectors[k], rows), nil
}

// live gives the k-th argument as open.Eval does.
func (s arguments) live(a *vector.Arena, k int, open *expr.Live) (*vector.Vector, error) {
	if s.branches == nil {
		return s.vectors[k], nil
	}
	return open.Eval(a, s.branches[k], s.vectors)
}

// chooser computes a conditional.
type chooser func(a *vector.Arena, t types.Type, args arguments) (*vector.Vector, error)

func (choose chooser) lazy(call *expr.Expr, env *expr.Env, input []expr.Column) (expr.Kernel, error) {
	branches, err := expr.CompileBranches(env, input, call.Args...)
	return func(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
		return choose(a, call.Type, arguments{branches, columns, len(branches), n})
	}, err
}

var (
	compileCase     = chooser(firstTrue).lazy
	compileCoalesce = chooser(firstPresent).lazy
)

func compileEagerCase(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	var results []*vector.Vector
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		if len(args) == 3 && args[1].Form == vector.Flat && args[2].IsNullConstant() {
			return keepWhere(a, args[1], vector.TrueFlags(a, args[0])), nil
		}
		if env.Settings.WholeStage {
			results = results[:0]
			for k := 0; k < len(args); k += 2 {
				results = append(results, args[min(k+1, len(args)-1)])
			}
			if v := blend(a, call.Type, n, results, func(k int) []int8 { return vector.TrueFlags(a, args[2*k]) }); v != nil {
				return v, nil
			}
		}
		return firstTrue(a, call.Type, arguments{nil, args, len(args), n})
	}, nil
}

func compileEagerCoalesce(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		if env.Settings.WholeStage && args[0].MayHaveNulls() {
			if v := blend(a, call.Type, n, args, func(k int) []int8 { return presence(a, args[k]) }); v != nil {
				return v, nil
			}
		}
		return firstPresent(a, call.Type, arguments{nil, args, len(args), n})
	}, nil
}

func firstTrue(a *vector.Arena, t types.Type, args arguments) (*vector.Vector, error) {
	var parts []part
	// The parts share room for their rows, so that memory does not grow with the conditions.
	open, room := expr.NewLive(a, args.n), memory.Make[uint32](a, args.n)
	for k := 0; k < args.count && open.Count() > 0; k += 2 {
		var taken []uint32
		if k+1 == args.count {
			taken = open.Rows()
		} else {
			mark := a.Mark()
			condition, err := args.live(a, k, &open)
			if err != nil {
				return nil, err
			}
			if flags := vector.TrueFlags(a, condition); simd.CountTrue(flags) > 0 {
				taken = room[:copy(room, open.Flagged(a, flags))]
				room = room[len(taken):]
				open.Drop(a, flags)
			}
			a.Rewind(mark)
		}
		if len(taken) > 0 {
			v, err := args.rows(a, min(k+1, args.count-1), taken)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part{taken, v})
		}
	}
	return merge(a, t, args.n, parts), nil
}

func firstPresent(a *vector.Arena, t types.Type, args arguments) (*vector.Vector, error) {
	var parts []part
	var open []uint32
	for k := 0; ; k++ {
		mark := a.Mark()
		v, err := args.rows(a, k, open)
		if err != nil {
			return nil, err
		}
		if k == args.count-1 || !v.MayHaveNulls() {
			if open == nil {
				return v, nil
			}
			return merge(a, t, args.n, append(parts, part{open, v})), nil
		}
		flags := presence(a, v)
		if simd.CountTrue(flags) == 0 {
			a.Rewind(mark)
			continue
		}
		var taken []uint32
		taken, open = split(a, open, flags)
		if parts = append(parts, part{taken, vector.Select(a, v, vector.FlaggedRows(a, flags))}); len(open) == 0 {
			return merge(a, t, args.n, parts), nil
		}
	}
}

func nullIf(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	equal, err := b.Call(expr.Eq, args...)
	return declare.As(b, "null_where").Result(args[0].Type, equal, args[0]), err
}

// nullWhere gives its second argument, or NULL where its first is true.
func nullWhere(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
	keep := memory.Make[int8](a, n)
	simd.Not(keep, vector.TrueFlags(a, args[0]))
	return keepWhere(a, vector.FlattenNarrow(a, args[1]), keep), nil
}

func unlessNaN[T float32 | float64](r *kernel.Row, args []*vector.Vector, i int) T {
	v := args[0]
	if !v.IsNull(i) && math.IsNaN(float64(kernel.At[T](v, i))) {
		v = args[1]
	}
	if v.IsNull(i) {
		r.Null()
	}
	return kernel.At[T](v, i)
}

// compileExtreme keeps the best argument so far, replacing it where it stands in r to the next.
func (r relation) compileExtreme(call *expr.Expr, _ *expr.Env) (expr.Kernel, error) {
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		best := args[0]
		for _, next := range args[1:] {
			replace, had, has := r.test(a, best, next), presence(a, best), presence(a, next)
			for i := range replace {
				replace[i] = has[i] & (replace[i] | (had[i] ^ 1))
			}
			if blended := blend(a, call.Type, n, []*vector.Vector{next, best}, func(int) []int8 { return replace }); blended != nil {
				best = blended
				continue
			}
			replaced, kept := split(a, nil, replace)
			best = vector.Flatten(a, merge(a, call.Type, n, []part{{replaced, vector.Select(a, next, replaced)}, {kept, vector.Select(a, best, kept)}}))
		}
		return best, nil
	}, nil
}
