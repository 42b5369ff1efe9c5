package kernel

import (
	"math"
	"strings"
	"unsafe"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// PerCall runs prepare once for each kernel, so that a row function can keep
// state, or depend on the call's types and literals.
func PerCall(prepare func(call *expr.Expr, env *expr.Env) (Compiler, error)) Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
		compile, err := prepare(call, env)
		if err != nil {
			return nil, err
		}
		return compile(call, env)
	}
}

// Stateful is PerCall for a row function that only needs state of its own.
func Stateful(prepare func() Compiler) Compiler {
	return func(call *expr.Expr, env *expr.Env) (expr.Kernel, error) { return prepare()(call, env) }
}

// Zone returns the zone whose clocks show values of type t: the session's, or UTC for TIMESTAMP_NTZ.
func Zone(env *expr.Env, t types.Type) (*calendar.Zone, error) {
	if t.Kind == types.KindTimestampNTZ {
		return calendar.UTC, nil
	}
	return calendar.LoadZone(env.Settings.TimeZone)
}

// Memo remembers what was made from the last text that it saw, such as a
// compiled pattern. Such arguments are nearly always the same in every row.
type Memo[T any] struct {
	Make  func(text string) (T, error)
	text  string
	value T
	made  bool
}

// Get returns Make(text). If that fails, it raises the error on r and reports false.
func (m *Memo[T]) Get(r *Row, text string) (T, bool) {
	if !m.made || m.text != text {
		var err error
		m.text = strings.Clone(text)
		m.value, err = m.Make(m.text)
		m.made = err == nil
		r.Raise(err)
	}
	return m.value, m.made
}

// Part returns a view of a piece of an argument, without copying it.
func Part(s string) vector.View { return vector.ViewOf(AsBytes(s)) }

// AsBytes returns the bytes of s, which must not be changed.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// MaxLength is the most bytes that a string or a binary may have.
const MaxLength = math.MaxInt32

// Fits reports whether a result may have size bytes, and otherwise raises an error. A result that
// grows in Buffer asks as it goes, so that the Go heap never holds what no budget could take over.
func (r *Row) Fits(size int) bool { return size <= alwaysFits || r.fitsLarge(size) }

const alwaysFits = 1 << 20

func (r *Row) fitsLarge(size int) bool {
	switch budget := r.Env.Budget; {
	case size > MaxLength:
		r.Raise(sqlerr.New("EXCEED_LIMIT_LENGTH", "The result of `%s` would be longer than %d bytes.", r.Call.Name, MaxLength))
	case budget != nil && int64(size) > budget.Limit():
		r.Raise(sqlerr.New("UNABLE_TO_ACQUIRE_MEMORY", "The result of `%s` would be longer than the memory limit of %d bytes.", r.Call.Name, budget.Limit()))
	default:
		return true
	}
	return false
}
