package temporal

import (
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// maxOverlap is the most windows to which one time may belong.
const maxOverlap = 100_000

func init() {
	family.Function("window(time, length[, slide[, offset]])",
		"A row for each window that holds time, as a struct of start and end. Windows of a length such as '10 minutes' start every slide, counting from offset after 1970.",
		coerce.Then(bindWindow, coerce.AnyTimestamp, coerce.Exactly(types.String)), compileWindow, declare.Generator)
	family.Function("session_window(time, gap)",
		"A struct of start and end, from time until a gap such as '30 minutes' later. GROUP BY joins those that overlap or touch. A row whose gap is not positive is dropped.",
		coerce.Then(bindSession, coerce.AnyTimestamp, coerce.OneOf(coerce.Exactly(types.String), coerce.Exactly(types.CalendarInterval))), nil, declare.Generator)
	family.Function("window_time(window)", "The last microsecond of a window.", coerce.Then(bindWindowTime, coerce.Struct), nil)
}

func bindWindow(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	var micros [3]int64
	for i, arg := range args[1:] {
		text, err := coerce.Constant(b, arg, "a window's duration")
		if err != nil {
			return nil, err
		}
		v, err := calendar.ParseCalendarInterval(text.Value.Text)
		var fits bool
		if micros[i], fits = calendar.MulAdd(int64(v.Days), calendar.Day, v.Micros); err != nil || v.Months != 0 || !fits {
			return nil, sqlerr.New("CANNOT_PARSE_INTERVAL", "'%s' is not a duration in weeks or shorter units, such as '10 minutes'.", text.Value.Text)
		}
	}
	length, slide, offset := micros[0], micros[1], micros[2]
	if len(args) == 2 {
		slide = length
	}
	if slide <= 0 || slide > length || offset >= slide || offset <= -slide {
		return nil, b.Mismatch("the slide must be positive and at most the length, and the offset shorter than the slide")
	}
	if length/slide > maxOverlap {
		return nil, b.Mismatch("the length must be at most %d slides", maxOverlap)
	}
	window := types.Struct(types.Field{Name: "start", Type: args[0].Type}, types.Field{Name: "end", Type: args[0].Type})
	return b.Result(types.Array(types.Struct(types.Field{Name: "window", Type: window})), args[0],
		expr.Integer(types.BigInt, length), expr.Integer(types.BigInt, slide), expr.Integer(types.BigInt, offset)), nil
}

// compileWindow lists the windows' starts, and then wraps them in structs.
func compileWindow(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	length, slide, offset := call.Args[1].Value.Int, call.Args[2].Value.Int, call.Args[3].Value.Int
	row, listing := call.Type.Element(), *call
	listing.Type = types.Array(call.Args[0].Type)
	listStarts, err := kernel.Arrays(func(r *kernel.Row, args []*vector.Vector, i int, out *kernel.List[int64]) {
		timestamp := kernel.At[int64](args[0], i)
		age := calendar.FloorMod(calendar.FloorMod(timestamp, slide)-calendar.FloorMod(offset, slide), slide)
		for ; age >= 0 && age < length; age += slide {
			start, ok := calendar.MulAdd(-1, age, timestamp)
			if _, fits := calendar.MulAdd(1, length, start); !ok || !fits {
				outOfRange(r)
				return
			}
			out.Add(start)
		}
	})(&listing, env)
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		result, err := listStarts(a, args, n)
		if err != nil {
			return nil, err
		}
		starts := result.Children[0]
		ends, windows, rows := vector.New(a, starts.Type, starts.Len), vector.New(a, row.Fields[0].Type, starts.Len), vector.New(a, row, starts.Len)
		for i, start := range vector.Values[int64](starts) {
			vector.Values[int64](ends)[i] = start + length
		}
		windows.Children, rows.Children = []*vector.Vector{starts, ends}, []*vector.Vector{windows}
		result.Type, result.Children = call.Type, []*vector.Vector{rows}
		return result, nil
	}, err
}

// bindSession gives a row's own window. The analyzer joins them into sessions.
func bindSession(b expr.Binder, args []*expr.Expr) (_ *expr.Expr, err error) {
	call := func(name string, args ...*expr.Expr) (result *expr.Expr) {
		if err == nil {
			result, err = b.Call(name, args...)
		}
		return result
	}
	gap, err := b.In(expr.Try).Cast(args[1], types.CalendarInterval)
	start, end := args[0], call(expr.Add, args[0], gap)
	window := call(expr.NamedStruct, expr.Text("start"), start, expr.Text("end"), end)
	rows := call("if", call(expr.Greater, end, start), call("array", call(expr.NamedStruct, expr.Text("session_window"), window)), expr.Null(types.Null))
	return rows, err
}

func bindWindowTime(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	fields := args[0].Type.Fields
	if len(fields) != 2 || fields[1].Name != "end" {
		return nil, b.Mismatch("the argument must be a result of `window`")
	}
	end, err := b.Call(expr.GetField, args[0], expr.Integer(types.Int, 1))
	if err != nil {
		return nil, err
	}
	return b.Call(expr.Subtract, end, expr.Integer(dayToSecond, 1))
}
