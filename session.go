package spillway

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/spillway-sql/spillway/coordinator"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Session holds settings and temporary views. It is safe for concurrent use.
type Session struct {
	engine   *Engine
	executor executor
	lifetime context.Context
	end      context.CancelCauseFunc
}

// Encoding says in what form a result's cells come.
type Encoding = coordinator.Encoding

const (
	// Typed cells have the Arrow type that matches their SQL type.
	Typed = coordinator.Typed
	// Text cells are strings, as CAST(cell AS STRING) gives them.
	Text = coordinator.Text
	// TextWithJSON is Text, except that arrays, maps and structs are as to_json gives them.
	TextWithJSON = coordinator.TextWithJSON
)

// Statement is one SQL statement, and how to run it.
type Statement struct {
	SQL string
	// Args are the values of ? markers, or sql.Named values for :name markers. A
	// value is nil, a Boolean, an integer, a float, a string, a []byte, a time.Time,
	// a pointer to one of those, or a driver.Valuer.
	Args     []any
	Encoding Encoding
	// Line and Column, if not 0, say where SQL starts in a script. Errors count from there.
	Line, Column int
}

// Query runs one statement with Typed cells; see Run.
func (s *Session) Query(ctx context.Context, sql string, args ...any) (*Result, error) {
	return s.Run(ctx, Statement{SQL: sql, Args: args})
}

// Exec runs one statement to its end, and drops its rows.
func (s *Session) Exec(ctx context.Context, sql string, args ...any) error {
	result, err := s.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	return result.drain()
}

// Run starts a statement, and returns once its columns are known. It runs as
// fast as the result is read, until that ends, is closed, or ctx is cancelled.
func (s *Session) Run(ctx context.Context, statement Statement) (*Result, error) {
	request := coordinator.Request{
		SQL: statement.SQL, Encoding: statement.Encoding,
		Start: sqlerr.Pos{Line: int32(statement.Line), Column: int32(statement.Column)},
	}
	for _, arg := range statement.Args {
		parameter, err := newParameter(arg)
		if err != nil {
			return nil, err
		}
		request.Parameters = append(request.Parameters, parameter)
	}
	return startResult(ctx, func(ctx context.Context, cancel context.CancelCauseFunc, sink coordinator.Sink) error {
		return s.use(cancel, func() error { return s.executor.Execute(ctx, request, sink) })
	})
}

// use calls run unless the session is closed, and cancel if it is closed meanwhile.
func (s *Session) use(cancel context.CancelCauseFunc, run func() error) error {
	s.engine.inUse.RLock()
	defer s.engine.inUse.RUnlock()
	if s.lifetime.Err() != nil {
		cancel(ErrClosed)
		return ErrClosed
	}
	defer context.AfterFunc(s.lifetime, func() { cancel(ErrClosed) })()
	return run()
}

// Close cancels the session's statements and forgets its state.
func (s *Session) Close() { s.end(ErrClosed) }

func newParameter(arg any) (p coordinator.Parameter, err error) {
	if named, ok := arg.(sql.NamedArg); ok {
		p.Name, arg = named.Name, named.Value
	}
	v := reflect.ValueOf(arg)
	if v.Kind() == reflect.Pointer && v.IsNil() {
		arg = nil
	}
	switch arg := arg.(type) {
	case driver.Valuer:
		value, err := arg.Value()
		if err != nil {
			return p, err
		}
		return newParameter(sql.NamedArg{Name: p.Name, Value: value})
	case nil:
		p.Type = "void"
	case []byte:
		p.Type, p.Value = "binary", string(arg)
	case time.Time:
		p.Type, p.Value = "timestamp", arg.UTC().Format("2006-01-02 15:04:05.999999Z")
	default:
		if v.Kind() == reflect.Pointer {
			return newParameter(sql.NamedArg{Name: p.Name, Value: v.Elem().Interface()})
		}
		p.Type, p.Value, err = basicParameter(v)
	}
	return p, err
}

func basicParameter(v reflect.Value) (sqlType, text string, err error) {
	switch {
	case v.Kind() == reflect.String:
		return "string", v.String(), nil
	case v.Kind() == reflect.Bool:
		return "boolean", strconv.FormatBool(v.Bool()), nil
	case v.Kind() == reflect.Float32:
		return "float", strconv.FormatFloat(v.Float(), 'g', -1, 32), nil
	case v.Kind() == reflect.Float64:
		return "double", strconv.FormatFloat(v.Float(), 'g', -1, 64), nil
	case v.CanUint():
		return "bigint", strconv.FormatUint(v.Uint(), 10), nil
	case v.CanInt() && (v.Kind() == reflect.Int64 || v.Int() < math.MinInt32 || v.Int() > math.MaxInt32):
		return "bigint", strconv.FormatInt(v.Int(), 10), nil
	case v.CanInt():
		return "int", strconv.FormatInt(v.Int(), 10), nil
	}
	return "", "", fmt.Errorf("spillway: a %v cannot be a parameter", v.Type())
}
