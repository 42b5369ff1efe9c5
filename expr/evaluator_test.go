package expr_test

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions"
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
	"github.com/spillway-sql/spillway/vector/vectortest"
)

func newEnv(t vectortest.Cleaner) *expr.Env {
	return &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(t, 1<<30)}
}

type failer interface{ Fatal(...any) }

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// generator draws expressions over two columns of each of a few types.
type generator struct {
	*rapid.T
	binder  expr.Binder
	types   []types.Type
	columns []expr.Column
}

func newGenerator(t *rapid.T, env *expr.Env) *generator {
	g := &generator{T: t, binder: expr.NewBinder(env).In(expr.Mode(rapid.IntRange(0, 2).Draw(t, "mode")))}
	g.types = []types.Type{types.Boolean, vectortest.Type(t, 1), vectortest.Type(t, 0)}
	for i, typ := range slices.Concat(g.types, g.types) {
		g.columns = append(g.columns, expr.Column{ID: expr.ColumnID(i + 1), Type: typ})
	}
	return g
}

func (g *generator) pick(names ...string) string { return rapid.SampledFrom(names).Draw(g.T, "choice") }

// draw returns an expression of the k-th type.
func (g *generator) draw(k, depth int) *expr.Expr {
	t, other := g.types[k], rapid.IntRange(0, 2).Draw(g.T, "other")
	same, condition := func() *expr.Expr { return g.draw(k, depth-1) }, func() *expr.Expr { return g.draw(0, depth-1) }
	operand := func() *expr.Expr { return g.draw(other, rapid.IntRange(0, depth-1).Draw(g.T, "depth")) }
	var e *expr.Expr
	var err error
	switch shape := g.pick("own", "own", "own", "case", "several", "nullif", "cast"); {
	case depth == 0 && shape == "own":
		return g.columns[k+3*(other&1)].Ref()
	case depth == 0:
		return expr.Literal(t, vectortest.Value(g.T, t))
	case shape == "case":
		e, err = g.binder.Call(expr.Case, condition(), same(), condition(), same(), same())
	case shape == "several":
		e, err = g.binder.Call(g.pick(expr.Coalesce, "greatest", "least"), same(), same(), same())
	case shape == "nullif":
		e, err = g.binder.Call("nullif", same(), same())
	case shape == "cast":
		e = operand()
	case t.IsNumeric():
		e, err = g.binder.Call(g.pick("+", "-", "*", "/", "%", "pmod"), same(), same())
	default:
		switch name := g.pick("=", "!=", "<", "<=", ">", ">=", "<=>", "and", "or", "in", "between", "isnull"); name {
		case "and", "or":
			e, err = g.binder.Call(name, condition(), condition(), condition())
		case "in":
			e, err = g.binder.Call(name, operand(), operand(), g.draw(other, 0), g.draw(other, 0), g.draw(other, 0), g.draw(other, 0), g.draw(other, 0), g.draw(other, 0))
		case "between":
			e, err = g.binder.Call(name, g.columns[other].Ref(), g.draw(other, 0), g.draw(other, 0))
		case "isnull":
			e, err = g.binder.Call(name, operand())
		default:
			e, err = g.binder.Call(name, operand(), operand())
		}
	}
	if err == nil {
		e, err = g.binder.Cast(e, t)
	}
	if err != nil {
		return g.draw(k, 0)
	}
	return e
}

func (g *generator) batch(a *vector.Arena) *vector.Batch {
	b := &vector.Batch{Len: rapid.SampledFrom([]int{40, 3, 70}).Draw(g.T, "rows")}
	for _, column := range g.columns {
		b.Columns = append(b.Columns, vectortest.Vector(g.T, a, column.Type, b.Len))
	}
	return b
}

// rowValue evaluates e with row i of b written into it as literals.
func rowValue(env *expr.Env, e *expr.Expr, b *vector.Batch, i int) (vector.Value, error) {
	folded, err := expr.Fold(env, e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpColumn {
			return expr.Literal(e.Type, b.Columns[e.Column-1].Value(i))
		}
		return e
	}))
	if err != nil {
		return vector.Value{}, err
	}
	return folded.Value, nil
}

func TestBatchesAgreeWithSingleRows(t *testing.T) {
	vectortest.Check(t, func(t *rapid.T) {
		env, a := newEnv(t), vectortest.Arena(t)
		g := newGenerator(t, env)
		for k := range g.types {
			e := g.draw(k, 3)
			program := must(expr.Compile(env, g.columns, e))(t)
			for range 2 {
				b := g.batch(a)
				results, batchErr := program.Eval(a, b)
				if batchErr != nil && !e.MayFail() {
					t.Fatalf("%v is marked safe but fails: %v", e, batchErr)
				}
				var rowErrs error
				var passing []uint32
				for i := range b.Len {
					want, err := rowValue(env, e, b, i)
					if rowErrs = errors.Join(rowErrs, err); err != nil || batchErr != nil {
						continue
					}
					if vector.Compare(results[0], i, vector.NewConstant(a, e.Type, want, 1), 0) != 0 {
						t.Fatalf("row %d of %v is %v, but %v alone", i, e, results[0].Value(i), want)
					}
					if !want.Null && want.Int == 1 {
						passing = append(passing, uint32(i))
					}
				}
				if (batchErr == nil) != (rowErrs == nil) {
					t.Fatalf("%v fails with %v, but its rows with %v", e, batchErr, rowErrs)
				}
				if k == 0 && batchErr == nil {
					if got := must(must(expr.CompilePredicate(env, g.columns, e))(t).Select(a, b))(t); !slices.Equal(got, passing) {
						t.Fatalf("%v selects %v, want %v", e, got, passing)
					}
				}
			}
		}
	})
}

