// Package sqlerr defines the errors that users see: Spark's condition name, a
// message that names the cause, and the place in the SQL text.
package sqlerr

import (
	"errors"
	"fmt"
)

// Internal is the condition of a fault in Spillway itself.
const Internal = "INTERNAL_ERROR"

// Pos is a place in SQL text. Both numbers start at 1, and Column counts
// characters. The zero Pos means that the place is unknown.
type Pos struct {
	Line, Column int32
}

// Error is a failure caused by a statement or by its data.
type Error struct {
	// Condition is Spark's top-level error condition, such as DIVIDE_BY_ZERO.
	Condition string
	Message   string
	Pos       Pos
}

func (e *Error) Error() string {
	if e.Pos == (Pos{}) {
		return fmt.Sprintf("[%s] %s", e.Condition, e.Message)
	}
	return fmt.Sprintf("[%s] %s (line %d, column %d)", e.Condition, e.Message, e.Pos.Line, e.Pos.Column)
}

// New returns an error without a place.
func New(condition, format string, args ...any) error {
	return At(Pos{}, condition, format, args...)
}

// At returns an error that points at pos.
func At(pos Pos, condition, format string, args ...any) error {
	return &Error{Condition: condition, Message: fmt.Sprintf(format, args...), Pos: pos}
}

// Locate gives err the place pos, unless it has one or is not an *Error.
func Locate(err error, pos Pos) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Pos == (Pos{}) {
		return &Error{Condition: e.Condition, Message: e.Message, Pos: pos}
	}
	return err
}

// From returns the *Error in err's chain, or else err as an internal error.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Condition: Internal, Message: err.Error()}
}

// thrown is the panic of Throw.
type thrown struct{ err error }

// Throw unwinds a recursive descent up to the nearest deferred Catch.
func Throw(err error) { panic(thrown{err}) }

// Catch, when deferred, stores the error of a Throw. Other panics go on.
func Catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case thrown:
		*err = caught.err
	default:
		panic(caught)
	}
}
