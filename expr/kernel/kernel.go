// Package kernel turns Go functions of one row into the kernels of SQL
// functions. Each helper returns a value for expr.Function.Compile:
//
//	Compile: kernel.Unary(math.Sqrt)
//
// A row function is not called where an argument is NULL, and the result is
// NULL there. It is called through a pointer, so the few functions on which
// whole queries wait write their own loops instead.
package kernel

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
)

// Compiler is the type of expr.Function.Compile.
type Compiler = func(call *expr.Expr, env *expr.Env) (expr.Kernel, error)

// Value is a Go type for arguments and results: the physical type, bool for
// BOOLEAN, or string for STRING and BINARY.
//
// A string argument is not a copy, and must not be kept past the batch. A
// string result is copied when the batch ends; to reuse a buffer from row to
// row, return a View from Row.Bytes instead.
type Value interface {
	bool | int8 | int16 | int32 | int64 | float32 | float64 | string | decimal.Int128 | vector.View | vector.Span
}

// Row lets a row function allocate, give NULL or fail. After Null, Invalid or
// Fail, the function's return value is ignored.
type Row struct {
	Arena *vector.Arena
	Call  *expr.Expr
	Env   *expr.Env
	// Index is the row's position in the batch.
	Index int
	// Buffer is scratch that lasts from row to row; see Bytes.
	Buffer []byte

	result *vector.Vector
	err    error
}

// checkEvery is how many rows pass between two looks at whether the statement was cancelled.
const checkEvery = 32

// goesOn reports whether row i is to be computed. It is inlined only while Cancelled is not.
func (r *Row) goesOn(i int) bool {
	return r.err == nil && (i&(checkEvery-1) != 0 || !r.Cancelled())
}

// Cancelled reports whether the statement was cancelled, and then raises the cause. A slow function asks for each row.
//
//go:noinline
func (r *Row) Cancelled() bool {
	err := r.Env.Cancelled()
	r.Raise(err)
	return err != nil
}

// Null makes the result NULL.
func (r *Row) Null() { r.result.SetNull(r.Arena, r.Index) }

// Invalid raises an error if the call's mode is ANSI, and otherwise makes the result NULL.
func (r *Row) Invalid(condition, format string, args ...any) {
	if r.Call.Mode == expr.ANSI {
		r.Fail(condition, format, args...)
	} else {
		r.Null()
	}
}

// Fail raises an error, unless the call's mode is Try, when it makes the result NULL.
func (r *Row) Fail(condition, format string, args ...any) {
	if r.Call.Mode == expr.Try {
		r.Null()
	} else {
		r.err = sqlerr.New(condition, format, args...)
	}
}

// Raise raises err, which may be nil, in every mode.
func (r *Row) Raise(err error) {
	if err != nil {
		r.err = err
	}
}

// Bytes returns a view of a copy of b, and keeps b as the next row's Buffer:
//
//	return r.Bytes(strconv.AppendInt(r.Buffer, x, 10))
func (r *Row) Bytes(b []byte) vector.View {
	r.Buffer = b[:0]
	return Copy(r.Arena, b)
}

// Copy is vector.NewView for a reused buffer, whose spare room makes it quicker.
func Copy(a *vector.Arena, buffer []byte) vector.View {
	if len(buffer) > vector.MaxInline || cap(buffer) < vector.MaxInline {
		buffer = append(a.AllocPacked(len(buffer))[:0], buffer...)
	}
	return vector.ViewOf(buffer)
}

// Text returns a view of a copy of s.
func (r *Row) Text(s string) vector.View { return vector.NewView(r.Arena, s) }

// Of returns the Compiler of a kernel that keeps nothing between batches.
func Of(k expr.Kernel) Compiler {
	return func(*expr.Expr, *expr.Env) (expr.Kernel, error) { return k, nil }
}

// SafeUnlessANSI is the Function.Safe of a function that fails only through Row.Invalid.
func SafeUnlessANSI(call *expr.Expr) bool { return call.Mode != expr.ANSI }
