// Package csv declares the functions that read and write one line of CSV.
package csv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/cast"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/functions/internal/record"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

const family declare.Family = "CSV"

func init() {
	family.Function("from_csv(csv, schema[, options])", "Reads a line of CSV as a struct. What does not fit the schema is NULL, unless the option mode is FAILFAST.",
		record.BindReader(checkSchema), compileReader, declare.SafeIf(record.NeverFails))
	family.Function("to_csv(struct[, options])", "Writes a struct as a line of CSV.", record.BindWriter(coerce.Struct), compileWriter)
	family.Function("schema_of_csv(csv[, options])", "The type of a constant line of CSV, as from_csv takes it.", record.BindInference(inferSchema), nil)
}

// dialect is a line's punctuation. encoding/csv has no escape character, and only one quote.
type dialect struct {
	separator, quote, escape, null string
	trimStart, trimEnd             bool
}

func dialectOf(o record.Options, writing bool) dialect {
	return dialect{
		separator: cmp.Or(strings.ReplaceAll(o.Text("sep", o.Text("delimiter", "")), `\t`, "\t"), ","),
		quote:     cmp.Or(o.Text("quote", `"`), "\x00"), escape: cmp.Or(o.Text("escape", `\`), "\x00"), null: o.Text("nullValue", ""),
		trimStart: o.Flag("ignoreLeadingWhiteSpace", writing), trimEnd: o.Flag("ignoreTrailingWhiteSpace", writing),
	}
}

func isSpace(r rune) bool { return r <= ' ' }

func (d dialect) trimmed(s string) string {
	if d.trimStart {
		s = strings.TrimLeftFunc(s, isSpace)
	}
	if d.trimEnd {
		s = strings.TrimRightFunc(s, isSpace)
	}
	return s
}

// split appends the fields of a line.
func (d dialect) split(fields []string, line string) []string {
	for more := true; more; {
		var field string
		if d.trimStart {
			line = strings.TrimLeft(line, " ")
		}
		if rest, ok := strings.CutPrefix(line, d.quote); ok {
			field, line, more = d.quotedField(rest)
		} else {
			field, line, more = strings.Cut(line, d.separator)
			field = d.trimmed(field)
		}
		fields = append(fields, field)
	}
	return fields
}

// quotedField reads what follows an opening quote. If text follows the closing
// one, the field keeps its quotes and runs to the next separator.
func (d dialect) quotedField(s string) (field, rest string, more bool) {
	var value []byte
	for s != "" {
		if after, ok := strings.CutPrefix(s, d.escape); ok && (strings.HasPrefix(after, d.quote) || strings.HasPrefix(after, d.escape)) {
			s = after
		} else if after, ok := strings.CutPrefix(s, d.quote); ok {
			tail, rest, more := strings.Cut(after, d.separator)
			if strings.TrimSpace(tail) != "" {
				return d.quote + string(value) + d.quote + tail, rest, more
			}
			return string(value), rest, more
		}
		value, s = append(value, s[0]), s[1:]
	}
	return string(value), "", false
}

func checkSchema(_ expr.Binder, schema types.Type) error {
	if schema.Kind != types.KindStruct {
		return sqlerr.New("INVALID_SCHEMA", "The schema of from_csv must be a struct, such as 'a INT, b STRING'.")
	}
	if i := slices.IndexFunc(schema.Fields, func(f types.Field) bool { return f.Type.IsNested() }); i >= 0 {
		return sqlerr.New("UNSUPPORTED_DATATYPE", "CSV cannot hold the field `%s` of type %s.", schema.Fields[i].Name, strings.ToUpper(schema.Fields[i].Type.String()))
	}
	return nil
}

func compileReader(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	options := record.OptionsOf(call)
	times, err := record.NewTimes(options, env, calendar.NewParser)
	d, corrupt := dialectOf(options, false), options.CorruptField(call.Type)
	var fields []string
	return record.Reader(call, func(a *vector.Arena, out *vector.Vector, i int, line string) bool {
		out.Valid.Set(i)
		fields = d.split(fields[:0], line)
		ok, next := true, 0
		for k, child := range out.Children {
			if k == corrupt {
				continue
			}
			if next < len(fields) && fields[next] != "" && fields[next] != d.null && !record.SetText(a, child, i, fields[next], times) {
				ok = false
			}
			next++
		}
		return ok && next == len(fields)
	}), err
}

func inferSchema(line string, options record.Options, times *record.Times) (types.Type, error) {
	d := dialectOf(options, false)
	var fields []types.Field
	for i, field := range d.split(nil, line) {
		t := types.String
		if field != d.null {
			t = inferField(field, times)
		}
		fields = append(fields, types.Field{Name: "_c" + strconv.Itoa(i), Type: t})
	}
	return types.Struct(fields...), nil
}

func inferField(s string, times *record.Times) types.Type {
	n, err := strconv.ParseInt(s, 10, 64)
	_, isFloat := record.ParseFloat(s, 64)
	_, isDate := times.Parse(s, types.KindDate)
	_, isTimestamp := times.Parse(s, types.KindTimestamp)
	switch {
	case err == nil && int64(int32(n)) == n:
		return types.Int
	case err == nil:
		return types.BigInt
	case isFloat && strings.TrimLeft(s, "+-0123456789") == "":
		return record.InferWhole(s)
	case isFloat:
		return types.Double
	case isDate && !strings.Contains(s, ":"):
		return types.Date
	case isTimestamp:
		return types.Timestamp
	case strings.EqualFold(s, "true") || strings.EqualFold(s, "false"):
		return types.Boolean
	}
	return types.String
}

func compileWriter(call *expr.Expr, env *expr.Env) (expr.Kernel, error) {
	options := record.OptionsOf(call)
	times, err := record.NewTimes(options, env, calendar.NewFormatter)
	if err != nil {
		return nil, err
	}
	d, quoteAll, empty := dialectOf(options, true), options.Flag("quoteAll", false), options.Text("emptyValue", `""`)
	escaper := strings.NewReplacer(d.quote, d.escape+d.quote, d.escape, d.escape+d.escape)
	// columns are the struct's fields, as strings unless they are dates or timestamps.
	var columns []*vector.Vector
	writeRows, err := kernel.Rows(func(r *kernel.Row, _ []*vector.Vector, i int) vector.View {
		out := r.Buffer
		for k, v := range columns {
			if k > 0 {
				out = append(out, d.separator...)
			}
			field := d.null
			if coerce.IsDatetime(v.Type) && !v.IsNull(i) {
				field = string(times.Append(nil, v.Value(i).Int, v.Type.Kind))
			} else if !v.IsNull(i) {
				field = d.trimmed(kernel.Text(v, i))
			}
			switch {
			case quoteAll || strings.Contains(field, d.separator) || strings.Contains(field, d.quote) || strings.ContainsAny(field, "\r\n"):
				field = d.quote + escaper.Replace(field) + d.quote
			case field == "" && !v.IsNull(i):
				field = empty
			}
			out = append(out, field...)
		}
		return r.Bytes(out)
	})(call, env)
	return func(a *vector.Arena, args []*vector.Vector, n int) (_ *vector.Vector, err error) {
		columns = append(columns[:0], args[0].Children...)
		for k, v := range columns {
			if !coerce.IsDatetime(v.Type) {
				if columns[k], err = cast.Strings(env, a, v); err != nil {
					return nil, err
				}
			}
		}
		return writeRows(a, args, n)
	}, err
}