func dictionary(a *vector.Arena, base *vector.Vector, codes ...uint32) *vector.Batch {
	stored := append(memory.Make[uint32](a, len(codes))[:0], codes...)
	return &vector.Batch{Columns: []*vector.Vector{vector.Select(a, base, stored)}, Len: len(codes)}
}

func TestDictionariesAreComputedByEntry(t *testing.T) {
	env, a := newEnv(t), vectortest.Arena(t)
	column := expr.Column{ID: 1, Type: types.String}
	program := must(expr.Compile(env, []expr.Column{column}, must(expr.NewBinder(env).Cast(column.Ref(), types.Int))(t)))(t)
	base := func(second string) *vector.Vector {
		v := vector.FromValues(a, types.String, []vector.Value{{Text: "7"}, {Text: second}})
		v.Identity = vector.NewIdentity()
		return v
	}
	good, bad := base("8"), base("eight")
	first := must(program.Eval(a, dictionary(a, good, 1, 0, 1)))(t)[0].Base
	if again := must(program.Eval(a, dictionary(a, good, 1)))(t)[0]; first == nil || again.Base != first || again.Value(0).Int != 8 {
		t.Errorf("the entries were not remembered: %+v", again)
	}
	if got := must(program.Eval(a, dictionary(a, bad, 0, 0, 0)))(t)[0].Value(2).Int; got != 7 {
		t.Errorf("got %d, want 7", got)
	}
	if _, err := program.Eval(a, dictionary(a, bad, 0, 1)); err == nil || sqlerr.From(err).Condition != "CAST_INVALID_INPUT" {
		t.Errorf("a row that uses a bad entry gives %v", err)
	}
}

func TestHugeExpressionsNeedLittleMemory(t *testing.T) {
	const width, rows = 3000, vector.BatchRows
	env := &expr.Env{Settings: settings.Default(), Budget: vectortest.Budget(t, 24<<20)}
	a, b := vector.NewArena(env.Budget), expr.NewBinder(env)
	call := func(name string, args ...*expr.Expr) *expr.Expr { return must(b.Call(name, args...))(t) }
	column, values := expr.Column{ID: 1, Type: types.BigInt}, make([]vector.Value, rows)
	for i := range values {
		values[i].Int = int64(i)
	}
	var sums, cases []*expr.Expr
	for k := range int64(width) {
		n := expr.Integer(types.BigInt, k)
		sums = append(sums, call(expr.Subtract, column.Ref(), n))
		cases = append(cases, call(expr.Eq, column.Ref(), n), n)
	}
	// Written out, this would have 2^100 nodes.
	nested := column.Ref()
	for range 100 {
		nested = call("nullif", nested, expr.Integer(types.Decimal(2, 1), 5))
	}
	batch := &vector.Batch{Columns: []*vector.Vector{vector.FromValues(a, types.BigInt, values)}, Len: rows}
	for _, e := range []*expr.Expr{call("greatest", sums...), call(expr.Case, cases...), nested} {
		result := must(must(expr.Compile(env, []expr.Column{column}, e))(t).Eval(a, batch))(t)[0]
		for i, want := range values {
			if got := result.Value(i); !got.Identical(want) {
				t.Fatalf("row %d of %s is %v", i, e.Name, got)
			}
		}
	}
}

func TestString(t *testing.T) {
	b := expr.NewBinder(newEnv(t))
	call := func(name string, args ...*expr.Expr) *expr.Expr { return must(b.Call(name, args...))(t) }
	x, one := expr.Column{ID: 1, Name: "x", Type: types.Int}.Ref(), expr.Integer(types.Int, 1)
	e := call(expr.And,
		call(expr.Or, call(expr.IsNull, x), call(expr.In, x, one, expr.Null(types.Int))),
		call(expr.Less, call(expr.Multiply, call(expr.Subtract, x, one), x), expr.Integer(types.Decimal(3, 1), -15)))
	want := "(x IS NULL OR x IN (1, NULL)) AND CAST((x - 1) * x AS DECIMAL(11,1)) < CAST(-1.5 AS DECIMAL(11,1))"
	if e.String() != want {
		t.Errorf("got  %s\nwant %s", e, want)
	}
}
