package csv

import (
	"strings"
	"unsafe"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/cast"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
)

// Writer converts rows to lines of CSV. It is for one goroutine.
type Writer struct {
	Dialect
	env      *expr.Env
	times    *record.Times
	quoteAll bool
	empty    string
	escaper  *strings.Replacer
	// special marks the bytes with which a reason to quote may begin.
	special [256]bool
	// columns are strings, unless they are dates or timestamps.
	columns []*vector.Vector
	scratch []byte
}

// NewWriter returns a writer that follows Spark's options.
func NewWriter(options record.Options, env *expr.Env) (*Writer, error) {
	times, err := record.NewTimes(options, env, calendar.NewFormatter)
	d := DialectOf(options, true)
	w := &Writer{
		Dialect: d, env: env, times: times, quoteAll: options.Flag("quoteAll", false), empty: options.Text("emptyValue", `""`),
		escaper: strings.NewReplacer(d.Quote, d.Escape+d.Quote, d.Escape, d.Escape+d.Escape),
	}
	for _, c := range []byte{d.Separator[0], d.Quote[0], '\r', '\n'} {
		w.special[c] = true
	}
	return w, err
}

// Load makes columns, which are flat, the source of AppendRow.
func (w *Writer) Load(a *vector.Arena, columns []*vector.Vector) (err error) {
	w.columns = append(w.columns[:0], columns...)
	for k, v := range columns {
		if !coerce.IsDatetime(v.Type) {
			if w.columns[k], err = cast.Strings(w.env, a, v); err != nil {
				return err
			}
		}
	}
	return nil
}

// AppendRow writes row i, without a line break.
func (w *Writer) AppendRow(dst []byte, i int) []byte {
	for k, v := range w.columns {
		if k > 0 {
			dst = append(dst, w.Separator...)
		}
		switch {
		case v.IsNull(i):
			dst = w.AppendField(dst, w.Null)
		case coerce.IsDatetime(v.Type):
			w.scratch = w.times.Append(w.scratch[:0], v.Value(i).Int, v.Type.Kind)
			dst = w.AppendField(dst, unsafe.String(unsafe.SliceData(w.scratch), len(w.scratch)))
		default:
			if field := w.Trimmed(kernel.Text(v, i)); field != "" || w.quoteAll {
				dst = w.AppendField(dst, field)
			} else {
				dst = append(dst, w.empty...)
			}
		}
	}
	return dst
}

// AppendField writes a field, in quotes if it needs them.
func (w *Writer) AppendField(dst []byte, field string) []byte {
	suspect := false
	for i := 0; i < len(field) && !suspect; i++ {
		suspect = w.special[field[i]]
	}
	if w.quoteAll || suspect && (strings.Contains(field, w.Separator) || strings.Contains(field, w.Quote) || strings.ContainsAny(field, "\r\n")) {
		return append(append(append(dst, w.Quote...), w.escaper.Replace(field)...), w.Quote...)
	}
	return append(dst, field...)
}

func compileWriter(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	w, err := NewWriter(record.OptionsOf(call), env)
	if err != nil {
		return nil, err
	}
	writeRows, err := kernel.Rows(func(r *kernel.Row, _ []*vector.Vector, i int) vector.View { return r.Bytes(w.AppendRow(r.Buffer, i)) })(call, env)
	return func(a *vector.Arena, args []*vector.Vector, n int) (*vector.Vector, error) {
		if err := w.Load(a, args[0].Children); err != nil {
			return nil, err
		}
		return writeRows(a, args, n)
	}, err
}
