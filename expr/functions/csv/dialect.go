package csv

import (
	"cmp"
	"strings"

	"github.com/spillway-sql/spillway/expr/functions/record"
)

// Dialect is a line's punctuation. encoding/csv has no escape character, and only one quote.
type Dialect struct {
	Separator, Quote, Escape, Null string
	TrimStart, TrimEnd             bool
}

// DialectOf reads Spark's options.
func DialectOf(o record.Options, writing bool) Dialect {
	return Dialect{
		Separator: cmp.Or(strings.ReplaceAll(o.Text("sep", o.Text("delimiter", "")), `\t`, "\t"), ","),
		Quote:     cmp.Or(o.Text("quote", `"`), "\x00"), Escape: cmp.Or(o.Text("escape", `\`), "\x00"), Null: o.Text("nullValue", ""),
		TrimStart: o.Flag("ignoreLeadingWhiteSpace", writing), TrimEnd: o.Flag("ignoreTrailingWhiteSpace", writing),
	}
}

// trimmed drops the white space that the dialect ignores.
func (d *Dialect) trimmed(s string) string {
	for d.TrimStart && s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for d.TrimEnd && s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// split appends the fields of a line.
func (d *Dialect) split(fields []string, line string) []string {
	if len(d.Separator) == 1 && !d.TrimStart && !d.TrimEnd && !strings.Contains(line, d.Quote) {
		for at := strings.IndexByte(line, d.Separator[0]); at >= 0; at = strings.IndexByte(line, d.Separator[0]) {
			fields, line = append(fields, line[:at]), line[at+1:]
		}
		return append(fields, line)
	}
	for more := true; more; {
		var field string
		if d.TrimStart {
			line = strings.TrimLeft(line, " ")
		}
		if rest, ok := strings.CutPrefix(line, d.Quote); ok {
			field, line, more = d.quotedField(rest)
		} else {
			field, line, more = strings.Cut(line, d.Separator)
			field = d.trimmed(field)
		}
		fields = append(fields, field)
	}
	return fields
}

// quotedField reads what follows an opening quote. If text follows the closing
// one, the field keeps its quotes and runs to the next separator.
func (d *Dialect) quotedField(s string) (field, rest string, more bool) {
	var value []byte
	for s != "" {
		if after, ok := strings.CutPrefix(s, d.Escape); ok && (strings.HasPrefix(after, d.Quote) || strings.HasPrefix(after, d.Escape)) {
			s = after
		} else if after, ok := strings.CutPrefix(s, d.Quote); ok {
			tail, rest, more := strings.Cut(after, d.Separator)
			if strings.TrimSpace(tail) != "" {
				return d.Quote + string(value) + d.Quote + tail, rest, more
			}
			return string(value), rest, more
		}
		value, s = append(value, s[0]), s[1:]
	}
	return string(value), "", false
}
