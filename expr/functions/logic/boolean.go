package logic

import (
	"math"
	"strconv"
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

// junction is AND or OR, named by the value of a term that decides it.
type junction bool

func init() {
	for name, j := range map[string]junction{expr.And: false, expr.Or: true} {
		word, deciding := strings.ToUpper(name), strings.ToUpper(strconv.FormatBool(bool(j)))
		predicates.Function(name+"(x, y[, ...])", "Three-valued "+word+". Where x is "+deciding+", y is not evaluated.",
			coerce.Then(bindJunction, coerce.Boolean), kernel.Of(j.eager),
			declare.Written("x "+word+" y"), declare.Lazy(j.compileLazy), declare.Safe, declare.SeesNulls)
	}
	predicates.Function("not(x)", "The opposite of x.", coerce.Returns(types.Boolean, coerce.Boolean), kernel.Of(not),
		declare.Written("NOT x"), declare.Alias("!"), declare.Safe)
	predicates.Function("isnull(x)", "Whether x is NULL.", coerce.Returns(types.Boolean, coerce.Any), nil,
		declare.Lazy(testNulls(true)), declare.Safe, declare.SeesNulls)
	predicates.Function("isnotnull(x)", "Whether x is not NULL.", coerce.Returns(types.Boolean, coerce.Any), nil,
		declare.Lazy(testNulls(false)), declare.Safe, declare.SeesNulls)
	predicates.Function("isnan(x)", "Whether x is NaN; false for NULL.", coerce.Returns(types.Boolean, coerce.Double),
		kernel.RowsWithNulls(func(_ *kernel.Row, args []*vector.Vector, i int) bool {
			return !args[0].IsNull(i) && math.IsNaN(kernel.At[float64](args[0], i))
		}), declare.Safe, declare.SeesNulls)
}

func bindJunction(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	var terms []*expr.Expr
	for _, arg := range args {
		if arg.Is(b.Function.Name) {
			terms = append(terms, arg.Args...)
		} else {
			terms = append(terms, arg)
		}
	}
	return b.Result(types.Boolean, terms...), nil
}

// decides returns the flags of the rows at which the flat vector term decides j.
func (j junction) decides(a *vector.Arena, term *vector.Vector) []int8 {
	if !j {
		term = negate(a, term)
	}
	return vector.TrueFlags(a, term)
}

// result turns decided, which it takes over, into j's value. known has the rows that met no NULL.
func (j junction) result(a *vector.Arena, decided []int8, known vector.Bitmap) *vector.Vector {
	if known != nil {
		for w, word := range vector.PackFlags(a, decided) {
			known[w] |= word
		}
	}
	if !j {
		simd.Not(decided, decided)
	}
	return vector.FromFlags(a, decided, known)
}

func (j junction) eager(a *vector.Arena, terms []*vector.Vector, n int) (*vector.Vector, error) {
	decided := memory.Zeroed[int8](a, n)
	for _, term := range terms {
		simd.Or(decided, decided, j.decides(a, term))
	}
	return j.result(a, decided, vector.AllValid(a, terms...)), nil
}

func (j junction) compileLazy(call *expr.Expr, env *expr.Env, input []expr.Column) (expr.Kernel, error) {
	terms, err := expr.CompileBranches(env, input, call.Args...)
	return func(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
		open, known, sawNull := expr.NewLive(a, n), vector.NewBitmap(a, n, true), false
		for k, mark := 0, a.Mark(); k < len(terms) && open.Count() > 0; k++ {
			v, err := open.Eval(a, terms[k], columns)
			if err != nil {
				return nil, err
			}
			if v = vector.Flatten(a, v); v.Valid != nil {
				nulls := v.Valid.Flags(a, v.Len)
				simd.Not(nulls, nulls)
				for _, row := range open.Flagged(a, nulls) {
					known.Clear(int(row))
					sawNull = true
				}
			}
			open.Drop(a, j.decides(a, v))
			a.Rewind(mark)
		}
		if !sawNull {
			known = nil
		}
		decided := open.Flags()
		simd.Not(decided, decided)
		return j.result(a, decided, known), nil
	}, err
}

func negate(a *vector.Arena, flat *vector.Vector) *vector.Vector {
	flags := memory.Make[int8](a, flat.Len)
	simd.Not(flags, vector.Values[int8](flat))
	return vector.FromFlags(a, flags, flat.Valid)
}

func not(a *vector.Arena, args []*vector.Vector, _ int) (*vector.Vector, error) {
	return negate(a, args[0]), nil
}

// presence returns new flags for the rows of v that are not NULL, without gathering values.
func presence(a *vector.Arena, v *vector.Vector) []int8 {
	valid := v.Valid
	switch {
	case v.IsNullConstant():
		return memory.Zeroed[int8](a, v.Len)
	case v.Form == vector.Dictionary && v.MayHaveNulls():
		valid = memory.Make[uint64](a, vector.Words(v.Len))
		simd.GatherBits(valid, v.Base.Valid, v.Codes)
	}
	return valid.Flags(a, v.Len)
}

// testNulls is lazy only so that its argument arrives in any form.
func testNulls(wantNull bool) func(*expr.Expr, *expr.Env, []expr.Column) (expr.Kernel, error) {
	return func(call *expr.Expr, env *expr.Env, input []expr.Column) (expr.Kernel, error) {
		arg, err := expr.CompileBranches(env, input, call.Args[0])
		return func(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
			v, err := arg[0].Eval(a, columns, n)
			if err != nil {
				return nil, err
			}
			flags := presence(a, v)
			if wantNull {
				simd.Not(flags, flags)
			}
			return vector.FromFlags(a, flags, nil), nil
		}, err
	}
}
