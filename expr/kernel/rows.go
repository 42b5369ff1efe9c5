package kernel

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
)

// column presents a flat vector as a slice of T. Strings need one on the Go heap.
type column[T Value] struct{ strings []string }

func (c *column[T]) writable(v *vector.Vector) []T {
	values, isString := any(&c.strings).(*[]T)
	if !isString {
		return vector.Values[T](v)
	}
	c.strings = append(c.strings[:0], make([]string, v.Len)...)
	return *values
}

func (c *column[T]) read(v *vector.Vector) []T {
	values := c.writable(v)
	if len(c.strings) > 0 {
		views := vector.Values[vector.View](v)
		for i := range views {
			c.strings[i] = views[i].Text()
		}
	}
	return values
}

// store moves the strings written through writable into v.
func (c *column[T]) store(a *vector.Arena, v *vector.Vector) {
	if len(c.strings) > 0 {
		views := vector.Values[vector.View](v)
		for i, s := range c.strings {
			views[i] = vector.NewView(a, s)
		}
		clear(c.strings)
	}
}

// The makers of loops are marked noinline: Go inlines nothing into a closure that it copies while inlining its maker.

// loop fills out, skipping the rows that valid marks as NULL and stopping at an error.
type loop[R Value] func(r *Row, out []R, args []*vector.Vector, valid vector.Bitmap)

func compile[R Value](strict bool, newLoop func() loop[R]) Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		r, run := &Row{Call: call, Env: env}, newLoop()
		var out column[R]
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			r.Arena, r.result, r.err = a, vector.New(a, call.Type, n), nil
			result := r.result
			if strict {
				result.Valid = vector.AllValid(a, args...)
			}
			run(r, out.writable(result), args, result.Valid)
			if r.err != nil {
				return nil, r.err
			}
			out.store(a, result)
			width := result.Physical.Width()
			for i := range result.Valid.Nulls(n) {
				clear(result.Data[i*width : (i+1)*width])
			}
			return result, nil
		}, nil
	}
}

// Unary applies f, which cannot fail, to each row.
//
//go:noinline
func Unary[A, R Value](f func(A) R) Compiler {
	return compile(true, func() loop[R] {
		var first column[A]
		return func(_ *Row, out []R, args []*vector.Vector, valid vector.Bitmap) {
			for i, x := range first.read(args[0]) {
				if valid.IsValid(i) {
					out[i] = f(x)
				}
			}
		}
	})
}

// Binary applies f, which cannot fail, to each row.
//
//go:noinline
func Binary[A, B, R Value](f func(A, B) R) Compiler {
	return compile(true, func() loop[R] {
		var first column[A]
		var second column[B]
		return func(_ *Row, out []R, args []*vector.Vector, valid vector.Bitmap) {
			y := second.read(args[1])
			for i, x := range first.read(args[0]) {
				if valid.IsValid(i) {
					out[i] = f(x, y[i])
				}
			}
		}
	})
}

// Loop is for a function that cannot fail, and is worth a loop of its own. That gets all values
// of the first argument, those under NULLs included. Any others are literals, which it knows already.
func Loop[A, R any](loop func(out []R, in []A)) Compiler {
	return Batched(func(out []R, in []A, _ []*vector.Vector) bool {
		loop(out, in)
		return true
	}, Of(nil))
}

// Batched offers all values of the first argument, those under NULLs included, to loop.
// A batch that loop declines, such as one that might fail, goes to rowByRow.
func Batched[A, R any](loop func(out []R, first []A, args []*vector.Vector) bool, rowByRow Compiler) Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		run, err := rowByRow(call, env)
		return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
			result := vector.New(a, call.Type, n)
			if n > 0 && !loop(vector.Values[R](result), vector.Values[A](args[0]), args) {
				return run(a, args, n)
			}
			result.Valid = vector.AllValid(a, args...)
			return result, nil
		}, err
	}
}

// Ternary applies f, which cannot fail, to each row.
func Ternary[A, B, C, R Value](f func(A, B, C) R) Compiler {
	return TernaryRow(func(_ *Row, x A, y B, z C) R { return f(x, y, z) })
}

// UnaryRow is Unary for a function that allocates, gives NULL or fails.
//
//go:noinline
func UnaryRow[A, R Value](f func(*Row, A) R) Compiler {
	return compile(true, func() loop[R] {
		var first column[A]
		return func(r *Row, out []R, args []*vector.Vector, valid vector.Bitmap) {
			x := first.read(args[0])
			for i := 0; i < len(out) && r.goesOn(i); i++ {
				if r.Index = i; valid.IsValid(i) {
					out[i] = f(r, x[i])
				}
			}
		}
	})
}

// BinaryRow is Binary for a function that allocates, gives NULL or fails.
//
//go:noinline
func BinaryRow[A, B, R Value](f func(*Row, A, B) R) Compiler {
	return compile(true, func() loop[R] {
		var first column[A]
		var second column[B]
		return func(r *Row, out []R, args []*vector.Vector, valid vector.Bitmap) {
			x, y := first.read(args[0]), second.read(args[1])
			for i := 0; i < len(out) && r.goesOn(i); i++ {
				if r.Index = i; valid.IsValid(i) {
					out[i] = f(r, x[i], y[i])
				}
			}
		}
	})
}

// TernaryRow is Ternary for a function that allocates, gives NULL or fails.
//
//go:noinline
func TernaryRow[A, B, C, R Value](f func(*Row, A, B, C) R) Compiler {
	return compile(true, func() loop[R] {
		var first column[A]
		var second column[B]
		var third column[C]
		return func(r *Row, out []R, args []*vector.Vector, valid vector.Bitmap) {
			x, y, z := first.read(args[0]), second.read(args[1]), third.read(args[2])
			for i := 0; i < len(out) && r.goesOn(i); i++ {
				if r.Index = i; valid.IsValid(i) {
					out[i] = f(r, x[i], y[i], z[i])
				}
			}
		}
	})
}

// Rows applies f to row i of any number of flat arguments, which it reads with At and Text.
func Rows[R Value](f func(r *Row, args []*vector.Vector, i int) R) Compiler { return rows(true, f) }

// RowsWithNulls is Rows for a function that also sees NULL arguments.
func RowsWithNulls[R Value](f func(r *Row, args []*vector.Vector, i int) R) Compiler {
	return rows(false, f)
}

//go:noinline
func rows[R Value](strict bool, f func(r *Row, args []*vector.Vector, i int) R) Compiler {
	return compile(strict, func() loop[R] {
		return func(r *Row, out []R, args []*vector.Vector, valid vector.Bitmap) {
			for i := 0; i < len(out) && r.goesOn(i); i++ {
				if r.Index = i; valid.IsValid(i) {
					out[i] = f(r, args, i)
				}
			}
		}
	})
}

// At returns row i of a flat vector whose physical type is T.
func At[T any](v *vector.Vector, i int) T { return vector.Values[T](v)[i] }

// Text returns row i of a flat vector of strings or binaries, without copying it.
func Text(v *vector.Vector, i int) string { return memory.Cast[vector.View](v.Data)[i].Text() }
