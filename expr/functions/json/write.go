package json

import (
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Writer converts vectors to JSON. It is for one goroutine.
type Writer struct {
	times             *record.Times
	skipNulls, pretty bool
	scratch           []byte
	// depth counts the objects that are open.
	depth int
	// structs has the keys of the struct types met so far.
	structs []structKeys
}

type structKeys struct {
	fields []types.Field
	// keys are quoted, and end in their colons.
	keys []string
}

// NewWriter returns a writer that follows Spark's options.
func NewWriter(options record.Options, env *expr.Env) (*Writer, error) {
	times, err := record.NewTimes(options, env, calendar.NewFormatter)
	return &Writer{times: times, skipNulls: options.Flag("ignoreNullFields", true), pretty: options.Flag("pretty", false)}, err
}

// Append writes row i of a flat vector.
func (w *Writer) Append(dst []byte, v *vector.Vector, i int) []byte {
	if !v.Valid.IsValid(i) {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case types.KindString:
		return appendQuotedView(dst, &vector.Values[vector.View](v)[i])
	case types.KindFloat:
		return appendFloat(dst, kernel.At[float32](v, i))
	case types.KindDouble:
		return appendFloat(dst, kernel.At[float64](v, i))
	case types.KindInt:
		return decimal.AppendInt(dst, int64(kernel.At[int32](v, i)))
	case types.KindBigInt:
		return decimal.AppendInt(dst, kernel.At[int64](v, i))
	case types.KindBoolean, types.KindTinyInt, types.KindSmallInt, types.KindDecimal:
		return appendPlain(dst, v, i)
	case types.KindStruct:
		return w.appendStruct(dst, v, i)
	case types.KindMap:
		return w.appendMap(dst, v, i)
	case types.KindArray:
		dst = append(dst, '[')
		span := kernel.At[vector.Span](v, i)
		for k := range span.Len {
			dst = w.Append(w.space(separate(dst)), v.Children[0], int(span.Offset+k))
		}
		return append(w.space(dst), ']')
	}
	w.scratch = w.appendAsString(w.scratch[:0], v, i)
	return appendQuoted(dst, string(w.scratch))
}

func compileWriter(call *expr.Expr, env *expr.Env) (kernel.Compiler, error) {
	w, err := NewWriter(record.OptionsOf(call), env)
	return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		if out := w.Append(r.Buffer, args[0], i); r.Fits(len(out)) {
			return r.Bytes(out)
		}
		return vector.View{}
	}), err
}

func (w *Writer) appendAsString(dst []byte, v *vector.Vector, i int) []byte {
	switch t := v.Type; {
	case t.Kind == types.KindBinary:
		return base64.StdEncoding.AppendEncode(dst, kernel.AsBytes(kernel.Text(v, i)))
	case coerce.IsDatetime(t):
		return w.times.Append(dst, v.Value(i).Int, t.Kind)
	case coerce.IsANSIInterval(t):
		return calendar.AppendInterval(dst, v.Value(i).Int, t)
	}
	return appendPlain(dst, v, i)
}

// appendPlain writes a value as Java prints what stores it, which is how Spark writes a map's keys.
func appendPlain(dst []byte, v *vector.Vector, i int) []byte {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return append(dst, "null"...)
	case v.Physical == types.Views:
		return append(dst, kernel.Text(v, i)...)
	case kind == types.KindBoolean:
		return strconv.AppendBool(dst, kernel.At[bool](v, i))
	case kind == types.KindFloat:
		return kernel.AppendFloat(dst, kernel.At[float32](v, i))
	case kind == types.KindDouble:
		return kernel.AppendFloat(dst, kernel.At[float64](v, i))
	case kind == types.KindCalendarInterval:
		return calendar.IntervalOf(kernel.At[decimal.Int128](v, i)).Append(dst)
	case !v.Type.IsNested():
		return decimal.AppendScientific(dst, v.Value(i).Int128(), int(v.Type.Scale))
	}
	span := vector.Span{Offset: uint32(i), Len: 1}
	if v.Physical == types.Spans {
		span = kernel.At[vector.Span](v, i)
	}
	dst = append(dst, '[')
	for k := range span.Len {
		for c, child := range v.Children {
			if k > 0 || c > 0 {
				dst = append(dst, ',')
			}
			dst = appendPlain(dst, child, int(span.Offset+k))
		}
	}
	return append(dst, ']')
}

func (w *Writer) appendStruct(dst []byte, v *vector.Vector, i int) []byte {
	dst = append(dst, '{')
	w.depth++
	keys := w.keysOf(v.Type.Fields)
	for k, child := range v.Children {
		if !w.skipNulls || child.Valid.IsValid(i) {
			dst = w.Append(append(w.newLine(separate(dst)), keys[k]...), child, i)
		}
	}
	return w.closeObject(dst)
}

func (w *Writer) appendMap(dst []byte, v *vector.Vector, i int) []byte {
	dst = append(dst, '{')
	w.depth++
	span := kernel.At[vector.Span](v, i)
	for k := range span.Len {
		w.scratch = appendPlain(w.scratch[:0], v.Children[0], int(span.Offset+k))
		dst = append(appendQuoted(w.newLine(separate(dst)), string(w.scratch)), w.colon()...)
		dst = w.Append(dst, v.Children[1], int(span.Offset+k))
	}
	return w.closeObject(dst)
}

func (w *Writer) closeObject(dst []byte) []byte {
	if w.depth--; dst[len(dst)-1] == '{' {
		return append(w.space(dst), '}')
	}
	return append(w.newLine(dst), '}')
}

func (w *Writer) keysOf(fields []types.Field) []string {
	for i := range w.structs {
		if known := w.structs[i].fields; len(known) == len(fields) && (len(fields) == 0 || &known[0] == &fields[0]) {
			return w.structs[i].keys
		}
	}
	keys := make([]string, len(fields))
	for k := range fields {
		keys[k] = string(appendQuoted(nil, fields[k].Name)) + w.colon()
	}
	// Equal types need not share their fields, so the list is bounded.
	const mostStructs = 32
	w.structs = append(slices.Delete(w.structs, 0, len(w.structs)/mostStructs), structKeys{fields, keys})
	return keys
}

func (w *Writer) colon() string {
	if w.pretty {
		return " : "
	}
	return ":"
}

// space and newLine write white space only if the output is pretty.
func (w *Writer) space(dst []byte) []byte {
	if w.pretty {
		return append(dst, ' ')
	}
	return dst
}

func (w *Writer) newLine(dst []byte) []byte {
	if w.pretty {
		dst = append(dst, '\n')
		for range w.depth {
			dst = append(dst, "  "...)
		}
	}
	return dst
}
