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
	"github.com/spillway-sql/spillway/vector/keys"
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
	special [256]uint8
	// plainNumbers says that no number needs quotes.
	plainNumbers bool
	columns      []column
	scratch      []byte
}

// column has times if it is of dates or timestamps, and else texts.
type column struct {
	*vector.Vector
	times []int64
	texts []vector.View
	// isPlain says that its texts are written as they are.
	isPlain bool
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
		w.special[c] = 1
	}
	w.plainNumbers = !w.quoteAll && !w.hasSpecial("0123456789+-.E NaN Infinity")
	return w, err
}

// Load makes columns, which are flat, the source of AppendRow.
func (w *Writer) Load(a *vector.Arena, columns []*vector.Vector) error {
	w.columns = w.columns[:0]
	for _, v := range columns {
		c := column{Vector: v}
		if coerce.IsDatetime(v.Type) {
			c.times = keys.Integers(a, v)
		} else if texts, err := cast.Strings(w.env, a, v); err != nil {
			return err
		} else {
			c.Vector, c.texts, c.isPlain = texts, vector.Values[vector.View](texts), v.Type.IsNumeric() && w.plainNumbers
		}
		w.columns = append(w.columns, c)
	}
	return nil
}

// AppendRow writes row i, without a line break.
func (w *Writer) AppendRow(dst []byte, i int) []byte {
	for k := range w.columns {
		if k > 0 && len(w.Separator) == 1 {
			dst = append(dst, w.Separator[0]) // which spares a call
		} else if k > 0 {
			dst = append(dst, w.Separator...)
		}
		switch c := &w.columns[k]; {
		case !c.Valid.IsValid(i):
			dst = w.AppendField(dst, w.Null)
		case c.isPlain:
			dst = append(dst, c.texts[i].Text()...)
		case c.times != nil:
			w.scratch = w.times.Append(w.scratch[:0], c.times[i], c.Type.Kind)
			dst = w.AppendField(dst, unsafe.String(unsafe.SliceData(w.scratch), len(w.scratch)))
		default:
			if field := w.trimmed(c.texts[i].Text()); field != "" || w.quoteAll {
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
	if w.quoteAll || w.hasSpecial(field) && (strings.Contains(field, w.Separator) || strings.Contains(field, w.Quote) || strings.ContainsAny(field, "\r\n")) {
		return append(append(append(dst, w.Quote...), w.escaper.Replace(field)...), w.Quote...)
	}
	return append(dst, field...)
}

// hasSpecial looks at all bytes, 8 at a time, since few fields have one and a branch for each costs more.
func (w *Writer) hasSpecial(s string) bool {
	t, found := &w.special, uint8(0)
	for ; len(s) >= 8; s = s[8:] {
		found |= t[s[0]] | t[s[1]] | t[s[2]] | t[s[3]] | t[s[4]] | t[s[5]] | t[s[6]] | t[s[7]]
	}
	for i := range len(s) {
		found |= t[s[i]]
	}
	return found != 0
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
